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

// lane is what the producer's side shows of where work went, less the partition. Here and in feed, the fields
// that plain work uses come first, in the one cache line that fetch reads.
type lane struct {
	version int
	// threshold is the highest sampling threshold of its producers.
	threshold uint16
	// traits are a producer span's if one was seen, since spans know their system and events do not.
	traits evidence.Traits
	stale  bool
	// owed are the feeds that new work is entered under. With none, it waits under the lane's own name.
	owed  []*feed
	feeds []*feed
	laneKey
}

// feed is one lane reaching one queue.
type feed struct {
	lane *lane
	// learned says that the lane's work has arrived there, and shares that other queues get it as well.
	learned, shares bool
	// selective says that it takes only some of the work.
	selective bool
	// The queue owes what was accepted at or after since. Accounts exist for what is at or after filledFrom.
	since, filledFrom evidence.Time
	// taken counts first deliveries, to tell the lane's owner from a queue that gets its strays.
	taken int64
	grace grace
	// skips counts the deliveries that have passed work by.
	skips  int64
	queue  *queue
	routes map[string]*route
}

// route is one partition of a feed: the unit within which order holds, and where entries are filed.
type route struct {
	id      ref
	feed    *feed
	queue   *queue
	entries int
	// frontier is the latest eligibility of any delivered work, and steps how it rose in this cut.
	frontier  evidence.Time
	steps     []frontierStep
	lines     [numLines]timeline
	partition string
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
	f := l.firstFeed(b.lane, accepted)
	if f == nil {
		return nil
	}
	in := l.routeIn(f, b.partition)
	if len(b.lane.owed) == 0 || f == b.lane.owed[0] {
		b.route, b.laneVersion = in, b.lane.version
	}
	return in
}

// routeTakes reports whether the binding's route is still the one for work accepted at a time.
func (b *binding) routeTakes(accepted evidence.Time) bool {
	return b.route != nil && b.laneVersion == b.lane.version && accepted >= b.route.feed.since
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
	in := &route{id: ref(len(l.routes)), feed: f, queue: f.queue, partition: partition}
	if n := len(l.freeRoutes); n > 0 {
		in.id, l.freeRoutes = l.freeRoutes[n-1], l.freeRoutes[:n-1]
		l.routes[in.id] = in
	} else {
		l.routes = append(l.routes, in)
	}
	f.routes[partition] = in
	f.queue.routes = append(f.queue.routes, in)
	l.structureBytes += routeBytes(partition)
	return in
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
		p := l.peekProgress(e)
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
