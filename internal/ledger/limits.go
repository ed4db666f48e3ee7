package ledger

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/verdict"
)

// limits is the ledger's account of its own size.
type limits struct {
	// structureBytes is of queues, lanes and workers; looseBytes of long ids, batches and findings;
	// slabBytes of entries and their parts; pageBytes of snapshots that are not yet whole.
	structureBytes, looseBytes, slabBytes, pageBytes int64
	// Newcomers are turned away at fullBytes, three quarters of the budget. The rest is for what tracked
	// work comes to need, such as its findings. From crowdedBytes on, ended work makes way.
	fullBytes, crowdedBytes int64
	// overflowAt is when a queue was last turned away.
	overflowAt evidence.Time
	// full and evictionTried say that this cut has already freed what it could.
	full, evictionTried bool
	needsSweep          bool
}

// Sizes on the heap, with the map and slice cells that hold each object.
const (
	// entryBytes sets room aside for the progress that an entry will need, and its index and timeline cells.
	entryBytes   = int64(unsafe.Sizeof(entry{})+unsafe.Sizeof(progress{})) + 24
	feedBytes    = 448
	pageOverhead = 64
	// maxFindingBytes includes the copy that announces it.
	maxFindingBytes = 800
)

func scopeBytes(k scopeKey) int64 {
	return 256 + int64(len(k.system)+len(k.namespace)+len(k.destination))
}
func laneBytes(k laneKey) int64 { return 320 + int64(len(k.key)+len(k.class)+len(k.group)) }
func queueBytes(k QueueKey) int64 {
	return int64(unsafe.Sizeof(queue{})+unsafe.Sizeof(consumer{})+2*unsafe.Sizeof(Queue{})) + int64(len(k.Group)+len(k.Class))
}
func routeBytes(partition string) int64 {
	return int64(unsafe.Sizeof(route{})) + 256 + int64(len(partition))
}
func partitionBytes(partition string) int64 { return 80 + int64(len(partition)) }
func workerBytes(name string) int64         { return 64 + int64(len(name)) }
func findingBytes(f *Finding) int64         { return maxFindingBytes/2 + int64(len(f.Work.ID)) }

func (l *Ledger) setUpLimits() {
	l.fullBytes = l.settings.MaxBytes / 4 * 3
	l.crowdedBytes = l.fullBytes - l.fullBytes/64
	l.entries.meter, l.entries.charge = &l.slabBytes, entryBytes
	l.progress.meter = &l.slabBytes
	l.terms.meter, l.terms.charge = &l.slabBytes, l.terms.valueBytes()
	l.aliases.meter, l.aliases.charge = &l.slabBytes, l.aliases.valueBytes()+8
	l.texts.meter, l.texts.charge = &l.slabBytes, l.texts.valueBytes()
}

func (l *Ledger) usedBytes() int64 { return l.slabBytes + l.structureBytes + l.looseBytes }

func (l *Ledger) hasRoom() bool {
	return l.usedBytes() < min(l.fullBytes, l.settings.MaxBytes-l.pageBytes)
}

func (l *Ledger) roomForFindings() int64 {
	return (l.settings.MaxBytes - l.usedBytes()) / maxFindingBytes
}

func (l *Ledger) hasRoomForStructure() bool { return l.structureBytes < l.settings.MaxBytes/4 }

func (l *Ledger) hasRoomForPage(size int) bool {
	return l.pageBytes+int64(size) < min(l.settings.MaxBytes/2, l.settings.MaxBytes-l.usedBytes())
}

// Stats returns the counts. Bytes is what the ledger holds on the heap, free slots included.
func (l *Ledger) Stats() Stats {
	s := l.stats
	s.Items = l.entries.live()
	s.Bytes = l.entries.heldBytes() + l.progress.heldBytes() + l.terms.heldBytes() + l.aliases.heldBytes() + l.texts.heldBytes() +
		l.byID.heldBytes() + l.byContext.heldBytes() + l.byAlias.heldBytes() + 5*s.Items +
		l.structureBytes + l.looseBytes + l.pageBytes
	for _, cache := range l.caches() {
		s.Bytes += int64(len(cache.buckets)) * int64(unsafe.Sizeof(cache.buckets[0]))
	}
	return s
}

func (l *Ledger) turnAway(c *consumer) {
	l.stats.Refused++
	c.gaps.refusedAt = l.now
}

func (l *Ledger) turnAwayQueue() {
	l.stats.Refused++
	l.overflowAt, l.needsSweep = l.now, true
}

func (l *Ledger) isCrowded() bool { return l.usedBytes() >= l.crowdedBytes && !l.full }

