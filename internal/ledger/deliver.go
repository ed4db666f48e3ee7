package ledger

import (
	"time"

	"github.com/workledger/workledger/internal/evidence"
)

// handle applies what was seen of a message after its acceptance.
func (l *Ledger) handle(o *evidence.Observation, x *expectation) {
	b := x.binding
	c := b.consumer
	if c == nil || !c.takes {
		if c = l.consumerOf(b); c == nil {
			return
		}
	}
	l.noteEvidence(c, o, b)
	if isByWorker(o) {
		l.noteWorker(c, o, b)
	}
	var k clues
	k.Observation, k.likelier, k.parent, k.scope, k.consumer = o, &o.Link, o.Parent, b.scope, c
	r, e := l.recognise(&k, x.likely)
	if e == nil {
		if r = l.messageOf(&k, b); r == 0 {
			return
		}
		e = l.entries.at(r)
	}
	l.latest = r
	in := l.routeOf(e)
	if in.queue.consumer != c {
		if r = l.ownAccount(r, &k); r == 0 {
			return
		}
		e = l.entries.at(r)
		in = l.routeOf(e)
		k.consumer = in.queue.consumer
	}
	if e.spot != unfiled {
		l.unfile(r, e)
	}
	p := l.peekProgress(e) // This is inlined, and progressOf is not.
	if e.progress == 0 {
		p = l.progressOf(e)
	}
	if !e.is(isProduced | isAccepted) {
		l.checkPapers(e, p, &k)
	}
	if isByWorker(o) {
		k.consumer.takes = true
		l.arrive(r, e, p, in, &k, b)
	}
	if b.hasClass {
		l.classify(r, o.Source.Class)
		in = l.routeOf(e)
	}
	l.change(r, e, p, in.queue, &k)
}

func isByWorker(o *evidence.Observation) bool {
	return o.Kind >= evidence.Leased && (o.Outcome != evidence.Cancelled || o.Kind != evidence.Settled)
}

// ownAccount returns the consumer's account of a message that was found under another. It returns zero at a limit,
// and for news of all the accounts, which it applies.
func (l *Ledger) ownAccount(head ref, k *clues) ref {
	if c := k.consumer; isByWorker(k.Observation) || c.group != "" || l.accountIn(head, c) != 0 {
		return l.accountFor(head, c)
	}
	for r := range l.accounts(head) {
		e := l.touch(r)
		l.change(r, e, l.progressOf(e), l.routeOf(e).queue, k)
	}
	return 0
}

// checkPapers marks work that has no acceptance as a stranger, if a queue first meets it with no creation context.
func (l *Ledger) checkPapers(e *entry, p *progress, k *clues) {
	if k.Kind == evidence.Blocked || k.Kind == evidence.Queued {
		return
	}
	if !p.has(wasMet) && (e.creation.IsZero() || p.has(ownContext)) && l.isCovered(k.consumer, k.Observation) {
		p.marks |= isStranger
		l.termsOf(p).strangerAt = k.At
	}
}

// arrive learns what a worker's having the message says about lanes, order, coverage and span loss.
func (l *Ledger) arrive(r ref, e *entry, p *progress, in *route, k *clues, b *binding) {
	o, c, f := k.Observation, k.consumer, in.feed
	if e.is(isUnsure | onlyListed) {
		if e.flags &^= onlyListed; e.is(isUnsure) {
			e.flags |= isAccepted
		}
	}
	if o.Kind != evidence.Settled {
		p.set(cameBare, k.creation.IsZero() && !o.Flags.Has(evidence.Reported))
	}
	if !k.creation.IsZero() {
		p.marks &^= isStranger
	}
	if o.Threshold|f.lane.threshold != 0 && e.is(isProduced) {
		l.noteSampling(c, k, e)
	}
	if !f.expects(r, e) {
		l.teach(r, e)
	}
	if o.Details != nil {
		l.noteDetails(e, p, k)
	}
	if p.has(wasStarted) {
		return
	}
	if o.Kind != evidence.Settled {
		p.marks |= wasStarted
	}
	if e.is(isProduced) {
		l.notePassage(e, p, in, o.At, c.coverage.byContext || k.confirms(e))
	} else if !e.is(isAccepted) {
		l.noteAdoption(c, k, e, b)
	}
	if o.Kind != evidence.Settled && e.is(isAccepted) {
		l.noteStartDelay(e, p, in.queue, o)
	}
}

// noteDetails takes what an arrival shows of the broker's own record of the message.
func (l *Ledger) noteDetails(e *entry, p *progress, k *clues) {
	if k.Details.Offset != 0 && k.Source.Traits.Has(evidence.Log) {
		l.noteOffset(k.consumer, k, e)
	}
	if p.has(wasStarted) || !e.is(isProduced) {
		return
	}
	if at := k.Details.EligibleAt; at > e.accepted && k.Attempt <= 1 && k.Kind != evidence.Settled && k.Outcome != evidence.Retry {
		l.termsOf(p).firstEligible = at
	}
	k.consumer.coverage.noteStamp(e, k.Observation)
}

