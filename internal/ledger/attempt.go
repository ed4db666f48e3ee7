package ledger

import (
	"math"
	"math/bits"
	"time"

	"github.com/workledger/workledger/internal/evidence"
)

func (p *progress) countAttempt(o *evidence.Observation) {
	if o.Attempt != 0 {
		p.attempts = max(p.attempts, o.Attempt)
	} else if p.attempts < math.MaxUint16 && (o.At > p.changed || p.attempts == 0 || o.At == p.changed && p.phase == queued) {
		// An older delivery is left uncounted, since it cannot be told from a repeat.
		p.attempts++
		p.marks |= attemptsGuessed
	}
}

// renumber lets the application's own number replace the ledger's count, which includes resumptions,
// or begin again at one.
func (p *progress) renumber(o *evidence.Observation) {
	if !o.Flags.Has(evidence.Reported) || o.At < p.changed || p.hasEnded() {
		return
	}
	if p.has(attemptsGuessed) || o.Attempt == 1 && p.attempts > 1 && o.Kind == evidence.Leased && p.phase == queued {
		p.marks &^= attemptsGuessed
		p.attempts, p.failures = min(p.attempts, o.Attempt), uint8(min(uint16(p.failures), o.Attempt-1))
	}
}

// raceWindow is how far the events of one item, from different threads or hosts, may be out of order.
const raceWindow = 5 * time.Second

func (p *progress) countFailure() {
	if p.failures < math.MaxUint8 {
		p.failures++
	}
}

func traceDigest(t evidence.TraceID) uint16 {
	return uint16((t.Low ^ bits.ReverseBytes64(t.High)>>1) * 0x9e3779b97f4a7c15 >> 48)
}

func (l *Ledger) remember(r ref, p *progress, o *evidence.Observation) {
	if !p.has(ranOnce) {
		p.span, p.parent, p.trace, p.started = o.Self.Span, o.Parent, traceDigest(o.Self.Trace), o.Began()
	}
	if !o.Self.IsZero() && !o.Flags.Has(evidence.Reported) {
		if slot := l.deliveries.put(o.Self.Span); slot.value == 0 {
			slot.value = uint32(r)
		} else if slot.value != uint32(r) {
			slot.value = ambiguous
		}
	}
}

// isRemembered reports whether a span is the remembered delivery again, or is nested with it.
func (p *progress) isRemembered(o *evidence.Observation) bool {
	if p.span.IsZero() {
		return p.started == o.Began()
	}
	if o.Self.Span == p.span || o.Self.Span == p.parent {
		return true
	}
	// Redeliveries that share a trace share their parent, the creation context; nested spans never do.
	encloses := o.Began() <= p.started && p.changed <= o.At
	enclosed := p.started <= o.Began() && o.At <= p.changed
	return (enclosed || encloses) && o.Parent != p.parent && traceDigest(o.Self.Trace) == p.trace &&
		(o.Attempt == 0 || o.Attempt == p.attempts)
}

