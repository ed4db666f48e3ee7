package report_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/report"
	"github.com/workledger/workledger/internal/verdict"
)

var (
	metricsEpoch = time.Date(2026, 7, 27, 0, 0, 0, 0, time.UTC)
	lostWork     = verdict.Verdict{Name: verdict.Missing, Reason: verdict.Overtaken, Confidence: verdict.Suspected}
	allWell      = verdict.Verdict{Name: verdict.Conserved, Reason: verdict.AllAccounted, Confidence: verdict.Confirmed}
)

// seriesPoints maps a series, written as its name and its attributes' values, to its points.
type seriesPoints map[string][]pmetric.NumberDataPoint

func (s seriesPoints) values(name string) (values []float64) {
	for _, point := range s[name] {
		values = append(values, float64(point.IntValue())+point.DoubleValue())
	}
	return values
}

func renderAt(m *report.Metrics, second int, queues ...ledger.Queue) seriesPoints {
	now := metricsEpoch.Add(time.Duration(second) * time.Second)
	series := seriesPoints{}
	for request := range m.Render(&ledger.Cut{At: evidence.At(now.Add(-30 * time.Second)), Queues: queues}, now) {
		for _, metric := range request.ResourceMetrics().At(0).ScopeMetrics().At(0).Metrics().All() {
			var points pmetric.NumberDataPointSlice
			switch metric.Type() {
			case pmetric.MetricTypeSum:
				points = metric.Sum().DataPoints()
			case pmetric.MetricTypeGauge:
				points = metric.Gauge().DataPoints()
			default:
				continue
			}
			for _, point := range points.All() {
				name := strings.TrimPrefix(metric.Name(), "work_ledger.")
				for _, value := range point.Attributes().All() {
					name += " " + value.Str()
				}
				series[name] = append(series[name], point)
			}
		}
	}
	return series
}

func ordersWith(change func(*ledger.Queue)) ledger.Queue {
	q := ledger.Queue{Key: ledger.QueueKey{Queue: "orders"}, Since: evidence.At(metricsEpoch.Add(-time.Minute)), Conservation: allWell}
	change(&q)
	return q
}

func TestCountersOfANewQueueBeginAtZero(t *testing.T) {
	q := ordersWith(func(q *ledger.Queue) { q.Accepted = 7; q.Findings.Add(lostWork, 1) })
	series := renderAt(report.NewMetrics("w", false), 0, q)

	assert.Equal(t, []float64{0, 7}, series.values("accepted orders"))
	assert.Equal(t, []float64{0, 1}, series.values("findings orders missing suspected"))
	assert.Equal(t, []float64{0, 0}, series.values("findings orders phantom confirmed"), "a series waits at zero for its first finding")
	zero, first := series["accepted orders"][0], series["accepted orders"][1]
	assert.Less(t, zero.Timestamp(), first.Timestamp())
	assert.EqualValues(t, q.Since, first.StartTimestamp())
	assert.Equal(t, pcommon.NewTimestampFromTime(metricsEpoch), first.Timestamp())
	assert.Equal(t, []float64{30}, series.values("cut.lag"))
}

func TestARestartPutsNoZeroInOldSeries(t *testing.T) {
	m := report.NewMetrics("w", true)
	old := ordersWith(func(q *ledger.Queue) { q.Accepted = 7 })
	assert.Equal(t, []float64{7}, renderAt(m, 0, old).values("accepted orders"))
	newcomer := ledger.Queue{Key: ledger.QueueKey{Queue: "refunds"}, Since: evidence.At(metricsEpoch.Add(-25 * time.Second)), Accepted: 2}
	assert.Equal(t, []float64{0, 2}, renderAt(m, 10, old, newcomer).values("accepted refunds"))
}

func TestCountersAndTimestampsNeverStepBack(t *testing.T) {
	m := report.NewMetrics("w", true)
	before := renderAt(m, 10, ordersWith(func(q *ledger.Queue) { q.Accepted, q.Settled[ledger.EndCompleted] = 7, 5 }))
	after := renderAt(m, 5, ordersWith(func(q *ledger.Queue) { q.Accepted, q.Settled[ledger.EndCompleted] = 6, 4 }))

	assert.Equal(t, []float64{7}, after.values("accepted orders"))
	assert.Equal(t, []float64{5}, after.values("settled orders completed"))
	assert.Greater(t, after["accepted orders"][0].Timestamp(), before["accepted orders"][0].Timestamp())
	assert.Equal(t, after["accepted orders"][0].StartTimestamp(), before["accepted orders"][0].StartTimestamp())
}

