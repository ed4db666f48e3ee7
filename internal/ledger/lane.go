package ledger

import (
	"cmp"
	"slices"

	"github.com/workledger/workledger/internal/evidence"
)

type laneKey struct {
	scope             *scope
	key, class, group string
}

// lane is what the producer's side shows of where work went, less the partition.
type lane struct {
	laneKey
	// traits are a producer span's if one was seen, since spans know their system and events do not.
	traits evidence.Traits
	// threshold is the highest sampling threshold of its producers.
	threshold uint16
	feeds     []*feed
	// owed are the feeds that new work is entered under. With none, it waits under the lane's own name.
	owed    []*feed
	version int
	stale   bool
}

// feed is one lane reaching one queue.
type feed struct {
	lane  *lane
	queue *queue
	// learned says that the lane's work has arrived there, and shares that other queues get it as well.
	learned, shares bool
	// selective says that it takes only some of the work, and skips counts the deliveries that have passed some by.
	selective bool
	skips     int64
	// The queue owes what was accepted at or after since. Accounts exist for what is at or after filledFrom.
	since, filledFrom evidence.Time
	// taken counts first deliveries, to tell the lane's owner from a queue that gets its strays.
	taken  int64
	grace  grace
	routes map[string]*route
}

// route is one partition of a feed: the unit within which order holds, and where entries are filed.
type route struct {
	id        ref
	feed      *feed
	queue     *queue
	partition string
	entries   int
	lines     [numLines]timeline
	// frontier is the latest eligibility of any delivered work, and steps how it rose in this cut.
	frontier evidence.Time
	steps    []frontierStep
}

const (
	// Past these, a scope's further lanes share one that keeps no order, and partitions count as hidden.
	maxLanesPerScope     = 256
	maxPartitionsPerFeed = 1024
	overflowKey          = "\x00"
)

func (l *Ledger) laneFor(key laneKey) *lane {
	if ln := l.lanes[key]; ln != nil {
		return ln
	}
	if key.key != overflowKey && key.key != "" && (len(key.scope.lanes) >= maxLanesPerScope || !l.hasRoomForStructure()) {
		key.key = overflowKey
		return l.laneFor(key)
	}
	if !l.hasRoomForStructure() {
		l.turnAwayQueue()
		return nil
	}
	return l.newLane(key)
}

func (l *Ledger) newLane(key laneKey) *lane {
	ln := &lane{laneKey: key, traits: evidence.Unordered | evidence.FanOut}
	l.lanes[key] = ln
	key.scope.lanes = append(key.scope.lanes, ln)
	l.structureBytes += laneBytes(key)
	return ln
}

// entryRoute returns the route under which a producer's new work is opened, or nil at a limit.
func (l *Ledger) entryRoute(b *binding, accepted evidence.Time) *route {
	if s := b.source; b.lane == nil {
		if b.lane = l.laneFor(laneKey{b.scope, s.Key, s.Class, s.Group}); b.lane == nil {
			return nil
		}
		if !s.Traits.Has(evidence.Unordered) || b.lane.traits.Has(evidence.Unordered) {
			b.lane.traits = s.Traits
		}
		l.declareGroups(b.lane)
	}
	if b.route == nil || b.laneVersion != b.lane.version || accepted < b.route.feed.since {
		f := l.firstFeed(b.lane, accepted)
		if f == nil {
			return nil
		}
		if in := l.routeIn(f, b.partition); len(b.lane.owed) > 0 && f != b.lane.owed[0] {
			return in
		}
		b.route, b.laneVersion = l.routeIn(f, b.partition), b.lane.version
	}
	return b.route
}

func (l *Ledger) firstFeed(ln *lane, accepted evidence.Time) *feed {
	for _, f := range ln.owed {
		if f.since <= accepted {
			return f
		}
	}
	key := ln.scope.key
	return l.feedFor(ln, l.queueFor(QueueKey{key.system, key.namespace, key.destination, ln.group, ln.class}))
}

func (l *Ledger) declareGroups(ln *lane) {
	if ln.group != "" {
		return
	}
	key := ln.scope.key
	for _, group := range l.settings.Policies.For(key.system, key.destination, "", ln.class).Groups {
		if slices.ContainsFunc(ln.feeds, func(f *feed) bool { return f.shares && f.isCalled(group) }) {
			continue
		}
		q := l.queueFor(QueueKey{key.system, key.namespace, key.destination, group, ln.class})
		if f := l.feedFor(ln, q); f != nil && !q.policy.Ignore && !f.shares {
			q.consumer.seen, q.consumer.takes = true, true
			f.learned, f.shares, f.since = true, true, 0
			l.reconsider(ln)
		}
	}
}

