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
	// clean is the joined deliveries since the last cut that had orphans.
	clean int64
	// orphans and deliveries give the rate, and excused is the doubts already put down to it.
	orphans, deliveries, excused float64
	// Spans are often lost by the batch. So episodes counts the cuts that had orphans, squares sums the
	// squares of their numbers, and burst is the highest.
	episodes, squares, burst float64
	// seconds is the time over which they came.
	seconds float64
	// endedAt is when the loss was last judged to have stopped, and zero while it lasts.
	lastAt, endedAt, halvedAt evidence.Time
	// deliveredAt is when the latest orphan's delivery began.
	deliveredAt evidence.Time
	// A send can end just after its delivery, so this cut's orphans are fresh and count only in the next.
	fresh, ripe sighting
}

// sighting is the orphans of one cut, less those that were taken back, and when the latest one's delivery began.
type sighting struct {
	count int64
	at    evidence.Time
}

const (
	// fewOrphans give no rate worth the name, and manyOrphans a fair one.
	fewOrphans, manyOrphans = 3, 16
	// Loss is over at the latest after this many clean deliveries, or this long. What is rarer makes
	// fewer than two false findings in 100,000 messages.
	longestCleanRun    = 20_000
	lossMemory         = 14 * 24 * time.Hour
	cleanRunAfterHeavy = 100
	// steadyEpisodes show how much the loss varies from cut to cut.
	steadyEpisodes = 8
	// Past this many episodes, the record is halved once a retention so that it follows change.
	maxEpisodes = 64
)

// review folds in the cut's orphans and decides whether the loss has stopped. It reports whether all
// orphans have turned out to be only late.
func (s *loss) review(now evidence.Time, retention time.Duration) (disproved bool) {
	ripe, had := s.ripe, s.orphans > 0
	fresh := float64(ripe.count)
	s.ripe, s.fresh = s.fresh, sighting{}
	if s.orphans += fresh; s.orphans < 0.5 {
		s.forget()
		return had
	}
	if fresh > 0 {
		s.deliveredAt = max(s.deliveredAt, ripe.at)
		if s.episodes == 0 {
			s.halvedAt, s.lastAt = now, now
		}
		s.seconds += now.Since(s.lastAt).Seconds()
		s.deliveries, s.burst = s.deliveries+float64(s.clean)+fresh, max(s.burst, fresh)
		s.episodes, s.squares = s.episodes+1, s.squares+fresh*fresh
		s.clean, s.lastAt, s.endedAt = 0, now, 0
	}
	switch quiet := now.Since(s.lastAt); {
	case quiet > lossMemory || s.endedAt != 0 && s.clean > longestCleanRun && now.Since(s.endedAt) > retention:
		s.forget()
	case s.endedAt != 0:
	case s.episodes < 2 && quiet > retention, float64(s.clean) > s.tellingCleanRun(),
		s.wasHeavy() && s.clean > cleanRunAfterHeavy && quiet > retention/6:
		s.endedAt = now
	case s.episodes > maxEpisodes && now.Since(s.halvedAt) > retention:
		for _, sum := range [...]*float64{&s.orphans, &s.deliveries, &s.excused, &s.episodes, &s.squares, &s.burst, &s.seconds} {
			*sum /= 2
		}
		s.burst, s.halvedAt = max(s.burst, fresh, 1), now
	}
	return false
}

func (s *loss) forget() { *s = loss{ripe: s.ripe} }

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

func (s *loss) wasHeavy() bool { return s.orphans >= manyOrphans && s.rate() > 0.2 }

// covers reports whether spans were being lost at some time after since.
func (s *loss) covers(since evidence.Time) bool {
	return s.orphans > 0 && (s.endedAt == 0 || since <= s.endedAt)
}

// explains reports whether n more unseen deliveries, of work sent at about one time, are in keeping with the orphans.
func (s *loss) explains(n int) bool { return s.explainsOver(n, 0, time.Second) }

// explainsOver is for work that was sent over a longer time. Its number must stay within about three
// standard deviations of the orphans, both in sum and for that time.
func (s *loss) explainsOver(n int, spread, cut time.Duration) bool {
	inSum, atOnce := 3*s.orphans, 5+3*s.burst
	if s.episodes >= 2 {
		size := s.squares / s.orphans
		inSum = s.orphans + 4.5*size + 3*math.Sqrt(2*s.squares+2.25*size*size)
	}
	if s.episodes >= steadyEpisodes {
		if s.wasHeavy() {
			return true // Nearly any accusation would be a coin's toss.
		}
		mean := s.orphans / s.episodes
		atOnce = 5 + s.burst + 2*math.Sqrt(max(s.burst, s.squares/s.episodes-mean*mean))
		perSecond := s.orphans / max(s.seconds, 1)
		if mean >= fewOrphans {
			perSecond = max(perSecond, mean/cut.Seconds()) // A halt in deliveries does not thin them out.
		}
		atOnce += 1.25 * perSecond * max(spread-cut, 0).Seconds()
	}
	return s.excused+float64(n) <= inSum && float64(n) <= atOnce
}

