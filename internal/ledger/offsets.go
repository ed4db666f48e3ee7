package ledger

import (
	"slices"
	"time"

	"github.com/workledger/workledger/internal/evidence"
)

// partition is how far one group has read one partition of a log.
type partition struct {
	// next is the Offset after the highest delivered, and accepted the latest acceptance among those delivered.
	next     int64
	accepted evidence.Time
}

// offsetGap is a run of offsets that a group has passed over.
type offsetGap struct {
	partition   string
	first, last int64
	// The skipped records were accepted between after and before. at is when the gap showed.
	after, before, at evidence.Time
}

const (
	maxOffsetGaps = 1024
	// sendJitter allows for concurrent sends reaching the broker in another order than they began.
	sendJitter = 100 * time.Millisecond
)

func (l *Ledger) noteOffset(c *consumer, k *clues, e *entry) {
	name := k.Source.Partition
	read := c.partitions[name]
	if read == nil {
		if len(c.partitions) >= maxPartitionsPerFeed || !l.hasRoomForStructure() {
			return
		}
		read = l.newPartition(c, name)
		read.next = k.Offset
	}
	// With its send still to come, the record was accepted before now, by a clock that may be ahead.
	accepted := k.At.Add(l.straggle())
	if e.is(isProduced) {
		accepted = e.accepted
	}
	if k.Offset < read.next {
		c.fillOffset(name, k.Offset)
		return
	}
	if k.Offset > read.next && read.accepted != 0 && c.hasUnpartitionedWork() {
		if len(c.offsetGaps) >= maxOffsetGaps {
			c.offsetGaps = c.offsetGaps[1:]
		}
		c.offsetGaps = append(c.offsetGaps, offsetGap{name, read.next, k.Offset - 1, read.accepted, accepted, k.At})
	}
	if read.next = k.Offset + 1; e.is(isProduced) {
		read.accepted = accepted
	} else if c.coverage.sendsLag {
		// No delivery may ever find its send there before it.
		read.accepted = max(read.accepted, k.At.Add(-l.settling()))
	}
}

func (l *Ledger) newPartition(c *consumer, name string) *partition {
	if c.partitions == nil {
		c.partitions = map[string]*partition{}
	}
	c.partitions[name] = &partition{}
	l.structureBytes += partitionBytes(name)
	return c.partitions[name]
}

func (c *consumer) hasUnpartitionedWork() bool {
	return slices.ContainsFunc(c.queues, func(q *queue) bool {
		return slices.ContainsFunc(q.routes, func(in *route) bool { return in.entries > 0 && in.hidesPartitions() })
	})
}

func (c *consumer) fillOffset(partition string, offset int64) {
	for i := len(c.offsetGaps) - 1; i >= 0; i-- {
		g := c.offsetGaps[i]
		if g.partition != partition || offset < g.first || offset > g.last {
			continue
		}
		below, above := g, g
		below.last, above.first = offset-1, offset+1
		rest := slices.DeleteFunc([]offsetGap{below, above}, func(g offsetGap) bool { return g.first > g.last })
		c.offsetGaps = slices.Replace(c.offsetGaps, i, i+1, rest...)
		return
	}
}

// followOffsetGaps finds overtaken work where sends do not show their partition. Undelivered work is
// blamed on a gap only when no more of it was sent at that time than the gaps of that time can hold.
func (l *Ledger) followOffsetGaps(c *consumer) {
	gaps := slices.Clone(c.offsetGaps)
	c.offsetGaps = slices.DeleteFunc(c.offsetGaps, func(g offsetGap) bool {
		if l.awaitsSends(c, g) {
			return false
		}
		var room int64
		for _, other := range gaps {
			if other.after <= g.before && g.after <= other.before {
				room += other.last - other.first + 1
			}
		}
		refs := l.undeliveredBetween(c, g.after, g.before, room)
		if len(refs) == 0 {
			refs = l.undeliveredBetween(c, g.after.Add(-sendJitter), g.before.Add(sendJitter), room)
		}
		if len(refs) == 0 || int64(len(refs)) > room {
			return l.now.Since(g.at) > c.policy.MissingAfter && (len(refs) == 0 || l.now.Since(g.at) > c.policy.Retention)
		}
		for _, r := range refs {
			l.raise(r, overtaken, g.at)
		}
		return true
	})
	l.flush()
}

// awaitsSends reports whether the producers' spans have been held up since before a gap.
func (l *Ledger) awaitsSends(c *consumer, g offsetGap) bool {
	newest := c.gaps.newest[producerSide]
	return !l.final && c.gaps.loss.isActive() && c.gaps.loss.deliveredAt > newest.Add(l.straggle()) && g.before > newest && l.isRecent(g.at, c)
}

// undeliveredBetween returns at most one more than limit.
func (l *Ledger) undeliveredBetween(c *consumer, from, to evidence.Time, limit int64) (refs []ref) {
	for _, q := range c.queues {
		for _, in := range q.routes {
			if !in.hidesPartitions() || !in.isOrdered() {
				continue
			}
			for r := range in.lines[freshLine].from(from, l.keyOf) {
				if l.keyOf(r) > to || int64(len(refs)) > limit {
					break
				}
				refs = append(refs, r)
			}
		}
	}
	return refs
}
