package ledger

import (
	"slices"
	"sort"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/policy"
)

// frontierStep says that by the time at, work that became eligible at eligible had been delivered.
type frontierStep struct{ eligible, at evidence.Time }

// notePassage records that produced work has reached its queue for the first time.
func (l *Ledger) notePassage(e *entry, p *progress, in *route, at evidence.Time, byContext bool) {
	t := l.peekTerms(p)
	c, g := in.queue.consumer, &in.feed.grace
	g.passedAt = max(g.passedAt, min(l.evidenceAt, at))
	if p.has(wasStarted) {
		in.feed.taken++
		c.coverage.sendsLag = c.coverage.sendsLag || p.has(wasMet) && p.attempts > 0 && e.accepted >= p.changed
		l.noteJoin(c, e, at, byContext && !p.has(cameBare))
	}
	eligible := min(firstEligibility(e, t), at)
	if eligible < in.frontier || t.doubt == overtaken {
		l.noteOutOfOrder(t, in, eligible, at)
	}
	if eligible > in.frontier && !e.is(isRestamped) {
		in.frontier = eligible
		// Steps closer than this share one, at the later time, which can only delay a finding by as much.
		if n := len(in.steps); n > 1 && at.Since(in.steps[n-2].at) < l.settings.CutInterval/64 {
			in.steps[n-1] = frontierStep{eligible, at}
		} else {
			in.steps = append(in.steps, frontierStep{eligible, at})
		}
	}
	l.noteNews(c)
}

// noteOutOfOrder learns from work that reaches its queue behind later work, or after it was taken to be overtaken.
func (l *Ledger) noteOutOfOrder(t *terms, in *route, eligible, at evidence.Time) {
	c := in.queue.consumer
	if t.doubt == overtaken {
		in.feed.grace.learn(t.doubtAt, at, in.queue.policy)
		if in.hidesPartitions() {
			l.noteIdleOffsets(c, 1)
		}
	}
	if eligible < in.frontier && at.Since(c.coverage.joinedAt) < c.policy.Retention/2 {
		passed := t.doubtAt
		if t.doubt != overtaken {
			passed = overtakenAt(in.steps, eligible, at)
		}
		c.coverage.trail = max(c.coverage.trail, at.Since(passed))
	}
}

// overtakenAt returns when this cut's steps passed an eligibility, or otherwise if they did not.
func overtakenAt(steps []frontierStep, eligible, otherwise evidence.Time) evidence.Time {
	if i := sort.Search(len(steps), func(i int) bool { return steps[i].eligible > eligible }); i < len(steps) {
		return steps[i].at
	}
	return otherwise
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
		passed := in.passedUpTo()
		if fresh.rank(passed.Add(sendJitter), l.keyOf) < fresh.size {
			// Clearly later work waits too. If the workers have halted, so has what was sent together with their last.
			passed = passed.Add(-sendJitter)
		}
		for _, r := range l.upTo(fresh, passed-1, l.keyOf) {
			at := overtakenAt(steps, l.keyOf(r), l.now)
			if c := in.queue.consumer; at <= c.coverage.joinedAt {
				c.noteWorkUnderWay(at)
			}
			l.raise(r, overtaken, at)
		}
		l.closeShortBatch(in)
		if fresh.size > 0 {
			in.feed.grace.noteWaiting(l.keyOf(fresh.first()), l.now, in.queue)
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

// closeShortBatch doubts the rest of a batch that nothing follows, once deliveries have ceased. Where
// most of it is left, or other work waits too, it is the workers that have stopped.
func (l *Ledger) closeShortBatch(in *route) {
	fresh, q, passedAt := &in.lines[freshLine], in.queue, in.feed.grace.passedAt
	if fresh.size == 0 || l.now.Since(passedAt) < max(q.policy.MissingAfter, q.consumer.crew.runWindow()) {
		return
	}
	first := l.entries.at(fresh.first())
	if !first.is(inBatch) || l.key(first) != in.frontier || q.spots[spotFresh] != int64(fresh.size) {
		return
	}
	if group := l.batches[first.creation]; group == nil || 2*fresh.size >= group.total {
		return
	}
	if rest := l.upTo(fresh, in.frontier, l.keyOf); len(rest) == fresh.size {
		for _, r := range rest {
			l.raise(r, overtaken, passedAt)
		}
	}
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
	case o.Detail().Count > 0:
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
