package scenario

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// attributeOf maps the options that become attributes.
var attributeOf = map[string]string{
	"system": "messaging.system", "queue": "messaging.destination.name", "group": "messaging.consumer.group.name",
	"partition": "messaging.destination.partition.id", "offset": "messaging.kafka.offset",
	"count": "messaging.batch.message_count", "key": "messaging.rabbitmq.destination.routing_key",
	"class": "work.class", "namespace": "work.namespace", "attempt": "work.attempt", "outcome": "work.outcome",
	"verified": "work.verified", "eligible": "work.eligible_at", "expires": "work.lease.expires_at",
	"on": "work.dependency.kind", "owner": "work.dependency.owner", "deadline": "work.dependency.deadline",
	"slots": "work.worker.slots", "active": "work.worker.active",
	"snapshot": "work.snapshot.id", "page": "work.snapshot.page", "pages": "work.snapshot.pages",
	"skew": "work.snapshot.skew", "terminal_since": "work.snapshot.terminal_since",
}

var (
	otherOptions = []string{
		"id", "took", "error", "join", "omit", "batch", "as", "under", "per_trace", "tracestate", "dropped_links",
		"service", "worker", "value", "body", "dropped", "copies", "again", "delay", "clock",
	}
	timeOptions = []string{"eligible", "expires", "deadline", "terminal_since", "accepted"}
	// columnOf maps the options of a snapshot's row.
	columnOf = map[string]string{
		"class": "class", "attempt": "attempt", "accepted": "accepted_at", "eligible": "eligible_at", "expires": "lease_expires_at",
		"on": "dependency_kind", "owner": "dependency_owner", "deadline": "dependency_deadline",
	}
)

// export is one OTLP request of each signal, any of which may be empty.
type export struct {
	arrives time.Duration
	traces  ptrace.Traces
	logs    plog.Logs
	metrics pmetric.Metrics
	// command is "stop" or "start" where this stands for what an operator does to the Collector.
	command string
}

func newExport(arrives time.Duration) export {
	return export{arrives, ptrace.NewTraces(), plog.NewLogs(), pmetric.NewMetrics(), ""}
}

// add copies another export's telemetry into e.
func (e export) add(other export) {
	for _, resource := range other.traces.ResourceSpans().All() {
		resource.CopyTo(e.traces.ResourceSpans().AppendEmpty())
	}
	for _, resource := range other.logs.ResourceLogs().All() {
		resource.CopyTo(e.logs.ResourceLogs().AppendEmpty())
	}
	for _, resource := range other.metrics.ResourceMetrics().All() {
		resource.CopyTo(e.metrics.ResourceMetrics().AppendEmpty())
	}
}

// recording is a story as telemetry.
type recording struct {
	zero    time.Time
	exports []export
	// creators names each span that created a message.
	creators map[string]string

	spans    uint64
	messages map[string]message
	labelled map[string]ptrace.Span
	offsets  map[[2]string]int
	traces   map[[2]int]pcommon.TraceID
}

func record(s *story, spansOnly bool) *recording {
	r := &recording{
		zero: s.Zero, creators: map[string]string{}, messages: map[string]message{},
		labelled: map[string]ptrace.Span{}, offsets: map[[2]string]int{}, traces: map[[2]int]pcommon.TraceID{},
	}
	for _, step := range s.timeline() {
		if _, isSpan := operations[step.verb]; isSpan {
			r.addSpans(step)
		} else if !spansOnly {
			r.addReport(step)
		}
	}
	r.sort()
	return r
}

func (r *recording) sort() {
	slices.SortStableFunc(r.exports, func(a, b export) int { return cmp.Compare(a.arrives, b.arrives) })
}

// newExport returns the request for what a step has to tell at a time, and files it unless it is dropped.
func (r *recording) newExport(s step, at time.Duration) export {
	e := newExport(at + s.duration("delay", time.Millisecond))
	if !s.is("dropped") {
		r.exports = append(r.exports, slices.Repeat([]export{e}, s.number("copies", 1))...)
	}
	if again := e; s.options["again"] != "" {
		again.arrives += s.duration("again", 0)
		r.exports = append(r.exports, again)
	}
	return e
}

