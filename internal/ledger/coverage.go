package ledger

import (
	"math"
	"time"

	"github.com/workledger/workledger/internal/evidence"
)

// coverage says from when a consumer's unknown work is no longer backlog.
type coverage struct {
	// from is its first evidence, and joinedAt the first delivery of work accepted under the ledger's eyes.
	from, joinedAt evidence.Time
	// newestJoined is the latest acceptance among such work.
	newestJoined evidence.Time
	// backlogAt is the latest delivery of backlog.
	backlogAt evidence.Time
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
	l.loss.clean++
}

// predatesCoverage allows a second, since some brokers show whole seconds.
func (v *coverage) predatesCoverage(o *evidence.Observation) bool {
	return o.EnqueuedAt != 0 && o.EnqueuedAt.Add(time.Second) < v.from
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
func (l *Ledger) noteAdoption(c *consumer, k *clues, p *progress, b *binding) {
	v := &c.coverage
	if k.Flags.Has(evidence.ProducerUnsampled) {
		c.gaps.sampledAt = max(c.gaps.sampledAt, k.At)
	}
	if p.has(isStranger) || k.Kind == evidence.Settled {
		return
	}
	read := c.partitions[b.source.Partition]
	backlog := v.joinedAt == 0 || k.Began() < v.joinedAt || v.predatesCoverage(k.Observation) ||
		v.newestJoined <= c.gaps.lastUnwatched() || read != nil && read.accepted == 0
	switch {
	case backlog:
		v.backlogAt = max(v.backlogAt, k.At)
	case !k.creation.IsZero() && k.Attempt <= 1 && !p.has(countedOrphan):
		p.marks |= countedOrphan
		c.gaps.loss.fresh++
		l.loss.fresh++
	}
}

// uncountOrphan takes back an orphan whose producer span was only late.
func (l *Ledger) uncountOrphan(p *progress, c *consumer) {
	if p.has(countedOrphan) {
		p.marks &^= countedOrphan
		c.gaps.loss.fresh--
		l.loss.fresh--
	}
}

// noteSampling looks for signs that a delivery's span was kept by another decision than its producer's.
func (l *Ledger) noteSampling(c *consumer, k *clues, e *entry) {
	producers := l.routeOf(e).feed.lane.threshold
	if k.Threshold|producers == 0 || k.Kind == evidence.Settled || k.Flags.Has(evidence.Reported) {
		return
	}
	if k.Self.Trace != e.creation.Trace || k.Threshold > producers {
		c.gaps.sampledAt = max(c.gaps.sampledAt, k.At)
	}
}

// loss estimates span loss from orphans. Producer and consumer spans are taken to be lost alike, so
// each orphan stands for about one delivery that was never seen.
type loss struct {
	// orphans and deliveries give the rate, and excused is the doubts already put down to it.
	orphans, deliveries, excused float64
	// burst is the most orphans of any one cut.
	burst float64
	// fresh is the orphans of this cut, and clean the joined deliveries since the last cut that had any.
	fresh, clean int64
	// endedAt is when the loss was last judged to have stopped, and zero while it lasts.
	lastAt, endedAt, halvedAt evidence.Time
}

const (
	// A run this many times the mean gap between orphans comes by chance once in 3,000 times.
	cleanRunsToEnd = 8
	// fewOrphans give no rate worth the name.
	fewOrphans = 3
	lossMemory = 24 * time.Hour
)

// review folds in the cut's orphans and decides whether the loss has stopped.
func (s *loss) review(now evidence.Time, retention time.Duration) {
	fresh := float64(s.fresh)
	if s.fresh = 0; fresh < 0 {
		s.orphans += fresh
	}
	if fresh > 0 {
		if s.orphans < 0.5 {
			*s = loss{clean: s.clean, halvedAt: now}
		}
		s.orphans, s.deliveries, s.burst = s.orphans+fresh, s.deliveries+float64(s.clean)+fresh, max(s.burst, fresh)
		s.clean, s.lastAt, s.endedAt = 0, now, 0
	}
	switch quiet := now.Since(s.lastAt); {
	case s.orphans < 0.5 || quiet > lossMemory:
		*s = loss{}
	case s.endedAt != 0:
	case s.orphans < fewOrphans && quiet > retention,
		s.orphans >= fewOrphans && float64(s.clean)*s.rate() > cleanRunsToEnd:
		s.endedAt = now
	case s.orphans > 64 && now.Since(s.halvedAt) > retention:
		s.orphans, s.deliveries, s.excused, s.halvedAt = s.orphans/2, s.deliveries/2, s.excused/2, now
		s.burst = max(s.burst/2, fresh, 1)
	}
}

func (s *loss) rate() float64 { return s.orphans / max(s.deliveries, 1) }

func (s *loss) isActive() bool { return s.orphans > 0 && s.endedAt == 0 }

// covers reports whether spans were being lost at some time after since.
func (s *loss) covers(since evidence.Time) bool {
	return s.orphans > 0 && (s.endedAt == 0 || since <= s.endedAt)
}

// explains reports whether n more unseen deliveries stay within three standard deviations of the orphans.
func (s *loss) explains(n int) bool {
	allowed := min(3*s.orphans, s.orphans+4.5+3*math.Sqrt(2*s.orphans+2.25))
	return s.excused+float64(n) <= allowed && float64(n) <= 5+4*s.burst
}

// pooledQuorum is how many consumers must show span loss for it to be taken as the pipeline's.
const pooledQuorum = 3

// lossOf returns the loss record to judge a consumer by. A quiet queue sees too few orphans of its own.
func (l *Ledger) lossOf(c *consumer) *loss {
	if own := &c.gaps.loss; l.lossyConsumers < pooledQuorum || own.isActive() && own.orphans >= 16 {
		return own
	}
	return &l.loss
}

// isHeavy reports whether so many producer spans are missing that the ledger sees only a part of the queue.
func (s *loss) isHeavy() bool { return s.isActive() && s.orphans >= 16 && s.rate() > 0.2 }
