package profile

import (
	"cmp"
	"strings"

	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/workledger/workledger/internal/evidence"
)

var eventKinds = map[string]evidence.Kind{
	"work.accepted": evidence.Accepted, "work.blocked": evidence.Blocked, "work.queued": evidence.Queued,
	"work.leased": evidence.Leased, "work.settled": evidence.Settled, "work.heartbeat": evidence.Heartbeat,
	"work.snapshot": evidence.SnapshotPage,
}

func (c *compiler) installEvents(p *compiledProfile) {
	for name, kind := range eventKinds {
		c.set.events[name] = c.finish(rule{operation: operation{kind, evidence.Reported}, name: name}, p)
	}
}

// Logs sends the evidence in work.* events to a sink.
func (r *Reader) Logs(ld plog.Logs, sink evidence.Sink) Stats {
	r.sink = sink
	for _, resourceLogs := range ld.ResourceLogs().All() {
		r.enterResource(resourceLogs.Resource())
		for _, scopeLogs := range resourceLogs.ScopeLogs().All() {
			r.stats.Items += int64(scopeLogs.LogRecords().Len())
			for _, record := range scopeLogs.LogRecords().All() {
				name := record.EventName()
				if name == "" {
					name = attribute(record.Attributes(), "event.name").text
				}
				if strings.HasPrefix(name, "work.") && r.set.events[name] != nil {
					r.readEvent(record, r.set.events[name])
					r.endItem()
				}
			}
		}
	}
	return r.finish()
}

func (r *Reader) readEvent(record plog.LogRecord, ru *rule) {
	r.begin(ru.operation, stamp(cmp.Or(record.Timestamp(), record.ObservedTimestamp())), evidence.None)
	if !record.SpanID().IsEmpty() {
		r.Self = evidence.Context{Trace: evidence.TraceIDOf(record.TraceID()), Span: evidence.SpanIDOf(record.SpanID())}
	}
	r.readFields(r.bindAttributes(record.Attributes(), ru))
	switch {
	case r.Source == nil:
	case r.Kind == evidence.Heartbeat:
		r.emit()
	case r.Kind == evidence.SnapshotPage:
		r.ensureDetails().Page = r.readPage(record)
		r.emit()
	case r.ID.IsZero() || r.Kind == evidence.Settled && r.Outcome == evidence.None:
		r.malformed = true
	default:
		if r.Kind == evidence.Blocked {
			r.ensureDependency()
		}
		r.emit()
	}
}