// feedTo returns a lane's feed to a consumer, or nil at a limit.
func (l *Ledger) feedTo(ln *lane, c *consumer) *feed {
	for _, f := range ln.feeds {
		if f.queue.consumer == c {
			return f
		}
	}
	return l.feedFor(ln, l.queueFor(c.queueKey(ln.class)))
}

func (l *Ledger) feedFor(ln *lane, q *queue) *feed {
	if q == nil {
		return nil
	}
	for _, f := range ln.feeds {
		if f.queue == q {
			return f
		}
	}
	f := &feed{lane: ln, queue: q, filledFrom: never, routes: map[string]*route{}}
	ln.feeds = append(ln.feeds, f)
	l.structureBytes += feedBytes
	l.newRoute(f, "") // A queue finds its feeds through its routes.
	return f
}

func (l *Ledger) routeIn(f *feed, partition string) *route {
	if in := f.routes[partition]; in != nil {
		return in
	}
	if partition != "" && (len(f.routes) >= maxPartitionsPerFeed || !l.hasRoomForStructure()) {
		return l.routeIn(f, "")
	}
	return l.newRoute(f, partition)
}

func (l *Ledger) newRoute(f *feed, partition string) *route {
	id, slot := l.routes.alloc()
	*slot = &route{id: id, feed: f, queue: f.queue, partition: partition}
	f.routes[partition] = *slot
	f.queue.routes = append(f.queue.routes, *slot)
	l.structureBytes += routeBytes(partition)
	return *slot
}

// holdingRoute returns where a consumer keeps work whose producer has not been seen, or nil at a limit.
func (l *Ledger) holdingRoute(b *binding, c *consumer, class string) *route {
	ln := l.laneFor(laneKey{scope: b.scope, class: class})
	if ln == nil {
		return nil
	}
	if f := l.feedTo(ln, c); f != nil {
		return l.routeIn(f, "")
	}
	return nil
}

// accountFor returns a consumer's account of a message, taking over an unclaimed one or opening
// another if it has none. It returns zero at a limit.
func (l *Ledger) accountFor(head ref, c *consumer) ref {
	if r := l.accountIn(head, c); r != 0 {
		return r
	}
	e := l.entries.at(head)
	from := l.routeOf(e)
	if c.group == "" && !c.takes && e.next == head && from.queue.consumer.scope == c.scope {
		return head
	}
	// Touching the message keeps its queue from being evicted for a new one.
	l.touch(head)
	f := l.feedTo(from.feed.lane, c)
	if f == nil {
		return 0
	}
	if !f.learned {
		l.takeOverDeclared(f)
	}
	to := l.routeIn(f, from.partition)
	for r, account := range l.accounts(head) {
		other := l.routeOf(account).feed
		if p, _ := l.peek(account); !l.isClaimed(account, p) && !other.shares && !(other.learned && l.areGroups(f, other)) {
			if in := l.routeOf(account); other.learned && readAlike(f, other) {
				in.frontier = max(in.frontier, min(account.accepted, l.evidenceAt))
			}
			l.move(r, to)
			return r
		}
	}
	return l.newAccount(head, to)
}

// isClaimed reports whether an account is under its queue by evidence, and not by a guess.
func (l *Ledger) isClaimed(e *entry, p *progress) bool {
	if !l.routeOf(e).queue.consumer.takes {
		return false
	}
	return p.attempts > 0 || p.hasEnded() && !p.endedWeakly() || e.is(isListed)
}

// areGroups reports whether two feeds are groups of one topic, which fan out by definition. Two
// services may be one group, as during a rename, until both are seen to get the same message.
func (l *Ledger) areGroups(a, b *feed) bool {
	return a.lane.traits.Has(evidence.FanOut) && readAlike(a, b) && a.queue.consumer.namesGroup() && b.queue.consumer.namesGroup()
}

func (c *consumer) namesGroup() bool { return c.group != "" && !c.groupIsService }

// mayResume reports whether a consumer may be another under a new name, reading again what that left uncommitted.
func mayResume(f, other *feed, e *entry) bool {
	c, before := f.queue.consumer, other.queue.consumer
	return readAlike(f, other) && !(c.namesGroup() && before.namesGroup()) &&
		before.crew.lastSign < c.coverage.from && other.since != 0 && other.since < e.accepted
}

