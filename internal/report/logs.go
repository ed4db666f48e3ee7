package report

import (
	"fmt"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/verdict"
)

// The event names of the ledger's logs.
const (
	FindingEvent    = "work_ledger.finding"
	VerdictEvent    = "work_ledger.verdict"
	OverdueEvent    = "work_ledger.dependency_overdue"
	WrittenOffEvent = "work_ledger.written_off"
	OmittedEvent    = "work_ledger.omitted"
)

// Logs collects the log records of one cut.
type Logs struct {
	writer   string
	cut      evidence.Time
	observed pcommon.Timestamp
	requests []plog.Logs
	records  plog.LogRecordSlice
	size     int
}

// NewLogs begins the logs of the cut at a time.
func NewLogs(writer string, cut evidence.Time, now time.Time) *Logs {
	return &Logs{writer: writer, cut: cut, observed: pcommon.NewTimestampFromTime(now)}
}

// Requests returns the records so far, in requests that each fit a gRPC message and a Kafka record of default size.
func (l *Logs) Requests() []plog.Logs { return l.requests }

// Events adds a record for each finding, overdue dependency and write-off.
func (l *Logs) Events(events *ledger.Events) {
	for i := range events.Findings {
		l.finding(&events.Findings[i])
	}
	for i := range events.Overdue {
		l.overdue(&events.Overdue[i])
	}
	for i := range events.WriteOffs {
		l.writeOff(&events.WriteOffs[i])
	}
}

func (l *Logs) finding(f *ledger.Finding) {
	level := severity(f.Verdict)
	switch f.State {
	case ledger.FindingResolved:
		level = plog.SeverityNumberInfo
	case ledger.FindingExpired:
		level = plog.SeverityNumberWarn
	}
	record := l.add(FindingEvent, level, &f.Queue, FindingWords(f))
	nameWork(record, f.Work)
	attributes := record.Attributes()
	attributes.PutStr("finding.id", f.ID)
	attributes.PutStr("finding.state", string(f.State))
	putVerdict(attributes, f.Verdict)
	attributes.PutInt("work.attempt", int64(f.Attempts))
	putTime(attributes, "work.accepted_at", f.AcceptedAt)
	putTime(attributes, "finding.evidence_at", f.EvidenceAt)
	putTime(attributes, "finding.opened_at", f.OpenedAt)
}

func (l *Logs) overdue(o *ledger.Overdue) {
	d := o.Dependency
	record := l.add(OverdueEvent, plog.SeverityNumberWarn, &o.Queue, Words{
		Seen: fmt.Sprintf("Work %s still waits on %q, whose deadline passed%s. It counts as runnable from then.",
			subject(o.Work), d.Owner, atClock(d.Deadline)),
		Next: "Ask the owner to settle the dependency, or report a new deadline with work.blocked.",
	})
	nameWork(record, o.Work)
	putText(record.Attributes(), "work.dependency.kind", d.Kind)
	putText(record.Attributes(), "work.dependency.owner", d.Owner)
	putTime(record.Attributes(), "work.dependency.deadline", d.Deadline)
}

func (l *Logs) writeOff(w *ledger.WriteOff) {
	var names []string
	for _, work := range w.Examples {
		names = append(names, WorkName(work))
	}
	record := l.add(WrittenOffEvent, plog.SeverityNumberWarn, &w.Queue, Words{
		Seen: fmt.Sprintf("The ledger gave up on %s whose end it never saw (%s), among them %q.", Count(w.Count, "item"), w.Reason, names),
		Next: "Look these up in the broker and the workers' logs to learn whether the work or only its telemetry was lost.",
	})
	putText(record.Attributes(), "reason", string(w.Reason))
	record.Attributes().PutInt("count", w.Count)
	examples := record.Attributes().PutEmptySlice("examples")
	for _, name := range names {
		examples.AppendEmpty().SetStr(validText(name))
	}
}

// Conservation adds the record of a queue's new conservation verdict.
func (l *Logs) Conservation(q *ledger.Queue) {
	l.verdict(q, "conservation", q.Conservation, ConservationWords(q, l.cut))
}