// makeRoom forgets ended work, oldest first. It runs between observations.
func (l *Ledger) makeRoom() {
	limit := l.fullBytes
	l.unfiled = slices.DeleteFunc(l.unfiled, func(r ref) bool {
		e := l.entries.at(r)
		if p := l.peekProgress(e); e.route != 0 && e.spot == unfiled && p.hasEnded() {
			l.file(r, e)
		}
		return e.route == 0 || e.spot != unfiled
	})
	oldest := never
	l.eachRoute(func(in *route) {
		if first := in.lines[endedLine].first(); first != 0 {
			oldest = min(oldest, l.keyOf(first))
		}
	})
	// Work that has only just ended may still have a span to come.
	newest, target := l.evidenceAt.Add(-l.straggle()/10), limit-limit/16
	const steps = 32
	for step := evidence.Time(1); step <= steps && oldest <= newest && l.usedBytes() > target; step++ {
		l.eachRoute(func(in *route) {
			if l.forgetUpTo(in, newest-(newest-oldest)/steps*(steps-step)) > 0 {
				in.queue.consumer.gaps.forgotEarlyAt = l.now
			}
		})
	}
	l.full = l.usedBytes() > limit-limit/32
	l.tidySlabs()
}

func (l *Ledger) tidySlabs() {
	l.entries.tidy()
	l.progress.tidy()
	l.terms.tidy()
}

// hasRoomForQueue reports whether a new queue fits, after evicting idle ones if need be.
func (l *Ledger) hasRoomForQueue(s *scope, key QueueKey) bool {
	fits := func() bool { return len(l.queues) < l.settings.MaxQueues && l.hasRoomForStructure() }
	if !fits() && l.applying && !l.evictionTried {
		l.evictionTried = true
		l.evictIdle()
	}
	// The first group of a topic replaces the queue under which its work waited for a consumer.
	replaces := key.Group != "" && len(s.consumers) == 1 && !s.consumers[0].seen
	return fits() || replaces
}

// evictIdle drops the longest idle of the consumers that have nothing open.
func (l *Ledger) evictIdle() {
	var idle []*consumer
	for _, c := range l.consumers {
		if c.lastActive < l.now && c.hasOnlyEnded() && (!c.seen || l.now.Since(c.lastActive) > c.policy.MissingAfter) {
			idle = append(idle, c)
		}
	}
	slices.SortStableFunc(idle, func(a, b *consumer) int {
		if a.seen != b.seen {
			return cmp.Compare(a.crew.lastSign, b.crew.lastSign)
		}
		return cmp.Compare(a.lastActive, b.lastActive)
	})
	for i, c := range idle {
		if c.seen && i > l.settings.MaxQueues/2 {
			break
		}
		l.evict(c)
	}
	l.consumers = slices.DeleteFunc(l.consumers, func(c *consumer) bool { return c.queues == nil })
	if len(idle) > 0 {
		l.forgetBindings()
		l.needsSweep = true
	}
}

func (c *consumer) hasOnlyEnded() bool {
	for _, q := range c.queues {
		if q.open != (verdict.Tally{}) {
			return false
		}
		for _, in := range q.routes {
			if in.entries != in.lines[endedLine].size {
				return false
			}
		}
	}
	return true
}

func (l *Ledger) evict(c *consumer) {
	for _, q := range c.queues {
		for _, in := range q.routes {
			l.forgetUpTo(in, never)
			l.structureBytes -= routeBytes(in.partition)
			l.routes[in.id], l.freeRoutes = nil, append(l.freeRoutes, in.id)
			ln := in.feed.lane
			if i := slices.Index(ln.feeds, in.feed); i >= 0 {
				ln.feeds = slices.Delete(slices.Clone(ln.feeds), i, i+1)
				ln.version++
				l.structureBytes -= feedBytes
				l.reconsider(ln)
			}
		}
		if q.own != nil {
			l.dropAssemblies(q.own, func(*assembly) bool { return true })
		}
		l.structureBytes -= queueBytes(q.key) + q.crew.forgetStale(never, 0)
		delete(l.queues, q.key)
	}
	l.dropAssemblies(&c.snapshots, func(*assembly) bool { return true })
	l.structureBytes -= c.crew.forgetStale(never, 0)
	for name := range c.partitions {
		l.structureBytes -= partitionBytes(name)
	}
	l.followRoute(c, "", 0)
	c.scope.consumers = slices.DeleteFunc(c.scope.consumers, func(other *consumer) bool { return other == c })
	c.queues = nil
}

// sweep drops the lanes and scopes that lead nowhere.
func (l *Ledger) sweep() {
	if !l.needsSweep {
		return
	}
	l.needsSweep = false
	l.forgetBindings()
	for key, s := range l.scopes {
		s.lanes = slices.DeleteFunc(s.lanes, func(ln *lane) bool {
			if len(ln.feeds) == 0 {
				delete(l.lanes, ln.laneKey)
				l.structureBytes -= laneBytes(ln.laneKey)
			}
			return len(ln.feeds) == 0
		})
		if len(s.lanes)+len(s.consumers) == 0 {
			delete(l.scopes, key)
			l.structureBytes -= scopeBytes(key)
		}
	}
	for _, c := range l.consumers {
		c.feeders = slices.DeleteFunc(c.feeders, func(s *scope) bool { return l.scopes[s.key] != s })
	}
}
