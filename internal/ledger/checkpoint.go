package ledger

import (
	"fmt"
	"maps"
	"slices"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/verdict"
	"github.com/workledger/workledger/internal/wire"
)

// A checkpoint is the topology, then each message with all its accounts. Timelines and indexes
// are not stored: loading files every entry again, under the policies then in force.

// Save writes the ledger as it is between cuts. It changes nothing.
func (l *Ledger) Save(c *wire.Codec) {
	s := &saved{Ledger: l, Codec: c, routeNumbers: map[*route]int{}, loadedAs: make([]ref, l.entries.last+1)}
	s.topology()
	var refs []ref
	for _, in := range s.routeList {
		// In the order of the timelines, loading only ever adds at their ends.
		refs = in.lines[endedLine].appendTo(in.appendOpen(refs[:0]))
		for block := range slices.Chunk(refs, BlockLength) {
			s.fetched += l.fetchEntries(block)
			for _, r := range block {
				if l.entries.at(r).is(isHead) {
					c.More(true)
					s.message(r)
				}
			}
		}
	}
	c.More(false)
	s.spanCaches()
}

// Load reads what Save wrote into a new ledger.
func Load(settings Settings, c *wire.Codec) (*Ledger, error) {
	l := New(settings)
	s := &saved{Ledger: l, Codec: c}
	s.topology()
	for c.Err() == nil && c.More(false) {
		s.message(0)
	}
	if s.spanCaches(); c.Err() != nil {
		return nil, fmt.Errorf("the ledger's checkpoint: %w", c.Err())
	}
	l.byID.rebuild(s.named, l.entries.last)
	l.byContext.rebuild(s.indexedContexts, l.entries.last)
	l.byAlias.rebuild(int(l.aliases.live()), l.aliases.last)
	// The next cut decides what is due, once it knows how long the ledger was away.
	l.undecided = nil
	return l, nil
}

// saved walks the ledger once, for writing or for reading. When reading, it creates what it meets.
type saved struct {
	*Ledger
	*wire.Codec
	// fetched is a sum like that of expect.
	fetched      uint32
	scopeList    []*scope
	queueList    []*queue
	routeList    []*route
	routeNumbers map[*route]int
	// loadedAs gives each entry that was written the position that loading will give it.
	loadedAs               []ref
	written                ref
	named, indexedContexts int
}

func (s *saved) times(list ...*evidence.Time) {
	for _, t := range list {
		s.Number(t)
	}
}

func (s *saved) context(c *evidence.Context) {
	s.Pair(&c.Trace.Low, &c.Trace.High)
	s.Fixed(&c.Span)
}

func (s *saved) contextBytes(c *evidence.ContextBytes) {
	s.Raw(c.Trace[:])
	s.Raw(c.Span[:])
}

func (s *saved) topology() {
	l, c := s.Ledger, s.Codec
	s.times(&l.now, &l.overflowAt, &l.unsavedAt, &l.heldUntil)
	c.Number(&l.stats.Refused, &l.stats.TooOld)
	c.List(&l.blinds, s.blind)
	s.lossRecord(&l.loss)
	c.List(&l.closed, s.finding)

	s.scopeList = slices.SortedFunc(maps.Values(l.scopes), func(a, b *scope) int { return int(a.id) - int(b.id) })
	scopeNumbers := numbers(s.scopeList)
	c.List(&s.scopeList, s.scope)
	c.Number(&l.lastScope)
	consumers := slices.Clone(l.consumers)
	c.List(&consumers, func(who **consumer) { s.consumer(who, scopeNumbers) })
	queueNumbers := numbers(s.queueList)
	for _, in := range s.scopeList {
		lanes := slices.Clone(in.lanes)
		c.List(&lanes, func(ln **lane) { s.lane(ln, in, queueNumbers) })
	}
}

func numbers[T comparable](list []T) map[T]int {
	result := make(map[T]int, len(list))
	for i, item := range list {
		result[item] = i
	}
	return result
}

// pick stores a pointer as its place in a list. It reports whether there is such a place.
func pick[T comparable](c *wire.Codec, item *T, list []T, numbers map[T]int) bool {
	i := numbers[*item]
	if c.Number(&i); !c.Check(i >= 0 && i < len(list)) {
		return false
	}
	if c.Reading() {
		*item = list[i]
	}
	return true
}

func (s *saved) scope(slot **scope) {
	var stored scope
	if !s.Reading() {
		stored = **slot
	}
	s.Texts(&stored.key.system, &stored.key.namespace, &stored.key.destination)
	s.Number(&stored.id)
	if s.Reading() {
		s.Check(s.scopes[stored.key] == nil)
		*slot = s.newScope(stored.key)
		(*slot).id = stored.id
	}
	s.List(&(*slot).depths, func(d **depth) {
		if s.Reading() {
			*d = &depth{}
		}
		s.Texts(&(*d).group)
		s.times(&(*d).emptySince, &(*d).at)
	})
}

