package report

import (
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/verdict"
)

// maxRequestBytes is the estimated size at which a request is closed.
const maxRequestBytes = 512 << 10

// pointBytes is about what a point takes on the wire, beside the names of its queue.
const pointBytes = 256

type instrument struct {
	name, unit, description string
	kind                    pmetric.MetricType
}

var (
	conservationVerdict = &instrument{"work_ledger.conservation.verdict", "{verdict}", "1 for the queue's conservation verdict, 0 for one that it replaced.", pmetric.MetricTypeGauge}
	starvationVerdict   = &instrument{"work_ledger.starvation.verdict", "{verdict}", "1 for the queue's starvation verdict, 0 for one that it replaced.", pmetric.MetricTypeGauge}
	openItems           = &instrument{"work_ledger.items", "{item}", "Open work, by state.", pmetric.MetricTypeGauge}
	acceptedItems       = &instrument{"work_ledger.accepted", "{item}", "Work accepted.", pmetric.MetricTypeSum}
	settledItems        = &instrument{"work_ledger.settled", "{item}", "Work that left the books, by outcome.", pmetric.MetricTypeSum}
	openedFindings      = &instrument{"work_ledger.findings", "{finding}", "Findings opened.", pmetric.MetricTypeSum}
	openFindings        = &instrument{"work_ledger.findings.open", "{finding}", "Findings that are open now.", pmetric.MetricTypeGauge}
	oldestAge           = &instrument{"work_ledger.runnable.oldest_age", "s", "How long the oldest runnable item has waited.", pmetric.MetricTypeGauge}
	p95Age              = &instrument{"work_ledger.runnable.p95_age", "s", "The 95th percentile of the waits of runnable work.", pmetric.MetricTypeGauge}
	startObjective      = &instrument{"work_ledger.runnable.objective", "s", "The queue's start_objective.", pmetric.MetricTypeGauge}
	dependencyAge       = &instrument{"work_ledger.dependency.oldest_age", "s", "How long the longest blocked item has been blocked.", pmetric.MetricTypeGauge}
	cutLag              = &instrument{"work_ledger.cut.lag", "s", "How far the reported cut is behind the clock.", pmetric.MetricTypeGauge}
	startDelay          = &instrument{"work_ledger.start_delay", "s", "Waits from eligibility to first delivery.", pmetric.MetricTypeHistogram}
	evidenceGaps        = &instrument{"work_ledger.evidence.gaps", "{gap}", "1 while a gap in the evidence holds, 0 once it has cleared.", pmetric.MetricTypeGauge}
)

// metricsRequest is one payload under construction.
type metricsRequest struct {
	data    pmetric.Metrics
	list    pmetric.MetricSlice
	metrics map[*instrument]pmetric.Metric
	size    int
	now     pcommon.Timestamp

	// The points being added belong to this queue, and have this time and these flags.
	series *queueSeries
	at     pcommon.Timestamp
	flags  pmetric.DataPointFlags
}

func newMetricsRequest(writer string, now pcommon.Timestamp) *metricsRequest {
	data := pmetric.NewMetrics()
	resource := data.ResourceMetrics().AppendEmpty()
	scope := resource.ScopeMetrics().AppendEmpty()
	describeWriter(writer, resource.Resource(), scope.Scope())
	return &metricsRequest{
		data: data, list: scope.Metrics(), metrics: map[*instrument]pmetric.Metric{},
		now: now, series: newQueueSeries(&ledger.Queue{}), at: now,
	}
}

// begin adds a zero to each counter of a new queue, so that a rate sees its first count.
func (r *metricsRequest) begin(s *queueSeries) {
	r.series, r.at, r.flags = s, r.now-millisecond, 0
	r.counters()
}

func (r *metricsRequest) report(s *queueSeries, q *ledger.Queue) {
	r.series, r.at, r.flags = s, r.now, 0
	r.counters()
	r.gauges(q)
}

// retire ends every series of a queue at once, rather than when a backend tires of it.
func (r *metricsRequest) retire(s *queueSeries) {
	r.series, r.at, r.flags = s, r.now, pmetric.DefaultDataPointFlags.WithNoRecordedValue(true)
	r.counters()
	r.gauges(&ledger.Queue{})
}

func (r *metricsRequest) counters() {
	r.point(acceptedItems).SetIntValue(r.series.accepted)
	for ending, n := range r.series.settled {
		r.labelled(settledItems, "outcome", ledger.Ending(ending).String(), n)
	}
	r.tally(openedFindings, &r.series.findings)
	r.histogram(&r.series.startDelay)
}

