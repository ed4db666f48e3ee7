package ledger

import (
	"slices"

	"github.com/workledger/workledger/internal/evidence"
)

// spot is where an entry is filed. It is finer than State, and gives the entry's timeline.
type spot uint8

const (
	unfiled spot = iota
	// spotFresh is runnable and never delivered, so that it can be overtaken.
	spotFresh
	spotRunnable
	// spotUnaged is queued with no eligibility; it becomes spotUnagedLong after missing_after.
	spotUnaged
	spotUnagedLong
	spotDelayed
	spotBlocked
	// spotUnowned is blocked on a dependency that lacks an owner or a deadline.
	spotUnowned
	spotLeased
	// spotLeasedLong has been leased, with no known expiry, for missing_after.
	spotLeasedLong
	spotRetrying
	spotOvertaken
	// spotDoubted awaits evidence that could clear it, and spotExcused has a gap that explains it.
	spotDoubted
	spotExcused
	spotMissing
	spotLapsed
	spotHeld
	// spotKept has ended and has a finding, or may get one. It and all below are not open.
	spotKept
	spotEnded
	// spotUnsent was refused, or perhaps never arrived.
	spotUnsent
	numSpots
)

func (s spot) isOpen() bool { return s != unfiled && s < spotKept }

var stateOfSpot = [spotKept]State{
	spotDelayed: StateDelayed, spotBlocked: StateBlocked, spotUnowned: StateBlocked,
	spotLeased: StateLeased, spotLeasedLong: StateLeased, spotRetrying: StateRetrying,
	spotOvertaken: StateOvertaken, spotDoubted: StateUnaccounted, spotExcused: StateUnaccounted,
	spotMissing: StateMissing, spotLapsed: StateLeaseExpired, spotHeld: StateHeld,
}

// A route's timelines. Every entry is in one of the first five, and may be in the last two as well.
const (
	timedLine     = iota // by the next deadline
	freshLine            // by eligibility
	runnableLine         // by eligibility
	overtakenLine        // by when it was overtaken
	endedLine            // by its end
	blockedLine          // by when it was blocked
	alarmLine            // by when a finding is due to open or expire
	numLines
)

var lineOfSpot = [numSpots]int{
	spotFresh: freshLine, spotRunnable: runnableLine, spotOvertaken: overtakenLine, spotEnded: endedLine, spotUnsent: endedLine,
}

// appendOpen adds the route's open entries, and the ended ones that have findings.
func (in *route) appendOpen(refs []ref) []ref {
	for line := range endedLine {
		refs = in.lines[line].appendTo(refs)
	}
	return refs
}

func (l *Ledger) setUpKeys() {
	l.keyOf = func(r ref) evidence.Time { return l.key(l.entries.at(r)) }
	l.blockedAtOf = func(r ref) evidence.Time { _, t := l.peek(l.entries.at(r)); return t.blockedAt }
	l.wakeAtOf = func(r ref) evidence.Time { _, t := l.peek(l.entries.at(r)); return t.wakeAt }
}

func (l *Ledger) key(e *entry) evidence.Time {
	if e.progress == 0 {
		return e.accepted
	}
	return l.progress.at(e.progress).key
}

// touch must come before any change to an entry's facts. It takes the entry out of its timelines and
// its queue's counts until it is filed again.
func (l *Ledger) touch(r ref) *entry {
	e := l.entries.at(r)
	if e.spot != unfiled {
		l.unfile(r, e)
	}
	return e
}

func (l *Ledger) unfile(r ref, e *entry) {
	l.routeOf(e).queue.count(e, l.peekProgress(e), -1)
	l.unlist(r, e)
	l.unfiled = append(l.unfiled, r)
}

func (l *Ledger) unlist(r ref, e *entry) {
	in := l.routeOf(e)
	_, t := l.peek(e)
	in.lines[lineOfSpot[e.spot]].remove(stamp{l.key(e), r})
	if e.spot == spotBlocked || e.spot == spotUnowned {
		in.lines[blockedLine].remove(stamp{t.blockedAt, r})
	}
	if t.wakeAt != 0 {
		in.lines[alarmLine].remove(stamp{t.wakeAt, r})
	}
	if e.spot == spotExcused {
		in.queue.excused[t.excuse-1]--
	}
	in.queue.spots[e.spot]--
	e.spot = unfiled
}

func (l *Ledger) file(r ref, e *entry) {
	in := l.routeOf(e)
	spot, key := l.place(r, e, in)
	if key != e.accepted && e.progress == 0 {
		l.progressOf(e)
	}
	p, t := l.peek(e)
	l.fileAt(spot, key, r, e, p, t, in)
}

