package ledger

import (
	"slices"
	"time"

	"github.com/workledger/workledger/internal/evidence"
)

// maxBatch bounds the messages that one send's count can open.
const maxBatch = 100_000

func (l *Ledger) accept(o *evidence.Observation, x *expectation) {
	b := x.binding
	if !o.Parent.IsZero() && o.Outcome == evidence.None {
		l.sends.put(o.Parent).value = uint32(b.scope.id)
		if r := l.deliveries.get(o.Parent); r != 0 && r != ambiguous {
			l.deadLetterIfSentOn(ref(r), o.Parent, b.scope.id, o)
		}
	}
	if o.ID.IsZero() && o.Link.IsZero() && l.sends.get(o.Self.Span) == uint32(b.scope.id) {
		return // A send that encloses a send to the same destination is only its wrapper.
	}
	in := b.route
	if !b.routeTakes(o.Began()) {
		if in = l.entryRoute(b, o.Began()); in == nil {
			return
		}
	}
	c := in.queue.consumer
	l.noteEvidence(c, o, b)
	if !o.ID.IsZero() {
		c.coverage.producersNameWork = true
	}
	if o.Threshold != 0 {
		b.lane.threshold = max(b.lane.threshold, o.Threshold)
	}

	creation := creationOfSend(o)
	if creation.IsZero() && o.ID.IsZero() {
		return
	}
	var k clues
	k.Observation, k.scope = o, b.scope
	k.creation, k.likelier = *creation, creation
	var head ref
	var e *entry
	refusals := l.stats.Refused
	if k.hasAliases() || !l.areNew(x.hashes) {
		k.named = l.findID(&o.ID, b.scope.id)
		var group *batch
		if head, group = l.identify(&k); group != nil {
			l.acceptBatch(group, &k, b)
			return
		}
	}
	switch {
	case head != 0:
		e = l.entries.at(head)
	case l.predatesMemory(c, o.At) || l.stats.Refused != refusals:
		return
	default:
		if head, e = l.open(&k, x.hashes, in, o.Began()); head == 0 {
			return
		}
	}
	if o.ID.IsZero() && o.Detail().Count > 1 {
		group := l.batchAround(head)
		group.total += l.countEarlyMembers(head, o.Details.Count)
		l.acceptBatch(group, &k, b)
		return
	}
	l.acceptMessage(head, e, &k, b)
}

// acceptBatch accepts the messages behind a nameless send's context, and adds those that its count shows to be lacking.
func (l *Ledger) acceptBatch(group *batch, k *clues, b *binding) {
	var head ref
	for _, member := range slices.Clone(group.members) {
		if l.isMember(member, k.creation) {
			l.acceptMessage(member, l.entries.at(member), k, b)
			head = member
		}
	}
	for int64(group.total) < min(k.Detail().Count, maxBatch) && head != 0 {
		if head = l.addSibling(head, group); head != 0 {
			l.acceptMessage(head, l.entries.at(head), k, b)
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

func creationOfSend(o *evidence.Observation) *evidence.Context {
	if o.Link.IsZero() {
		return &o.Self
	}
	return &o.Link
}

// acceptMessage applies a send to every account of a message. first is its head.
func (l *Ledger) acceptMessage(head ref, first *entry, k *clues, b *binding) {
	if k.Outcome != evidence.None && !first.creation.IsZero() && !k.confirms(first) && first.is(isAccepted|onlyListed) {
		return // A failed resend takes nothing from the earlier send.
	}
	wasProduced := first.is(isProduced)
	isKnown := l.acceptAccount(head, first, k, wasProduced)
	for r := first.next; r != head; {
		e := l.entries.at(r)
		isKnown, r = l.acceptAccount(r, e, k, wasProduced) || isKnown, e.next
	}
	switch {
	case wasProduced:
		if k.Outcome == evidence.None {
			l.refineLane(head, b)
		}
		if k.Source.Group != "" {
			l.spread(head, b.lane, b.partition)
		}
	case isKnown || len(b.lane.owed) > 1:
		l.enterLane(head, b.lane, b.partition)
	}
}

// acceptAccount reports whether a consumer's evidence came first.
func (l *Ledger) acceptAccount(r ref, e *entry, k *clues, wasProduced bool) (isKnown bool) {
	if e.spot != unfiled {
		l.unfile(r, e)
	}
	o, met := k.Observation, l.peekProgress(e).has(wasMet)
	e.flags = e.flags&^onlyListed | isProduced
	switch {
	case o.Outcome == evidence.Unknown:
		e.flags |= isUnsure
	case o.Outcome != evidence.None:
		e.set(isRefused, e.creation.IsZero() || k.confirms(e))
	case !o.Flags.Has(evidence.CreateOnly):
		e.flags |= isSent
	}
	e.set(isAccepted, e.is(isSent) || !e.is(isRefused|isUnsure) && o.Outcome == evidence.None ||
		e.is(isUnsure) && met || e.is(isAccepted) && e.is(isListed))
	if o.Flags.Has(evidence.Deferred) {
		e.flags |= isDeferred
	}
	if o.Flags.Has(evidence.Restamped) {
		e.flags |= isRestamped
	}
	// A late repeat from the id's earlier use must not age the new work.
	if !wasProduced || k.confirms(e) {
		e.accepted = min(e.accepted, o.Began())
	}
	if d := o.Details; d != nil {
		if d.Count == evidence.UnknownCount {
			e.flags |= mayBeBatch
		}
		if d.EligibleAt != 0 || d.Dependency != nil {
			l.declare(e, o)
		}
	}
	if met || e.is(isListed) {
		return true
	}
	if !wasProduced && o.At.Since(o.Began()) > l.briefSend && l.isSlow(o, e) {
		l.progressOf(e).changed = o.At
	}
	return false
}

// slowSend is the limit where there is no snapshot.
const slowSend = time.Second

// noteSkew keeps briefSend up to date.
func (l *Ledger) noteSkew(s *snapshots) {
	if s.at != 0 {
		l.briefSend = min(l.briefSend, s.skew/2)
	}
}

// isSlow reports whether a send took so long that a snapshot's skew would not cover it. The broker
// may have had the work only from its end.
func (l *Ledger) isSlow(send *evidence.Observation, e *entry) bool {
	took := send.At.Since(send.Began())
	if s := l.routeOf(e).queue.snapshots(); s.at != 0 {
		return took > s.skew/2
	}
	return took > slowSend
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
