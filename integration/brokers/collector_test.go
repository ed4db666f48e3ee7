//go:build integration

package brokers

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor/processortest"

	"github.com/workledger/workledger/processor/workledgerprocessor"
)

const (
	snapshotInterval = 2 * time.Second
	missingAfter     = 6 * time.Second
)

var (
	ledgerYAML   = fmt.Sprintf(`{cut_interval: 250ms, lateness: 4s, defaults: {missing_after: %s, start_objective: 8s}}`, missingAfter)
	receiverYAML = fmt.Sprintf(`{collection_interval: %s, skew: 500ms}`, snapshotInterval)
)

// event is a work_ledger.finding or work_ledger.verdict record.
type event struct {
	cut                                       time.Time
	queue, workID, state, question            string
	verdict, reason, confidence, body, spanID string
}

func (e event) String() string {
	return fmt.Sprintf("%s %s %s%s %s/%s/%s work=%q: %.200s", e.cut.Format("15:04:05.00"), e.queue, e.state, e.question,
		e.verdict, e.reason, e.confidence, e.workID, e.body)
}

// ledger is the processor in a traces, a metrics and a logs pipeline, and what came out of it.
type ledger struct {
	t      testing.TB
	traces consumer.Traces
	logs   consumer.Logs
	stop   func()

	mu                 sync.Mutex
	findings, verdicts []event
	// points holds the last value of each series, by "name queue label".
	points map[string]float64
	cut    time.Time
}

func startLedger(t testing.TB, yaml ...string) *ledger {
	l := &ledger{t: t, points: map[string]float64{}}
	factory := workledgerprocessor.NewFactory()
	settings, config := processortest.NewNopSettings(factory.Type()), configure(t, factory, append([]string{ledgerYAML}, yaml...)...)
	logsOut, err := consumer.NewLogs(l.takeLogs)
	require.NoError(t, err)
	metricsOut, err := consumer.NewMetrics(l.takeMetrics)
	require.NoError(t, err)
	traces, err := factory.CreateTraces(t.Context(), settings, config, consumertest.NewNop())
	require.NoError(t, err)
	metrics, err := factory.CreateMetrics(t.Context(), settings, config, metricsOut)
	require.NoError(t, err)
	logs, err := factory.CreateLogs(t.Context(), settings, config, logsOut)
	require.NoError(t, err)
	var stops []func()
	for _, c := range []component.Component{logs, metrics, traces} {
		stops = append(stops, run(t, c, &host{}))
	}
	l.traces, l.logs = traces, logs
	l.stop = func() {
		for _, stop := range stops {
			stop()
		}
	}
	t.Cleanup(l.explainFailure)
	return l
}

func (l *ledger) takeLogs(_ context.Context, logs plog.Logs) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	eachRecord(logs, func(record plog.LogRecord) {
		list := map[string]*[]event{"work_ledger.finding": &l.findings, "work_ledger.verdict": &l.verdicts}[record.EventName()]
		if list == nil {
			return
		}
		get := func(key string) string { return attribute(record.Attributes(), key) }
		*list = append(*list, event{
			cut: record.Timestamp().AsTime(), queue: get("messaging.destination.name"), workID: get("work.id"),
			state: get("finding.state"), question: get("question"), verdict: get("verdict"), reason: get("reason"),
			confidence: get("confidence"), body: record.Body().AsString(), spanID: record.SpanID().String(),
		})
	})
	return nil
}

func (l *ledger) takeMetrics(_ context.Context, metrics pmetric.Metrics) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, resource := range metrics.ResourceMetrics().All() {
		for _, scope := range resource.ScopeMetrics().All() {
			for _, metric := range scope.Metrics().All() {
				switch metric.Type() {
				case pmetric.MetricTypeGauge:
					l.takePoints(metric.Name(), metric.Gauge().DataPoints())
				case pmetric.MetricTypeSum:
					l.takePoints(metric.Name(), metric.Sum().DataPoints())
				}
			}
		}
	}
	return nil
}

