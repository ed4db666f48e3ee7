//go:build integration

package collector

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// simulation is steady traffic with known faults. At each step every queue gets one trace of ten
// sends, and the messages of the step before are processed in traces of their own, with links.
//
// The first two queues are of a system that stays whole on one ledger, and the rest of one that is
// divided by queue. Odd queues also have heartbeats and snapshots, which make findings confirmed.
type simulation struct {
	start        time.Time
	length, step time.Duration
	queues       int
	// moreTraces is how many traces a queue gets at each step, beyond the one.
	moreTraces int
	// faultsAt is when streams injects the faults. Zero is never.
	faultsAt time.Duration

	// mu guards the rest while the simulation runs live.
	mu     sync.Mutex
	state  []simulatedQueue
	random *rand.ChaCha8
	// faults lists what was injected, as event.claim writes it.
	faults []string
}

const messagesPerTrace = 10

type message struct {
	id       string
	trace    pcommon.TraceID
	span     pcommon.SpanID
	accepted time.Time
}

type simulatedQueue struct {
	system, name string
	// again is work that will run a second time.
	waiting, again []message
	// ended lists the work completed since the last snapshot.
	ended        []message
	lastSnapshot time.Time
}

func (s *simulation) end() time.Time { return s.start.Add(s.length) }

// spacing is the time between two spans of a queue.
func (s *simulation) spacing() time.Duration { return s.step / time.Duration(100*(1+s.moreTraces)) }

func queueName(i int) string { return fmt.Sprintf("sim-%02d", i) }

// senders are the producers, the workers, and whatever reports log events.
const senders = 3

// streams returns each sender's exports over the whole length.
func (s *simulation) streams() []stream {
	s.begin()
	streams := make([]stream, senders)
	for elapsed := time.Duration(0); elapsed < s.length; elapsed += s.step {
		if elapsed == s.faultsAt && elapsed != 0 {
			s.inject()
		}
		s.advance(s.start.Add(elapsed), func(sender int, r request) { streams[sender] = append(streams[sender], r) })
	}
	return streams
}

// run sends traffic until the test ends, so that a test can take as long over each of its steps as the machine needs.
func (s *simulation) run(t testing.TB, collectors ...*process) {
	s.begin()
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	var queued [senders]chan request
	for i := range queued {
		// There is room for all that is made while a sender is refused.
		queued[i] = make(chan request, 2*patience/s.step)
		running.Go(func() {
			out := newSender(t, i, collectors)
			for r := range queued[i] {
				out.send(r)
			}
		})
	}
	running.Go(func() {
		for now := s.start; sleep(t.Context(), time.Until(now)); now = now.Add(s.step) {
			s.advance(now, func(sender int, r request) { queued[sender] <- r })
		}
		for _, requests := range queued {
			close(requests)
		}
	})
}

func (s *simulation) begin() {
	s.random, s.faults, s.state = rand.NewChaCha8([32]byte{}), nil, make([]simulatedQueue, s.queues)
	for i := range s.state {
		s.state[i] = simulatedQueue{system: "aws_sqs", name: queueName(i), lastSnapshot: s.start}
		if i < 2 {
			s.state[i].system = "nats"
		}
	}
}

// advance makes the step that begins now.
func (s *simulation) advance(now time.Time, export func(sender int, r request)) {
	sent, sends := newSpans("producer")
	worked, works := newSpans("worker")
	events := plog.NewLogs()
	records := events.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
	s.mu.Lock()
	for i := range s.state {
		q := &s.state[i]
		if i%2 == 1 && now.Sub(q.lastSnapshot) >= 2*time.Second {
			q.report(records, now)
		}
		s.work(q, works, now.Add(s.step/4))
		for range 1 + s.moreTraces {
			s.produce(q, sends, now.Add(s.step/2))
		}
	}
	s.mu.Unlock()
	due := now.Add(s.step)
	for sender, spans := range []ptrace.Traces{sent, worked} {
		if spans.SpanCount() > 0 {
			export(sender, request{due, tracesPath, must(new(ptrace.ProtoMarshaler).MarshalTraces(spans))})
		}
	}
	if records.Len() > 0 {
		export(senders-1, request{due, logsPath, must(new(plog.ProtoMarshaler).MarshalLogs(events))})
	}
}

// inject makes each queue lose a message, gain a stranger and complete one twice.
func (s *simulation) inject() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range s.state {
		q := &s.state[i]
		lost, twice, stranger := q.waiting[3], q.waiting[5], message{id: s.uuid()}
		q.waiting, q.again = append(slices.Delete(q.waiting, 3, 4), stranger), []message{twice}
		s.faults = append(s.faults, "missing "+lost.id, "phantom "+stranger.id, "duplicate_state "+twice.id)
	}
	slices.Sort(s.faults)
}