func (l *Ledger) fileAt(spot spot, key evidence.Time, r ref, e *entry, p *progress, t *terms, in *route) {
	e.spot = spot
	if p != &noProgress {
		p.key = key
	}
	in.queue.spots[spot]++
	in.queue.count(e, p, 1)
	if t != &noTerms || e.is(hasFindings) {
		l.fileTerms(r, e, t, in)
	}
	in.lines[lineOfSpot[spot]].add(stamp{key, r}, l.keyOf)
}

// fileTerms is the part of filing that only an entry with terms or findings needs.
func (l *Ledger) fileTerms(r ref, e *entry, t *terms, in *route) {
	if e.spot == spotBlocked || e.spot == spotUnowned {
		in.lines[blockedLine].add(stamp{t.blockedAt, r}, l.blockedAtOf)
	}
	if t.wakeAt != 0 {
		in.lines[alarmLine].add(stamp{t.wakeAt, r}, l.wakeAtOf)
	}
	if e.spot == spotExcused {
		in.queue.excused[t.excuse-1]++
	}
	if !l.judging && isSuspect(e, t) {
		l.suspects = append(l.suspects, r)
	}
}

// count adds a filed entry to its queue's running totals, or takes it out.
func (q *queue) count(e *entry, p *progress, n int64) {
	if e.is(isAccepted) {
		q.accepted += n
	} else if p.has(wasMet) {
		q.adopted += n
	}
	if e.spot == spotKept || e.spot == spotEnded {
		q.settled[p.phase-ended] += n
	}
}

// endedLag is how many later endings work waits for before fileEnded takes it, since another of its
// spans often follows closely.
const endedLag = 512

// fileEnded files the first n of justEnded, where nothing is left to judge. They are still in the
// processor's cache, and come in the order of their timeline, neither of which holds at a flush.
func (l *Ledger) fileEnded(n int) {
	for _, r := range l.justEnded[:n] {
		if e := l.entries.at(r); e.spot == unfiled && e.route != 0 && !e.is(isRefused) {
			in := l.routeOf(e)
			if p, t := l.peek(e); p.has(wasMet) && in.queue.isOver(p) {
				if spot, key := placeEnded(e, p, t); spot == spotEnded {
					l.fileAt(spot, key, r, e, p, t, in)
				}
			}
		}
	}
	l.justEnded = slices.Delete(l.justEnded, 0, n)
}

func (l *Ledger) flush() {
	for _, r := range l.unfiled {
		if e := l.entries.at(r); e.route != 0 && e.spot == unfiled {
			l.file(r, e)
		}
	}
	l.unfiled = l.unfiled[:0]
}

// upTo returns the entries of a timeline that are timed at or before a bound, in a list that the next call reuses.
func (l *Ledger) upTo(line *timeline, bound evidence.Time, key keyFunc) []ref {
	if line.size == 0 || key(line.first()) > bound {
		return nil
	}
	l.scratch = line.appendUpTo(l.scratch[:0], bound, key)
	return l.scratch
}

func (l *Ledger) refile(refs []ref) {
	for _, r := range refs {
		l.touch(r)
	}
	l.flush()
}

// fireDeadlines files again whatever time alone has changed.
func (l *Ledger) fireDeadlines(in *route) {
	if in.entries == in.lines[endedLine].size {
		return
	}
	bound := l.now
	if l.final {
		bound = never
	}
	l.refile(l.upTo(&in.lines[timedLine], bound, l.keyOf))
	l.refile(l.upTo(&in.lines[alarmLine], bound, l.wakeAtOf))
	if abandoned := l.now.Add(-in.queue.policy.WriteOffAfter); in.queue.snapshots().at <= abandoned {
		for line := freshLine; line < endedLine; line++ {
			l.refile(l.upTo(&in.lines[line], abandoned, l.keyOf))
		}
	}
}

// forgetEnded keeps a whole history until the memory limit, since all that it does not know is a phantom.
func (l *Ledger) forgetEnded(in *route) {
	if in.lines[endedLine].size == 0 || l.settings.Complete || l.isCatchingUp(in.queue.consumer) {
		return
	}
	l.forgetUpTo(in, l.now.Add(-in.queue.policy.Retention))
}

func (l *Ledger) forgetUpTo(in *route, bound evidence.Time) int {
	refs := l.upTo(&in.lines[endedLine], bound, l.keyOf)
	for block := range slices.Chunk(refs, BlockLength) {
		l.expectRelease(block)
		for _, r := range block {
			l.forget(r)
		}
	}
	return len(refs)
}

// predatesMemory reports, and counts, news of unknown work that is no later than work already
// forgotten: it may be a repeat, and must not open an account.
func (l *Ledger) predatesMemory(c *consumer, at evidence.Time) bool {
	if at > c.forgottenThrough {
		return false
	}
	l.stats.TooOld++
	return true
}