func (s *saved) consumer(slot **consumer, scopeNumbers map[*scope]int) {
	var in *scope
	var group, route string
	if c := *slot; c != nil {
		in, group = c.scope, c.group
		if c.gaps.route != nil {
			route = c.gaps.route.name
		}
	}
	if s.Texts(&group, &route); !pick(s.Codec, &in, s.scopeList, scopeNumbers) {
		return
	}
	if s.Reading() {
		*slot = s.newConsumer(in, group)
		s.followRoute(*slot, route, 0)
	}
	c := *slot
	s.List(&c.feeders, func(feeder **scope) { pick(s.Codec, feeder, s.scopeList, scopeNumbers) })
	v, g := &c.coverage, &c.gaps
	s.Flags(&c.seen, &c.takes, &c.groupIsService, &v.byContext, &v.sendsLag, &v.producersNameWork)
	s.times(&c.lastActive, &c.forgottenThrough, &v.from, &v.joinedAt, &v.newestJoined, &v.backlogAt,
		&g.sampledAt, &g.linksDroppedAt, &g.skewedAt, &g.hiddenOutcomeAt, &g.reportedOutcomeAt, &g.refusedAt, &g.forgotEarlyAt, &g.behindAt)
	s.List(&g.blinds, s.blind)
	s.lossRecord(&g.loss)
	s.lossRecord(&g.bareLoss)
	s.times(&g.sampledSendAt, &g.doubtedAt, &g.newest[0], &g.newest[1], &g.unseen.at, &g.idleOffsets.at, &g.stragglers.at)
	s.Number(&v.trail, &v.stampLag, &g.stragglers.longest)
	s.Number(&g.departed, &g.unseen.count, &g.idleOffsets.count, &g.stragglers.cuts)
	if g.route != nil {
		s.times(&g.route.first, &g.route.last)
		s.Number(&g.route.pace)
	}
	s.crew(&c.crew)
	s.snapshots(&c.snapshots)
	s.offsets(c)
	queues := slices.Clone(c.queues)
	s.List(&queues, func(q **queue) { s.queue(q, c) })
}

func (s *saved) queue(slot **queue, c *consumer) {
	var class string
	if *slot != nil {
		class = (*slot).key.Class
	}
	if s.Texts(&class); s.Reading() {
		s.Check(s.queues[c.queueKey(class)] == nil)
		*slot = s.newQueue(c, class)
	}
	q := *slot
	s.queueList = append(s.queueList, q)
	s.Number(&q.accepted, &q.adopted)
	s.Numbers(q.settled[:])
	s.Numbers(q.findings[:])
	s.Numbers(q.startDelay.Counts[:])
	s.Floats(&q.startDelay.SumSeconds)
	exemplar := &q.startDelay.Exemplar
	s.times(&exemplar.At)
	s.Number(&exemplar.Delay)
	s.contextBytes(&exemplar.Context)
	s.crew(&q.crew)
	if s.Optional(&q.own) {
		s.snapshots(q.own)
	}
}

func (s *saved) lane(slot **lane, in *scope, queueNumbers map[*queue]int) {
	key := laneKey{scope: in}
	if *slot != nil {
		key = (*slot).laneKey
	}
	if s.Texts(&key.key, &key.class, &key.group); s.Reading() {
		s.Check(s.lanes[key] == nil)
		*slot = s.newLane(key)
	}
	ln := *slot
	s.Number(&ln.traits)
	s.Number(&ln.threshold)
	feeds := slices.Clone(ln.feeds)
	s.List(&feeds, func(f **feed) { s.feed(f, ln, queueNumbers) })
	if s.Flags(&ln.stale); s.Reading() && ln.stale {
		s.staleLanes = append(s.staleLanes, ln)
	}
}

func (s *saved) feed(slot **feed, ln *lane, queueNumbers map[*queue]int) {
	var q *queue
	if *slot != nil {
		q = (*slot).queue
	}
	if !pick(s.Codec, &q, s.queueList, queueNumbers) {
		return
	}
	f := s.feedFor(ln, q)
	s.Flags(&f.learned, &f.shares, &f.selective)
	if s.More(slices.Contains(ln.owed, f)) && s.Reading() {
		ln.owed = append(ln.owed, f)
	}
	s.times(&f.since, &f.filledFrom)
	s.Number(&f.taken, &f.skips)
	s.times(&f.grace.longest.at, &f.grace.passedAt, &f.grace.heldFrom, &f.grace.haltedAt)
	s.Number(&f.grace.longest.wait)
	s.List(&f.grace.waits, func(w *lateWait) {
		s.times(&w.at)
		s.Number(&w.wait)
	})
	partitions := slices.Sorted(maps.Keys(f.routes))
	s.List(&partitions, func(partition *string) {
		s.Texts(partition)
		in := f.routes[*partition]
		if in == nil {
			in = s.newRoute(f, *partition)
		}
		s.times(&in.frontier)
		if !s.Reading() {
			s.routeNumbers[in] = len(s.routeList)
		}
		s.routeList = append(s.routeList, in)
	})
}

