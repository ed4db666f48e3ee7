package ledger

import (
	"iter"
	"math"

	"github.com/workledger/workledger/internal/evidence"
)

const never = evidence.Time(math.MaxInt64)

// entry is one queue's account of one message: 72 bytes with no pointer. Work that only waits needs no
// more. With fan-out, the accounts of a message form a ring, and its head is the one in the indexes.
type entry struct {
	creation evidence.Context
	name     name
	// accepted is when the work was accepted or, failing that, first met.
	accepted evidence.Time
	// route is zero in a free slot.
	route    ref
	progress ref
	next     ref
	flags    entryFlags
	// spot is unfiled from a change until the cut's end, or soon after the work has ended.
	spot spot
}

type entryFlags uint16

const (
	isHead entryFlags = 1 << iota
	// isAccepted counts towards the queue's accepted work.
	isAccepted
	// isProduced has been seen from the producer's side, so its lane is the real one.
	isProduced
	isSent
	isRefused
	// isUnsure had a send that may or may not have arrived.
	isUnsure
	// isResent was accepted under more than one creation context.
	isResent
	isDeferred
	// isRestamped has an acceptance time that says nothing about order.
	isRestamped
	contextIndexed
	inBatch
	// mayBeBatch came from a send that can hide further messages.
	mayBeBatch
	// isListed was in the last snapshot of its queue.
	isListed
	// onlyListed is known from snapshots alone.
	onlyListed
	// isMarked is scratch, clear between operations.
	isMarked
	hasFindings

	// messageFlags are the same in every account of a message.
	messageFlags = isAccepted | isProduced | isSent | isRefused | isUnsure | isResent | isDeferred | isRestamped | mayBeBatch
)

func (e *entry) is(f entryFlags) bool { return e.flags&f != 0 }

func (e *entry) set(f entryFlags, on bool) {
	if e.flags &^= f; on {
		e.flags |= f
	}
}

// phase is what the latest evidence says of an entry.
type phase uint8

const (
	queued phase = iota
	blocked
	leased
	// retrying failed, with a backoff that cannot be seen.
	retrying
	// ended+Ending is work that has ended in that way.
	ended
)

func endedAs(e Ending) phase { return ended + phase(e) }

// progress is added to an entry when something happens to it: 64 bytes with no pointer.
type progress struct {
	// key is the entry's time in its timeline. Without progress, that is entry.accepted.
	key evidence.Time
	// changed is the time of the evidence behind phase.
	changed   evidence.Time
	settledAt evidence.Time
	// The remembered delivery is the latest one until one succeeds, and that one from then on.
	started      evidence.Time
	span, parent evidence.SpanID
	// trace is a digest that only ever argues against completed_twice.
	trace      uint16
	attempts   uint16
	terms      ref
	marks      marks
	phase      phase
	failures   uint8
	ackAttempt uint8
}

type marks uint32

const (
	// wasMet by something other than its send.
	wasMet marks = 1 << iota
	wasStarted
	// leaseCounted says that the next process span belongs to a delivery that is already counted.
	leaseCounted
	ranOnce
	ranTwice
	acked
	ackedTwice
	ackReported
	returned
	redriven
	// The phase was set by a work.* event, by a snapshot, or by a rule rather than by evidence.
	byReport
	bySnapshot
	byInference
	outcomeHidden
	// isStranger came with no acceptance and no creation context after coverage had begun.
	isStranger
	strangerListed
	// cameBare was delivered by a span that had no creation context.
	cameBare
	// ownContext says that entry.creation is the delivering span.
	ownContext
	countedOrphan
	leaseReported
	leaseListed
	overdueLogged
	eligibilityKnown
	refusalCharged
	// attemptsGuessed says that the ledger counted the attempts itself.
	attemptsGuessed
	// tookEarly was leased before it was known to be runnable, as by a clock that is behind.
	tookEarly

	successMarks = ranOnce | ranTwice | acked | ackedTwice | ackReported
	originMarks  = byReport | bySnapshot | byInference
)

func (p *progress) has(m marks) bool { return p.marks&m != 0 }

func (p *progress) set(m marks, on bool) {
	if p.marks &^= m; on {
		p.marks |= m
	}
}

func (p *progress) hasEnded() bool { return p.phase >= ended }

// endedWeakly reports whether the work was ended for lack of better knowledge, so that any news reopens it.
func (p *progress) endedWeakly() bool {
	return p.phase >= endedAs(EndDelivered) || p.hasEnded() && p.has(byInference)
}

// terms is added to progress for what few entries have.
type terms struct {
	eligible, firstEligible evidence.Time
	leaseExpires            evidence.Time
	blockedAt, deadline     evidence.Time
	// doubtAt is the time of the evidence for doubt, and decidedAt of the accusation or excuse.
	doubtAt, decidedAt evidence.Time
	// These are the times of the latest evidence for each finding that is not about a doubt.
	contestedAt, twiceAt, strangerAt evidence.Time
	// relistedAt is the latest snapshot that renewed a finding or the memory of ended work.
	relistedAt evidence.Time
	// wakeAt is when a finding is next due to open or expire.
	wakeAt                          evidence.Time
	dependencyKind, dependencyOwner ref
	aliases                         ref
	doubt                           doubt
	// excuse is a place in verdict.Gaps plus one, where a gap explains the doubt.
	excuse      uint8
	listedTwice bool
}

