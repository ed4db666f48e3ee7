package ledger

import (
	"slices"
	"time"

	"github.com/workledger/workledger/internal/evidence"
)

// maxBatch bounds the messages that one send's count can open.
const maxBatch = 100_000

func (l *Ledger) accept(o *evidence.Observation, b *binding) {
	if !o.Parent.IsZero() && o.Outcome == evidence.None {
		l.sends.put(o.Parent).value = uint32(b.scope.id)
		if r := l.deliveries.get(o.Parent); r != 0 && r != ambiguous {
			l.deadLetterIfSentOn(ref(r), o.Parent, b.scope.id, o)
		}
	}
	if o.ID.IsZero() && o.Link.IsZero() && l.sends.get(o.Self.Span) == uint32(b.scope.id) {
		return // A send that encloses a send to the same destination is only its wrapper.
	}
	in := l.entryRoute(b, o.Began())
	if in == nil {
		return
	}
	c := in.queue.consumer
	l.noteEvidence(c, o)
	if !o.ID.IsZero() {
		c.coverage.producersNameWork = true
	}
	b.lane.threshold = max(b.lane.threshold, o.Threshold)

	creation := creationOfSend(o)
	if creation.IsZero() && o.ID.IsZero() {
		return
	}
	var k clues
	k.Observation, k.scope = o, b.scope
	k.creation, k.contexts[0] = creation, creation
	refusals := l.stats.Refused
	head, group := l.identify(&k)
	if head == 0 && group == nil {
		// What is older than forgotten work may be a repeat of it.
		if l.predatesMemory(c, o.At) || l.stats.Refused != refusals {
			return
		}
		if head = l.open(&k, in, o.Began()); head == 0 {
			return
		}
	}
	count := o.Detail().Count
	if group == nil && count > 1 && o.ID.IsZero() {
		group = l.batchAround(head)
		group.total += l.countEarlyMembers(head, count)
	}
	if group == nil {
		l.acceptMessage(head, &k, b)
		return
	}
	for _, member := range slices.Clone(group.members) {
		if l.isMember(member, k.creation) {
			l.acceptMessage(member, &k, b)
			head = member
		}
	}
	for int64(group.total) < min(count, maxBatch) && head != 0 {
		if head = l.addSibling(head, group); head != 0 {
			l.acceptMessage(head, &k, b)
		}
	}
}

// countEarlyMembers returns how many further messages of a batch were delivered before its send was
// known, and were taken for repeats of the first. They get no entries, and are counted here.
func (l *Ledger) countEarlyMembers(head ref, count int64) (most int) {
	for _, e := range l.accounts(head) {
		p := l.peekProgress(e)
		if e.is(isProduced) || !p.hasEnded() {
			continue
		}
		early := max(min(int64(p.attempts)-int64(p.failures), count)-1, 0)
		q := l.routeOf(e).queue
		q.accepted += early
		q.settled[p.phase-ended] += early
		most = max(most, int(early))
	}
	return most
}

func creationOfSend(o *evidence.Observation) evidence.Context {
	if o.Link.IsZero() {
		return o.Self
	}
	return o.Link
}

func (l *Ledger) acceptMessage(head ref, k *clues, b *binding) {
	first, d := l.entries.at(head), k.Detail()
	if k.Outcome != evidence.None && !first.creation.IsZero() && !k.confirms(first) && first.is(isAccepted|onlyListed) {
		return // A failed resend takes nothing from the earlier send.
	}
	// isKnown says that a consumer's evidence came first.
	wasProduced, isKnown := first.is(isProduced), false
	for r, e := range l.accounts(head) {
		if e.spot != unfiled {
			l.unfile(r, e)
		}
		p := l.peekProgress(e)
		isKnown = isKnown || p.has(wasMet) || e.is(isListed)
		switch {
		case k.Outcome == evidence.Unknown:
			e.flags |= isUnsure
		case k.Outcome != evidence.None:
			e.set(isRefused, e.creation.IsZero() || k.confirms(e))
		case !k.Flags.Has(evidence.CreateOnly):
			e.flags |= isSent
		}
		e.set(isAccepted, e.is(isSent) || !e.is(isRefused|isUnsure) && k.Outcome == evidence.None ||
			e.is(isUnsure) && p.has(wasMet) || e.is(isAccepted) && e.is(isListed))
		e.flags = e.flags&^onlyListed | isProduced
		if d.Count == evidence.UnknownCount {
			e.flags |= mayBeBatch
		}
		if k.Flags.Has(evidence.Deferred) {
			e.flags |= isDeferred
		}
		if k.Flags.Has(evidence.Restamped) {
			e.flags |= isRestamped
		}
		// A late repeat from the id's earlier use must not age the new work.
		if !wasProduced || k.confirms(e) {
			e.accepted = min(e.accepted, k.Began())
		}
		if d.EligibleAt != 0 || d.Dependency != nil {
			l.declare(e, k.Observation)
		}
		if !wasProduced && !p.has(wasMet) && !e.is(isListed) && l.isSlow(k.Observation, e) {
			l.progressOf(e).changed = k.At
		}
	}
	switch {
	case !wasProduced && (isKnown || len(b.lane.owed) > 1):
		l.enterLane(head, b.lane, b.partition)
	case wasProduced && k.Outcome == evidence.None:
		l.refineLane(head, b)
	}
	if group := k.Source.Group; group != "" && wasProduced {
		l.spread(head, b.lane, b.partition)
	}
}

// isSlow reports whether a send took so long that a snapshot's skew would not cover it. The broker
// may have had the work only from its end.
func (l *Ledger) isSlow(send *evidence.Observation, e *entry) bool {
	took := send.At.Since(send.Began())
	if s := l.routeOf(e).queue.snapshots(); s.at != 0 {
		return took > s.skew/2
	}
	return took > time.Second
}

// declare applies the delay or dependency with which work was accepted.
func (l *Ledger) declare(e *entry, o *evidence.Observation) {
	p, d := l.progressOf(e), o.Detail()
	switch {
	case p.changed > o.At || p.phase != queued && p.phase != retrying:
		if t := l.termsOf(p); t.firstEligible == 0 {
			t.firstEligible = d.EligibleAt
		}
	case d.Dependency != nil:
		if d.EligibleAt != 0 {
			l.termsOf(p).eligible = d.EligibleAt
		}
		l.block(p, o.At, *d.Dependency)
	default:
		p.phase = queued
		l.setEligible(e, p, d.EligibleAt)
	}
}

// enterLane puts a message, newly seen from the producer's side, under the lane's routes.
func (l *Ledger) enterLane(head ref, ln *lane, partition string) {
	for r, e := range l.accounts(head) {
		p := l.peekProgress(e)
		if !p.has(wasMet) && !e.is(isListed) {
			continue
		}
		// The consumer's evidence came first, and now teaches what it would have taught in order.
		from := l.routeOf(e).queue
		l.touch(r)
		p = l.progressOf(e)
		l.uncountOrphan(p, from.consumer)
		l.noteNews(from.consumer)
		p.marks &^= isStranger
		if !from.consumer.takes {
			continue
		}
		if f := l.feedTo(ln, from.consumer); f != nil {
			l.move(r, l.routeIn(f, partition))
			l.teach(r, e)
			if p.attempts > 0 {
				l.notePassage(e, p, l.routeOf(e), l.now, !e.creation.IsZero())
			}
			l.classify(r, from.key.Class)
		}
	}
	if len(ln.owed) > 1 {
		l.spread(head, ln, partition)
	}
}
