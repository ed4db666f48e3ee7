package ledger

import (
	"math"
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
	name, offset := k.Source.Partition, k.Detail().Offset
	read := c.partitions[name]
	if read == nil {
		if len(c.partitions) >= maxPartitionsPerFeed || !l.hasRoomForStructure() {
			return
		}
		read = l.newPartition(c, name)
		read.next = offset
	}
	// With its send still to come, the record was accepted before now, by a clock that may be ahead.
	accepted := k.At.Add(l.straggle())
	if e.is(isProduced) {
		accepted = e.accepted
	}
	if offset < read.next {
		c.fillOffset(name, offset)
		return
	}
	if offset > read.next && read.accepted != 0 && c.hasUnpartitionedWork() {
		if len(c.offsetGaps) >= maxOffsetGaps {
			c.offsetGaps = c.offsetGaps[1:]
			l.noteIdleOffsets(c, 1)
		}
		c.offsetGaps = append(c.offsetGaps, offsetGap{name, read.next, offset - 1, min(read.accepted, accepted), max(read.accepted, accepted), k.At})
	}
	if read.next = offset + 1; e.is(isProduced) {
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
	for i, g := range slices.Backward(c.offsetGaps) {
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

// followOffsetGaps finds overtaken work where sends do not show their partition.
func (l *Ledger) followOffsetGaps(c *consumer) {
	// Gaps that come as a rule are too many to keep, and there is one for any work that all partitions have passed.
	if l.hasIdleGaps(c) && len(c.partitions) > 0 {
		for _, r := range l.undeliveredBetween(c, 0, c.readByAll().Add(-sendJitter), math.MaxInt32) {
			l.raise(r, overtaken, l.now)
		}
	}
	gaps := slices.Clone(c.offsetGaps)
	c.offsetGaps = slices.DeleteFunc(c.offsetGaps, func(g offsetGap) bool {
		if l.countIdleOffsets(c, g); l.hasIdleGaps(c) {
			return true
		}
		var room int64
		for _, other := range gaps {
			if other.after <= g.before.Add(sendJitter) && g.after <= other.before.Add(sendJitter) {
				room += other.size()
			}
		}
		return l.blame(c, g, room)
	})
	l.flush()
}

func (g *offsetGap) size() int64 { return g.last - g.first + 1 }

// lacksSend reports whether the record after the gap came with no send, so that before is only a guess.
func (g *offsetGap) lacksSend() bool { return g.before > g.at }

// blame raises doubt about the undelivered work of a gap's time, if there is no more of it than the gaps of that
// time have room for. It reports whether the gap is done with.
func (l *Ledger) blame(c *consumer, g offsetGap, room int64) (done bool) {
	age := l.now.Since(g.at)
	refs := l.undeliveredAround(c, g, room)
	if int64(len(refs)) > room && (l.final || age > c.policy.MissingAfter/2) {
		// By now these are not merely on their way, so the gap's exact bounds must choose among them.
		if within := l.undeliveredBetween(c, g.after, g.before, room); len(within) > 0 {
			refs = within
		}
	}
	vague := g.lacksSend() && !c.coverage.sendsLag
	if int64(len(refs)) > room || vague && l.anyAfter(refs, c.readByAll()) {
		return age > max(c.policy.Retention, c.policy.MissingAfter)
	}
	for _, r := range refs {
		l.raise(r, overtaken, g.at)
	}
	if borrowed := int64(len(refs)) - g.size(); borrowed > 0 {
		l.noteIdleOffsets(c, -borrowed) // The gaps that these belong to will seem empty.
	}
	awaitsSends := g.lacksSend() && (c.gaps.loss.covers(g.at) && age < c.policy.Retention/2 || l.isCatchingUp(c))
	return !awaitsSends && (len(refs) > 0 || age > c.policy.MissingAfter)
}

// idleGapQuorum skipped offsets that held no known work show that offsets are skipped as a rule, as for a transaction's
// marker or a sampled trace. A gap then says nothing about work that a slower partition may still hold.
const idleGapQuorum = 3

func (l *Ledger) countIdleOffsets(c *consumer, g offsetGap) {
	if isNew := g.at > l.previous; isNew && !g.lacksSend() {
		if idle := g.size() - int64(len(l.undeliveredAround(c, g, g.size()))); idle > 0 {
			l.noteIdleOffsets(c, idle)
		}
	}
}

func (l *Ledger) noteIdleOffsets(c *consumer, n int64) {
	c.gaps.idleOffsets.add(n, l.now, c.policy.Retention)
}

func (l *Ledger) hasIdleGaps(c *consumer) bool {
	return c.gaps.idleOffsets.count >= idleGapQuorum && l.isRecent(c.gaps.idleOffsets.at, c)
}

// readByAll returns the acceptance that the group has reached in each partition that it is known to read.
func (c *consumer) readByAll() evidence.Time {
	reached := never
	for _, read := range c.partitions {
		reached = min(reached, read.accepted)
	}
	return reached
}

func (l *Ledger) anyAfter(refs []ref, at evidence.Time) bool {
	return slices.ContainsFunc(refs, func(r ref) bool { return l.keyOf(r) > at })
}

func (l *Ledger) undeliveredAround(c *consumer, g offsetGap, limit int64) []ref {
	return l.undeliveredBetween(c, g.after.Add(-sendJitter), g.before.Add(sendJitter), limit)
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
