package ledger

import (
	"slices"

	"github.com/workledger/workledger/internal/evidence"
)

// A subscription with a filter skips work that the topic's other readers get, again and again and from
// the start. Nothing shows which work it should get, so it is owed none, and says that it cannot tell.

const (
	// A feed is selective once filterSkips of its deliveries, and one in filterShare, have each passed such work.
	filterSkips = 6
	filterShare = 8
	// filterSample bounds the overtaken work that is looked at.
	filterSample = 4096
	// filterProbation is how many deliveries, level with a queue that gets everything, show that there is no filter.
	filterProbation = 48
)

// learnFilters looks at the work that is about to be accused of having been overtaken.
func (l *Ledger) learnFilters(suspects []ref) {
	type skip struct {
		feed *feed
		at   evidence.Time
	}
	counted := map[skip]bool{}
	var feeds []*feed
	for _, r := range suspects {
		e := l.entries.at(r)
		if _, t := l.peek(e); e.spot == spotMissing && t.doubt == overtaken && !e.is(hasFindings) {
			if s := (skip{l.routeOf(e).feed, t.doubtAt}); !counted[s] && l.mayFilter(s.feed) && l.reachedAnother(r) {
				counted[s] = true
				if s.feed.skips++; !slices.Contains(feeds, s.feed) {
					feeds = append(feeds, s.feed)
				}
			}
		}
	}
	for _, f := range feeds {
		skips := f.skips + l.pendingSkips(f)
		if skips >= filterSkips && skips*filterShare >= f.queue.settled[EndCompleted]+f.queue.settled[EndDelivered] {
			l.stopOwing(f)
		}
	}
}

// mayFilter leaves out logs, which hand every record to every group, and groups that are declared.
func (l *Ledger) mayFilter(f *feed) bool {
	ln, key := f.lane, f.lane.scope.key
	return f.shares && !ln.traits.Has(evidence.Log) && !slices.ContainsFunc(
		l.settings.Policies.For(key.system, key.destination, "", ln.class).Groups,
		func(group string) bool { return group == f.queue.key.Group || f.isCalled(group) })
}

func (l *Ledger) reachedAnother(r ref) bool {
	for _, e := range l.accounts(r) {
		if p := l.peekProgress(e); p.attempts > 0 {
			return true
		}
	}
	return false
}

// pendingSkips counts the deliveries that passed work which is still in its grace.
func (l *Ledger) pendingSkips(f *feed) (skips int64) {
	var last evidence.Time
	looked := 0
	for r := range f.routes[""].lines[overtakenLine].from(0, l.keyOf) {
		if at := l.keyOf(r); at != last && l.reachedAnother(r) {
			skips, last = skips+1, at
		}
		if looked++; looked == filterSample {
			break
		}
	}
	return skips
}

func (l *Ledger) stopOwing(f *feed) {
	for _, r := range f.routes[""].appendOpen(nil) {
		e := l.entries.at(r)
		if p := l.peekProgress(e); !l.isClaimed(e, p) && e.is(isProduced) {
			l.drop(r)
		}
	}
	for _, other := range f.lane.feeds {
		other.taken = 0
	}
	f.selective, f.skips = true, 0
	l.reconsider(f.lane)
}

// reviewFilter has a selective feed owe everything again once it keeps up with those that do.
func (l *Ledger) reviewFilter(f *feed) {
	isAhead := func(other *feed) bool { return 15*other.taken > 16*f.taken }
	if owed := f.lane.owed; f.taken >= filterProbation && len(owed) > 0 && !slices.ContainsFunc(owed, isAhead) {
		f.selective, f.since, f.filledFrom = false, l.evidenceAt, never
	}
}

func (q *queue) isSelective() bool {
	return slices.ContainsFunc(q.routes, func(in *route) bool { return in.feed.selective })
}
