package ledger

import (
	"time"

	"github.com/workledger/workledger/internal/evidence"
)

// coverage says from when a consumer's unknown work is no longer backlog.
type coverage struct {
	// from is its first evidence, and joinedAt the first delivery of work accepted under the ledger's eyes.
	from, joinedAt evidence.Time
	// newestJoined is the latest acceptance among such work.
	newestJoined evidence.Time
	// backlogAt is the latest delivery of backlog or, on a route that has just come, another sign of it.
	backlogAt evidence.Time
	// trail is the longest that watched work was declared or, early on, seen to come behind later work.
	trail time.Duration
	// stampLag is how far the broker's own stamps have put watched work before its send, and before coverage.
	stampLag time.Duration
	// sendsLag says that a send has been timed after its own delivery, as by a clock that is ahead.
	sendsLag bool
	// byContext says that its messages carry creation contexts.
	byContext bool
	// producersNameWork says that acceptances with ids arrive, so that the lack of one means something.
	producersNameWork bool
}

func (l *Ledger) noteJoin(c *consumer, e *entry, at evidence.Time, byContext bool) {
	v := &c.coverage
	if v.joinedAt == 0 {
		v.joinedAt = at
	}
	v.newestJoined = max(v.newestJoined, e.accepted)
	v.byContext = v.byContext || byContext
	c.gaps.loss.clean++
	c.gaps.bareLoss.clean++
	l.loss.clean++
}

// predatesCoverage allows a second, since some brokers show whole seconds.
func (v *coverage) predatesCoverage(o *evidence.Observation) bool {
	at := o.Detail().EnqueuedAt
	return at != 0 && at.Add(v.stampLag+time.Second) < v.from
}

// noteStamp takes the first delivery of watched work. If that looks like backlog, the broker's clock is behind.
func (v *coverage) noteStamp(e *entry, o *evidence.Observation) {
	if v.predatesCoverage(o) {
		v.stampLag = max(v.stampLag, e.accepted.Since(o.Detail().EnqueuedAt))
	}
}

// isCovered reports whether unknown work with no creation context, met now, is a stranger.
func (l *Ledger) isCovered(c *consumer, o *evidence.Observation) bool {
	v := &c.coverage
	switch {
	case l.settings.Complete:
		return true
	case v.predatesCoverage(o):
		return false
	case v.byContext && !o.Flags.Has(evidence.Reported):
		return true
	}
	listedSince := c.snapshots.firstAt
	return (v.producersNameWork || v.joinedAt != 0) &&
		(listedSince != 0 && o.At > listedSince.Add(c.snapshots.skew) || o.At.Since(v.from) >= c.policy.Retention)
}

// noteAdoption takes the first delivery of work that has no acceptance as backlog, or as a lost producer span.
func (l *Ledger) noteAdoption(c *consumer, k *clues, e *entry, b *binding) {
	v, p := &c.coverage, l.progressOf(e)
	if k.Flags.Has(evidence.ProducerUnsampled) {
		c.gaps.sampledAt = max(c.gaps.sampledAt, k.At)
	}
	if k.Kind == evidence.Settled {
		return
	}
	if p.has(cameBare) && !p.has(isStranger) && v.byContext && e.is(isListed) && e.accepted > max(v.joinedAt, c.snapshots.firstAt) {
		// A gap explained its row, and none explains a delivery with no creation context.
		p.marks |= isStranger | strangerListed
		l.termsOf(p).strangerAt = k.At
	}
	if p.has(isStranger) {
		l.countOrphan(c, k, p)
		return
	}
	read := c.partitions[b.source.Partition]
	backlog := v.joinedAt == 0 || k.Began() < v.joinedAt || v.predatesCoverage(k.Observation) ||
		v.newestJoined <= c.gaps.lastUnwatched() || read != nil && read.accepted == 0 || c.wasAdopting(k.At)
	if backlog {
		v.backlogAt = max(v.backlogAt, k.At)
	} else {
		l.countOrphan(c, k, p)
	}
}

// backlogHorizon returns until when work from before the start may still turn up behind watched work.
func (c *consumer) backlogHorizon() evidence.Time {
	trail := c.coverage.trail
	// A send is noted under one of the groups that it is for.
	for _, s := range append([]*scope{c.scope}, c.feeders...) {
		for _, other := range s.consumers {
			trail = max(trail, other.coverage.trail)
		}
	}
	return c.coverage.joinedAt.Add(min(trail+trail/10, c.policy.Retention/2))
}
