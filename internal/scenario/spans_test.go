package scenario

import (
	"cmp"
	"encoding/binary"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

type operation struct {
	kind ptrace.SpanKind
	// class is messaging.operation.type. The verb is messaging.operation.name.
	class string
}

var operations = map[string]operation{
	"create": {ptrace.SpanKindProducer, "create"}, "send": {ptrace.SpanKindProducer, "send"},
	"receive": {ptrace.SpanKindClient, "receive"}, "process": {ptrace.SpanKindConsumer, "process"},
	"ack": {ptrace.SpanKindClient, "settle"}, "nack": {ptrace.SpanKindClient, "settle"},
	"dead_letter": {ptrace.SpanKindClient, "settle"}, "extend": {ptrace.SpanKindClient, "settle"},
}

// message is what travels from a producer to its consumers.
type message struct {
	creator   ptrace.Span
	sent      bool
	partition string
	offset    int
}

func (r *recording) addSpans(s step) {
	if s.is("batch") || len(s.names) == 0 {
		r.addSpan(s, s.names)
		return
	}
	for i := range s.names {
		r.addSpan(s, s.names[i:i+1])
	}
}

func (r *recording) addSpan(s step, names []string) {
	span := r.newSpan(s)
	if s.is("batch") && !s.omits("count") {
		span.Attributes().PutInt(attributeOf["count"], int64(s.number("count", len(names))))
	}
	for _, name := range names {
		if span.Kind() == ptrace.SpanKindProducer {
			r.produce(s, span, name, cmp.Or(s.options["as"], strings.Join(names, "+")))
		}
		r.mention(s, span, name)
	}
}

func (r *recording) newSpan(s step) ptrace.Span {
	end := s.at + s.duration("took", 100*time.Millisecond)
	resource := r.newExport(s, end).traces.ResourceSpans().AppendEmpty()
	span := resource.ScopeSpans().AppendEmpty().Spans().AppendEmpty()
	span.SetName(s.verb + " " + s.options["queue"])
	span.SetKind(operations[s.verb].kind)
	span.Attributes().PutStr("messaging.operation.type", operations[s.verb].class)
	span.Attributes().PutStr("messaging.operation.name", s.verb)
	r.describe(s, resource.Resource(), span.Attributes())
	span.SetStartTimestamp(r.stamp(s, s.at))
	span.SetEndTimestamp(r.stamp(s, end))
	span.TraceState().FromRaw(s.options["tracestate"])
	span.SetDroppedLinksCount(uint32(s.number("dropped_links", 0)))
	if text := s.options["error"]; text != "" {
		span.Status().SetCode(ptrace.StatusCodeError)
		span.Attributes().PutStr("error.type", text)
	}

	r.spans++
	var id pcommon.SpanID
	const oddScatter = 0x9e3779b97f4a7c15
	binary.BigEndian.PutUint64(id[:], r.spans*oddScatter)
	span.SetSpanID(id)
	span.SetTraceID(pcommon.TraceID(append(id[:], id[:]...)))
	if size := s.number("per_trace", 1); size > 1 {
		key := [2]int{int(span.Kind()), (s.turn - 1) / size}
		r.traces[key] = cmp.Or(r.traces[key], span.TraceID())
		span.SetTraceID(r.traces[key])
	}
	if label := s.options["under"]; label != "" {
		setParent(span, r.labelled[label])
	}
	r.labelled[s.options["as"]] = span
	return span
}

func setParent(child, parent ptrace.Span) {
	child.SetTraceID(parent.TraceID())
	child.SetParentSpanID(parent.SpanID())
}

// produce makes the span the message's creation context, unless a create span already is.
func (r *recording) produce(s step, span ptrace.Span, name, label string) {
	m, created := r.messages[name]
	if !created || m.sent {
		m.creator, r.creators[span.SpanID().String()] = span, label
	}
	if m.sent = s.verb == "send"; m.sent && s.options["system"] == "kafka" {
		m.partition = cmp.Or(s.options["partition"], "0")
		log := [2]string{s.options["queue"], m.partition}
		m.offset = s.number("offset", r.offsets[log]+1)
		r.offsets[log] = m.offset
	}
	r.messages[name] = m
}

// mention puts a message's id and context on a span: on a link of its own if the span is a batch's.
func (r *recording) mention(s step, span ptrace.Span, name string) {
	m, produced := r.messages[name]
	attributes := span.Attributes()
	if produced && m.creator.SpanID() != span.SpanID() && !s.omits("context") {
		if s.options["join"] == "parent" && s.verb == "process" {
			setParent(span, m.creator)
		} else {
			link := span.Links().AppendEmpty()
			link.SetTraceID(m.creator.TraceID())
			link.SetSpanID(m.creator.SpanID())
			link.TraceState().FromRaw(m.creator.TraceState().AsRaw())
			if s.is("batch") {
				attributes = link.Attributes()
			}
		}
	}
	if s.is("batch") && attributes == span.Attributes() {
		return
	}
	if !s.omits("id") {
		attributes.PutStr("messaging.message.id", cmp.Or(s.options["id"], name))
	}
	if m.partition != "" && !s.omits("offset") {
		attributes.PutStr(attributeOf["partition"], m.partition)
		attributes.PutInt(attributeOf["offset"], int64(m.offset))
	}
}
