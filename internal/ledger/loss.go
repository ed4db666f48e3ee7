package ledger

import (
	"math"
	"time"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/verdict"
)

// loss estimates span loss from orphans. Producer and consumer spans are taken to be lost alike, so
// each orphan stands for about one delivery that was never seen. It keeps time in deliveries, so that
// a quiet queue is judged as well as a busy one.
type loss struct {
	// orphans and deliveries give the rate, and excused is the doubts already put down to it.
	orphans, deliveries, excused float64
	// Spans are often lost by the batch. So episodes counts the cuts that had orphans, squares sums the
	// squares of their numbers, and burst is the highest.
	episodes, squares, burst float64
	// fresh is the orphans of this cut, and clean the joined deliveries since the last cut that had any.
	fresh, clean int64
	// endedAt is when the loss was last judged to have stopped, and zero while it lasts.
	lastAt, endedAt, halvedAt evidence.Time
}

const (
	// fewOrphans give no rate worth the name.
	fewOrphans = 3
	// Loss is over at the latest after this many clean deliveries, or this long. What is rarer makes
	// fewer than two false findings in 100,000 messages.
	longestCleanRun = 20_000
	lossMemory      = 14 * 24 * time.Hour
	// Past this many episodes, the record is halved once a retention so that it follows change.
	maxEpisodes = 64
)

// review folds in the cut's orphans and decides whether the loss has stopped. It reports whether all
// orphans have turned out to be only late.
func (s *loss) review(now evidence.Time, retention time.Duration) (disproved bool) {
	fresh, had := float64(s.fresh), s.orphans > 0
	if s.fresh, s.orphans = 0, s.orphans+fresh; s.orphans < 0.5 {
		*s = loss{}
		return had
	}
	if fresh > 0 {
		if s.episodes == 0 {
			s.halvedAt = now
		}
		s.deliveries, s.burst = s.deliveries+float64(s.clean)+fresh, max(s.burst, fresh)
		s.episodes, s.squares = s.episodes+1, s.squares+fresh*fresh
		s.clean, s.lastAt, s.endedAt = 0, now, 0
	}
	switch quiet := now.Since(s.lastAt); {
	case quiet > lossMemory || s.endedAt != 0 && s.clean > longestCleanRun && now.Since(s.endedAt) > retention:
		*s = loss{}
	case s.endedAt != 0:
	case s.episodes < 2 && quiet > retention, float64(s.clean) > s.tellingCleanRun():
		s.endedAt = now
	case s.episodes > maxEpisodes && now.Since(s.halvedAt) > retention:
		for _, sum := range [...]*float64{&s.orphans, &s.deliveries, &s.excused, &s.episodes, &s.squares, &s.burst} {
			*sum /= 2
		}
		s.burst, s.halvedAt = max(s.burst, fresh, 1), now
	}
	return false
}

// tellingCleanRun is how many clean deliveries in a row would hardly come by chance. After k gaps that
// sum to d, the next exceeds n with a probability of (1 + n/d)^-k.
func (s *loss) tellingCleanRun() float64 {
	if s.episodes < 2 {
		return longestCleanRun
	}
	gaps := s.episodes - 1
	chance := max(0.02/(gaps*gaps), 0.0002)
	return min(s.deliveries*(math.Pow(chance, -1/gaps)-1), max(longestCleanRun, 8*s.deliveries/s.orphans*s.burst))
}

func (s *loss) rate() float64 { return s.orphans / max(s.deliveries, 1) }

func (s *loss) isActive() bool { return s.orphans > 0 && s.endedAt == 0 }

// isHeavy reports whether so many producer spans are missing that the ledger sees only a part of the queue.
func (s *loss) isHeavy() bool { return s.isActive() && s.wasHeavy() }

func (s *loss) wasHeavy() bool { return s.orphans >= 16 && s.rate() > 0.2 }

// covers reports whether spans were being lost at some time after since.
func (s *loss) covers(since evidence.Time) bool {
	return s.orphans > 0 && (s.endedAt == 0 || since <= s.endedAt)
}

