package ledger

import (
	"slices"
	"sort"
	"time"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/policy"
)

// grace learns how long a feed's overtaken work can take to turn up.
type grace struct {
	// passedAt is when the latest first delivery began. Deliveries last stood still until haltedAt, which held up
	// the work that was overtaken from heldFrom on.
	passedAt, heldFrom, haltedAt evidence.Time
	// waits is longest first. longest also counts the waits that are too short for it.
	waits   []lateWait
	longest lateWait
}

type lateWait struct {
	at   evidence.Time
	wait time.Duration
}

const (
	graceMemory = 7 * 24 * time.Hour
	graceWaits  = 64
	// graceQuorum late arrivals make a habit; the longest of them is always set aside as an outlier.
	graceQuorum = 3
)

// learn takes waits from half of missing_after up, so that the grace can rise before anything is accused.
// A wait that spans a halt says nothing of the work.
func (g *grace) learn(overtakenAt, at evidence.Time, p *policy.Policy) {
	if overtakenAt <= g.haltedAt {
		return
	}
	wait := at.Since(overtakenAt)
	if wait > g.longest.wait || at.Since(g.longest.at) > graceMemory {
		g.longest = lateWait{at, wait}
	}
	if wait < p.MissingAfter/2 {
		return
	}
	g.waits = slices.DeleteFunc(g.waits, func(w lateWait) bool { return at.Since(w.at) > graceMemory })
	if len(g.waits) == graceWaits {
		// The shortest goes, so that common short delays do not wash out rarer long ones.
		g.waits = g.waits[:graceWaits-1]
	}
	i := sort.Search(len(g.waits), func(i int) bool { return g.waits[i].wait <= wait })
	g.waits = slices.Insert(g.waits, i, lateWait{at, wait})
}

// usual returns a wait that covers the late arrivals of the last days, or zero if they are no habit.
func (g *grace) usual(now evidence.Time) time.Duration {
	var seen int
	var covered time.Duration
	for _, w := range g.waits {
		if now.Since(w.at) > graceMemory {
			continue
		}
		if seen++; seen == 2 {
			covered = w.wait + w.wait/4
		} else if seen == graceQuorum {
			return covered
		}
	}
	return 0
}

func (g *grace) period(now evidence.Time, p *policy.Policy) time.Duration {
	return max(p.MissingAfter, g.usual(now))
}

// noteWaiting takes the eligibility of the oldest work that nothing has overtaken. If no worker comes for
// that, none comes for overtaken work whose hidden delay has run out either.
func (g *grace) noteWaiting(oldest, now evidence.Time, q *queue) {
	p := q.policy
	// A delivery is seen only when it ends.
	patience := max(min(p.WorkerFreshness, p.MissingAfter/2), q.consumer.crew.runWindow()*5/8)
	if g.longest.wait > 0 && now.Since(max(oldest, g.passedAt)) > patience {
		g.heldFrom, g.haltedAt = g.passedAt.Add(-min(g.longest.wait+g.longest.wait/4, g.period(now, p))), now
	}
}

// begins returns when the grace of work that was overtaken at a time begins to run.
func (g *grace) begins(overtakenAt evidence.Time) evidence.Time {
	if overtakenAt >= g.heldFrom {
		return max(overtakenAt, g.haltedAt)
	}
	return overtakenAt
}
