package workledgerprocessor

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

const (
	trafficSystem = "aws_sqs"
	jobsPerStep   = 3
)

// The senders of telemetry.
const (
	producerSide = iota
	workerSide
	brokerSide
)

// traffic is steady work on queues that always hold a little. The queue "listed" also has snapshots.
type traffic struct {
	random *rand.Rand
	queues []*busyQueue
	serial uint64
}

type busyQueue struct {
	name           string
	waiting, ended []job
	listedAt       time.Time
	// A queue that is idle has no producer, and one that is deserted no worker.
	idle, deserted bool
}

type job struct {
	id string
	// creation numbers the producer's trace and span, and is zero for a stranger.
	creation uint64
}

func newTraffic() traffic {
	return traffic{random: rand.New(rand.NewPCG(1, 2)), queues: []*busyQueue{{name: "plain"}, {name: "listed"}, {name: "other"}}}
}

func (t *traffic) queue(name string) *busyQueue {
	return t.queues[slices.IndexFunc(t.queues, func(q *busyQueue) bool { return q.name == name })]
}

// injectFaults makes each queue lose a job, gain a stranger and run a job twice, and returns what must be found.
func (t *traffic) injectFaults() (faults []string) {
	for _, q := range t.queues {
		lost, twice, stranger := q.waiting[0], q.waiting[1], job{id: fmt.Sprint("stranger-", q.waiting[0].creation)}
		q.waiting = slices.Concat([]job{stranger, twice}, q.waiting[1:])
		faults = append(faults, "missing "+lost.id, "phantom "+stranger.id, "duplicate_state "+twice.id)
	}
	return faults
}

// step returns what each sender has to export now.
func (t *traffic) step() (sent, worked ptrace.Traces, listed plog.Logs) {
	sent, worked, listed = ptrace.NewTraces(), ptrace.NewTraces(), plog.NewLogs()
	sends, works := spansIn(sent), spansIn(worked)
	for _, q := range t.queues {
		if q.name == "listed" && time.Since(q.listedAt) >= 30*time.Second {
			q.list(listed)
		}
		for ; !q.deserted && len(q.waiting) > 2*jobsPerStep; q.waiting = q.waiting[1:] {
			t.span(works, q.name, "process", q.waiting[0])
			if !slices.Contains(q.ended, q.waiting[0]) && q.name == "listed" {
				q.ended = append(q.ended, q.waiting[0])
			}
		}
		for i := 0; i < jobsPerStep && !q.idle; i++ {
			j := job{fmt.Sprint(q.name, "-", t.serial+1), t.serial + 1}
			t.span(sends, q.name, "send", j)
			q.waiting = append(q.waiting, j)
		}
	}
	return sent, worked, listed
}

func spansIn(traces ptrace.Traces) ptrace.SpanSlice {
	return traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans()
}

func contextOf(serial uint64) (trace pcommon.TraceID, span pcommon.SpanID) {
	binary.BigEndian.PutUint64(trace[8:], serial*0x9e3779b97f4a7c15)
	return trace, pcommon.SpanID(trace[8:])
}

// span takes a microsecond, so that no two overlap.
func (t *traffic) span(spans ptrace.SpanSlice, queue, operation string, j job) {
	t.serial++
	span := spans.AppendEmpty()
	trace, self := contextOf(t.serial)
	span.SetTraceID(trace)
	span.SetSpanID(self)
	span.SetStartTimestamp(pcommon.NewTimestampFromTime(time.Now()) + pcommon.Timestamp(t.serial*2000))
	span.SetEndTimestamp(span.StartTimestamp() + 1000)
	span.SetKind(ptrace.SpanKindProducer)
	if operation == "process" {
		span.SetKind(ptrace.SpanKindConsumer)
	}
	if operation == "process" && j.creation != 0 {
		link := span.Links().AppendEmpty()
		trace, producer := contextOf(j.creation)
		link.SetTraceID(trace)
		link.SetSpanID(producer)
	}
	_ = span.Attributes().FromRaw(map[string]any{
		"messaging.system": trafficSystem, "messaging.destination.name": queue, "messaging.operation.type": operation, "messaging.message.id": j.id,
	})
}

// list adds a snapshot, which also has the work that ended since the last.
func (q *busyQueue) list(logs plog.Logs) {
	record := logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords().AppendEmpty()
	record.SetEventName("work.snapshot")
	record.SetTimestamp(pcommon.NewTimestampFromTime(time.Now()))
	_ = record.Attributes().FromRaw(map[string]any{
		"messaging.system": trafficSystem, "messaging.destination.name": q.name,
		"work.snapshot.id": fmt.Sprint(time.Now().Unix()), "work.snapshot.page": 1, "work.snapshot.pages": 1,
		"work.snapshot.skew": 1, "work.snapshot.terminal_since": time.Now().Add(-30 * time.Second).Unix(),
	})
	rows := record.Body().SetEmptySlice()
	for i, j := range slices.Concat(q.waiting, q.ended) {
		state := "queued"
		if i >= len(q.waiting) {
			state = "completed"
		}
		_ = rows.AppendEmpty().FromRaw(map[string]any{"id": j.id, "state": state})
	}
	q.ended, q.listedAt = nil, time.Now()
}