// explains reports whether n more unseen deliveries are in keeping with the orphans: in sum, within
// three standard deviations of them, and at once, not far above the worst cut.
func (s *loss) explains(n int) bool {
	allowed := 3 * s.orphans
	if s.episodes >= 2 {
		size := s.squares / s.orphans
		allowed = s.orphans + 4.5*size + 3*math.Sqrt(2*s.squares+2.25*size*size)
	}
	steadyHeavy := s.wasHeavy() && s.episodes >= 8
	return steadyHeavy || s.excused+float64(n) <= allowed && float64(n) <= 5+4*s.burst
}

// countOrphan takes a first delivery that is not backlog, and whose producer span has not come.
func (l *Ledger) countOrphan(c *consumer, k *clues, p *progress) {
	bare := k.creation.IsZero()
	if k.Attempt > 1 || p.has(countedOrphan) || bare && (c.coverage.byContext || k.ID.IsZero() || k.Flags.Has(evidence.Reported)) {
		return
	}
	p.marks |= countedOrphan
	c.coverage.orphanAt = max(c.coverage.orphanAt, k.Began())
	l.addOrphans(c, bare, 1)
}

// uncountOrphan takes back an orphan whose producer span was only late.
func (l *Ledger) uncountOrphan(p *progress, c *consumer) {
	if p.has(countedOrphan) {
		p.marks &^= countedOrphan
		l.addOrphans(c, p.has(cameBare), -1)
	}
}

func (l *Ledger) addOrphans(c *consumer, bare bool, n int64) {
	if bare {
		c.gaps.bareLoss.fresh += n
	} else {
		c.gaps.loss.fresh += n
		l.loss.fresh += n
	}
}

const (
	// pooledQuorum is how many consumers must show span loss for it to be taken as the pipeline's.
	pooledQuorum = 3
	// bareQuorum is the episodes after which strangers, beside work that is never delivered, are span loss.
	bareQuorum = 4
)

// lossOf returns the loss record to judge a consumer by. A quiet queue sees too few orphans of its own.
func (l *Ledger) lossOf(c *consumer) *loss {
	g := &c.gaps
	switch {
	case g.bareLoss.episodes >= bareQuorum && l.isWithin(g.doubtedAt, lossMemory) && !c.coverage.byContext:
		return &g.bareLoss
	case l.lossyConsumers < pooledQuorum || g.loss.isActive() && g.loss.orphans >= 16:
		return &g.loss
	}
	return &l.loss
}

// reviewLoss brings the loss records up to the cut, and takes back the excuses of those that were wrong.
func (l *Ledger) reviewLoss() {
	l.lossyConsumers = 0
	for _, c := range l.consumers {
		g := &c.gaps
		if l.wasBacklog(c) {
			l.addOrphans(c, true, -int64(math.Ceil(g.bareLoss.orphans)))
			l.addOrphans(c, false, -int64(math.Ceil(g.loss.orphans)))
		}
		disproved := g.loss.review(l.now, c.policy.Retention)
		if g.bareLoss.review(l.now, c.policy.Retention) || disproved {
			l.revokeExcuses(c)
		}
		if g.loss.isActive() {
			l.lossyConsumers++
		}
	}
	l.loss.review(l.now, l.settings.Policies.Defaults().Retention)
}

// wasBacklog reports whether a consumer's orphans ceased when delayed backlog would have, with no like
// number of deliveries missing beside them.
func (l *Ledger) wasBacklog(c *consumer) bool {
	g, last, wait := &c.gaps, c.coverage.orphanAt, c.policy.MissingAfter
	orphans, excused := g.loss.orphans+g.bareLoss.orphans, g.loss.excused+g.bareLoss.excused
	if orphans == 0 || l.now.Since(last) < wait || last.Since(c.coverage.joinedAt) > c.policy.Retention {
		return false
	}
	horizon := c.backlogHorizon()
	return last <= horizon && l.now.Since(horizon) >= wait/2 && (orphans < 8 || excused < orphans/2)
}

// revokeExcuses has the doubts that span loss had excused decided again.
func (l *Ledger) revokeExcuses(c *consumer) {
	gap := gapIndex(verdict.TelemetryLoss)
	for _, q := range c.queues {
		for _, in := range q.routes {
			if q.excused[gap] == 0 {
				break
			}
			for _, r := range l.upTo(&in.lines[timedLine], never, l.keyOf) {
				e := l.entries.at(r)
				if _, t := l.peek(e); e.spot == spotExcused && t.excuse == gap+1 {
					l.touch(r)
					t.decidedAt, t.excuse = 0, 0
				}
			}
		}
	}
}
