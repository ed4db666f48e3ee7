package workledgerprocessor

import (
	"sync"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
)

// health reports the shared state to the Collector under each running member, on change only.
type health struct {
	mu      sync.Mutex
	hosts   map[*member]component.Host
	failing map[*member]bool
}

func (h *health) add(m *member, host component.Host) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.hosts == nil {
		h.hosts, h.failing = map[*member]component.Host{}, map[*member]bool{}
	}
	h.hosts[m] = host
}

func (h *health) remove(m *member) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.hosts, m)
}

func (h *health) set(err error) {
	event := componentstatus.NewEvent(componentstatus.StatusOK)
	if err != nil {
		event = componentstatus.NewRecoverableErrorEvent(err)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for m, host := range h.hosts {
		if h.failing[m] != (err != nil) {
			h.failing[m] = err != nil
			componentstatus.ReportStatus(host, event)
		}
	}
}
