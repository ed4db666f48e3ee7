// Package enginetest makes the telemetry of seeded queues, some of whose jobs go wrong, for tests of
// restarts, damage and overload.
package enginetest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/workledger/workledger/internal/verdict"
)

// MissingAfter is the least missing_after under which a workload's sound jobs are never accused.
const MissingAfter = 6 * time.Second

const (
	// maxExportDelay is how long an application may hold a span or a record.
	maxExportDelay = 2 * time.Second
	// warmUp lets every queue show its consumers and a first snapshot before anything goes wrong.
	warmUp = 8 * time.Second
)

// Fault is a finding that the workload deserves.
type Fault struct {
	Verdict      verdict.Name
	Queue, Group string
	// Work is the id or, for work that has none, the producer's span id.
	Work string
}

// Workload is five queues, each reported in another way. It must see at least ten jobs a second until
// MissingAfter past its last fault, so that lost work is overtaken.
type Workload struct {
	// JobsPerSecond and FaultRate, the share of jobs that go wrong, may be changed between requests.
	JobsPerSecond int
	FaultRate     float64
	// Faults holds all that has gone wrong or is bound to.
	Faults []Fault

	random *rand.Rand
	// second is the first that has no jobs yet.
	start, second time.Time
	jobs, spans   uint64
	offsets       [2]int
	table         []*listedJob
	unsent        []export
}

type export struct {
	due time.Time
	add func(Request)
}

// NewWorkload returns a workload that depends on its arguments alone.
func NewWorkload(seed uint64, start time.Time) *Workload {
	return &Workload{JobsPerSecond: 10, FaultRate: 0.15, random: rand.New(rand.NewPCG(seed, 0)), start: start, second: start}
}

// Until returns what was exported between the last request and now.
func (w *Workload) Until(now time.Time) Request {
	for ; !w.second.After(now); w.second = w.second.Add(time.Second) {
		w.runSecond(w.second)
	}
	r := NewRequest(now)
	w.unsent = slices.DeleteFunc(w.unsent, func(e export) bool {
		due := !e.due.After(now)
		if due {
			e.add(r)
		}
		return due
	})
	return r
}

func (w *Workload) runSecond(from time.Time) {
	kinds := [...]func(at time.Time, goesWrong bool){w.order, w.click, w.mail, w.agentRun, w.report}
	for i := range w.JobsPerSecond {
		w.jobs++
		at := from.Add(time.Duration(i) * time.Second / time.Duration(w.JobsPerSecond))
		kinds[w.jobs%uint64(len(kinds))](at, w.random.Float64() < w.FaultRate && at.Sub(w.start) > warmUp)
	}
	w.event(Event{Name: "work.heartbeat", Queue: "agents", At: from, Attributes: Attributes{
		"work.worker.id": "agent-1", "work.worker.slots": 8, "work.worker.active": w.random.IntN(8),
	}})
	if from.Sub(w.start)%snapshotInterval == 0 {
		w.snapshot(from)
	}
}

// soon returns a time from a tenth of a second to a second later.
func (w *Workload) soon(after time.Time) time.Time {
	return after.Add(100*time.Millisecond + time.Duration(w.random.Int64N(int64(900*time.Millisecond))))
}

func (w *Workload) oneIn(n int) bool { return w.random.IntN(n) == 0 }

func (w *Workload) export(at time.Time, add func(Request)) {
	w.unsent = append(w.unsent, export{at.Add(time.Duration(w.random.Int64N(int64(maxExportDelay)))), add})
}

func (w *Workload) event(e Event) { w.export(e.At, func(r Request) { r.AddEvent(e) }) }

func (w *Workload) span(s Span) (number uint64) {
	w.spans++
	s.Self = w.spans
	w.export(s.End, func(r Request) { r.AddSpan(s) })
	return s.Self
}

