package main

import (
	"encoding/binary"
	"strconv"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// epoch is when the ledger starts.
var epoch = time.Date(2026, 7, 27, 0, 0, 0, 0, time.UTC)

func timestamp(at time.Duration) pcommon.Timestamp {
	return pcommon.Timestamp(epoch.UnixNano() + int64(at))
}

// The flags of a sampled span or link whose parent is known to be local, or remote.
const (
	localFlags  = 0x101
	remoteFlags = 0x301
)

// traceID holds the job's index in its first four bytes, by which a finding that has no id is traced back.
func (t *telemetry) traceID(r record) (id pcommon.TraceID) {
	job := t.jobIndex(r)
	if t.carries == byParent && !t.jobs[job].phantom {
		r = record{of: int32(job)}
	}
	binary.BigEndian.PutUint32(id[:], uint32(job))
	binary.BigEndian.PutUint64(id[8:], t.hash(uint64(r.of), 16+uint64(min(r.role, receiveSpan))))
	return id
}

func jobOfTrace(id [16]byte) int { return int(binary.BigEndian.Uint32(id[:])) }

func (t *telemetry) spanID(r record) (id pcommon.SpanID) {
	binary.BigEndian.PutUint64(id[:], t.hash(uint64(r.of), 32+uint64(r.role)))
	return id
}

// traces encodes one export of one host.
func (t *telemetry) traces(records []record) ptrace.Traces {
	td := ptrace.NewTraces()
	resource := td.ResourceSpans().AppendEmpty()
	service := "shop"
	if host := records[0].host; host >= firstConsumer {
		service = groupNames[host-firstConsumer]
	}
	resource.Resource().Attributes().PutStr("service.name", service)
	scope := resource.ScopeSpans().AppendEmpty()
	scope.Scope().SetName(t.scope)
	scope.Spans().EnsureCapacity(len(records))
	for _, r := range records {
		t.writeSpan(scope.Spans().AppendEmpty(), r)
	}
	return td
}

func (t *telemetry) writeSpan(span ptrace.Span, r record) {
	index, during := t.jobIndex(r), t.during(r)
	s := subject{job: &t.jobs[index], role: r.role, id: strconv.Itoa(index)}
	span.SetTraceID(t.traceID(r))
	span.SetSpanID(t.spanID(r))
	span.SetFlags(localFlags)
	span.SetStartTimestamp(timestamp(during.from + t.skews[r.host]))
	span.SetEndTimestamp(timestamp(during.to + t.skews[r.host]))
	span.TraceState().FromRaw(t.traceState(r))
	if r.role == sendSpan {
		span.SetKind(ptrace.SpanKindProducer)
	} else {
		s.delivery, s.group = &t.deliveries[r.of], int(r.host-firstConsumer)
		t.relate(span, r, s.job)
	}
	t.describe(span, &s)
	if r.role == sendSpan && t.declaresDelays && s.eligible > s.stored {
		span.Attributes().PutInt("work.eligible_at", int64(timestamp(s.eligible)))
	}
}

// relate ties a consumer's span to the span that it comes from.
func (t *telemetry) relate(span ptrace.Span, r record, j *job) {
	send := record{of: int32(t.jobIndex(r))}
	span.SetKind(ptrace.SpanKindConsumer)
	switch {
	case r.role == settleSpan:
		span.SetKind(ptrace.SpanKindClient)
		span.SetParentSpanID(t.spanID(record{of: r.of, role: processSpan}))
	case j.phantom:
	case t.carries == byParent:
		span.SetParentSpanID(t.spanID(send))
		span.SetFlags(remoteFlags)
	case t.carries == byLink:
		link := span.Links().AppendEmpty()
		link.SetTraceID(t.traceID(send))
		link.SetSpanID(t.spanID(send))
		link.SetFlags(remoteFlags)
		link.TraceState().FromRaw(t.traceState(send))
	}
}

func (t *telemetry) traceState(r record) string {
	if s := t.samplingOf(r); s == consumersOnly || s == consistent && t.marked {
		return keptState
	}
	return ""
}

// logs encodes pages of snapshots.
func (t *telemetry) logs(records []record) plog.Logs {
	ld := plog.NewLogs()
	list := ld.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
	for _, r := range records {
		p, event := &t.pages[r.of], list.AppendEmpty()
		event.SetEventName("work.snapshot")
		event.SetTimestamp(timestamp(p.at))
		event.Body().SetStr(p.rows)
		attributes := event.Attributes()
		attributes.PutStr("messaging.destination.name", queueName)
		attributes.PutInt("work.snapshot.id", int64(p.at))
		attributes.PutInt("work.snapshot.page", int64(p.number))
		attributes.PutInt("work.snapshot.pages", int64(p.total))
		if t.snapshots == fullRows {
			attributes.PutStr("messaging.system", "bullmq")
			attributes.PutInt("work.snapshot.terminal_since", int64(timestamp(p.at-endedWindow)))
		} else {
			attributes.PutStr("messaging.consumer.group.name", groupNames[0])
		}
	}
	return ld
}