func (s *saved) blind(b *blind) {
	s.times(&b.from, &b.to)
	s.Flags(&b.lost)
	s.Number(&b.gap)
	s.Check(int(b.gap) < len(verdict.Gaps))
}

func (s *saved) lossRecord(r *loss) {
	s.Floats(&r.orphans, &r.deliveries, &r.excused, &r.episodes, &r.squares, &r.seconds, &r.burst)
	s.Number(&r.clean, &r.ripe.count)
	s.times(&r.lastAt, &r.endedAt, &r.halvedAt, &r.deliveredAt, &r.ripe.at)
}

func (s *saved) crew(w *crew) {
	s.times(&w.lastSign, &w.lastHeartbeat, &w.lastCompleted, &w.lastVerified, &w.runsFrom)
	s.Numbers(w.longestRun[:])
	s.Numbers(w.lastRuns[:])
	s.Number(&w.leases)
	s.Flags(&w.idleShows, &w.showsOutcomes, &w.returnsCleanRuns)
	names := slices.Sorted(maps.Keys(w.workers))
	s.List(&names, func(name *string) {
		s.Texts(name)
		last := w.workers[*name]
		s.times(&last.at)
		if s.Number(&last.slots, &last.active); s.Reading() {
			w.setWorker(*name, last, &s.structureBytes)
		}
	})
}

func (s *saved) snapshots(state *snapshots) {
	s.times(&state.firstAt, &state.at, &state.comparedAt, &state.failedAt, &state.terminalFrom)
	if s.Number(&state.interval, &state.skew); s.Reading() {
		s.noteSkew(state)
	}
	s.Flags(&state.accepting, &state.reorders)
	s.List(&state.assemblies, s.assembly)
}

func (s *saved) assembly(slot **assembly) {
	if s.Reading() {
		*slot = &assembly{pages: map[int][]byte{}}
	}
	a := *slot
	s.Texts(&a.id)
	s.times(&a.at, &a.terminalSince, &a.addedAt)
	s.Number(&a.skew)
	s.Number(&a.total)
	s.Flags(&a.failed)
	numbers := slices.Sorted(maps.Keys(a.pages))
	s.List(&numbers, func(number *int) {
		s.Number(number)
		rows := a.pages[*number]
		if s.Bytes(&rows); s.Reading() {
			a.pages[*number] = rows
			s.pageBytes += int64(len(rows)) + pageOverhead
		}
	})
}

func (s *saved) offsets(c *consumer) {
	names := slices.Sorted(maps.Keys(c.partitions))
	s.List(&names, func(name *string) {
		if s.Texts(name); s.Reading() {
			s.newPartition(c, *name)
		}
		s.Number(&c.partitions[*name].next)
		s.times(&c.partitions[*name].accepted)
	})
	s.List(&c.offsetGaps, func(g *offsetGap) {
		s.Texts(&g.partition)
		s.Number(&g.first, &g.last)
		s.times(&g.after, &g.before, &g.at)
	})
}

// spanCaches comes after the entries, to which two of the caches point.
func (s *saved) spanCaches() {
	for _, c := range s.caches() {
		ofEntries := c == &s.deliveries || c == &s.strays
		var slots []recentSlot
		for i := range c.buckets {
			for _, slot := range slices.Backward(c.buckets[i][:]) {
				if ofEntries && slot.value != 0 && slot.value != ambiguous {
					if slot.value = uint32(s.loadedAs[slot.value]); slot.value == 0 && c == &s.deliveries {
						slot.value = ambiguous // It is still known as a delivery, of no entry in particular.
					}
				}
				if slot.value != 0 {
					slots = append(slots, slot)
				}
			}
		}
		s.List(&slots, func(slot *recentSlot) {
			s.Fixed(&slot.span)
			if s.Number(&slot.value); s.Reading() {
				s.Check(!ofEntries || ref(slot.value) <= s.entries.last || slot.value == ambiguous && c == &s.deliveries)
				c.put(slot.span).value = slot.value
			}
		})
	}
}

func (s *saved) finding(f *Finding) {
	q := &f.Queue
	s.Texts(&f.ID, (*string)(&f.State), (*string)(&f.Verdict.Name), (*string)(&f.Verdict.Reason), (*string)(&f.Verdict.Confidence),
		&q.System, &q.Namespace, &q.Queue, &q.Group, &q.Class, &f.Work.ID)
	s.contextBytes(&f.Work.Context)
	s.times(&f.AcceptedAt, &f.EvidenceAt, &f.OpenedAt, &f.ChangedAt)
	s.Number(&f.Attempts)
	s.Check(slices.Contains(verdict.Accusations[:], f.Verdict))
}
