package engine_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/workledger/workledger/internal/engine"
	"github.com/workledger/workledger/internal/engine/enginetest"
	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/store/storetest"
	"github.com/workledger/workledger/internal/verdict"
)

func liveHeap() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// openItemBytes is what the ledger sets aside for an open item.
const openItemBytes = 160

// flood is telemetry that the ledger cannot or must not hold.
type flood struct {
	// count is how many items are offered for a budget in bytes, over so many seconds.
	count   func(budget int) int
	seconds int
	add     func(r enginetest.Request, n int)
	// counter is the figure that must show it.
	counter func(engine.Status) int64
}

func floodSend(r enginetest.Request, n int) enginetest.Span {
	return enginetest.Span{System: "activemq", Queue: "flood", Operation: "send", ID: fmt.Sprint(n), Self: 1<<40 + uint64(n), End: r.At}
}

func tenTimes(itemBytes int) func(int) int {
	return func(budget int) int { return 10 * budget / itemBytes }
}

func refused(s engine.Status) int64 { return s.Refused }

var (
	megabyte = strings.Repeat("x", 1<<20)
	longName = megabyte[:480]
)

var hundredLongRows = "[" + strings.Repeat(`{"state": "queued", "id": "`+longName+`"},`, 99) + `{"state": "queued", "id": "last"}]`

func addEndlessPage(r enginetest.Request, n int) {
	r.AddEvent(enginetest.Event{Name: "work.snapshot", Queue: fmt.Sprint("flood-", n%5), At: r.At, Body: hundredLongRows,
		Attributes: enginetest.Attributes{"work.snapshot.id": "endless", "work.snapshot.page": n + 1, "work.snapshot.pages": 1 << 19}})
}

var floods = map[string]flood{
	"ten times the budget": {tenTimes(openItemBytes), 40, func(r enginetest.Request, n int) { r.AddSpan(floodSend(r, n)) }, refused},
	"ten times the budget in long ids, within the lateness": {tenTimes(len(longName)), 3, func(r enginetest.Request, n int) {
		s := floodSend(r, n)
		s.ID += longName
		r.AddSpan(s)
	}, refused},
	"ten times the budget in leases that all expire": {tenTimes(1024), 10, func(r enginetest.Request, n int) {
		r.AddEvent(enginetest.Event{Name: "work.leased", Queue: "flood", ID: fmt.Sprint(n), At: r.At,
			Attributes: enginetest.Attributes{"work.lease.expires_at": r.At.Add(3 * time.Second).UnixNano()}})
	}, refused},
	"ten times the budget in snapshots that lack a page": {tenTimes(100 * len(longName)), 20, addEndlessPage, refused},
	"five times the budget in such snapshots, and five in work": {tenTimes(2 * openItemBytes), 40, func(r enginetest.Request, n int) {
		if r.AddSpan(floodSend(r, n)); n%300 == 0 {
			addEndlessPage(r, n/300)
		}
	}, refused},
	"100,000 queue names": {func(int) int { return 100_000 }, 10, func(r enginetest.Request, n int) {
		s := floodSend(r, n)
		s.Queue = fmt.Sprint("reply-", n)
		r.AddSpan(s)
	}, refused},
	"100,000 workers": {func(int) int { return 100_000 }, 10, func(r enginetest.Request, n int) {
		r.AddEvent(enginetest.Event{Name: "work.heartbeat", Queue: fmt.Sprint("flood-", n%50), At: r.At,
			Attributes: enginetest.Attributes{"work.worker.id": fmt.Sprint(longName[:40], n), "work.worker.slots": 1}})
	}, func(s engine.Status) int64 { return s.Observations }},
	"megabyte ids and names": {tenTimes(len(megabyte)), 10, func(r enginetest.Request, n int) {
		s := floodSend(r, n)
		if s.ID += megabyte; n%2 == 0 {
			s.ID, s.Queue = "short", s.ID
		}
		r.AddSpan(s)
	}, func(s engine.Status) int64 { return s.Unreadable }},
	"times that are zero or years off": {func(int) int { return 4000 }, 10, func(r enginetest.Request, n int) {
		const year = 365 * 24 * time.Hour
		span := r.AddSpan(floodSend(r, n))
		at := [...]pcommon.Timestamp{0, span.EndTimestamp() - pcommon.Timestamp(5*year), span.EndTimestamp() + pcommon.Timestamp(5*year), 1<<64 - 1}
		span.SetStartTimestamp(at[n%4])
		span.SetEndTimestamp(at[n/4%4])
	}, func(s engine.Status) int64 { return s.Restamped }},
}

