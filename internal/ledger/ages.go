package ledger

import (
	"time"

	"github.com/workledger/workledger/internal/evidence"
)

// ages is what the heads of a queue's timelines say.
type ages struct {
	oldestEntry          *entry
	oldest, p95, blocked time.Duration
	// young counts undelivered work that is not yet missing_after old.
	young int64
	// unvouched says that some work has waited for longer than missing_after.
	unvouched bool
	// passedOver says that some work has been overtaken for longer than running it would explain.
	passedOver bool
	// passedOverLong says that some has been overtaken for longer than the objective, whatever explains it.
	passedOverLong bool
}

func (l *Ledger) agesOf(q *queue) (a ages) {
	var oldestAt evidence.Time
	// The queue's 95th percentile lies between those of its timelines.
	early, late := never, evidence.Time(0)
	for _, in := range q.routes {
		if in.entries == in.lines[endedLine].size {
			continue
		}
		for _, line := range [...]*timeline{&in.lines[freshLine], &in.lines[runnableLine]} {
			if line.size == 0 {
				continue
			}
			if at := l.keyOf(line.first()); a.oldestEntry == nil || at < oldestAt {
				a.oldestEntry, oldestAt = l.entries.at(line.first()), at
			}
			at := l.keyOf(line.nth(line.size / 20))
			early, late = min(early, at), max(late, at)
		}
		if first := in.lines[blockedLine].first(); first != 0 {
			a.blocked = max(a.blocked, l.now.Since(l.blockedAtOf(first)))
		}
		if first := in.lines[overtakenLine].first(); first != 0 {
			_, t := l.peek(l.entries.at(first))
			usual := in.feed.grace.usual(l.now)
			a.unvouched = a.unvouched || l.now.Since(t.doubtAt) > usual && l.longestWaitOvertakenAt(in, t.doubtAt) > q.policy.MissingAfter
			a.passedOverLong = a.passedOverLong || l.now.Since(t.doubtAt) > q.policy.StartObjective
			running := min(max(l.settling(), q.consumer.crew.runWindow()), q.policy.StartObjective)
			a.passedOver = a.passedOver || l.now.Since(t.doubtAt) > max(running, usual)
		}
	}
	if a.oldestEntry == nil {
		return a
	}
	a.oldest = l.now.Since(oldestAt)
	a.unvouched = a.unvouched || a.oldest > q.policy.MissingAfter
	if a.oldest <= q.policy.MissingAfter {
		a.young = q.spots[spotFresh]
	}
	older := int(q.spots[spotFresh]+q.spots[spotRunnable]) / 20
	for late.Since(early) > max(l.now.Since(late)/200, time.Millisecond) {
		if middle := early + (late-early)/2; l.runnableUpTo(q, middle) > older {
			late = middle
		} else {
			early = middle + 1
		}
	}
	if l.runnableUpTo(q, early) > older {
		late = early
	}
	a.p95 = l.now.Since(late)
	return a
}

// longestWaitOvertakenAt looks at all work that one delivery overtook, whose order a restart may change.
func (l *Ledger) longestWaitOvertakenAt(in *route, at evidence.Time) (longest time.Duration) {
	for r := range in.lines[overtakenLine].from(at, l.keyOf) {
		e := l.entries.at(r)
		_, t := l.peek(e)
		if t.doubtAt != at {
			break
		}
		longest = max(longest, l.now.Since(max(e.accepted, t.eligible)))
	}
	return longest
}

// runnableUpTo counts the runnable work that became eligible at or before a time.
func (l *Ledger) runnableUpTo(q *queue, at evidence.Time) (n int) {
	for _, in := range q.routes {
		n += in.lines[freshLine].rank(at, l.keyOf) + in.lines[runnableLine].rank(at, l.keyOf)
	}
	return n
}