// send returns the span that will deliver the message.
func (w *Workload) send(s Span) Span {
	s.Operation = "send"
	s.Link = w.span(s)
	s.Operation, s.End, s.Attributes = "process", w.soon(s.End), nil
	return s
}

func (w *Workload) fault(name verdict.Name, queue, group, work string) {
	w.Faults = append(w.Faults, Fault{name, queue, group, work})
}

// order has a UUID and a creation context, and sometimes needs a second attempt.
func (w *Workload) order(at time.Time, goesWrong bool) {
	id := fmt.Sprintf("%08x-0000-4000-8000-%012x", w.random.Uint32(), w.jobs)
	delivery := Span{System: "activemq", Queue: "orders", ID: id, End: at}
	if goesWrong && w.oneIn(3) {
		delivery.Operation = "process"
		w.span(delivery)
		w.fault(verdict.Phantom, "orders", "", id)
		return
	}
	delivery = w.send(delivery)
	if goesWrong && w.oneIn(2) {
		w.fault(verdict.Missing, "orders", "", id)
		return
	}
	if goesWrong {
		w.fault(verdict.DuplicateState, "orders", "", id)
	}
	if goesWrong || w.oneIn(5) {
		first := delivery
		first.Failed = !goesWrong
		w.span(first)
		delivery.End = w.soon(delivery.End)
	}
	w.span(delivery)
}

// click goes through a partition to two groups, and is known by its offset as well as its id.
func (w *Workload) click(at time.Time, goesWrong bool) {
	partition := int(w.jobs % 2)
	w.offsets[partition]++
	position := func(group string) Attributes {
		return Attributes{
			"messaging.destination.partition.id": fmt.Sprint(partition), "messaging.kafka.offset": w.offsets[partition],
			"messaging.consumer.group.name": group,
		}
	}
	delivery := w.send(Span{System: "kafka", Queue: "clicks", ID: fmt.Sprint("click-", w.jobs), End: at, Attributes: position("")})
	delivery.End = at.Add(300 * time.Millisecond)
	for _, group := range [...]string{"billing", "archive"} {
		if delivery.Attributes = position(group); goesWrong && group == "archive" {
			w.fault(verdict.Missing, "clicks", group, delivery.ID)
		} else {
			w.span(delivery)
		}
	}
}

// mail has no id, and is sometimes sent in threes.
func (w *Workload) mail(at time.Time, goesWrong bool) {
	count := 1
	if w.oneIn(3) {
		count = 3
	}
	delivery := w.send(Span{System: "activemq", Queue: "mail", End: at, Attributes: Attributes{"messaging.batch.message_count": count}})
	if goesWrong {
		_, producer := ids(delivery.Link)
		w.fault(verdict.Missing, "mail", "", producer.String())
		count--
	}
	for range count {
		w.span(delivery)
		delivery.End = delivery.End.Add(200 * time.Millisecond)
	}
}

// agentRun has a long id and a lease, and sometimes waits for an approval that comes late.
func (w *Workload) agentRun(at time.Time, goesWrong bool) {
	id := fmt.Sprintf("tenant/acme/conversation/%d/run/%d", w.random.IntN(100), w.jobs)
	step := func(name string, attributes Attributes) {
		w.event(Event{Name: name, Queue: "agents", ID: id, At: at, Attributes: attributes})
		at = w.soon(at)
	}
	step("work.accepted", nil)
	if w.oneIn(4) {
		step("work.blocked", Attributes{
			"work.dependency.kind": "approval", "work.dependency.owner": "finance", "work.dependency.deadline": at.Add(time.Second).UnixNano(),
		})
		at = at.Add(2 * time.Second)
		step("work.queued", nil)
	}
	step("work.leased", Attributes{"work.attempt": 1, "work.lease.expires_at": at.Add(2 * time.Second).UnixNano()})
	if goesWrong {
		w.fault(verdict.ExpiredLease, "agents", "", id)
		return
	}
	step("work.settled", Attributes{"work.attempt": 1, "work.outcome": "completed"})
}