func (s *simulation) produce(q *simulatedQueue, spans ptrace.SpanSlice, at time.Time) {
	var trace pcommon.TraceID
	var parent pcommon.SpanID
	s.fill(trace[:], parent[:])
	for range messagesPerTrace {
		m := message{id: s.uuid(), trace: trace, accepted: at.Add(time.Duration(len(q.waiting)) * s.spacing())}
		span := s.span(spans, q, "send", m.id, m.accepted)
		span.SetKind(ptrace.SpanKindProducer)
		span.SetTraceID(trace)
		span.SetParentSpanID(parent)
		m.span = span.SpanID()
		q.waiting = append(q.waiting, m)
	}
}

func (s *simulation) work(q *simulatedQueue, spans ptrace.SpanSlice, at time.Time) {
	for i, m := range slices.Concat(q.waiting, q.again) {
		span := s.span(spans, q, "process", m.id, at.Add(time.Duration(i)*s.spacing()))
		span.SetKind(ptrace.SpanKindConsumer)
		if !m.span.IsEmpty() {
			link := span.Links().AppendEmpty()
			link.SetTraceID(m.trace)
			link.SetSpanID(m.span)
			link.SetFlags(sampled)
		}
	}
	q.waiting, q.again, q.ended = nil, nil, append(q.ended, q.waiting...)
}

const sampled = 1

func newSpans(service string) (ptrace.Traces, ptrace.SpanSlice) {
	traces := ptrace.NewTraces()
	resource := traces.ResourceSpans().AppendEmpty()
	resource.Resource().Attributes().PutStr("service.name", service)
	return traces, resource.ScopeSpans().AppendEmpty().Spans()
}

// span has the ten attributes that the conventions require or recommend of most systems.
func (s *simulation) span(spans ptrace.SpanSlice, q *simulatedQueue, operation, id string, at time.Time) ptrace.Span {
	var trace pcommon.TraceID
	var self pcommon.SpanID
	s.fill(trace[:], self[:])
	span := spans.AppendEmpty()
	span.SetName(operation + " " + q.name)
	span.SetTraceID(trace)
	span.SetSpanID(self)
	span.SetFlags(sampled)
	span.SetStartTimestamp(pcommon.NewTimestampFromTime(at))
	span.SetEndTimestamp(pcommon.NewTimestampFromTime(at.Add(s.spacing() / 2)))
	attributes := span.Attributes()
	q.describe(attributes)
	attributes.PutStr("messaging.operation.type", operation)
	attributes.PutStr("messaging.operation.name", operation)
	attributes.PutStr("messaging.message.id", id)
	attributes.PutStr("messaging.client.id", "client-1")
	attributes.PutInt("messaging.message.body.size", 1024)
	attributes.PutStr("server.address", "broker.example.com")
	attributes.PutInt("server.port", 443)
	attributes.PutStr("network.peer.address", "192.0.2.10")
	return span
}

func (q *simulatedQueue) describe(attributes pcommon.Map) {
	attributes.PutStr("messaging.system", q.system)
	attributes.PutStr("messaging.destination.name", q.name)
}

// report adds a heartbeat, and a snapshot that also lists the work ended since the last one.
func (q *simulatedQueue) report(records plog.LogRecordSlice, now time.Time) {
	add := func(event string, attributes map[string]any) plog.LogRecord {
		record := records.AppendEmpty()
		record.SetEventName(event)
		record.SetTimestamp(pcommon.NewTimestampFromTime(now))
		_ = record.Attributes().FromRaw(attributes)
		q.describe(record.Attributes())
		return record
	}
	add("work.heartbeat", map[string]any{"work.worker.id": "worker-1", "work.worker.slots": 4, "work.worker.active": 1})
	rows := add("work.snapshot", map[string]any{
		"work.snapshot.id": fmt.Sprint(q.name, now.UnixMilli()), "work.snapshot.page": 1, "work.snapshot.pages": 1,
		"work.snapshot.skew": 0.01, "work.snapshot.terminal_since": q.lastSnapshot.Format(time.RFC3339Nano),
	}).Body().SetEmptySlice()
	for i, m := range slices.Concat(q.waiting, q.ended) {
		row := rows.AppendEmpty().SetEmptyMap()
		row.PutStr("id", m.id)
		if row.PutStr("state", "queued"); i >= len(q.waiting) {
			row.PutStr("state", "completed")
		}
	}
	q.ended, q.lastSnapshot = nil, now
}

func (s *simulation) fill(ids ...[]byte) {
	for _, id := range ids {
		must(s.random.Read(id))
	}
}

func (s *simulation) uuid() string {
	var b [16]byte
	s.fill(b[:])
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}
