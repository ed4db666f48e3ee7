package workledgerprocessor

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
)

// fleet is fronts and ledgers with the default times, and the transport between them.
type fleet struct {
	t       *testing.T
	traffic traffic
	fronts  []*rig
	ledgers []*ledgerHost
	// entrance chooses the Collector for an export of one sender: producerSide, workerSide or brokerSide.
	entrance func(sender int) *rig
	// owner gives the ledger to which a front sends a queue.
	owner func(front int, queue string) int
}

// ledgerHost is one ledger over its restarts. Evidence waits for it as it would in Kafka.
type ledgerHost struct {
	// rig is nil while the ledger is down.
	*rig
	disk    *disk
	waiting []plog.Logs
	told    []told
}

// told is one of a ledger's logs.
type told struct {
	event, queue, verdict, reason, id, body string
}

func (r told) String() string { return fmt.Sprintln(r.event, r.queue, r.verdict, r.reason, r.id) }

const (
	// fleetStep is the time between two exports of a sender.
	fleetStep = 5 * time.Second
	// readPerStep is how many records a ledger reads in a step, so that catching up takes many cuts.
	readPerStep = 40
)

func newFleet(t *testing.T, fronts, ledgers int) *fleet {
	f := &fleet{t: t, traffic: newTraffic(), owner: func(int, string) int { return 0 }}
	for range fronts {
		f.fronts = append(f.fronts, newFrontRig(t))
	}
	for i := range ledgers {
		f.ledgers = append(f.ledgers, &ledgerHost{disk: newDisk()})
		f.start(i)
	}
	f.entrance = func(int) *rig { return f.fronts[f.traffic.random.IntN(len(f.fronts))] }
	return f
}

func (f *fleet) start(ledger int) {
	h := f.ledgers[ledger]
	h.rig = newRig(f.t, "storage: disk", allSignals...).withDisk(h.disk).start()
}

func (f *fleet) kill(ledger int) {
	h := f.ledgers[ledger]
	h.disk = h.disk.crashed()
	h.stop()
	h.rig = nil
}

// move sends one queue to a ledger, and the rest to the first.
func (f *fleet) move(moved string, to int) {
	f.owner = func(_ int, queue string) int {
		if queue == moved {
			return to
		}
		return 0
	}
}

func (f *fleet) run(d time.Duration) {
	for range d / fleetStep {
		sent, worked, listed := f.traffic.step()
		require.NoError(f.t, f.entrance(producerSide).pipes["traces"].takeTraces(sent))
		require.NoError(f.t, f.entrance(workerSide).pipes["traces"].takeTraces(worked))
		require.NoError(f.t, f.entrance(brokerSide).pipes["logs"].takeLogs(listed))
		f.relay()
		for _, h := range f.ledgers {
			h.read()
		}
		pass(fleetStep)
		for _, h := range f.ledgers {
			h.listen()
		}
	}
}

func (f *fleet) relay() {
	for i, front := range f.fronts {
		sink := &front.pipes["logs/evidence"].logs
		for _, logs := range sink.AllLogs() {
			for _, resource := range logs.ResourceLogs().All() {
				route, _ := resource.Resource().Attributes().Get("work_ledger.route")
				record := plog.NewLogs()
				resource.CopyTo(record.ResourceLogs().AppendEmpty())
				h := f.ledgers[f.owner(i, route.Str()[len(trafficSystem+"/"):])]
				h.waiting = append(h.waiting, record)
			}
		}
		sink.Reset()
	}
}

func (h *ledgerHost) read() {
	for n := 0; h.rig != nil && n < readPerStep && len(h.waiting) > 0; n++ {
		require.NoError(h.t, h.pipes["logs"].takeLogs(h.waiting[0]))
		h.waiting = h.waiting[1:]
	}
}

func (h *ledgerHost) listen() {
	if h.rig == nil {
		return
	}
	sink := &h.pipes["logs"].logs
	for _, logs := range sink.AllLogs() {
		for _, resource := range logs.ResourceLogs().All() {
			for _, record := range resource.ScopeLogs().At(0).LogRecords().All() {
				attributes := record.Attributes().AsRaw()
				text := func(key string) string { s, _ := attributes[key].(string); return s }
				if text("verdict") != "" {
					h.told = append(h.told, told{
						record.EventName(), text("messaging.destination.name"), text("verdict"), text("reason"), text("work.id"), record.Body().Str(),
					})
				}
			}
		}
	}
	sink.Reset()
}

// alarms returns each finding that a ledger ever had, and each starvation, once.
func (f *fleet) alarms() (alarms []string) {
	starved := []string{"poisoned_head", "worker_unreachable", "capacity_bound", "workers_stalled", "dispatcher_stuck", "late"}
	for _, h := range f.ledgers {
		for _, r := range h.told {
			if r.event == "work_ledger.finding" {
				alarms = append(alarms, r.verdict+" "+r.id)
			} else if slices.Contains(starved, r.verdict) {
				alarms = append(alarms, r.verdict+" "+r.queue)
			}
		}
	}
	slices.Sort(alarms)
	return slices.Compact(alarms)
}

// verdicts returns what the ledgers' latest metrics say of a queue, as "ledger conservation starvation".
func (f *fleet) verdicts(queue string) (verdicts []string) {
	for i, h := range f.ledgers {
		if h.rig == nil {
			continue
		}
		requests := h.pipes["metrics"].metrics.AllMetrics()
		if current := currentVerdicts(requests[len(requests)-1], queue); current != "" {
			verdicts = append(verdicts, fmt.Sprintf("%d%s", i, current))
		}
	}
	return verdicts
}

func currentVerdicts(request pmetric.Metrics, queue string) (current string) {
	for _, metric := range request.ResourceMetrics().At(0).ScopeMetrics().At(0).Metrics().All() {
		if metric.Unit() != "{verdict}" {
			continue
		}
		for _, point := range metric.Gauge().DataPoints().All() {
			if labels := point.Attributes().AsRaw(); point.IntValue() == 1 && labels["messaging.destination.name"] == queue {
				current += fmt.Sprint(" ", labels["verdict"])
			}
		}
	}
	return current
}
