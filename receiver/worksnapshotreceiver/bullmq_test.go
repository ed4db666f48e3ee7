package worksnapshotreceiver

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/consumer/consumertest"
)

func TestEveryStateOfABullMQJob(t *testing.T) {
	q := newFakeQueue(t, "")
	q.add("waiting", "retried", "abandoned", "running", "done", "done-and-deleted", "broken")
	q.addDelayed("later", time.Hour)
	q.store("parent")
	q.do("zadd", "bull:mail:waiting-children", 1, "parent")
	q.store("urgent")
	q.do("zadd", "bull:mail:prioritized", 1, "urgent")
	q.do("lpush", "bull:mail:wait", "0:0")
	q.take("abandoned")
	q.pass(40 * time.Second)
	for _, id := range []string{"retried", "running", "done", "done-and-deleted", "broken"} {
		q.take(id)
	}
	q.retry("retried")
	q.finish("done", "completed", true)
	q.finish("done-and-deleted", "completed", false)
	q.finish("broken", "failed", true)
	q.pass(10 * time.Second)

	got := q.snapshot()
	t0 := microsOf(noon)
	assert.Equal(t, q.now, got.at)
	assert.Equal(t, q.now.Add(-firstLookback), got.terminalSince)
	want := map[string]row{}
	for _, r := range []row{
		{ID: "waiting", State: stateQueued, EligibleAt: t0},
		{ID: "urgent", State: stateQueued, EligibleAt: t0},
		{ID: "later", State: stateQueued, EligibleAt: t0.add(time.Hour)},
		{ID: "retried", State: stateQueued, Attempt: 1, EligibleAt: t0.add(40 * time.Second)},
		{ID: "parent", State: stateBlocked, DependencyKind: "children", DependencyOwner: "bullmq", DependencyDeadline: t0.add(24 * time.Hour)},
		{ID: "running", State: stateLeased, Attempt: 1, LeaseExpiresAt: t0.add(70 * time.Second)},
		{ID: "abandoned", State: stateLeased, Attempt: 1, LeaseExpiresAt: microsOf(q.now)},
		{ID: "done", State: stateCompleted, Attempt: 1},
		{ID: "broken", State: stateDeadLettered, Attempt: 1},
	} {
		r.AcceptedAt, r.Traceparent = t0, traceparent
		want[r.ID] = r
	}
	want["done-and-deleted"] = row{ID: "done-and-deleted", State: stateCompleted, AcceptedAt: t0}
	assert.Equal(t, want, got.rows)
}

func TestEndedJobsAreListedUntilTheyHaveBeenJudged(t *testing.T) {
	q := newFakeQueue(t, "")
	q.add("1")
	q.take("1")
	q.finish("1", "completed", false)
	q.pass(time.Second)
	first := q.snapshot()
	q.pass(30 * time.Second)
	second := q.snapshot()
	q.pass(30 * time.Second)
	third := q.snapshot()

	assert.Equal(t, first.at.Add(-10*time.Second), second.terminalSince)
	assert.Contains(t, second.rows, "1")
	assert.Empty(t, third.rows)
	assert.Empty(t, q.reader.queues["mail"].events.moves)
}

func TestARefusedSnapshotIsCoveredByTheNext(t *testing.T) {
	q := newFakeQueue(t, "")
	q.add("1")
	first := q.snapshot()
	q.take("1")
	q.finish("1", "completed", false)
	q.pass(time.Minute)
	q.out.next = consumertest.NewErr(assert.AnError)
	require.ErrorContains(t, q.reader.read(t.Context(), q.out), "the pipeline refused a page")
	q.out.next = q.sink
	q.pass(time.Minute)

	got := q.snapshot()
	assert.Less(t, got.terminalSince, first.at)
	assert.Equal(t, map[string]jobState{"1": stateCompleted}, got.states())
}

func TestNothingIsPromisedAcrossTrimmedEvents(t *testing.T) {
	q := newFakeQueue(t, "")
	q.add("kept", "deleted", "other")
	q.snapshot()
	q.pass(10 * time.Second)
	for id, keep := range map[string]bool{"kept": true, "deleted": false} {
		q.take(id)
		q.finish(id, "completed", keep)
	}
	ended := q.now
	q.take("other")
	q.trimEvents()
	q.pass(10 * time.Second)

	got := q.snapshot()
	assert.Greater(t, got.terminalSince, ended)
	assert.Equal(t, map[string]jobState{"kept": stateCompleted, "other": stateLeased}, got.states())
}

func TestFollowingOutrunsTheTrimming(t *testing.T) {
	q := newFakeQueue(t, "")
	q.add("1", "2")
	first := q.snapshot()
	q.take("1")
	q.finish("1", "completed", false)
	q.take("2")
	require.NoError(t, q.reader.queues["mail"].follow(t.Context()))
	q.trimEvents()
	q.pass(10 * time.Second)

	got := q.snapshot()
	assert.Less(t, got.terminalSince, first.at)
	assert.Equal(t, map[string]jobState{"1": stateCompleted, "2": stateLeased}, got.states())
}

