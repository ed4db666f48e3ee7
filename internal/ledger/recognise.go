package ledger

import "github.com/workledger/workledger/internal/evidence"

// These find the message that a consumer-side observation is about.

// ambiguous is the value in Ledger.deliveries of a span that delivered several messages.
const ambiguous = ^uint32(0)

// recognise completes the clues of a consumer-side observation. It returns the message that has their id, if they
// have nothing to teach it. likely only spares a search.
func (l *Ledger) recognise(k *clues, likely ref) (ref, *entry) {
	o := k.Observation
	var named *entry
	if likely == 0 {
		likely = l.latest
	}
	if !o.ID.IsZero() {
		if likely != 0 {
			if e := l.entries.at(likely); e.is(isHead) && e.name.scope == k.scope.id && l.spells(&e.name, &o.ID) {
				k.named, named = likely, e
			}
		}
		if named == nil {
			if k.named = l.findID(&o.ID, k.scope.id); k.named != 0 {
				named = l.entries.at(k.named)
			}
		}
	}
	confirmed := false
	// The link or parent of a settlement is as likely to be the delivery's span.
	if isDelivery(o) {
		switch confirmed = named != nil && k.confirms(named); {
		case !o.Link.IsZero():
			k.creation = o.Link
		case o.Flags.Has(evidence.ParentIsLocal) || o.Parent.IsZero():
		case confirmed && l.hasSendAsContext(named) || o.ID.IsZero() || l.deliveries.get(o.Parent) == 0:
			k.creation.Trace, k.creation.Span = o.Self.Trace, o.Parent
		}
	}
	if named == nil || k.hasAliases() || !confirmed && !k.isSilentOnContext(named) {
		return 0, nil
	}
	return k.named, named
}

// hasSendAsContext reports whether the creation context is a producer's span, and so no delivery's. An event
// may have been written within a delivery's span, and shows as a work.id or as an unordered lane.
func (l *Ledger) hasSendAsContext(e *entry) bool {
	return e.is(isProduced) && e.name.roles&evidence.WorkID == 0 && !l.routeOf(e).feed.lane.traits.Has(evidence.Unordered)
}

func isDelivery(o *evidence.Observation) bool {
	return o.Kind == evidence.Processed || o.Kind == evidence.Leased && !o.Flags.Has(evidence.Renewal)
}

// messageOf finds the message of a consumer-side observation: by its own clues, or through the delivery span
// that it is a child of or links to. Failing that it opens one, or returns zero.
func (l *Ledger) messageOf(k *clues, b *binding) ref {
	var through ref
	if k.ID.IsZero() {
		through = l.deliveredAbove(k)
	}
	head, group := l.identify(k)
	switch {
	case group != nil:
		k.isSpare = true
		head = l.nextOfBatch(k, group)
	case head == 0 && through != 0 && k.creation.IsZero():
		head = l.headOf(through)
	}
	if head == 0 {
		return l.meet(k, b)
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
	if nameless && !k.Parent.IsZero() && k.Outcome != evidence.None && k.Outcome != evidence.Delivered &&
		(k.Kind == evidence.Settled || k.Outcome != evidence.Completed) {
		// Its parent, which ends later, may be the delivery that it settles.
		l.settlements.put(k.Parent).value = uint32(k.Outcome)
	}
	if nameless && (!isDelivery(k.Observation) || k.isSpare || k.Self.IsZero() && k.creation.IsZero()) || l.predatesMemory(c, k.At) {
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
	head, e := l.open(k, l.hashesOf(&k.ID, k.scope, k.creation), in, k.At)
	if head == 0 {
		return 0
	}
	l.progressOf(e).set(ownContext, nameless && bare)
	if nameless && !k.Parent.IsZero() {
		l.strays.put(k.Parent).value = uint32(head)
	}
	if bare {
		k.creation = evidence.Context{}
	}
	return head
}
