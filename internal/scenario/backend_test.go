package scenario

import (
	"context"
	"slices"
	"strings"
	"sync"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// backend stands at the end of the pipelines, and knows only what the metrics and logs tell it.
type backend struct {
	mu sync.Mutex
	// passed counts the spans, records and points that are not the ledger's own.
	passed int
	// metrics holds the requests of the last cut.
	metrics []pmetric.MetricSlice
	stamp   pcommon.Timestamp
	records []plog.LogRecord
}

func text(attributes pcommon.Map, key string) string {
	if value, found := attributes.Get(key); found {
		return value.AsString()
	}
	return ""
}

func isTheLedgers(resource pcommon.Resource) bool {
	return text(resource.Attributes(), "service.name") == "workledger"
}

func (b *backend) takeTraces(_ context.Context, traces ptrace.Traces) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.passed += traces.SpanCount()
	return nil
}

func (b *backend) takeMetrics(_ context.Context, metrics pmetric.Metrics) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	resource := metrics.ResourceMetrics().At(0)
	if !isTheLedgers(resource.Resource()) {
		b.passed += metrics.DataPointCount()
		return nil
	}
	own := resource.ScopeMetrics().At(0).Metrics()
	if stamp := points(own.At(0)).At(0).Timestamp(); stamp != b.stamp {
		b.stamp, b.metrics = stamp, nil
	}
	b.metrics = append(b.metrics, own)
	return nil
}

func (b *backend) takeLogs(_ context.Context, logs plog.Logs) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	resource := logs.ResourceLogs().At(0)
	if !isTheLedgers(resource.Resource()) {
		b.passed += logs.LogRecordCount()
		return nil
	}
	for _, record := range resource.ScopeLogs().At(0).LogRecords().All() {
		b.records = append(b.records, record)
	}
	return nil
}

func points(metric pmetric.Metric) pmetric.NumberDataPointSlice {
	switch metric.Type() {
	case pmetric.MetricTypeGauge:
		return metric.Gauge().DataPoints()
	case pmetric.MetricTypeSum:
		return metric.Sum().DataPoints()
	}
	return pmetric.NewNumberDataPointSlice()
}

func nameOf(a pcommon.Map) queueName {
	option := func(key string) string { return text(a, attributeOf[key]) }
	return queueName{option("system"), option("queue"), option("group"), option("class"), option("namespace")}
}

func answerOf(a pcommon.Map) answer {
	return answer{text(a, "verdict"), text(a, "reason"), text(a, "confidence")}
}

// outcome takes verdicts and counts from the metrics, and reasons and names from the logs.
func (b *backend) outcome() (o outcome) {
	b.mu.Lock()
	defer b.mu.Unlock()
	queues := map[queueName]*queue{}
	for _, request := range b.metrics {
		for _, metric := range request.All() {
			for _, point := range points(metric).All() {
				if point.Attributes().Len() == 0 || point.Flags().NoRecordedValue() {
					continue
				}
				name := nameOf(point.Attributes())
				if queues[name] == nil {
					queues[name] = &queue{queueName: name, Items: map[string]int64{}, Settled: map[string]int64{}}
					o.Queues = append(o.Queues, queues[name])
				}
				queues[name].measure(metric.Name(), point)
			}
		}
	}
	for _, record := range b.records {
		a := record.Attributes()
		switch record.EventName() {
		case "work_ledger.verdict":
			if q := queues[nameOf(a)]; q != nil {
				q.explain(a)
			}
		case "work_ledger.finding":
			f := finding{nameOf(a), answerOf(a), text(a, "finding.id"), text(a, "finding.state"), text(a, "work.id"), record.SpanID().String()}
			o.Findings = append(slices.DeleteFunc(o.Findings, func(earlier finding) bool { return earlier.ID == f.ID }), f)
		default:
			log := words{strings.TrimPrefix(record.EventName(), "work_ledger.")}
			for key, value := range a.All() {
				log = append(log, key+"="+value.AsString())
			}
			o.logs = append(o.logs, log)
		}
	}
	return o
}

func (q *queue) measure(metric string, point pmetric.NumberDataPoint) {
	a, n := point.Attributes(), point.IntValue()
	switch metric = strings.TrimPrefix(metric, "work_ledger."); {
	case metric == "accepted":
		q.Accepted = n
	case metric == "items":
		q.Items[text(a, "state")] = n
	case metric == "settled":
		q.Settled[text(a, "outcome")] = n
	case metric == "runnable.oldest_age":
		q.Starvation.Age = point.DoubleValue()
	case metric == "evidence.gaps" && n == 1:
		q.Gaps = append(q.Gaps, text(a, "reason"))
	case strings.HasSuffix(metric, ".verdict") && n == 1:
		// Two current verdicts run together here, and so match nothing.
		current := q.answerTo(strings.TrimSuffix(metric, ".verdict"))
		current.Verdict += text(a, "verdict")
		current.Confidence = text(a, "confidence")
	}
}

func (q *queue) answerTo(question string) *answer {
	if question == "conservation" {
		return &q.Conservation
	}
	return &q.Starvation.answer
}

// explain takes the reason from a verdict's log record, which counts only if the metrics agree with it.
func (q *queue) explain(a pcommon.Map) {
	current, logged := q.answerTo(text(a, "question")), answerOf(a)
	switch {
	case logged.Verdict != current.Verdict:
		current.Reason = "logged as " + logged.Verdict
	case slices.Contains(goodReasons, logged.Reason):
		current.Reason = anyReason
	default:
		current.Reason = logged.Reason
	}
	if text(a, "question") == "starvation" {
		q.Starvation.Oldest = text(a, "work.id")
	}
}