// couldHide reports whether n deliveries in a row might all have gone unseen.
func (s *loss) couldHide(n int) bool {
	const rarely = 1e-6
	return float64(n) <= 2*s.burst || math.Pow(s.rate(), float64(n)/(s.squares/s.orphans)) > rarely
}

// countOrphan takes a first delivery that is not backlog, and whose producer span has not come.
func (l *Ledger) countOrphan(c *consumer, k *clues, p *progress) {
	bare := k.creation.IsZero()
	if k.Attempt > 1 || p.has(countedOrphan) || bare && (c.coverage.byContext || k.ID.IsZero() || k.Flags.Has(evidence.Reported)) {
		return
	}
	p.marks |= countedOrphan
	for _, s := range l.recordsOf(c, bare) {
		s.fresh = sighting{s.fresh.count + 1, max(s.fresh.at, k.Began())}
	}
}

// uncountOrphan takes back an orphan whose producer span was only late.
func (l *Ledger) uncountOrphan(p *progress, c *consumer) {
	if !p.has(countedOrphan) {
		return
	}
	p.marks &^= countedOrphan
	for _, s := range l.recordsOf(c, p.has(cameBare)) {
		if p.changed > l.previous && s.fresh.count > 0 {
			s.fresh.count--
		} else {
			s.ripe.count--
		}
	}
}

// recordsOf returns the records that count one of a consumer's orphans.
func (l *Ledger) recordsOf(c *consumer, bare bool) []*loss {
	if bare {
		return []*loss{&c.gaps.bareLoss}
	}
	return []*loss{&c.gaps.loss, &l.loss}
}

const (
	// pooledQuorum is how many consumers must show span loss for it to be taken as the pipeline's.
	pooledQuorum = 3
	// ownQuorum is the episodes with which a consumer's own record is the better guide.
	ownQuorum = 4
	// bareQuorum is the episodes after which strangers, beside work that is never delivered, are span loss.
	bareQuorum = 4
)

// lossOf returns the loss record to judge a consumer by. A quiet queue sees too few orphans of its own.
func (l *Ledger) lossOf(c *consumer) *loss {
	g := &c.gaps
	switch {
	case g.bareLoss.episodes >= bareQuorum && l.isWithin(g.doubtedAt, lossMemory) && !c.coverage.byContext:
		return &g.bareLoss
	case l.lossyConsumers < pooledQuorum || g.loss.isActive() && g.loss.episodes >= ownQuorum:
		return &g.loss
	}
	return &l.loss
}

// reviewLoss brings the loss records up to the cut, and takes back the excuses of those that were wrong.
func (l *Ledger) reviewLoss() {
	l.lossyConsumers = 0
	for _, c := range l.consumers {
		g := &c.gaps
		for _, s := range [...]*loss{&g.loss, &g.bareLoss} {
			if l.reviewRecord(s, c.policy.Retention) {
				l.revokeExcuses(c)
			} else if l.wasBacklog(s, c) {
				if s == &g.loss {
					l.loss.orphans -= s.orphans
				}
				s.forget()
				l.revokeExcuses(c)
			}
		}
		if g.loss.isActive() && !l.isSilent(g.route) {
			l.lossyConsumers++
		}
	}
	l.reviewRecord(&l.loss, l.settings.Policies.Defaults().Retention)
}

func (l *Ledger) reviewRecord(s *loss, retention time.Duration) (disproved bool) {
	if l.final {
		s.ripe, s.fresh = sighting{s.ripe.count + s.fresh.count, max(s.ripe.at, s.fresh.at)}, sighting{}
	}
	return s.review(l.now, retention)
}

// wasBacklog reports whether a consumer's orphans ceased when delayed backlog would have, with no like
// number of deliveries missing beside them.
func (l *Ledger) wasBacklog(s *loss, c *consumer) bool {
	last, wait := s.deliveredAt, c.policy.MissingAfter
	if s.orphans == 0 || l.now.Since(last) < wait || last.Since(c.coverage.joinedAt) > c.policy.Retention {
		return false
	}
	trailed := c.backlogHorizon()
	horizon := trailed
	if c.coverage.backlogAt != 0 {
		// Several workers finish a backlog in no strict order.
		horizon = max(horizon, c.coverage.joinedAt.Add(min(l.settling()*11/10, c.policy.Retention/2)))
	}
	if last > horizon || l.now.Since(horizon) < wait/2 {
		return false
	}
	if last <= trailed {
		return s.orphans < manyOrphans || s.excused < s.orphans/2
	}
	missing, adopted := s.excused, 0.0
	for _, q := range c.queues {
		adopted += float64(q.adopted)
		for _, in := range q.routes {
			missing += float64(len(l.upTo(&in.lines[overtakenLine], last, l.keyOf)))
		}
	}
	// A few are the tail of a backlog only if more of it came before them.
	return s.orphans < fewOrphans || s.orphans < manyOrphans && 2*s.orphans <= adopted || missing < s.orphans/2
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
