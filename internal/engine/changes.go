package engine

import (
	"time"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/verdict"
	"github.com/workledger/workledger/internal/wire"
)

// Change is a queue of which one verdict or both have changed.
type Change struct {
	Queue                    ledger.Queue
	Conservation, Starvation bool
}

// A queue with delayed work can turn between healthy and waiting at every cut, and neither asks anything of
// anyone. It may tell of freeFlips such turns at once, and earns one more in each flipPeriod.
const (
	freeFlips  = 4
	flipPeriod = 15 * time.Minute
)

// flips is the allowance of a queue that has turned lately.
type flips struct {
	queue ledger.QueueKey
	// paidAt is when the turns told so far have been earned back.
	paidAt evidence.Time
	// told is the verdict last told, while a turn away from it is held back.
	told verdict.Name
}

func (f *flips) walk(c *wire.Codec) {
	q := &f.queue
	c.Texts(&q.System, &q.Namespace, &q.Queue, &q.Group, &q.Class, (*string)(&f.told))
	c.Number(&f.paidAt)
}

// isNews reports whether a starvation verdict is to be told now. A turn that is held back is told later, if it lasts.
func (f *flips) isNews(was, is verdict.Verdict, now evidence.Time) bool {
	if f.told != "" {
		was, f.told = verdict.Verdict{Name: f.told}, ""
	}
	switch {
	case was.Name == is.Name || !isGood(was.Name) || !isGood(is.Name):
		return isNews(was, is)
	case f.paidAt.Since(now) > (freeFlips-1)*flipPeriod:
		f.told = was.Name
		return false
	}
	f.paidAt = max(f.paidAt, now).Add(flipPeriod)
	return true
}

// changesBetween also returns the allowances for the next cut.
func changesBetween(before, after *ledger.Cut, lately []flips) (changes []Change, next []flips) {
	earlier, allowances := map[ledger.QueueKey]*ledger.Queue{}, map[ledger.QueueKey]flips{}
	if before != nil {
		for i := range before.Queues {
			earlier[before.Queues[i].Key] = &before.Queues[i]
		}
	}
	for _, f := range lately {
		allowances[f.queue] = f
	}
	for i := range after.Queues {
		q := &after.Queues[i]
		conservation, starvation := true, true
		if was := earlier[q.Key]; was != nil {
			f := allowances[q.Key]
			conservation, starvation = isNews(was.Conservation, q.Conservation), f.isNews(was.Starvation, q.Starvation, after.At)
			if f.queue = q.Key; f.paidAt > after.At {
				next = append(next, f)
			}
		}
		if conservation || starvation {
			changes = append(changes, Change{*q, conservation, starvation})
		}
	}
	return changes, next
}

func isGood(name verdict.Name) bool { return !name.Violated() && !name.Starved() && !name.Undecided() }

// isNews passes over the grounds of a good verdict, which change whenever a queue empties or fills.
func isNews(was, is verdict.Verdict) bool {
	return was.Name != is.Name || was != is && !isGood(is.Name)
}