func (l *ledger) takePoints(name string, points pmetric.NumberDataPointSlice) {
	for _, point := range points.All() {
		series := []string{strings.TrimPrefix(name, "work_ledger.")}
		for _, key := range []string{"messaging.destination.name", "state", "outcome", "verdict", "confidence", "reason"} {
			if label := attribute(point.Attributes(), key); label != "" {
				series = append(series, label)
			}
		}
		value := point.DoubleValue() + float64(point.IntValue())
		l.points[strings.Join(series, " ")] = value
		if name == "work_ledger.cut.lag" {
			l.cut = point.Timestamp().AsTime().Add(-time.Duration(value * float64(time.Second)))
		}
	}
}

func (l *ledger) explainFailure() {
	if !l.t.Failed() {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	var lines []string
	for _, e := range slices.Concat(l.verdicts[max(0, len(l.verdicts)-8):], l.findings[:min(len(l.findings), 6)]) {
		lines = append(lines, e.String())
	}
	for _, series := range slices.Sorted(maps.Keys(l.points)) {
		if l.points[series] != 0 {
			lines = append(lines, fmt.Sprint(series, " = ", l.points[series]))
		}
	}
	l.t.Logf("the ledger said:\n%s", strings.Join(lines, "\n"))
}

func (l *ledger) value(series string) float64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.points[series]
}

func (l *ledger) awaitValue(series string, want int) {
	l.t.Helper()
	await(l.t, fmt.Sprint(series, " = ", want), func() bool { return l.value(series) == float64(want) })
}

// awaitCut waits until the ledger has judged everything up to d from now.
func (l *ledger) awaitCut(d time.Duration) {
	l.t.Helper()
	until := time.Now().Add(d)
	await(l.t, "a later cut", func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		return l.cut.After(until)
	})
}

func (l *ledger) matching(list *[]event, matches func(event) bool) []event {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(*list), func(e event) bool { return !matches(e) })
}

func (l *ledger) awaitEvent(what string, list *[]event, matches func(event) bool) event {
	l.t.Helper()
	await(l.t, what, func() bool { return len(l.matching(list, matches)) > 0 })
	return l.matching(list, matches)[0]
}

func (l *ledger) awaitFinding(state, workID string) event {
	l.t.Helper()
	return l.awaitEvent(state+" finding about "+workID, &l.findings, func(e event) bool { return e.state == state && e.workID == workID })
}

// awaitVerdict takes a verdict's name or its reason.
func (l *ledger) awaitVerdict(queue string, names ...string) {
	l.t.Helper()
	l.awaitEvent(fmt.Sprint(queue, " to read ", names), &l.verdicts, func(e event) bool {
		return e.queue == queue && (slices.Contains(names, e.verdict) || slices.Contains(names, e.reason))
	})
}

// assertAccusedOnly waits out every grace, and then expects no finding but about the given work.
func (l *ledger) assertAccusedOnly(workIDs ...string) {
	l.t.Helper()
	l.awaitCut(missingAfter + snapshotInterval)
	wrong := l.matching(&l.findings, func(e event) bool { return !slices.Contains(workIDs, e.workID) })
	assert.Zero(l.t, len(wrong), "false findings")
}

// collector is the receiver and an OTLP endpoint in front of a ledger.
type collector struct {
	*ledger
	*snapshots
	tracesURL string
}

func startCollector(t testing.TB, yaml ...string) *collector {
	c := &collector{ledger: startLedger(t, yaml...), snapshots: newSnapshots(t)}
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return // its sender was killed
		}
		traces, err := (&ptrace.ProtoUnmarshaler{}).UnmarshalTraces(body)
		if assert.NoError(t, err) {
			assert.NoError(t, c.traces.ConsumeTraces(request.Context(), traces))
		}
		w.Header().Set("Content-Type", "application/x-protobuf")
	}))
	t.Cleanup(endpoint.Close)
	c.tracesURL = endpoint.URL + "/v1/traces"
	return c
}

func (c *collector) read(yaml ...string) {
	startReceiver(c.ledger.t, &c.host, func(ctx context.Context, logs plog.Logs) error {
		eachRecord(logs, c.take)
		return c.logs.ConsumeLogs(ctx, logs)
	}, append([]string{receiverYAML}, yaml...)...)
}