// takeOverDeclared lets a queue that has a declared group's name be that group.
func (l *Ledger) takeOverDeclared(f *feed) {
	for _, declared := range f.lane.feeds {
		if c := declared.queue.consumer; declared.shares && c.crew.lastSign == 0 && f.isCalled(c.group) {
			declared.shares, declared.learned, c.seen, c.takes = false, false, false, false
			f.shares, f.learned, f.since, f.filledFrom = true, true, 0, 0
			l.reconsider(f.lane)
		}
	}
}

func (f *feed) isCalled(group string) bool {
	return f.queue.key.Group == "" && f.queue.key.Queue == group
}

// readAlike reports whether two feeds' consumers give their queue the same name.
func readAlike(a, b *feed) bool { return a.queue.consumer.scope == b.queue.consumer.scope }

// teach learns from an account having reached its queue which queues its lane feeds.
func (l *Ledger) teach(r ref, e *entry) {
	f := l.routeOf(e).feed
	ln, c := f.lane, f.queue.consumer
	if f.learned && f.since <= e.accepted && (f.shares || e.next == r) && !f.selective || !e.is(isProduced) {
		return
	}
	var beside []*feed
	for _, account := range l.accounts(r) {
		other := l.routeOf(account).feed
		p, _ := l.peek(account)
		if other == f || other.lane != ln || p.attempts == 0 {
			continue
		}
		// Where outcomes are hidden, a delivery that another queue name follows may well have failed.
		sound := p.failures == 0 && (p.phase == endedAs(EndCompleted) || p.phase == leased ||
			p.phase == endedAs(EndDelivered) && (readAlike(f, other) || f.learned))
		if sound {
			beside = append(beside, other)
		} else if !readAlike(f, other) {
			return // It may have come here by failing elsewhere, as to a dead-letter queue.
		}
	}
	if !f.learned {
		others := slices.ContainsFunc(ln.feeds, func(other *feed) bool { return other.learned })
		f.learned = true
		if (others || ln.traits.Has(evidence.Log)) && c.coverage.backlogAt == 0 {
			f.since = e.accepted
		}
		if ln.traits.Has(evidence.FanOut) && ln.scope.key.destination != "" {
			c.addFeeder(ln.scope)
		}
	}
	f.since = min(f.since, e.accepted)
	own, _ := l.peek(e)
	for _, other := range ln.feeds {
		alongside := slices.Contains(beside, other) && own.failures == 0 && ln.traits.Has(evidence.FanOut) && !mayResume(f, other, e)
		if other != f && other.learned && ln.group == "" && (alongside || l.areGroups(f, other)) {
			f.shares, other.shares = true, true
		}
	}
	if f.selective {
		l.reviewFilter(f)
	}
	l.reconsider(ln)
}

const (
	// ownerShare is the part of a lane's deliveries with which one queue owns it despite others.
	ownerShare = 0.9
	// takenMemory is about how many of the latest deliveries decide that.
	takenMemory = 256
)

// reconsider works out who owes a lane's work. Existing entries follow at the end of the cut.
func (l *Ledger) reconsider(ln *lane) {
	var learned, shared []*feed
	var taken int64
	for _, f := range ln.feeds {
		if f.shares {
			shared = append(shared, f)
		}
		if f.learned {
			learned = append(learned, f)
			taken += f.taken
		}
	}
	owed := slices.DeleteFunc(shared, func(f *feed) bool { return f.selective })
	if len(shared) == 0 && len(learned) > 0 {
		busiest := slices.MaxFunc(learned, func(a, b *feed) int { return cmp.Compare(a.taken, b.taken) })
		oneQueue := !slices.ContainsFunc(learned, func(f *feed) bool { return !readAlike(f, busiest) })
		if oneQueue && len(ln.owed) == 1 && 4*ln.owed[0].taken > busiest.taken && slices.Contains(learned, ln.owed[0]) {
			owed = ln.owed
		} else if oneQueue || ln.scope.key.destination != "" && float64(busiest.taken) > ownerShare*float64(taken) {
			owed = []*feed{busiest}
		}
	}
	if taken > takenMemory {
		for _, f := range learned {
			f.taken = f.taken * takenMemory / 2 / taken
		}
	}
	unfilled := slices.ContainsFunc(owed, func(f *feed) bool { return f.since < f.filledFrom })
	if !unfilled && slices.Equal(owed, ln.owed) {
		return
	}
	ln.owed = owed
	ln.version++
	if !ln.stale {
		ln.stale = true
		l.staleLanes = append(l.staleLanes, ln)
	}
}

