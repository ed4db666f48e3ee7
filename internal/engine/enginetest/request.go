package enginetest

import (
	"encoding/binary"
	"maps"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// Request is what applications export at one time.
type Request struct {
	At     time.Time
	Traces ptrace.Traces
	Logs   plog.Logs
}

// NewRequest returns a request with no spans and no records.
func NewRequest(at time.Time) Request {
	r := Request{at, ptrace.NewTraces(), plog.NewLogs()}
	r.Traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty()
	r.Logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty()
	return r
}

// Attributes are those of a span or a record.
type Attributes map[string]any

func (a Attributes) copyTo(m pcommon.Map) {
	for _, key := range slices.Sorted(maps.Keys(a)) {
		if err := m.PutEmpty(key).FromRaw(a[key]); err != nil {
			panic(err)
		}
	}
}

// Span is a messaging span that takes a millisecond.
type Span struct {
	System, Queue, Operation, ID string
	// Self numbers the span and its trace, and Link the producer's. Zero is no link.
	Self, Link uint64
	End        time.Time
	Failed     bool
	Attributes Attributes
}

func ids(number uint64) (trace pcommon.TraceID, span pcommon.SpanID) {
	binary.BigEndian.PutUint64(span[:], number*0x9e3779b97f4a7c15)
	binary.BigEndian.PutUint64(trace[8:], number)
	copy(trace[:], span[:])
	return trace, span
}

// AddSpan appends a span and returns it.
func (r Request) AddSpan(s Span) ptrace.Span {
	span := r.Traces.ResourceSpans().At(0).ScopeSpans().At(0).Spans().AppendEmpty()
	traceID, spanID := ids(s.Self)
	span.SetTraceID(traceID)
	span.SetSpanID(spanID)
	span.SetName(s.Operation)
	span.SetStartTimestamp(pcommon.NewTimestampFromTime(s.End.Add(-time.Millisecond)))
	span.SetEndTimestamp(pcommon.NewTimestampFromTime(s.End))
	if span.SetKind(ptrace.SpanKindConsumer); s.Operation == "send" {
		span.SetKind(ptrace.SpanKindProducer)
	}
	if s.Failed {
		span.Status().SetCode(ptrace.StatusCodeError)
	}
	if s.Link != 0 {
		link := span.Links().AppendEmpty()
		traceID, spanID = ids(s.Link)
		link.SetTraceID(traceID)
		link.SetSpanID(spanID)
	}
	attributes := span.Attributes()
	attributes.PutStr("messaging.system", s.System)
	attributes.PutStr("messaging.destination.name", s.Queue)
	attributes.PutStr("messaging.operation.type", s.Operation)
	if s.ID != "" {
		attributes.PutStr("messaging.message.id", s.ID)
	}
	s.Attributes.copyTo(attributes)
	return span
}

// Event is a work.* log record.
type Event struct {
	Name, Queue, ID, Body string
	At                    time.Time
	Attributes            Attributes
}

// AddEvent appends a record.
func (r Request) AddEvent(e Event) {
	record := r.Logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().AppendEmpty()
	record.SetEventName(e.Name)
	record.SetTimestamp(pcommon.NewTimestampFromTime(e.At))
	record.Attributes().PutStr("messaging.destination.name", e.Queue)
	if e.ID != "" {
		record.Attributes().PutStr("work.id", e.ID)
	}
	if e.Body != "" {
		record.Body().SetStr(e.Body)
	}
	e.Attributes.copyTo(record.Attributes())
}
