package ledger

import (
	"slices"
	"sort"
	"time"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/policy"
)

// frontierStep says that by the time at, work that became eligible at eligible had been delivered.
type frontierStep struct{ eligible, at evidence.Time }

// notePassage records that produced work has reached its queue for the first time.
func (l *Ledger) notePassage(e *entry, p *progress, at evidence.Time, byContext bool) {
	in := l.routeOf(e)
	t := l.peekTerms(p)
	if t.doubt == overtaken {
		in.feed.grace.learn(at.Since(t.doubtAt), at, in.queue.policy)
	}
	if p.has(wasStarted) {
		in.feed.taken++
		l.noteJoin(in.queue.consumer, e, at, byContext)
	}
	eligible := min(firstEligibility(e, t), at)
	if eligible <= in.frontier || e.is(isRestamped) {
		return
	}
	in.frontier = eligible
	// Steps closer than this share one, at the later time, which can only delay a finding by as much.
	if n := len(in.steps); n > 1 && at.Since(in.steps[n-2].at) < l.settings.CutInterval/64 {
		in.steps[n-1] = frontierStep{eligible, at}
	} else {
		in.steps = append(in.steps, frontierStep{eligible, at})
	}
}

func (in *route) isOrdered() bool {
	ln := in.feed.lane
	if order := in.queue.policy.Order; order != "" || ln.key == overflowKey {
		return order == policy.OrderFIFO && ln.key != overflowKey
	}
	return !ln.traits.Has(evidence.Unordered)
}

func (in *route) hidesPartitions() bool {
	return in.partition == "" && in.feed.lane.traits.Has(evidence.Log)
}

// overtake raises doubt about undelivered work that later work has passed, or that an empty broker cannot hold.
func (l *Ledger) overtake(in *route) {
	steps := in.steps
	in.steps = in.steps[:0]
	if len(steps) > 0 && in.feed.lane.isContested() {
		l.reconsider(in.feed.lane)
	}
	fresh := &in.lines[freshLine]
	if fresh.size == 0 || in.queue.snapshotsDecide(l.now) {
		return
	}
	if in.isOrdered() && !in.hidesPartitions() {
		for _, r := range l.upTo(fresh, in.passedUpTo()-1, l.keyOf) {
			at, key := l.now, l.keyOf(r)
			if i := sort.Search(len(steps), func(i int) bool { return steps[i].eligible > key }); i < len(steps) {
				at = steps[i].at
			}
			l.raise(r, overtaken, at)
		}
	}
	if c := in.queue.consumer; c.seen {
		empty, seen := c.emptySpell()
		if bound := seen.Add(-in.queue.policy.MissingAfter); empty != 0 && empty <= bound {
			for _, r := range l.upTo(fresh, bound, l.keyOf) {
				l.raise(r, drained, seen)
			}
		}
	}
	l.flush()
}

// passedUpTo returns the eligibility before which the route's work should have been delivered. Work
// that may be bound for any of several queues is passed only when all of them have passed it.
func (in *route) passedUpTo() evidence.Time {
	ln := in.feed.lane
	if len(ln.owed) > 0 || !ln.isContested() {
		return in.frontier
	}
	passed := never
	for _, f := range ln.feeds {
		if other := f.routes[in.partition]; f.learned && other != nil {
			passed = min(passed, other.frontier)
		} else if f.learned {
			return 0
		}
	}
	return passed
}

// grace learns how long a feed's overtaken work can take to turn up.
type grace struct {
	waits []lateWait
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
func (g *grace) learn(wait time.Duration, at evidence.Time, p *policy.Policy) {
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

// depth is the broker's own count for one group of a queue.
type depth struct {
	group string
	// emptySince begins the current run of zeros, and at is the latest reading.
	emptySince, at evidence.Time
}

const maxDepthsPerScope = 256

func (l *Ledger) noteDepth(o *evidence.Observation) {
	s := l.scopes[scopeKey{o.Source.System, o.Source.Namespace, o.Source.QueueName()}]
	if s == nil || o.Flags.Has(evidence.Restamped) {
		return
	}
	i := slices.IndexFunc(s.depths, func(d *depth) bool { return d.group == o.Source.Group })
	if i < 0 {
		if i = len(s.depths); i == maxDepthsPerScope {
			return
		}
		s.depths = append(s.depths, &depth{group: o.Source.Group})
	}
	d := s.depths[i]
	switch {
	case o.At < d.at:
		return
	case o.Count > 0:
		d.emptySince = 0
	case d.emptySince == 0:
		d.emptySince = o.At
	}
	d.at = o.At
}

// emptySpell returns from and until when the broker has reported nothing for this consumer, or zeros.
// A group that is known only by its service's name needs every group of the topic to be empty.
func (c *consumer) emptySpell() (from, until evidence.Time) {
	until = never
	for _, d := range c.scope.depths {
		if d.group == c.group {
			return d.emptySince, d.at
		}
	}
	for _, d := range c.scope.depths {
		if !c.groupIsService && d.group != "" {
			continue
		}
		if d.emptySince == 0 {
			return 0, 0
		}
		from, until = max(from, d.emptySince), min(until, d.at)
	}
	if from == 0 {
		return 0, 0
	}
	return from, until
}
