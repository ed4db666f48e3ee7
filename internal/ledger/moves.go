package ledger

import (
	"time"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/verdict"
)

// A route moves without its state, and while fronts disagree each of two ledgers sees a part of it.
// These predicates keep both from accusing work of what the move did.

// patienceWith is how long a route may go unheard and still be this ledger's.
func (l *Ledger) patienceWith(route *forwardedRoute) time.Duration {
	return 3 * max(l.settings.CutInterval, route.pace)
}

// isSilent reports whether nothing at all is heard of a route, which may be nil.
func (l *Ledger) isSilent(route *forwardedRoute) bool {
	return route != nil && !l.final && l.now.Since(route.last) > l.patienceWith(route)
}

// unheardFor is the part of any wait that may have passed after the route moved, while that is too early to tell.
func (l *Ledger) unheardFor(route *forwardedRoute) time.Duration {
	if route == nil || l.isSilent(route) {
		return 0
	}
	return l.now.Since(route.last)
}

// routeWasNew reports whether, at a time, the consumer's route had only just come here.
func (c *consumer) routeWasNew(at evidence.Time) bool {
	route := c.gaps.route
	return route != nil && at.Since(route.first) <= c.policy.MissingAfter
}

// wasAdopting reports whether, at a time, the consumer's route had only just come here with work under way.
func (c *consumer) wasAdopting(at evidence.Time) bool {
	return c.coverage.backlogAt != 0 && c.routeWasNew(at)
}

// noteWorkUnderWay takes a sign, other than a delivery of backlog, that another ledger has seen a part of the
// consumer's work. The sides of a route move one by one, so the first of each to come here may disagree with the rest.
func (c *consumer) noteWorkUnderWay(at evidence.Time) {
	if c.routeWasNew(at) {
		c.coverage.backlogAt = max(c.coverage.backlogAt, at)
	}
}

// mayGetOnlySnapshots reports whether the spans of work first listed at a time may be going to another ledger.
// A delivery of work accepted since then shows that they are not.
func (l *Ledger) mayGetOnlySnapshots(c *consumer, listedAt evidence.Time) bool {
	return c.gaps.route != nil && c.coverage.byContext && c.coverage.newestJoined < listedAt &&
		l.isWithin(max(listedAt, c.gaps.behindAt), c.policy.MissingAfter)
}

// hasMovedAway reports whether the queue has long been another ledger's, and this one has nothing left to say of it.
// An idle route also falls silent when its fronts restart, and all routes do when the fronts are down.
func (l *Ledger) hasMovedAway(q *queue) bool {
	c := q.consumer
	route := c.gaps.route
	if !l.isSilent(route) || l.isRecent(c.lastActive, c) || q.open != (verdict.Tally{}) {
		return false
	}
	if wasIdle := route.last.Since(c.lastActive) > l.patienceWith(route); wasIdle {
		return false
	}
	for _, other := range l.forwarded {
		if !l.isSilent(other) {
			return true
		}
	}
	return false
}