// isContested reports whether several queues compete for a lane's work.
func (ln *lane) isContested() bool {
	competing := 0
	for _, f := range ln.feeds {
		if f.shares {
			return false
		}
		if f.learned {
			competing++
		}
	}
	return competing > 1
}

// spread opens the accounts that a message's lane owes and that it lacks.
func (l *Ledger) spread(r ref, ln *lane, partition string) {
	owed := ln.owed
	if ln.group != "" {
		owed = []*feed{l.firstFeed(ln, never)}
	}
	for _, f := range owed {
		if f != nil && f.since <= l.entries.at(r).accepted && l.accountIn(r, f.queue.consumer) == 0 {
			l.newAccount(r, l.routeIn(f, partition))
		}
	}
}

// rebalance brings a lane's entries into line with who now owes them.
func (l *Ledger) rebalance(ln *lane) {
	ln.stale = false
	backfill := slices.DeleteFunc(slices.Clone(ln.owed), func(f *feed) bool { return !f.shares || f.since >= f.filledFrom })
	var refs []ref
	for _, f := range ln.feeds {
		if len(backfill) == 0 && slices.Contains(ln.owed, f) {
			continue
		}
		for _, in := range f.queue.routes {
			if in.feed == f {
				refs = in.appendOpen(refs)
				refs = in.lines[endedLine].appendTo(refs)
			}
		}
	}
	for _, r := range refs {
		e := l.entries.at(r)
		if e.route == 0 || !e.is(isProduced) {
			continue
		}
		in := l.routeOf(e)
		if p, _ := l.peek(e); !slices.Contains(ln.owed, in.feed) && !l.isClaimed(e, p) {
			lacks := func(f *feed) bool { return f.since <= e.accepted && l.accountIn(r, f.queue.consumer) == 0 }
			if i := slices.IndexFunc(ln.owed, lacks); i >= 0 {
				l.move(r, l.routeIn(ln.owed[i], in.partition))
			} else if f := l.firstFeed(ln, e.accepted); f != nil && l.accountIn(r, f.queue.consumer) == 0 {
				l.move(r, l.routeIn(f, in.partition))
			}
		}
		for _, f := range backfill {
			if f.since <= e.accepted && e.accepted < f.filledFrom && l.accountIn(r, f.queue.consumer) == 0 {
				l.touch(r)
				l.newAccount(r, l.routeIn(f, in.partition))
			}
		}
	}
	for _, f := range ln.owed {
		f.filledFrom = f.since
	}
}

// refineLane moves a message that an event or a create span accepted to the lane that its send shows.
func (l *Ledger) refineLane(head ref, b *binding) {
	first := l.routeOf(l.entries.at(head))
	old, ordered := first.feed.lane, !b.source.Traits.Has(evidence.Unordered)
	if !ordered || (old == b.lane || !old.traits.Has(evidence.Unordered)) && (first.partition != "" || b.partition == "") {
		return
	}
	key := b.lane.laneKey
	key.class, key.group = cmp.Or(key.class, old.class), cmp.Or(key.group, old.group)
	ln := l.laneFor(key)
	if ln == nil {
		return
	}
	ln.traits = b.lane.traits
	l.declareGroups(ln)
	for r, e := range l.accounts(head) {
		c := l.routeOf(e).queue.consumer
		p, _ := l.peek(e)
		f := l.firstFeed(ln, e.accepted)
		if f == nil || l.isClaimed(e, p) || l.accountIn(r, f.queue.consumer) != 0 {
			f = l.feedTo(ln, c)
		}
		if f != nil {
			l.move(r, l.routeIn(f, b.partition))
		}
	}
	l.enterLane(head, ln, b.partition)
}

// classify moves an account that was accepted without a class to the class that later evidence gives.
func (l *Ledger) classify(r ref, class string) {
	from := l.routeOf(l.entries.at(r))
	if class == "" || from.queue.key.Class != "" {
		return
	}
	key := from.feed.lane.laneKey
	key.class = class
	if ln := l.laneFor(key); ln != nil {
		if f := l.feedTo(ln, from.queue.consumer); f != nil {
			l.move(r, l.routeIn(f, from.partition))
		}
	}
}
