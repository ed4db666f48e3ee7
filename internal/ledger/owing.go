package ledger

import (
	"cmp"
	"slices"

	"github.com/workledger/workledger/internal/evidence"
)

// Which queues owe a lane's work is learned from where it arrives, and each of them has its own account.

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
		if p := l.peekProgress(account); !l.isClaimed(account, p) && !other.shares && (!other.learned || !l.areGroups(f, other)) {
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
	return readAlike(f, other) && (!c.namesGroup() || !before.namesGroup()) &&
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

// expects reports whether an account's reaching the queue has nothing to teach.
func (f *feed) expects(r ref, e *entry) bool {
	return f.learned && f.since <= e.accepted && (f.shares || e.next == r) && !f.selective
}

// teach learns from an account having reached its queue which queues its lane feeds.
func (l *Ledger) teach(r ref, e *entry) {
	f := l.routeOf(e).feed
	ln, c := f.lane, f.queue.consumer
	if f.expects(r, e) || !e.is(isProduced) {
		return
	}
	var beside []*feed
	for _, account := range l.accounts(r) {
		other := l.routeOf(account).feed
		p := l.peekProgress(account)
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
	own := l.peekProgress(e)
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
		if p := l.peekProgress(e); !slices.Contains(ln.owed, in.feed) && !l.isClaimed(e, p) {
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
