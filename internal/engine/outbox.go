package engine

import (
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/verdict"
)

// Notice is what one cut has to tell. It is immutable.
type Notice struct {
	// Seq is the cut's time, so it is the same after a restart.
	Seq uint64
	ledger.Events
	Omitted []Omission
	Changes []Change
}

// Omission counts the events of a queue that were left out. The zero key stands for all other queues,
// and for notices that the outbox had no room for.
type Omission struct {
	Queue ledger.QueueKey
	Count int64
}

const (
	// A cut names at most this many items of one queue, and this many in all.
	itemsPerQueue = 1000
	itemsPerCut   = 5000
	maxOmissions  = 100
	// eventBytes is the most that an event in the outbox takes, long ids aside.
	eventBytes = 1024
)

func (n *Notice) size() int {
	return len(n.Findings) + len(n.Overdue) + len(n.WriteOffs) + len(n.Omitted) + len(n.Changes)
}

// digest stands for the notice's findings, in whatever order.
func (n *Notice) digest() (sum uint64) {
	for i := range n.Findings {
		f := &n.Findings[i]
		sum += xxhash.Sum64String(f.ID + string(f.State) + string(f.Verdict.Confidence))
	}
	return sum
}

func newNotice(events ledger.Events, changes []Change) Notice {
	n := Notice{Seq: uint64(events.At), Events: events, Changes: changes}
	counts := map[ledger.QueueKey]int{}
	for i := range events.Findings {
		counts[events.Findings[i].Queue]++
	}
	for i := range events.Overdue {
		counts[events.Overdue[i].Queue]++
	}
	if len(counts) == 0 {
		return n
	}
	// Each queue gets an equal share, so that one incident does not hide another.
	share := max(min(itemsPerQueue, itemsPerCut/len(counts)), 1)
	clear(counts)
	leaveOut := func(q ledger.QueueKey) bool {
		if counts[q]++; counts[q] > share {
			n.Omitted = omit(n.Omitted, q, 1)
		}
		return counts[q] > share
	}
	// Nor does a mass of suspicions hide proof.
	rank := func(f ledger.Finding) int {
		if f.State == ledger.FindingOpen && f.Verdict.Confidence == verdict.Confirmed {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(n.Findings, func(a, b ledger.Finding) int { return rank(a) - rank(b) })
	n.Findings = slices.Clone(slices.DeleteFunc(n.Findings, func(f ledger.Finding) bool { return leaveOut(f.Queue) }))
	n.Overdue = slices.Clone(slices.DeleteFunc(n.Overdue, func(o ledger.Overdue) bool { return leaveOut(o.Queue) }))
	return n
}

func omit(list []Omission, q ledger.QueueKey, count int64) []Omission {
	for i := len(list) - 1; i >= 0; i-- {
		if list[i].Queue == q {
			list[i].Count += count
			return list
		}
	}
	if len(list) >= maxOmissions && q != (ledger.QueueKey{}) {
		return omit(list, ledger.QueueKey{}, count)
	}
	return append(list, Omission{q, count})
}

// outbox holds notices until they are delivered. When full, the oldest give way to a count of them.
type outbox struct {
	notices        []Notice
	size, capacity int
}

func (b *outbox) add(n Notice) {
	if n.size() == 0 {
		return
	}
	b.notices, b.size = append(b.notices, n), b.size+n.size()
	for b.size > b.capacity && len(b.notices) > 1 {
		oldest, next := b.notices[0], &b.notices[1]
		lost := int64(oldest.size() - len(oldest.Omitted))
		for _, o := range oldest.Omitted {
			lost += o.Count
		}
		b.size -= oldest.size() + next.size()
		next.Omitted = omit(slices.Clone(next.Omitted), ledger.QueueKey{}, lost)
		b.size += next.size()
		b.notices = slices.Delete(b.notices, 0, 1)
	}
}

// remove takes out the first notice that matches.
func (b *outbox) remove(matches func(*Notice) bool) (n Notice, found bool) {
	for i := range b.notices {
		if matches(&b.notices[i]) {
			n = b.notices[i]
			b.notices, b.size = slices.Delete(b.notices, i, i+1), b.size-n.size()
			return n, true
		}
	}
	return n, false
}
