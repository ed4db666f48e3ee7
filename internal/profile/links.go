package profile

import (
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/workledger/workledger/internal/evidence"
)

type shadowedSlot struct {
	index fact
	value slot
}

// hasID reports whether a link's own attributes name a message.
func (ru *rule) hasID(link ptrace.SpanLink) bool {
	attributes := link.Attributes()
	return attributes.Len() > 0 && slices.ContainsFunc(ru.idKeys, func(k *key) bool {
		_, found := attributes.Get(k.name)
		return found
	})
}

// linksWithIDs counts them, up to two.
func (r *Reader) linksWithIDs(ru *rule) (n int) {
	for _, link := range r.span.Links().All() {
		if ru.hasID(link) {
			if n++; n == 2 {
				break
			}
		}
	}
	return n
}

// linksAreMessages is false for a producer span whose own context goes into the message.
func (r *Reader) linksAreMessages(ru *rule) bool {
	switch {
	case r.Kind != evidence.Accepted:
		return true
	case r.Flags.Has(evidence.CreateOnly):
		return false
	case r.span.Kind() != ptrace.SpanKindProducer || r.linksWithIDs(ru) > 0:
		return true
	}
	oneLinkEach := r.batchSize == int64(r.span.Links().Len())+int64(r.span.DroppedLinksCount())
	return oneLinkEach && r.ID.IsZero()
}

// readLinks follows observeSpan, for a span with links.
func (r *Reader) readLinks(ru *rule, outcome evidence.Outcome, failed bool) {
	if r.isBatch(ru) {
		r.readBatch(ru, outcome)
		return
	}
	if link, found := r.messageLink(ru); found {
		if link.Attributes().Len() > 0 {
			r.observeLink(ru, link, outcome)
		}
		r.setLink(link)
	}
	if r.Link.IsZero() && r.ID.IsZero() {
		r.emitNameless(ru, failed)
	} else {
		r.emit()
	}
}

func (r *Reader) isBatch(ru *rule) bool {
	switch {
	case r.span.Links().Len() < 2:
		return false
	case r.batchSize > 1 || r.linksWithIDs(ru) > 1:
		return true
	case !r.ID.IsZero() || r.batchSize == 1:
		return false
	}
	isDelivery := r.Kind == evidence.Processed || ru.isReceive()
	return !isDelivery || !r.parentMayBeProducer()
}

// messageLink picks the link that stands for a span's one message, from among any ambient ones.
func (r *Reader) messageLink(ru *rule) (best ptrace.SpanLink, found bool) {
	bestRank := 0
	for _, link := range r.span.Links().All() {
		rank := 0
		switch {
		case ru.hasID(link):
			rank = 5
		case link.SpanID().IsEmpty():
		case evidence.SpanIDOf(link.SpanID()) == r.Parent:
			rank = 4
		case knownRemote(link.Flags()):
			rank = 3
		case r.parentMayBeProducer() && knownRemote(r.span.Flags()) && r.Kind != evidence.Accepted && knownLocal(link.Flags()):
		case !knownLocal(link.Flags()):
			rank = 2
		default:
			rank = 1
		}
		if rank > bestRank {
			best, bestRank = link, rank
		}
	}
	return best, bestRank > 0
}

func (r *Reader) readBatch(ru *rule, outcome evidence.Outcome) {
	// An id on a batch's span is that of one member at best.
	for _, k := range ru.idKeys {
		r.plan = r.after(r.plan, k.present|withdrawn)
	}
	skipLocal := r.Kind == evidence.Processed && r.batchSize != int64(r.span.Links().Len()) && r.hasRemoteLink()
	before, plain := r.stats.Observations, false
	for _, link := range r.span.Links().All() {
		// Links without attributes differ only in their context.
		if hasAttributes := link.Attributes().Len() > 0; hasAttributes || !plain {
			r.observeLink(ru, link, outcome)
			plain = !hasAttributes
		}
		r.setLink(link)
		ambient := skipLocal && knownLocal(link.Flags())
		if !r.ID.IsZero() || !r.Link.IsZero() && !ambient {
			r.emit()
		}
	}
	if r.stats.Observations == before && r.Kind != evidence.Accepted {
		r.emitSign(0)
	}
}

func (r *Reader) hasRemoteLink() bool {
	for _, link := range r.span.Links().All() {
		if knownRemote(link.Flags()) {
			return true
		}
	}
	return false
}

// observeLink makes the observation anew, with a link's attributes laid over the span's.
func (r *Reader) observeLink(ru *rule, link ptrace.SpanLink, outcome evidence.Outcome) {
	spanPlan := r.plan
	r.shadowed = r.shadowed[:0]
	for name, attribute := range link.Attributes().All() {
		if name == "" || !r.keys.mayHave(name) {
			continue
		}
		if k := r.set.words.table.find(name); k != nil {
			r.shadowed = append(r.shadowed, shadowedSlot{k.present, r.slots[k.present]})
			r.plan = r.after(r.plan, k.present)
			r.slots[k.present] = slotOf(attribute)
		}
	}
	r.observeSpan(r.binding(ru), outcome)

	r.plan = spanPlan
	for _, shadowed := range slices.Backward(r.shadowed) {
		r.slots[shadowed.index] = shadowed.value
	}
}

func (r *Reader) setLink(link ptrace.SpanLink) {
	r.Link = evidence.Context{}
	r.Flags &^= evidence.ProducerUnsampled
	if link.SpanID().IsEmpty() || link.TraceID().IsEmpty() {
		return
	}
	r.Link.Trace = evidence.TraceIDOf(link.TraceID())
	r.Link.Span = evidence.SpanIDOf(link.SpanID())
	// Work that was held back may have been passed on by an untraced scheduler, as in Sidekiq.
	d := r.Detail()
	heldBack := d.EnqueuedAt != 0 && d.EligibleAt.Since(d.EnqueuedAt) > time.Second
	if r.Kind != evidence.Accepted && !heldBack && sampledApart(r.span, link) {
		r.Flags |= evidence.ProducerUnsampled
	}
}