// Starvation adds the record of a queue's new starvation verdict, with the facts that it rests on.
func (l *Logs) Starvation(q *ledger.Queue) {
	record := l.verdict(q, "starvation", q.Starvation, StarvationWords(q, l.cut))
	attributes := record.Attributes()
	attributes.PutDouble("runnable.objective", q.Objective.Seconds())
	attributes.PutDouble("runnable.oldest_age", q.OldestAge.Seconds())
	if q.Oldest != (ledger.Work{}) {
		nameWork(record, q.Oldest)
		attributes.PutInt("work.attempt", int64(q.OldestAttempts))
	}
	if q.Workers.SlotsKnown {
		attributes.PutInt("work.worker.slots", q.Workers.Slots)
		attributes.PutInt("work.worker.active", q.Workers.Active)
	}
	if q.Workers.LastHeartbeat != 0 {
		attributes.PutDouble("work.worker.heartbeat_age", l.cut.Since(q.Workers.LastHeartbeat).Seconds())
	}
}

func (l *Logs) verdict(q *ledger.Queue, question string, v verdict.Verdict, words Words) plog.LogRecord {
	record := l.add(VerdictEvent, severity(v), &q.Key, words)
	record.Attributes().PutStr("question", question)
	putVerdict(record.Attributes(), v)
	putText(record.Attributes(), "objective_version", q.ObjectiveVersion)
	return record
}

// Omitted adds the record that counts what a mass incident left unsaid. The zero key stands for any queue.
func (l *Logs) Omitted(queue ledger.QueueKey, count int64) {
	where := "for this queue"
	if queue == (ledger.QueueKey{}) {
		where = "across queues"
	}
	record := l.add(OmittedEvent, plog.SeverityNumberWarn, &queue, Words{
		Seen: fmt.Sprintf("%s %s went unlogged, to keep the volume of logs bounded.", Count(count, "further change"), where),
		Next: "Read the totals from work_ledger.findings.open, and the ids from the status page.",
	})
	record.Attributes().PutInt("count", count)
}

// recordBytes is about what a record takes on the wire, beside its body, ids and names.
const recordBytes = 512

func (l *Logs) add(event string, level plog.SeverityNumber, queue *ledger.QueueKey, words Words) plog.LogRecord {
	if len(l.requests) == 0 || l.size >= maxRequestBytes {
		request := plog.NewLogs()
		resource := request.ResourceLogs().AppendEmpty()
		scope := resource.ScopeLogs().AppendEmpty()
		describeWriter(l.writer, resource.Resource(), scope.Scope())
		l.requests, l.records, l.size = append(l.requests, request), scope.LogRecords(), 0
	}
	body := validText(words.String())
	// The attributes repeat the ids that the body gives.
	l.size += recordBytes + 2*len(body) + keyBytes(queue)

	record := l.records.AppendEmpty()
	record.SetEventName(event)
	record.SetTimestamp(pcommon.Timestamp(l.cut))
	record.SetObservedTimestamp(l.observed)
	record.SetSeverityNumber(level)
	record.SetSeverityText(strings.ToUpper(level.String()))
	record.Body().SetStr(body)
	// Several backends do not index the record's own event name.
	record.Attributes().PutStr("event.name", event)
	putQueue(record.Attributes(), queue)
	return record
}

func severity(v verdict.Verdict) plog.SeverityNumber {
	bad := v.Name.Violated() || v.Name.Starved()
	switch {
	case bad && v.Confidence == verdict.Confirmed:
		return plog.SeverityNumberError
	case bad || v.Name.Undecided():
		return plog.SeverityNumberWarn
	}
	return plog.SeverityNumberInfo
}

// nameWork gives a record the work's id and its producer's span, which backends turn into a link.
func nameWork(record plog.LogRecord, work ledger.Work) {
	putText(record.Attributes(), "work.id", work.ID)
	record.SetTraceID(pcommon.TraceID(work.Context.Trace))
	record.SetSpanID(pcommon.SpanID(work.Context.Span))
}

func putTime(attributes pcommon.Map, key string, t evidence.Time) {
	if t != 0 {
		attributes.PutStr(key, t.UTC().Format(time.RFC3339Nano))
	}
}