func (r *recording) stamp(s step, at time.Duration) pcommon.Timestamp {
	return pcommon.NewTimestampFromTime(r.zero.Add(at + s.duration("clock", 0)))
}

// value gives an option the type that an SDK would.
func (r *recording) value(s step, key, text string) any {
	if slices.Contains(timeOptions, key) {
		at := duration(text)
		if strings.HasPrefix(text, "+") {
			at += s.at
		}
		return r.stamp(s, at).AsTime().Format(time.RFC3339Nano)
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && key != "partition" {
		return n
	}
	if text == "true" || text == "false" {
		return text == "true"
	}
	return text
}

func (r *recording) describe(s step, resource pcommon.Resource, attributes pcommon.Map) {
	resource.Attributes().PutStr("service.name", cmp.Or(s.options["service"], "app"))
	resource.Attributes().PutStr("service.instance.id", cmp.Or(s.options["worker"], "w1"))
	for _, key := range slices.Sorted(maps.Keys(s.options)) {
		if text := s.options[key]; text != "" && !s.omits(key) && !slices.Contains(otherOptions, key) {
			must(0, attributes.PutEmpty(cmp.Or(attributeOf[key], strings.TrimPrefix(key, "."))).FromRaw(r.value(s, key, text)))
		}
	}
}

func (r *recording) addReport(s step) {
	switch s.verb {
	case "metric":
		resource := r.newExport(s, s.at).metrics.ResourceMetrics().AppendEmpty()
		metric := resource.ScopeMetrics().AppendEmpty().Metrics().AppendEmpty()
		metric.SetName(s.names[0])
		point := metric.SetEmptyGauge().DataPoints().AppendEmpty()
		point.SetTimestamp(r.stamp(s, s.at))
		point.SetIntValue(int64(s.number("value", 0)))
		r.describe(s, resource.Resource(), point.Attributes())
	case "stop", "start":
		r.exports = append(r.exports, export{arrives: s.at, command: s.verb})
	case "heartbeat":
		r.addEvent(s, s.verb)
	case "snapshot":
		body := r.rows(s)
		if s.options["body"] == "json" {
			r.addEvent(s, s.verb).Body().SetStr(string(must(json.Marshal(body))))
		} else {
			must(0, r.addEvent(s, s.verb).Body().FromRaw(body))
		}
	case "accepted", "blocked", "queued", "leased":
		for _, name := range s.names {
			r.addEvent(s, s.verb).Attributes().PutStr("work.id", name)
		}
	case "completed", "cancelled", "dead_lettered", "retry":
		for _, name := range s.names {
			attributes := r.addEvent(s, "settled").Attributes()
			attributes.PutStr("work.id", name)
			attributes.PutStr("work.outcome", s.verb)
		}
	default:
		panic("unknown verb in " + s.String())
	}
}

func (r *recording) addEvent(s step, name string) plog.LogRecord {
	resource := r.newExport(s, s.at).logs.ResourceLogs().AppendEmpty()
	event := resource.ScopeLogs().AppendEmpty().LogRecords().AppendEmpty()
	event.SetEventName("work." + name)
	event.SetTimestamp(r.stamp(s, s.at))
	if label := s.options["under"]; label != "" {
		event.SetTraceID(r.labelled[label].TraceID())
		event.SetSpanID(r.labelled[label].SpanID())
	}
	r.describe(s, resource.Resource(), event.Attributes())
	return event
}

// rows reads names such as "a:leased,attempt=2".
func (r *recording) rows(s step) []any {
	rows := []any{}
	for _, name := range s.names {
		parts := strings.Split(name, ",")
		id, state, _ := strings.Cut(parts[0], ":")
		row := map[string]any{"id": id, "state": state}
		for _, part := range parts[1:] {
			key, text, _ := strings.Cut(part, "=")
			if key == "context" {
				row["traceparent"] = "00-" + r.labelled[text].TraceID().String() + "-" + r.labelled[text].SpanID().String() + "-01"
				continue
			}
			if columnOf[key] == "" {
				panic("unknown column in " + name)
			}
			row[columnOf[key]] = r.value(s, key, text)
		}
		rows = append(rows, row)
	}
	return rows
}