func TestAFloodStaysWithinTheBudgetAndVerdictsRecover(t *testing.T) {
	for name, f := range floods {
		t.Run(name, func(t *testing.T) {
			cfg := quickConfig()
			cfg.Limits.MaxMemoryMiB = effort(4)
			cfg.Defaults.Retention, cfg.Defaults.WriteOffAfter = 20*time.Second, 30*time.Second
			budget, r := cfg.Limits.MaxMemoryMiB<<20, newRig(t, cfg, nil)
			w := enginetest.NewWorkload(5, start)
			w.FaultRate = 0
			before, peak := liveHeap(), int64(0)
			run := func(seconds int, each func(second int)) {
				for second := range seconds {
					r.send(w.Until(r.now.Add(time.Second)))
					each(second)
					r.cut()
				}
			}
			measure := func(int) {
				r.forget()
				peak = max(peak, liveHeap()-before)
			}
			run(10, func(int) {})

			// The exporter is down as well, so that the outbox is as full as it gets.
			r.exporterDown = true
			count := f.count(budget)
			run(f.seconds, func(second int) {
				for n, end := count*second/f.seconds, count*(second+1)/f.seconds; n < end; {
					request := enginetest.NewRequest(r.now)
					for batchEnd := min(n+512, n+max(count/100, 1), end); n < batchEnd; n++ {
						f.add(request, n)
					}
					// The engine would panic if it changed what passes through.
					request.Traces.MarkReadOnly()
					request.Logs.MarkReadOnly()
					r.send(request)
				}
				measure(second)
			})
			run(12, measure)
			t.Logf("the live heap reached %.2f times the budget", float64(peak)/float64(budget))
			assert.LessOrEqual(t, peak, int64(budget)*5/4)
			assert.Positive(t, f.counter(r.Status()))
			assert.LessOrEqual(t, len(r.Latest().Queues), cfg.Limits.MaxQueues+1)
			assert.Equal(t, r.now.Add(-lateness), r.Latest().At.UTC())

			r.exporterDown = false
			run(90, func(int) {})
			for _, name := range []string{"orders", "clicks", "mail", "agents", "reports"} {
				q := r.queue(name)
				assert.Equal(t, verdict.Conserved, q.Conservation.Name, "%s: %v", name, q.Conservation)
				assert.Zero(t, q.Findings, "%s was accused", name)
			}
			r.forget()
			w.FaultRate = 0.2
			run(10, func(int) {})
			w.FaultRate = 0
			run(20, func(int) {})
			assert.ElementsMatch(t, w.Faults, r.accused())
		})
	}
}

func TestChurningIDsAndQueuesLeaveMemorySeriesAndDiskFlat(t *testing.T) {
	cfg := quickConfig()
	cfg.Limits.MaxQueues, cfg.Defaults.WriteOffAfter = 300, time.Minute
	r, w := newRig(t, cfg, storetest.NewDisk(nil)), enginetest.NewWorkload(6, start)
	type usage struct{ heap, queues, disk, keys int64 }
	var n uint64
	// An era is long enough for all that it brings to be forgotten, and for several checkpoints.
	era := func() (peak usage) {
		for second := range 400 {
			request := w.Until(r.now.Add(time.Second))
			for range 3 {
				n += 2
				s := enginetest.Span{System: "kafka", Queue: fmt.Sprint("tenant-", n/4), Operation: "send", ID: fmt.Sprint(n), Self: 1<<40 + n, End: request.At}
				// One in five is never delivered.
				if request.AddSpan(s); n%5 != 0 {
					s.Operation, s.Self, s.Link, s.End = "process", s.Self+1, s.Self, s.End.Add(time.Millisecond)
					s.Attributes = enginetest.Attributes{"messaging.consumer.group.name": fmt.Sprint("group-", n/4)}
					request.AddSpan(s)
				}
				request.AddEvent(enginetest.Event{Name: "work.heartbeat", Queue: "agents", At: request.At,
					Attributes: enginetest.Attributes{"work.worker.id": fmt.Sprint("pod-", n)}})
			}
			r.play(request)
			r.forget()
			w.Faults = nil
			records := r.disk.Records()
			peak.queues = max(peak.queues, int64(len(r.Latest().Queues)))
			peak.disk, peak.keys = max(peak.disk, int64(records.Size())), max(peak.keys, int64(len(records)))
			if second%20 == 0 {
				peak.heap = max(peak.heap, liveHeap()-int64(records.Size()))
			}
		}
		return peak
	}
	before := liveHeap()
	var early, late usage
	for i := range effort(6) {
		// The list of closed findings and the caches of sources take the first eras to fill.
		if late = era(); i == 3 {
			early = late
		}
		t.Logf("era %d: %d KiB of heap, %d queues, %d KiB in %d keys", i, (late.heap-before)>>10, late.queues, late.disk>>10, late.keys)
	}
	assert.Less(t, late.heap-early.heap, int64(cfg.Limits.MaxMemoryMiB)<<20/16)
	assert.LessOrEqual(t, late.queues, early.queues*11/10)
	assert.LessOrEqual(t, late.disk, early.disk*5/4)
	assert.LessOrEqual(t, late.keys, early.keys*5/4)
	require.Zero(t, r.Status().Refused, "idle queues must make way for new ones")
	assert.NotEqual(t, ledger.OverflowQueue, r.Latest().Queues[0].Key.Queue)
}
