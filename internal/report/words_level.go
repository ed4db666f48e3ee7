package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/verdict"
)

// Level is how much attention a verdict asks for. A greater level is worse.
type Level uint8

// The levels.
const (
	LevelOK Level = iota
	LevelUndecided
	LevelSuspected
	LevelConfirmed
	NumLevels
)

func (l Level) String() string {
	return [NumLevels]string{"ok", "undecided", "suspected", "confirmed"}[l]
}

// VerdictLevel ranks a verdict of either kind.
func VerdictLevel(v verdict.Verdict) Level {
	switch {
	case v.Name.Undecided():
		return LevelUndecided
	case !v.Name.Violated() && !v.Name.Starved():
		return LevelOK
	case v.Confidence == verdict.Confirmed:
		return LevelConfirmed
	}
	return LevelSuspected
}

// Past holds what an audit met and its last cut no longer shows, so that a loss early in a long file does
// not end as an all-clear. A nil Past judges queues by their verdicts alone, as a live page does.
type Past map[ledger.QueueKey]unsettled

type unsettled struct {
	level               Level
	expired, writtenOff int64
}

// NewPast collects the findings that expired unresolved, and the work that was written off.
func NewPast(cut *ledger.Cut, findings []ledger.Finding) Past {
	past := Past{}
	for i := range cut.Queues {
		if n := cut.Queues[i].Settled[ledger.EndWrittenOff]; n > 0 {
			past[cut.Queues[i].Key] = unsettled{level: LevelUndecided, writtenOff: n}
		}
	}
	for i := range findings {
		// A second completion is no violation in itself.
		if f := &findings[i]; f.State == ledger.FindingExpired && f.Verdict.Reason != verdict.CompletedTwice {
			u := past[f.Queue]
			u.level, u.expired = max(u.level, VerdictLevel(f.Verdict)), u.expired+1
			past[f.Queue] = u
		}
	}
	return past
}

// Note tells of a queue's past, or is empty.
func (p Past) Note(q *ledger.Queue) string {
	u, known := p[q.Key]
	if !known {
		return ""
	}
	return fmt.Sprintf("Before the last cut, %s expired unresolved and the ledger wrote off %s. The verdicts no longer count these.",
		Count(u.expired, "finding"), Count(u.writtenOff, "item"))
}

// Level is the worst of a queue's two verdicts and its past.
func (p Past) Level(q *ledger.Queue) Level {
	return max(VerdictLevel(q.Conservation), VerdictLevel(q.Starvation), p[q.Key].level)
}

// Levels counts queues by level.
type Levels [NumLevels]int64

// CountLevels counts the queues of a cut.
func (p Past) CountLevels(cut *ledger.Cut) (counts Levels) {
	for i := range cut.Queues {
		counts[p.Level(&cut.Queues[i])]++
	}
	return counts
}

// Troubled is the number of queues that are violated or starved.
func (c Levels) Troubled() int64 { return c[LevelConfirmed] + c[LevelSuspected] }

// Worst is the highest level that any queue has.
func (c Levels) Worst() (worst Level) {
	for level, n := range c {
		if n > 0 {
			worst = Level(level)
		}
	}
	return worst
}

// Headline sums up all queues in one sentence.
func (c Levels) Headline() string {
	all := c.Troubled() + c[LevelUndecided] + c[LevelOK]
	switch {
	case all == 0:
		return "No queue has been seen yet"
	case c.Troubled() == 1:
		return fmt.Sprintf("1 of %s needs attention", Count(all, "queue"))
	case c.Troubled() > 1:
		return fmt.Sprintf("%d of %s need attention", c.Troubled(), Count(all, "queue"))
	case c[LevelUndecided] > 0:
		return fmt.Sprintf("Nothing wrong was seen, but %d of %s cannot be judged", c[LevelUndecided], Count(all, "queue"))
	}
	return "Nothing is lost or starving in " + Count(all, "queue")
}

// AuditHeadline gives no all-clear while some work is too young to judge, since no later cut will correct it.
func (c Levels) AuditHeadline(cut *ledger.Cut) string {
	if n := inGrace(cut); n > 0 && c.Worst() == LevelOK {
		return fmt.Sprintf("Nothing wrong so far in %s, but it is too early to judge %s", Count(c[LevelOK], "queue"), Count(n, "item"))
	}
	return c.Headline()
}

func inGrace(cut *ledger.Cut) (n int64) {
	for i := range cut.Queues {
		n += cut.Queues[i].InGrace
	}
	return n
}

// GraceNote says that an audit's last cut came too early to judge some work, or nothing if it did not.
func GraceNote(cut *ledger.Cut, atWasGiven bool) string {
	n, flag := inGrace(cut), "--at +15m"
	if n == 0 {
		return ""
	}
	if atWasGiven {
		flag = "a later --at"
	}
	return fmt.Sprintf("The last cut falls inside the grace of %s, which may yet turn out lost or starving. "+
		"If nothing further happened after the files end, run again with %s.", Count(n, "open item"), flag)
}

// WorstFirst orders a cut's queues by level, then by open findings, then by the oldest wait.
func (p Past) WorstFirst(cut *ledger.Cut) []*ledger.Queue {
	queues := make([]*ledger.Queue, len(cut.Queues))
	for i := range queues {
		queues[i] = &cut.Queues[i]
	}
	// Sound queues keep the order of their names, so that a page does not shuffle them at each cut.
	urgency := func(q *ledger.Queue) float64 {
		if !q.Starvation.Name.Starved() {
			return 0
		}
		return q.OldestAge.Seconds() / q.Objective.Seconds()
	}
	slices.SortStableFunc(queues, func(a, b *ledger.Queue) int {
		if byLevel := cmp.Compare(p.Level(b), p.Level(a)); byLevel != 0 {
			return byLevel
		}
		return cmp.Or(cmp.Compare(total(b.OpenFindings[:]), total(a.OpenFindings[:])), cmp.Compare(urgency(b), urgency(a)))
	})
	return queues
}

func total(counts []int64) (sum int64) {
	for _, n := range counts {
		sum += n
	}
	return sum
}

// SortFindings puts open findings first, then confirmed ones, then the worse verdict, then the older.
// Second completions, which are often harmless, follow the other open findings.
func SortFindings(findings []ledger.Finding) {
	rank := func(f *ledger.Finding) int {
		place := slices.Index(verdict.Accusations[:], f.Verdict)
		if f.Verdict.Reason == verdict.CompletedTwice {
			place += 2 * len(verdict.Accusations)
		} else if f.Verdict.Confidence != verdict.Confirmed {
			place += len(verdict.Accusations)
		}
		if f.State != ledger.FindingOpen {
			place += 3 * len(verdict.Accusations)
		}
		return place
	}
	slices.SortStableFunc(findings, func(a, b ledger.Finding) int {
		return cmp.Or(cmp.Compare(rank(&a), rank(&b)), cmp.Compare(a.AcceptedAt, b.AcceptedAt), strings.Compare(a.ID, b.ID))
	})
}