// change applies an observation to an account that has been touched.
func (l *Ledger) change(r ref, e *entry, p *progress, q *queue, k *clues) {
	if time.Duration(e.accepted-k.At) > l.settings.Lateness && e.is(isProduced) && k.contradicts(e) {
		return // It is about an earlier use of the id.
	}
	p.marks |= wasMet
	hadEnded := p.hasEnded()
	if k.Attempt != 0 {
		p.renumber(k.Observation)
	}
	switch k.Kind {
	case evidence.Blocked:
		if k.At >= p.changed && (!p.hasEnded() || p.endedWeakly()) {
			d := orNone(k.Detail().Dependency)
			repeated := p.phase == blocked && d == evidence.Dependency{}
			if l.enter(p, blocked, k.Observation); !repeated {
				l.block(p, k.At, d)
			}
		}
	case evidence.Queued:
		l.requeue(e, p, q, k.Observation)
	case evidence.Leased:
		l.lease(r, p, q, k.Observation)
	case evidence.Settled:
		l.settle(e, p, q, k.Observation)
	case evidence.Processed:
		l.process(r, e, p, q, k)
	}
	if p.hasEnded() && !hadEnded {
		l.justEnded = append(l.justEnded, r)
	}
}

func orNone(d *evidence.Dependency) evidence.Dependency {
	if d == nil {
		return evidence.Dependency{}
	}
	return *d
}

// enter sets the phase. Any news of the work ends the doubt about it.
func (l *Ledger) enter(p *progress, next phase, o *evidence.Observation) {
	p.phase, p.changed = next, max(p.changed, o.At)
	p.marks &^= originMarks
	if o.Flags.Has(evidence.Reported) {
		p.marks |= byReport
	}
	if p.terms != 0 {
		l.terms.at(p.terms).clearDoubt()
	}
}

func (l *Ledger) block(p *progress, at evidence.Time, d evidence.Dependency) {
	t := l.termsOf(p)
	if d != l.dependencyOf(t) || t.blockedAt == 0 {
		p.marks &^= overdueLogged
		l.freeText(&t.dependencyKind)
		l.freeText(&t.dependencyOwner)
		t.dependencyKind, t.dependencyOwner, t.deadline = l.newText(d.Kind), l.newText(d.Owner), d.Deadline
	}
	if t.blockedAt == 0 {
		t.blockedAt = at
	}
	p.phase = blocked
}

func (l *Ledger) dependencyOf(t *terms) evidence.Dependency {
	return evidence.Dependency{Kind: l.text(t.dependencyKind), Owner: l.text(t.dependencyOwner), Deadline: t.deadline}
}

// setEligible records from when queued work may run.
func (l *Ledger) setEligible(e *entry, p *progress, at evidence.Time) {
	t := l.termsOf(p)
	t.eligible, t.blockedAt = at, 0
	p.marks |= eligibilityKnown
	if p.attempts == 0 {
		t.firstEligible = at
	}
	e.flags &^= isDeferred
}

// backInQueue returns the eligibility of work that is put back at this observation.
func (l *Ledger) backInQueue(p *progress, o *evidence.Observation) evidence.Time {
	if at := o.Detail().EligibleAt; at != 0 {
		return at
	}
	return max(o.At, l.peekTerms(p).eligible)
}

func (l *Ledger) requeue(e *entry, p *progress, q *queue, o *evidence.Observation) {
	if o.At < p.changed || o.At == p.changed && p.phase >= leased && p.has(wasStarted|acked) {
		return
	}
	if p.has(tookEarly) && e.is(isAccepted) && o.Attempt < p.attempts && o.At.Since(p.started) <= raceWindow {
		// This probably made it runnable for the delivery already seen. If it ended that instead, no lease is left to expire.
		p.marks &^= tookEarly | leaseReported
		l.termsOf(p).leaseExpires = 0
		return
	}
	if p.hasEnded() && !p.endedWeakly() {
		if !o.Flags.Has(evidence.Reported) {
			return
		}
		l.redrive(p, q)
	}
	if p.phase == queued && o.Detail().EligibleAt == 0 && p.has(eligibilityKnown) && o.Attempt <= p.attempts {
		p.changed = o.At // Saying again that it is queued does not restart its clock.
		l.terms.at(p.terms).clearDoubt()
		return
	}
	p.attempts = max(p.attempts, o.Attempt)
	l.enter(p, queued, o)
	l.setEligible(e, p, l.backInQueue(p, o))
}

// redrive starts ended work afresh. Its ending stays counted.
func (l *Ledger) redrive(p *progress, q *queue) {
	if ending := Ending(p.phase - ended); !q.holds[ending] {
		q.settled[ending]++
	}
	p.marks = p.marks&^(successMarks|returned) | redriven
	p.attempts, p.failures, p.phase = 0, 0, queued
	t := l.termsOf(p)
	t.contestedAt, t.twiceAt, t.eligible = 0, 0, 0
}