func TestRemovals(t *testing.T) {
	routine := map[string]jobState{"debounced": stateCancelled, "repeat:a:1": stateCancelled, "repeat:b:1": stateCancelled}
	for keys, removed := range map[string]map[string]jobState{"": {}, "removal_cancels: true": {"removed": stateCancelled}} {
		q := newFakeQueue(t, keys)
		q.add("removed", "erased", "evicted")
		for id := range routine {
			q.addDelayed(id, time.Hour)
		}
		q.snapshot()
		q.remove("removed")
		q.erase("erased")
		q.do("del", "bull:mail:evicted")
		q.remove("debounced")
		q.event("deduplicated", "9", "deduplicatedJobId", "debounced")
		q.remove("repeat:a:1")
		q.erase("repeat:b:1")
		q.pass(time.Second)

		got := q.snapshot().states()
		assert.Subset(t, got, routine)
		assert.Subset(t, got, removed)
		assert.Len(t, got, len(routine)+len(removed))
	}
}

func TestJobsThatMoveUnderALongRead(t *testing.T) {
	const jobs = 3 * idsPerCall
	// The head of the list, which is read first, holds the highest numbers.
	for name, change := range map[string]func(q *fakeQueue, want map[string]jobState){
		"a bulk add shifts the list": func(q *fakeQueue, want map[string]jobState) {
			for _, id := range numbered(jobs, jobs+idsPerCall*3/2) {
				q.add(id)
				want[id] = stateQueued
			}
		},
		"removals shift unread jobs past the reader": func(q *fakeQueue, want map[string]jobState) {
			for _, id := range numbered(jobs-700, jobs) {
				q.remove(id)
				delete(want, id)
			}
		},
		"unread jobs move to places already read": func(q *fakeQueue, want map[string]jobState) {
			q.take("0")
			q.take("1")
			q.retry("1")
			q.take("2")
			q.finish("2", "completed", false)
			want["0"], want["2"] = stateLeased, stateCompleted
		},
		"a job already read moves on": func(q *fakeQueue, want map[string]jobState) {
			q.take("2999")
			q.finish("2999", "failed", true)
			want["2999"] = stateDeadLettered
		},
		"a priority changes, with no event": func(q *fakeQueue, _ map[string]jobState) {
			q.do("lrem", "bull:mail:wait", 1, "5")
			q.do("zadd", "bull:mail:prioritized", 1, "5")
		},
		"a move's event is trimmed away": func(q *fakeQueue, want map[string]jobState) {
			q.take("0")
			q.event("drained", "")
			q.trimEvents()
			want["0"] = stateLeased
		},
		"the list is renamed by a resumption": func(q *fakeQueue, _ map[string]jobState) {
			q.do("rename", "bull:mail:wait", "bull:mail:paused")
			q.once(1, "lrange", "paused", func() {
				q.do("rename", "bull:mail:paused", "bull:mail:wait")
				q.event("resumed", "")
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			q := newFakeQueue(t, "")
			want := map[string]jobState{}
			for _, id := range numbered(0, jobs) {
				q.add(id)
				want[id] = stateQueued
			}
			q.once(2, "lrange", "wait", func() { change(q, want) })
			assert.Equal(t, want, q.snapshot().states())
		})
	}
}

func TestAJobThatEndsJustAfterTheCensusHasNotExpired(t *testing.T) {
	q := newFakeQueue(t, "")
	q.add("1")
	q.take("1")
	q.once(1, "hmget", "1", func() { q.finish("1", "completed", false) })
	assert.Equal(t, row{ID: "1", State: stateLeased, AcceptedAt: microsOf(noon)}, q.snapshot().rows["1"])
}

func TestAReadThatCannotBeMendedIsIncomplete(t *testing.T) {
	q := newFakeQueue(t, "")
	q.add(numbered(0, idsPerCall)...)
	q.beforeCommand = func(args []any) {
		if args[0] == "lrange" {
			q.event("drained", "")
			q.trimEvents()
		}
	}
	assert.Contains(t, q.snapshot().failure, "streams.events.maxLen")
}

func TestTooManyJobsAreRefused(t *testing.T) {
	q := newFakeQueue(t, "max_jobs: 2")
	q.add("1", "2", "3")
	assert.Equal(t, "the queue has 3 open jobs, more than max_jobs (2)", q.snapshot().failure)
}

func TestAWrongNameIsNotAnEmptyQueue(t *testing.T) {
	q := newFakeQueue(t, `prefix: "b*"`)
	require.ErrorContains(t, q.reader.read(t.Context(), q.out), "check prefix and db")
	q.reader.config.Queues = []string{"mail"}
	q.reader.add("mail", time.Time{})
	assert.Contains(t, q.snapshot().failure, `there is no key "b*:mail:meta"`)
}

func TestAWipedQueueIsEmptyWithNoPromiseThenForgotten(t *testing.T) {
	q := newFakeQueue(t, "")
	q.add("1")
	q.snapshot()
	q.server.FlushAll()
	q.pass(time.Minute)
	got := q.snapshot()
	assert.True(t, got.complete)
	assert.Empty(t, got.rows)
	assert.Zero(t, got.terminalSince)

	q.pass(forgetQueueAfter)
	require.ErrorContains(t, q.reader.read(t.Context(), q.out), "no key matches")
}