func (r *metricsRequest) gauges(q *ledger.Queue) {
	r.verdicts(conservationVerdict, r.series.conservation, q.Conservation)
	r.verdicts(starvationVerdict, r.series.starvation, q.Starvation)
	for state, n := range q.Items {
		r.labelled(openItems, "state", ledger.State(state).String(), n)
	}
	r.tally(openFindings, &q.OpenFindings)
	r.seconds(oldestAge, q.OldestAge)
	r.seconds(p95Age, q.P95Age)
	r.seconds(startObjective, q.Objective)
	r.seconds(dependencyAge, q.DependencyAge)
	for _, gap := range r.series.gaps {
		r.labelled(evidenceGaps, "reason", string(gap), oneIf(slices.Contains(q.Gaps, gap)))
	}
}

func (r *metricsRequest) verdicts(of *instrument, known []verdict.Verdict, current verdict.Verdict) {
	for _, v := range known {
		r.byVerdict(of, v, oneIf(v == withoutReason(current)))
	}
}

// findingLabels lists each verdict and confidence that a finding can have.
var findingLabels = func() (labels []verdict.Verdict) {
	for _, v := range verdict.Accusations {
		labels = include(labels, withoutReason(v))
	}
	return labels
}()

func (r *metricsRequest) tally(of *instrument, counts *verdict.Tally) {
	for _, label := range findingLabels {
		var sum int64
		for i, n := range counts {
			if n != 0 && withoutReason(verdict.Accusations[i]) == label {
				sum += n
			}
		}
		r.byVerdict(of, label, sum)
	}
}

func (r *metricsRequest) byVerdict(of *instrument, v verdict.Verdict, n int64) {
	point := r.point(of)
	putVerdict(point.Attributes(), v)
	point.SetIntValue(n)
}

func (r *metricsRequest) labelled(of *instrument, key, label string, n int64) {
	point := r.point(of)
	point.Attributes().PutStr(key, label)
	point.SetIntValue(n)
}

func (r *metricsRequest) seconds(of *instrument, d time.Duration) {
	r.point(of).SetDoubleValue(d.Seconds())
}

func (r *metricsRequest) point(of *instrument) (point pmetric.NumberDataPoint) {
	if metric := r.metric(of); of.kind == pmetric.MetricTypeSum {
		point = metric.Sum().DataPoints().AppendEmpty()
		point.SetStartTimestamp(pcommon.Timestamp(r.series.since))
	} else {
		point = metric.Gauge().DataPoints().AppendEmpty()
	}
	r.place(point)
	return point
}

func (r *metricsRequest) histogram(h *ledger.Histogram) {
	point := r.metric(startDelay).Histogram().DataPoints().AppendEmpty()
	point.SetStartTimestamp(pcommon.Timestamp(r.series.since))
	r.place(point)
	point.ExplicitBounds().EnsureCapacity(len(ledger.StartDelayBounds))
	for _, bound := range ledger.StartDelayBounds {
		point.ExplicitBounds().Append(bound.Seconds())
	}
	point.BucketCounts().FromRaw(h.Counts[:])
	for _, n := range h.Counts {
		point.SetCount(point.Count() + n)
	}
	point.SetSum(h.SumSeconds)
	if !h.Exemplar.Context.IsZero() {
		exemplar := point.Exemplars().AppendEmpty()
		exemplar.SetTimestamp(pcommon.Timestamp(h.Exemplar.At))
		exemplar.SetDoubleValue(h.Exemplar.Delay.Seconds())
		exemplar.SetTraceID(pcommon.TraceID(h.Exemplar.Context.Trace))
		exemplar.SetSpanID(pcommon.SpanID(h.Exemplar.Context.Span))
	}
}

type dataPoint interface {
	SetTimestamp(pcommon.Timestamp)
	SetFlags(pmetric.DataPointFlags)
	Attributes() pcommon.Map
}

// maxLabels is the most attributes that a point has beside those of its queue.
const maxLabels = 2

// place gives a point its time, flags and queue.
func (r *metricsRequest) place(point dataPoint) {
	point.SetTimestamp(r.at)
	point.SetFlags(r.flags)
	point.Attributes().EnsureCapacity(r.series.attributes.Len() + maxLabels)
	r.series.attributes.CopyTo(point.Attributes())
	r.size += pointBytes + keyBytes(&r.series.key)
}

func keyBytes(k *ledger.QueueKey) int {
	return len(k.System) + len(k.Namespace) + len(k.Queue) + len(k.Group) + len(k.Class)
}

func (r *metricsRequest) metric(of *instrument) pmetric.Metric {
	metric, known := r.metrics[of]
	if known {
		return metric
	}
	metric = r.list.AppendEmpty()
	r.metrics[of] = metric
	metric.SetName(of.name)
	metric.SetUnit(of.unit)
	metric.SetDescription(of.description)
	switch of.kind {
	case pmetric.MetricTypeSum:
		metric.SetEmptySum().SetAggregationTemporality(pmetric.AggregationTemporalityCumulative)
		metric.Sum().SetIsMonotonic(true)
	case pmetric.MetricTypeHistogram:
		metric.SetEmptyHistogram().SetAggregationTemporality(pmetric.AggregationTemporalityCumulative)
	default:
		metric.SetEmptyGauge()
	}
	return metric
}

func oneIf(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}
