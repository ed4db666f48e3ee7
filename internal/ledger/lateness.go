package ledger

import (
	"time"

	"github.com/workledger/workledger/internal/evidence"
)

// BacklogAge is how far behind the cut evidence must be to count as an old backlog: far enough for
// some deadline to pass in its absence.
func (l *Ledger) BacklogAge() time.Duration { return l.backlogAge }

func (s *Settings) backlogAge() time.Duration {
	p := s.Policies.Defaults()
	return max(s.Lateness, min(p.WorkerFreshness, p.MissingAfter, p.StartObjective))
}

// minBacklog keeps a stray late span from looking like a backlog.
const minBacklog = 3

// noteArrival counts an observation as timely or as part of an old backlog. One that is late and older than
// others of its side may be a repeat, so it counts only if noteNews finds it to be new.
func (l *Ledger) noteArrival(g *gaps, side int, at evidence.Time) {
	late := time.Duration(l.previous - at)
	switch {
	case late <= 0:
		g.lateLead[side]--
		late = 0
	case at > g.newest[side] && late <= l.backlogAge:
		g.lateLead[side]--
	case at >= g.newest[side]:
		g.lateLead[side]++
		late = 0
	default:
		g.stragglers.suspectSide = side
	}
	g.stragglers.suspect = late
}

// stragglers is about evidence that comes after its cut, and is no old backlog.
type stragglers struct {
	// longest is their lateness over a run of so many cuts, the latest of which was at.
	longest time.Duration
	cuts    int64
	at      evidence.Time
	// suspect is the lateness of the observation being applied, if it may be one.
	suspect     time.Duration
	suspectSide int
}

// stragglerQuorum cuts with stragglers make a habit.
const stragglerQuorum = 3

// noteNews is told that the observation being applied has joined a send to its first delivery.
func (l *Ledger) noteNews(c *consumer) {
	if c.gaps.stragglers.suspect != 0 {
		l.countStraggler(c)
	}
}

func (l *Ledger) countStraggler(c *consumer) {
	s := &c.gaps.stragglers
	late := s.suspect
	s.suspect = 0
	if late > l.backlogAge {
		c.gaps.lateLead[s.suspectSide]++
	}
	if !l.isWithin(s.at, c.policy.Retention/2) {
		s.longest, s.cuts = 0, 0
	}
	if s.at != l.now {
		s.cuts++
	}
	s.longest, s.at = max(s.longest, late), l.now
}

// stragglersTake returns how long after its cut evidence may well still come. It stays far below the retention.
func (l *Ledger) stragglersTake(c *consumer) time.Duration {
	s := &c.gaps.stragglers
	if s.cuts < stragglerQuorum || l.final || !l.isWithin(s.at, min(max(4*s.longest, c.policy.MissingAfter), c.policy.Retention/2)) {
		return 0
	}
	return min(s.longest+s.longest/4+l.settings.CutInterval, c.policy.Retention/3)
}