// noProgress and noTerms are read in place of absent parts, and never written.
var (
	noProgress progress
	noTerms    terms
)

// peek returns an entry's parts for reading.
func (l *Ledger) peek(e *entry) (*progress, *terms) {
	if e.progress == 0 {
		return &noProgress, &noTerms
	}
	p := l.progress.at(e.progress)
	return p, l.peekTerms(p)
}

func (l *Ledger) peekProgress(e *entry) *progress {
	if e.progress == 0 {
		return &noProgress
	}
	return l.progress.at(e.progress)
}

func (l *Ledger) peekTerms(p *progress) *terms {
	if p.terms == 0 {
		return &noTerms
	}
	return l.terms.at(p.terms)
}

func (l *Ledger) progressOf(e *entry) *progress {
	if e.progress != 0 {
		return l.progress.at(e.progress)
	}
	r, p := l.progress.alloc()
	e.progress, p.key = r, e.accepted
	return p
}

func (l *Ledger) termsOf(p *progress) *terms {
	if p.terms == 0 {
		p.terms, _ = l.terms.alloc()
	}
	return l.terms.at(p.terms)
}

func (l *Ledger) routeOf(e *entry) *route { return l.routes[e.route] }

// accounts yields every account of a message, from the given one on.
func (l *Ledger) accounts(first ref) iter.Seq2[ref, *entry] {
	return func(yield func(ref, *entry) bool) {
		for r := first; ; {
			e := l.entries.at(r)
			if !yield(r, e) || e.next == first {
				return
			}
			r = e.next
		}
	}
}

func (l *Ledger) headOf(r ref) ref {
	for head, e := range l.accounts(r) {
		if e.is(isHead) {
			return head
		}
	}
	return r
}

// newMessage opens a nameless entry, or returns zero at the memory limit.
func (l *Ledger) newMessage(in *route, at evidence.Time) (ref, *entry) {
	if !l.hasRoom() {
		l.turnAway(in.queue.consumer)
		return 0, nil
	}
	r, e := l.entries.alloc()
	e.route, e.next, e.accepted, e.flags = in.id, r, at, isHead
	in.entries++
	l.unfiled = append(l.unfiled, r)
	return r, e
}

// newAccount gives another queue its own account of a message, or returns zero at the memory limit.
func (l *Ledger) newAccount(of ref, in *route) ref {
	original := l.entries.at(of)
	r, e := l.newMessage(in, original.accepted)
	if r == 0 {
		return 0
	}
	e.creation, e.name = original.creation, l.copyName(&original.name)
	e.flags = original.flags & messageFlags
	e.next, original.next = original.next, r
	if p, t := l.peek(original); t.firstEligible != 0 {
		l.setEligible(e, l.progressOf(e), t.firstEligible)
	} else if p.phase == blocked {
		l.block(l.progressOf(e), t.blockedAt, l.dependencyOf(t))
	}
	return r
}

// move puts an account under another route.
func (l *Ledger) move(r ref, to *route) {
	if e := l.entries.at(r); e.route != to.id {
		l.touch(r)
		l.routeOf(e).entries--
		e.route = to.id
		to.entries++
	}
}

// drop takes an account off the books as if it had never been, and resolves its findings.
func (l *Ledger) drop(r ref) {
	l.touch(r)
	l.closeFindings(r, FindingResolved)
	l.release(r)
}

// forget frees an ended account and leaves it in the counters.
func (l *Ledger) forget(r ref) {
	e := l.entries.at(r)
	if e.spot == unfiled {
		l.file(r, e)
	}
	l.keepIfFollowed(r)
	c := l.routeOf(e).queue.consumer
	c.forgottenThrough = max(c.forgottenThrough, l.lastChange(e))
	l.unlist(r, e)
	l.closeFindings(r, FindingExpired)
	l.release(r)
}

func (l *Ledger) release(r ref) {
	e := l.entries.at(r)
	if e.is(isHead) {
		l.passHead(r, e)
	}
	for _, other := range l.accounts(r) {
		if other.next == r {
			other.next = e.next
			break
		}
	}
	l.freeName(&e.name)
	if p, t := l.peek(e); e.progress != 0 {
		if p.terms != 0 {
			l.freeText(&t.dependencyKind)
			l.freeText(&t.dependencyOwner)
			l.terms.free(p.terms)
		}
		l.progress.free(e.progress)
	}
	l.routeOf(e).entries--
	l.entries.free(r)
}

// lastChange returns the time of the latest evidence that changed an entry.
func (l *Ledger) lastChange(e *entry) evidence.Time {
	p := l.peekProgress(e)
	return max(e.accepted, p.changed)
}
