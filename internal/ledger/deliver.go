package ledger

import (
	"github.com/workledger/workledger/internal/evidence"
)

// handle applies what was seen of a message after its acceptance.
func (l *Ledger) handle(o *evidence.Observation, b *binding, expected *expectation) {
	c := l.consumerOf(b)
	if c == nil {
		return
	}
	l.noteEvidence(c, o)
	byWorker := o.Kind != evidence.Blocked && o.Kind != evidence.Queued &&
		(o.Kind != evidence.Settled || o.Outcome != evidence.Cancelled)
	if byWorker {
		l.noteWorker(c, o)
	}
	var k clues
	k.Observation, k.scope, k.consumer = o, b.scope, c
	if e := expected.entry; e != nil && e.is(isHead) && e.name.scope == b.scope.id && !o.ID.IsZero() && l.spells(&e.name, &o.ID) {
		k.named = expected.likely
	}
	r := l.messageOf(&k)
	if r == 0 {
		if r = l.meet(&k, b); r == 0 {
			return
		}
	}
	e := l.entries.at(r)
	if l.routeOf(e).queue.consumer != c {
		if !byWorker && c.group == "" && l.accountIn(r, c) == 0 {
			for other := range l.accounts(r) {
				e = l.touch(other)
				l.change(other, e, l.progressOf(e), &k)
			}
			return
		}
		if r = l.accountFor(r, c); r == 0 {
			return
		}
		e = l.entries.at(r)
		k.consumer = l.routeOf(e).queue.consumer
	}
	if e.spot != unfiled {
		l.unfile(r, e)
	}
	p := l.progressOf(e)
	if !e.is(isProduced | isAccepted) {
		l.checkPapers(e, p, &k)
	}
	if byWorker {
		k.consumer.takes = true
		l.arrive(r, e, p, &k, b)
	}
	if class := o.Source.Class; class != "" {
		l.classify(r, class)
	}
	l.change(r, e, p, &k)
}

// ambiguous is the value in Ledger.deliveries of a span that delivered several messages.
const ambiguous = ^uint32(0)

// messageOf fills in the contexts of a consumer-side observation, and finds its message: by its own
// clues, or through the delivery span that it is a child of or links to.
func (l *Ledger) messageOf(k *clues) ref {
	o := k.Observation
	if k.contexts[0] = o.Link; !o.Parent.IsZero() {
		k.contexts[1].Trace, k.contexts[1].Span = o.Self.Trace, o.Parent
	}
	isDelivery := o.Kind == evidence.Processed || o.Kind == evidence.Leased && !o.Flags.Has(evidence.Renewal)
	switch {
	case !isDelivery:
		// The link or parent of a settlement is as likely to be the delivery's span.
	case !o.Link.IsZero():
		k.creation = o.Link
	case o.Flags.Has(evidence.ParentIsLocal) || o.Parent.IsZero():
	case o.ID.IsZero() || l.deliveries.get(o.Parent) == 0:
		k.creation.Trace, k.creation.Span = o.Self.Trace, o.Parent
	}
	var through ref
	if o.ID.IsZero() {
		through = l.deliveredAbove(k)
	}
	head, group := l.identify(k)
	switch {
	case group != nil:
		k.isSpare = true
		return l.nextOfBatch(k, group)
	case head == 0 && through != 0 && k.creation.IsZero():
		return l.headOf(through)
	}
	return head
}

// deliveredAbove returns the entry that a nameless observation's link or parent delivered, or zero.
// Such a span is no creation context.
func (l *Ledger) deliveredAbove(k *clues) (delivered ref) {
	for _, span := range [...]evidence.SpanID{k.Link.Span, k.Parent} {
		r := l.deliveries.get(span)
		if r != 0 && k.creation.Span == span {
			k.creation = evidence.Context{}
		}
		if r != 0 && r != ambiguous && l.entries.at(ref(r)).progress != 0 && delivered == 0 {
			delivered = ref(r)
		}
	}
	return delivered
}

// meet opens the account of work that is first seen on the consumer's side, or returns zero.
func (l *Ledger) meet(k *clues, b *binding) ref {
	c := k.consumer
	nameless := k.ID.IsZero()
	isDelivery := k.Kind == evidence.Processed || k.Kind == evidence.Leased && !k.Flags.Has(evidence.Renewal)
	if nameless && !k.Parent.IsZero() && k.Outcome != evidence.None && k.Outcome != evidence.Delivered &&
		(k.Kind == evidence.Settled || k.Outcome != evidence.Completed) {
		// Its parent, which ends later, may be the delivery that it settles.
		l.settlements.put(k.Parent).value = uint32(k.Outcome)
	}
	if nameless && (!isDelivery || k.isSpare || k.Self.IsZero() && k.creation.IsZero()) || l.predatesMemory(c, k.At) {
		return 0
	}
	bare := k.creation.IsZero()
	if nameless && bare {
		// Only the delivering span can name it.
		if head, _ := l.findContext(k.Self); head != 0 {
			return head
		}
		k.creation = k.Self
	}
	if taken, group := l.findContext(k.creation); taken != 0 || group != nil {
		return 0 // There was no room for another member of its batch.
	}
	in := l.holdingRoute(b, c, k.Source.Class)
	if in == nil {
		return 0
	}
	head := l.open(k, in, k.At)
	if head == 0 {
		return 0
	}
	p := l.progressOf(l.entries.at(head))
	p.set(ownContext, nameless && bare)
	if nameless && !k.Parent.IsZero() {
		l.strays.put(k.Parent).value = uint32(head)
	}
	if bare {
		k.creation = evidence.Context{}
	}
	return head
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
func (l *Ledger) arrive(r ref, e *entry, p *progress, k *clues, b *binding) {
	c, in := k.consumer, l.routeOf(e)
	f := in.feed
	if e.is(isUnsure) {
		e.flags |= isAccepted
	}
	e.flags &^= onlyListed
	if k.Kind != evidence.Settled {
		p.set(cameBare, k.creation.IsZero() && !k.Flags.Has(evidence.Reported))
	}
	if !k.creation.IsZero() {
		p.marks &^= isStranger
	}
	if k.Threshold|f.lane.threshold != 0 && e.is(isProduced) {
		l.noteSampling(c, k, e)
	}
	if !f.expects(r, e) {
		l.teach(r, e)
	}
	if k.Detail().Offset != 0 && k.Source.Traits.Has(evidence.Log) {
		l.noteOffset(c, k, e)
	}
	if p.has(wasStarted) {
		return
	}
	if k.Kind != evidence.Settled {
		p.marks |= wasStarted
	}
	if e.is(isProduced) {
		if at := k.Detail().EligibleAt; at > e.accepted && k.Attempt <= 1 && k.Kind != evidence.Settled && k.Outcome != evidence.Retry {
			l.termsOf(p).firstEligible = at
		}
		c.coverage.noteStamp(e, k.Observation)
		l.notePassage(e, p, in, k.At, k.confirms(e))
	} else if !e.is(isAccepted) {
		l.noteAdoption(c, k, e, b)
	}
	if k.Kind != evidence.Settled && e.is(isAccepted) {
		l.noteStartDelay(e, p, in.queue, k.Observation)
	}
}

// change applies an observation to an account that has been touched.
func (l *Ledger) change(r ref, e *entry, p *progress, k *clues) {
	q := l.routeOf(e).queue
	if k.At < e.accepted.Add(-l.settings.Lateness) && e.is(isProduced) && k.contradicts(e) {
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