func (l *Ledger) lease(r ref, p *progress, q *queue, o *evidence.Observation) {
	isSpan := !o.Flags.Has(evidence.Reported | evidence.Renewal)
	if isSpan && p.attempts > 0 && !p.span.IsZero() && (o.Self.Span == p.span || o.Self.Span == p.parent) {
		return
	}
	if o.Attempt != 0 && o.Attempt < p.attempts && !isSpan {
		return // A worker that has lost the work is renewing its lease.
	}
	t := l.peekTerms(p)
	continues := !isSpan && p.phase == leased && o.Attempt <= p.attempts
	if !continues && (!o.Flags.Has(evidence.Renewal) || !p.hasEnded()) {
		q.consumer.crew.leases++
		p.countAttempt(o)
	}
	stale := o.At < p.changed || o.At == p.changed && (p.phase == blocked || p.phase > leased && o.Attempt <= uint16(p.failures)) ||
		!isSpan && o.Attempt != 0 && o.Attempt <= uint16(p.failures) && p.has(returned) && o.At.Since(p.settledAt) <= raceWindow
	if stale || p.hasEnded() && (!p.endedWeakly() || o.Flags.Has(evidence.Renewal)) {
		if isSpan {
			l.remember(r, p, o)
		}
		return
	}
	if !continues {
		l.remember(r, p, o)
		p.started = o.At
		p.set(tookEarly, p.phase == blocked || !l.entries.at(r).is(isProduced))
		p.marks = p.marks&^returned | leaseCounted
	}
	expires := o.Detail().LeaseExpiresAt
	reported := expires != 0
	if !reported && q.policy.Lease != 0 {
		expires = o.At.Add(q.policy.Lease)
	}
	if continues && !reported && expires != 0 {
		expires = max(expires, t.leaseExpires)
	}
	l.enter(p, leased, o)
	p.marks &^= leaseListed
	p.set(leaseReported, reported)
	if expires != 0 || p.terms != 0 {
		t = l.termsOf(p)
		t.leaseExpires, t.blockedAt = expires, 0
	}
	if outcome := evidence.Outcome(l.settlements.get(o.Self.Span)); isSpan && outcome != evidence.None {
		l.conclude(l.entries.at(r), p, q, o, outcome)
	}
}

func (l *Ledger) settle(e *entry, p *progress, q *queue, o *evidence.Observation) {
	if p.has(redriven) && o.At < p.changed {
		return
	}
	reported := o.Flags.Has(evidence.Reported)
	wasLeased := p.phase == leased
	if wasLeased && p.started != 0 {
		q.consumer.crew.noteRun(o.At.Since(p.started), l.now, q.policy)
	}
	if o.Outcome == evidence.Completed {
		l.acknowledge(p, q, o)
		return
	}
	if o.At == p.settledAt && p.has(returned) && o.Attempt <= p.attempts && o.Outcome == evidence.Retry && !wasLeased {
		return
	}
	if o.Outcome != evidence.Cancelled && o.At >= p.changed && (wasLeased || reported && (p.has(byReport) || p.attempts == 0)) {
		p.countFailure()
	}
	if o.Outcome == evidence.Retry && o.Attempt != 0 && o.Attempt < p.attempts {
		return // A later attempt has the work.
	}
	p.attempts = max(p.attempts, o.Attempt, uint16(p.failures))
	if o.Outcome != evidence.Cancelled && p.has(ranOnce) && !p.has(acked) && o.At >= p.started {
		l.retract(p, q)
	}
	if o.At >= p.settledAt && !p.has(acked) {
		p.settledAt = o.At
		p.marks |= returned
	}
	l.conclude(e, p, q, o, o.Outcome)
}

// retract takes back the latest success of a process span, which its settlement or an outer span denies.
func (l *Ledger) retract(p *progress, q *queue) {
	q.consumer.crew.returnsCleanRuns = true
	if p.has(ranTwice) {
		p.marks &^= ranTwice
		return
	}
	p.marks &^= ranOnce
	p.phase, p.changed = leased, p.started
	p.countFailure()
}

func (l *Ledger) acknowledge(p *progress, q *queue, o *evidence.Observation) {
	reported := o.Flags.Has(evidence.Reported)
	p.attempts = max(p.attempts, o.Attempt)
	if !p.has(acked) {
		p.marks = p.marks&^returned | acked
		p.set(ackReported, reported)
		p.settledAt, p.ackAttempt = o.At, uint8(o.Attempt)
	} else if reported == p.has(ackReported) && p.isSecondAck(o) {
		p.marks |= ackedTwice
		t := l.termsOf(p)
		t.twiceAt = max(t.twiceAt, o.At)
	}
	l.complete(p, q, o)
}

