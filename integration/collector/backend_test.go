//go:build integration

package collector

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
)

// backend takes what Collectors export over OTLP/HTTP.
type backend struct {
	url string

	mu sync.Mutex
	// bodies holds each request of traces and logs, by path.
	bodies map[string][][]byte
	events []event
	// cuts is the latest cut of each writer.
	cuts map[string]time.Time
	// metrics is the latest value of each gauge and sum, by its name, queue and further labels.
	metrics map[string]float64
}

// event is one of a ledger's log records.
type event struct {
	writer, name, body string
	cut                time.Time
	span               pcommon.SpanID
	attributes         map[string]any
}

func (e *event) get(key string) string {
	text, _ := e.attributes[key].(string)
	return text
}

func (e *event) queue() string { return e.get("messaging.destination.name") }

func (e *event) starved() bool {
	return e.get("question") == "starvation" && !slices.Contains([]string{"healthy", "waiting", "uncertain"}, e.get("verdict"))
}

// claim is a finding in the form in which the simulation lists its faults.
func (e *event) claim() string { return e.get("verdict") + " " + e.get("work.id") }

func newBackend(t testing.TB) *backend {
	b := &backend{bodies: map[string][][]byte{}, cuts: map[string]time.Time{}, metrics: map[string]float64{}}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		// A Collector that is killed leaves a request unfinished.
		if body, err := io.ReadAll(r.Body); err == nil {
			assert.NoError(t, b.take(r.URL.Path, body))
		}
	}))
	t.Cleanup(func() {
		if server.Close(); t.Failed() {
			b.saveEvents(t)
		}
	})
	b.url = server.URL
	return b
}

// saveEvents leaves all that the ledgers logged in a file, for whoever reads a failure.
func (b *backend) saveEvents(t testing.TB) {
	file := must(os.CreateTemp("", "workledger-events-*.txt"))
	defer file.Close()
	for _, e := range b.events {
		fmt.Fprintln(file, e.queue(), e.cut.Format(time.TimeOnly), e.writer, e.name, e.claim(), e.get("reason"), e.get("confidence"), e.get("finding.state"))
	}
	t.Log("the ledgers' logs are in", file.Name())
}

func (b *backend) take(path string, body []byte) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if path == metricsPath {
		return b.takeMetrics(body)
	}
	b.bodies[path] = append(b.bodies[path], body)
	if path == logsPath {
		return b.takeLogs(body)
	}
	return nil
}

func writerOf(resource pcommon.Resource) string {
	return fmt.Sprint(resource.Attributes().AsRaw()["service.instance.id"])
}

func (b *backend) takeLogs(body []byte) error {
	logs, err := new(plog.ProtoUnmarshaler).UnmarshalLogs(body)
	if err != nil {
		return err
	}
	for _, resource := range logs.ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			for _, r := range scope.LogRecords().All() {
				b.events = append(b.events, event{
					writerOf(resource.Resource()), r.EventName(), r.Body().Str(), r.Timestamp().AsTime(), r.SpanID(), r.Attributes().AsRaw(),
				})
			}
		}
	}
	return nil
}

func (b *backend) takeMetrics(body []byte) error {
	metrics, err := new(pmetric.ProtoUnmarshaler).UnmarshalMetrics(body)
	if err != nil {
		return err
	}
	for _, resource := range metrics.ResourceMetrics().All() {
		for _, metric := range resource.ScopeMetrics().At(0).Metrics().All() {
			switch metric.Type() {
			case pmetric.MetricTypeGauge:
				b.takePoints(writerOf(resource.Resource()), metric.Name(), metric.Gauge().DataPoints())
			case pmetric.MetricTypeSum:
				b.takePoints(writerOf(resource.Resource()), metric.Name(), metric.Sum().DataPoints())
			}
		}
	}
	return nil
}

func (b *backend) takePoints(writer, name string, points pmetric.NumberDataPointSlice) {
	for _, point := range points.All() {
		if name == "work_ledger.cut.lag" {
			b.cuts[writer] = point.Timestamp().AsTime().Add(-time.Duration(point.DoubleValue() * float64(time.Second)))
		}
		series := name
		for _, key := range []string{"messaging.destination.name", "state", "outcome", "verdict", "confidence", "reason"} {
			if value, ok := point.Attributes().Get(key); ok {
				series += " " + value.Str()
			}
		}
		b.metrics[series] = point.DoubleValue() + float64(point.IntValue())
	}
}

func (b *backend) metric(series string) float64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.metrics[series]
}

func (b *backend) requests(path string) [][]byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.bodies[path])
}

// awaitCut waits until that many ledgers are well past a cut, so that its logs have come too.
func (b *backend) awaitCut(t testing.TB, ledgers int, cut time.Time) {
	t.Helper()
	time.Sleep(time.Until(cut))
	eventually(t, fmt.Sprintf("%d ledgers are past %s", ledgers, cut), func() bool {
		b.mu.Lock()
		defer b.mu.Unlock()
		past := 0
		for _, latest := range b.cuts {
			if latest.Sub(cut) > time.Second {
				past++
			}
		}
		return past == ledgers
	})
}

// verdictsOn returns what each ledger has said of a queue's conservation, in order.
func (b *backend) verdictsOn(queue string) map[string][]string {
	verdicts := map[string][]string{}
	for _, e := range b.logged(verdictEvent, time.Now()) {
		if e.queue() == queue && e.get("question") == "conservation" {
			verdicts[e.writer] = append(verdicts[e.writer], e.get("verdict"))
		}
	}
	return verdicts
}

// logged returns the events of one name, up to and including a cut.
func (b *backend) logged(name string, cut time.Time) []event {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(b.events), func(e event) bool { return e.name != name || e.cut.After(cut) })
}

// claims returns every finding that was ever open up to a cut, once each.
func (b *backend) claims(cut time.Time) (claims []string) {
	for _, e := range b.logged(findingEvent, cut) {
		claims = append(claims, e.claim())
	}
	slices.Sort(claims)
	return slices.Compact(claims)
}

const (
	tracesPath   = "/v1/traces"
	metricsPath  = "/v1/metrics"
	logsPath     = "/v1/logs"
	findingEvent = "work_ledger.finding"
	verdictEvent = "work_ledger.verdict"
)
