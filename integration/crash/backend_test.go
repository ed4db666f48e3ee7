//go:build integration

package crash

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/workledger/workledger/internal/engine/enginetest"
	"github.com/workledger/workledger/internal/verdict"
)

// told is what a Collector has exported.
type told struct {
	spans int
	// findings is by finding.id.
	findings map[string]enginetest.Fault
	// counters holds the latest export's series, and gaps how often each reason was reported.
	counters, gaps map[string]int64
	writers        map[string]bool
	cut            time.Time
}

func (s told) accused() []enginetest.Fault { return slices.Collect(maps.Values(s.findings)) }

// backend takes a Collector's exports over OTLP/HTTP.
type backend struct {
	url string
	mu  sync.Mutex
	all told
}

func newBackend(t *testing.T) *backend {
	b := &backend{all: told{
		findings: map[string]enginetest.Fault{}, counters: map[string]int64{}, gaps: map[string]int64{}, writers: map[string]bool{},
	}}
	takers := map[string]func([]byte) error{tracesPath: b.all.takeTraces, logsPath: b.all.takeLogs, "/v1/metrics": b.all.takeMetrics}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, cutOff := io.ReadAll(r.Body)
		b.mu.Lock()
		defer b.mu.Unlock()
		if cutOff == nil {
			assert.NoError(t, takers[r.URL.Path](body))
		}
	}))
	t.Cleanup(server.Close)
	b.url = server.URL
	return b
}

func (b *backend) told() told {
	b.mu.Lock()
	defer b.mu.Unlock()
	s := b.all
	s.findings, s.counters, s.gaps, s.writers = maps.Clone(s.findings), maps.Clone(s.counters), maps.Clone(s.gaps), maps.Clone(s.writers)
	return s
}

func text(attributes pcommon.Map, key string) string {
	if value, found := attributes.Get(key); found {
		return value.AsString()
	}
	return ""
}

func (s *told) takeTraces(body []byte) error {
	traces, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(body)
	if err == nil {
		s.spans += traces.SpanCount()
	}
	return err
}

func (s *told) takeLogs(body []byte) error {
	logs, err := new(plog.ProtoUnmarshaler).UnmarshalLogs(body)
	if err != nil {
		return err
	}
	for _, record := range logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().All() {
		if a := record.Attributes(); record.EventName() == "work_ledger.finding" {
			s.findings[text(a, "finding.id")] = enginetest.Fault{
				Verdict: verdict.Name(text(a, "verdict")), Queue: text(a, "messaging.destination.name"),
				Group: text(a, "messaging.consumer.group.name"), Work: cmp.Or(text(a, "work.id"), record.SpanID().String()),
			}
		}
	}
	return nil
}

func (s *told) takeMetrics(body []byte) error {
	metrics, err := new(pmetric.ProtoUnmarshaler).UnmarshalMetrics(body)
	if err != nil {
		return err
	}
	resource := metrics.ResourceMetrics().At(0)
	s.writers[text(resource.Resource().Attributes(), "service.instance.id")] = true
	// A queue that lasts for one cut, before its groups are known, may not be exported by a Collector that is killed.
	clear(s.counters)
	for _, metric := range resource.ScopeMetrics().At(0).Metrics().All() {
		switch {
		case metric.Type() == pmetric.MetricTypeSum:
			for _, point := range metric.Sum().DataPoints().All() {
				s.counters[fmt.Sprint(metric.Name(), point.Attributes().AsRaw())] = point.IntValue()
			}
		case metric.Name() == "work_ledger.evidence.gaps":
			for _, point := range metric.Gauge().DataPoints().All() {
				s.gaps[text(point.Attributes(), "reason")] += point.IntValue()
			}
		case metric.Name() == "work_ledger.cut.lag":
			point := metric.Gauge().DataPoints().At(0)
			s.cut = point.Timestamp().AsTime().Add(-time.Duration(point.DoubleValue() * float64(time.Second)))
		}
	}
	return nil
}