// isSecondAck reports whether an acknowledgement is of another delivery than the first one was.
func (p *progress) isSecondAck(o *evidence.Observation) bool {
	if o.Attempt != 0 && p.ackAttempt != 0 {
		return uint8(o.Attempt) != p.ackAttempt
	}
	if o.At == p.settledAt || o.Flags.Has(evidence.Restamped) {
		return false
	}
	// A client may well acknowledge one delivery twice, so spans must also show two that did not fail.
	return o.Flags.Has(evidence.Reported) || int(p.attempts)-int(p.failures) >= 2
}

func (l *Ledger) complete(p *progress, q *queue, o *evidence.Observation) {
	if p.phase != endedAs(EndCompleted) || o.At > p.changed {
		q.noteProgress(o.At, o.Flags.Has(evidence.Verified))
	}
	l.enter(p, endedAs(EndCompleted), o)
}

// conclude applies an outcome other than by counting: it sets the phase, if later evidence has not.
func (l *Ledger) conclude(e *entry, p *progress, q *queue, o *evidence.Observation, outcome evidence.Outcome) {
	settledForGood := p.hasEnded() && !p.endedWeakly()
	switch outcome {
	case evidence.Completed:
		l.complete(p, q, o)
	case evidence.Cancelled, evidence.DeadLettered:
		if !settledForGood {
			l.enter(p, endedAs(EndCompleted+Ending(outcome-evidence.Completed)), o)
		}
	case evidence.Delivered:
		if !settledForGood && o.At >= p.changed && (p.phase != leased || !p.has(byReport)) {
			l.enter(p, endedAs(EndDelivered), o)
			p.marks |= outcomeHidden
		}
	case evidence.Retry:
		if settledForGood || o.At < p.changed && p.phase != endedAs(EndWrittenOff) {
			return
		}
		l.fail(e, p, q, o)
	}
}

func (l *Ledger) fail(e *entry, p *progress, q *queue, o *evidence.Observation) {
	traits := o.Source.Traits
	hidden := traits.Has(evidence.HidesBackoff) && o.Detail().EligibleAt <= o.At
	switch {
	case q.usedUp(p) && traits.Has(evidence.DeadLettersAtMax):
		l.enter(p, endedAs(EndDeadLettered), o)
		p.marks |= byInference
	case hidden && p.phase == queued && p.has(eligibilityKnown) && p.changed >= o.Began():
		// An event or a send within this delivery has already said when it may run again.
	case hidden && l.peekTerms(p).eligible <= o.At:
		l.enter(p, retrying, o)
	default:
		l.enter(p, queued, o)
		p.attempts = max(p.attempts, 1)
		l.setEligible(e, p, l.backInQueue(p, o))
	}
}

func (q *queue) usedUp(p *progress) bool {
	return q.policy.MaxAttempts != 0 && int(p.attempts) >= q.policy.MaxAttempts
}