func TestReplacedVerdictsAndClearedGapsReadZero(t *testing.T) {
	m := report.NewMetrics("w", false)
	series := renderAt(m, 0, ordersWith(func(q *ledger.Queue) {
		q.Conservation, q.Gaps = lostWork, []verdict.Reason{verdict.Sampled}
		q.OpenFindings.Add(lostWork, 2)
		q.OpenFindings.Add(verdict.Verdict{Name: verdict.Missing, Reason: verdict.Drained, Confidence: verdict.Suspected}, 1)
	}))
	assert.Equal(t, []float64{1}, series.values("conservation.verdict orders missing suspected"))
	assert.Equal(t, []float64{3}, series.values("findings.open orders missing suspected"), "reasons share one series")
	assert.Equal(t, []float64{1}, series.values("evidence.gaps orders sampled"))

	series = renderAt(m, 10, ordersWith(func(*ledger.Queue) {}))
	assert.Equal(t, []float64{0}, series.values("conservation.verdict orders missing suspected"))
	assert.Equal(t, []float64{1}, series.values("conservation.verdict orders conserved confirmed"))
	assert.Equal(t, []float64{0}, series.values("evidence.gaps orders sampled"))
}

func TestEverySeriesOfADepartedQueueIsRetiredOnce(t *testing.T) {
	m := report.NewMetrics("w", false)
	alive := renderAt(m, 0, ordersWith(func(q *ledger.Queue) { q.Gaps = []verdict.Reason{verdict.Sampled} }))
	retired := renderAt(m, 10)
	for name := range alive {
		require.Len(t, retired[name], 1, name)
		assert.Equal(t, name != "cut.lag", retired[name][0].Flags().NoRecordedValue(), name)
	}
	assert.Len(t, renderAt(m, 20), 1, "only the lag is left")

	back := renderAt(m, 30, ordersWith(func(q *ledger.Queue) { q.Accepted = 7 }))
	assert.Equal(t, []float64{7}, back.values("accepted orders"), "a queue that kept its counts must not count them again")
}

func TestStartDelayCarriesItsExemplar(t *testing.T) {
	producer := evidence.ContextBytes{Trace: [16]byte{1}, Span: [8]byte{2}}
	q := ordersWith(func(q *ledger.Queue) {
		q.StartDelay = ledger.Histogram{SumSeconds: 9, Exemplar: ledger.Exemplar{Delay: 4 * time.Second, Context: producer}}
		q.StartDelay.Counts[2], q.StartDelay.Counts[3] = 1, 2
	})
	request := slices.Collect(report.NewMetrics("w", true).Render(&ledger.Cut{Queues: []ledger.Queue{q}}, metricsEpoch))[0]
	metrics := request.ResourceMetrics().At(0).ScopeMetrics().At(0).Metrics()
	metrics.RemoveIf(func(m pmetric.Metric) bool { return m.Name() != "work_ledger.start_delay" })

	points := metrics.At(0).Histogram().DataPoints()
	require.Equal(t, 2, points.Len())
	assert.Zero(t, points.At(0).Count(), "a new series begins at zero")
	point := points.At(1)
	require.EqualValues(t, 3, point.Count())
	assert.Equal(t, point.ExplicitBounds().Len()+1, point.BucketCounts().Len())
	assert.EqualValues(t, producer.Span, point.Exemplars().At(0).SpanID())
	assert.InDelta(t, 4, point.Exemplars().At(0).DoubleValue(), 0)
}

func TestManyQueuesComeInRequestsThatKafkaAccepts(t *testing.T) {
	cut := &ledger.Cut{}
	for i := range 400 {
		name := fmt.Sprint(strings.Repeat("q", i), i)
		cut.Queues = append(cut.Queues, ledger.Queue{Key: ledger.QueueKey{System: name, Namespace: name, Queue: name, Group: name, Class: name}, Since: 1})
	}
	points := 0
	for request := range report.NewMetrics("w", false).Render(cut, metricsEpoch) {
		assert.Less(t, new(pmetric.ProtoMarshaler).MetricsSize(request), 1_000_000)
		points += request.DataPointCount()
	}
	one := slices.Collect(report.NewMetrics("w", false).Render(&ledger.Cut{Queues: cut.Queues[:1]}, metricsEpoch))[0]
	assert.Equal(t, 400*(one.DataPointCount()-1)+1, points)
}