func (l *Ledger) process(r ref, e *entry, p *progress, q *queue, k *clues) {
	o := k.Observation
	if p.has(redriven) && o.At < p.changed {
		return
	}
	if o.At <= p.started && p.has(ranOnce) && p.failures > 0 && q.consumer.crew.returnsCleanRuns && o.Self.Span != p.span {
		return // A run from before the one that succeeded, which may be one that was returned, exported again.
	}
	if stray := ref(l.strays.get(o.Self.Span)); stray != 0 && stray != r {
		l.dropStray(stray, o.Self.Span)
	}
	outcome := o.Outcome
	if settled := evidence.Outcome(l.settlements.get(o.Self.Span)); settled != evidence.None {
		q.consumer.crew.returnsCleanRuns = q.consumer.crew.returnsCleanRuns || outcome == evidence.Completed && settled != outcome
		outcome = settled
	}
	if p.attempts > 0 && !p.has(leaseCounted) && p.isRemembered(o) {
		l.refine(e, p, q, o, outcome)
		return
	}
	q.consumer.crew.noteRun(o.At.Since(o.Began()), l.now, q.policy)
	settledWithin := p.has(returned) && o.Began() < p.settledAt && p.settledAt <= o.At
	switch {
	case p.has(leaseCounted):
		p.attempts = max(p.attempts, o.Attempt)
	case settledWithin && p.has(byReport):
	case settledWithin && o.Attempt == 0 && p.attempts < math.MaxUint16:
		p.attempts++
	default:
		p.countAttempt(o)
	}
	p.marks &^= leaseCounted
	l.remember(r, p, o)
	if outcome == evidence.Completed && p.has(byReport) && l.wasSetAside(p, o) {
		return
	}
	if settledWithin {
		q.consumer.crew.returnsCleanRuns = q.consumer.crew.returnsCleanRuns || outcome == evidence.Completed
		p.failures = uint8(min(uint16(p.failures)+1, p.attempts, math.MaxUint8))
		if outcome != evidence.DeadLettered && p.phase == retrying {
			l.fail(e, p, q, o)
		}
		if outcome != evidence.DeadLettered {
			return
		}
	}
	switch outcome {
	case evidence.Completed:
		// Without an id, two deliveries are of one message only if its send was of one message.
		single := !k.ID.IsZero() || e.is(isProduced) && !e.is(inBatch|mayBeBatch)
		if p.has(ranOnce) && single {
			p.marks |= ranTwice
			t := l.termsOf(p)
			t.twiceAt = max(t.twiceAt, o.At)
		}
		p.marks |= ranOnce
	case evidence.Retry, evidence.DeadLettered:
		if o.At >= p.changed && !settledWithin {
			p.countFailure()
		}
	}
	l.conclude(e, p, q, o, outcome)
	if outcome == evidence.Retry {
		l.deadLetterIfSentOn(r, o.Self.Span, ref(l.sends.get(o.Self.Span)), o)
	}
}

// wasSetAside reports whether a run closed with the event that set the phase, and that blocked its work or put it off.
func (l *Ledger) wasSetAside(p *progress, o *evidence.Observation) bool {
	return o.Began() < p.changed && p.changed <= o.At && o.At.Since(p.changed) <= raceWindow &&
		!p.has(returned) && (p.phase == blocked || p.phase == queued && l.peekTerms(p).eligible > o.At)
}

// deadLetterIfSentOn ends work whose failed delivery sent something to another destination.
func (l *Ledger) deadLetterIfSentOn(r ref, delivery evidence.SpanID, sentTo ref, o *evidence.Observation) {
	e := l.entries.at(r)
	p := l.peekProgress(e)
	if sentTo == 0 || p.phase != retrying || p.span != delivery {
		return
	}
	if in := l.routeOf(e); sentTo != in.queue.consumer.scope.id && sentTo != in.feed.lane.scope.id {
		l.touch(r)
		l.enter(p, endedAs(EndDeadLettered), o)
		p.marks |= byInference
	}
}

// refine applies a further span of the remembered delivery. A failure at any depth outweighs success.
func (l *Ledger) refine(e *entry, p *progress, q *queue, o *evidence.Observation, outcome evidence.Outcome) {
	if o.Self.Span == p.span {
		return
	}
	if o.Began() <= p.started {
		p.span, p.parent, p.started = o.Self.Span, o.Parent, o.Began()
	}
	switch {
	case outcome == evidence.Completed && p.phase == endedAs(EndDelivered):
		p.marks |= ranOnce
		l.complete(p, q, o)
	case outcome == evidence.Completed || outcome == evidence.Delivered || p.has(acked):
	case p.has(ranOnce):
		l.retract(p, q)
		fallthrough
	default:
		l.conclude(e, p, q, o, outcome)
	}
}

// dropStray removes the entry that a nameless inner span opened before its outer delivery span was known.
func (l *Ledger) dropStray(stray ref, span evidence.SpanID) {
	e := l.entries.at(stray)
	if p := l.peekProgress(e); e.route != 0 && !e.is(isProduced) && e.name.form == evidence.NoID && p.parent == span {
		l.uncountOrphan(p, l.routeOf(e).queue.consumer)
		l.drop(stray)
	}
}
