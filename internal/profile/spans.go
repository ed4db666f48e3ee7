package profile

import (
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/workledger/workledger/internal/evidence"
)

// Match says how a span was read.
type Match struct {
	Span  ptrace.Span
	Scope string
	// Profile is nil, and Rule and Operation are empty, for a messaging span that no rule matched.
	Profile         *Info
	Rule, Operation string
}

// The bits of a span's or link's flags.
const (
	flagSampled     = 0x001
	flagKnowsRemote = 0x100
	flagRemote      = 0x200
)

func knownLocal(flags uint32) bool { return flags&(flagKnowsRemote|flagRemote) == flagKnowsRemote }
func knownRemote(flags uint32) bool {
	return flags&(flagKnowsRemote|flagRemote) == flagKnowsRemote|flagRemote
}

// Traces sends the evidence in spans to a sink.
func (r *Reader) Traces(td ptrace.Traces, sink evidence.Sink) Stats {
	r.sink = sink
	for _, r.resourceSpans = range td.ResourceSpans().All() {
		r.enterResource(r.resourceSpans.Resource())
		for _, r.scopeSpans = range r.resourceSpans.ScopeSpans().All() {
			r.readScope(r.scopeNamed(r.scopeSpans.Scope().Name()), r.scopeSpans.Spans())
		}
	}
	return r.finish()
}

func (r *Reader) readScope(s *scope, spans ptrace.SpanSlice) {
	r.stats.Items += int64(spans.Len())
	quiet := s.quiet && r.OnSpan == nil
	// A span is likely to be of the same sort as the one before it.
	known := false
	for i := 0; i < spans.Len(); i++ {
		if quiet && !known {
			if i = nextLikely(r.keys, spans, i); i == spans.Len() {
				return
			}
		}
		span := spans.At(i)
		p := r.scan(s.plan, span.Attributes())
		if known = p != s.plan; !known && quiet {
			continue
		}
		r.span = span
		b, failed := r.match(p)
		if r.OnSpan != nil {
			r.tell(b)
		}
		if b != nil && b.kind != 0 {
			r.readSpan(b, failed)
		}
		r.endItem()
	}
}

func (r *Reader) match(p *plan) (b *binding, failed bool) {
	if kind := r.span.Kind(); kind >= 0 && kind <= ptrace.SpanKindConsumer {
		p = r.after(p, fact(kind))
	}
	if r.span.Status().Code() == ptrace.StatusCodeError {
		p = r.after(p, factFailed)
	}
	r.plan = p
	for _, c := range r.candidatesOf(p) {
		if c.rest == nil || c.rest(r) {
			return c.binding, p.failed && c.options&ignoreError == 0
		}
	}
	return nil, false
}

func (r *Reader) tell(b *binding) {
	m := Match{Span: r.span, Scope: r.scopeSpans.Scope().Name()}
	if b != nil {
		m.Profile, m.Rule, m.Operation = b.profile, b.name, b.operationName
	} else if !looksLikeMessaging(r.span) {
		return
	}
	r.OnSpan(m)
}

func looksLikeMessaging(span ptrace.Span) bool {
	for name := range span.Attributes().All() {
		if strings.HasPrefix(name, "messaging.") || strings.HasPrefix(name, "work.") {
			return true
		}
	}
	return span.Kind() == ptrace.SpanKindProducer || span.Kind() == ptrace.SpanKindConsumer
}

func (r *Reader) readSpan(b *binding, failed bool) {
	outcome := r.impliedOutcome(b.rule, failed)
	r.observeSpan(b, outcome)
	switch {
	case r.Kind == evidence.Sign:
		r.emit()
	case failed && (r.Kind == evidence.Settled || r.Kind == evidence.Queued || r.Flags.Has(evidence.Renewal)):
		r.emitSign(0)
	case r.idList != nil:
		if !r.emitListed() && r.Kind != evidence.Accepted {
			r.emitSign(evidence.Poll)
		}
	case r.span.Links().Len() > 0 && b.options&ignoreLinks == 0 && r.linksAreMessages(b.rule):
		r.readLinks(b.rule, outcome, failed)
	default:
		r.emitUnlinked(b.rule, failed)
	}
}

func (r *Reader) impliedOutcome(ru *rule, failed bool) evidence.Outcome {
	hidden := ru.profile.Traits.Has(evidence.HidesOutcome)
	switch {
	case ru.kind == evidence.Accepted && failed && ru.outcome == evidence.None:
		return failedSendOutcome(r.span)
	case ru.outcome != evidence.None:
		return ru.outcome
	case ru.kind == evidence.Accepted && threw(r.span):
		return evidence.Unknown
	case ru.kind == evidence.Processed && failed:
		return evidence.Retry
	case hidden && (ru.kind == evidence.Processed || ru.isReceive()):
		return evidence.Delivered
	case ru.kind == evidence.Processed || ru.kind == evidence.Settled:
		return evidence.Completed
	}
	return evidence.None
}

// observeSpan makes the observation for the span, with any link's attributes that are laid over its own.
func (r *Reader) observeSpan(b *binding, outcome evidence.Outcome) {
	span := r.span
	r.begin(b.rule, stamp(span.EndTimestamp()), outcome)
	r.Start = min(stamp(span.StartTimestamp()), r.At)
	r.Self.Trace = evidence.TraceID(span.TraceID())
	r.Self.Span = evidence.SpanID(span.SpanID())
	r.Parent = evidence.SpanID(span.ParentSpanID())
	if !r.Parent.IsZero() && knownLocal(span.Flags()) {
		r.Flags |= evidence.ParentIsLocal
	}
	if state := span.TraceState().AsRaw(); state != "" {
		r.Threshold = samplingThreshold(state)
	}
	if outcome == evidence.Delivered && r.Kind == evidence.Leased {
		r.Kind = evidence.Processed
	}
	r.readFields(b)
	if dropped := span.DroppedLinksCount(); dropped > 0 && b.options&ignoreLinks == 0 && r.batchSize > int64(span.Links().Len()) {
		r.Flags |= evidence.LinksDropped
	}
}

// parentMayBeProducer reports whether the parent could be a message's creation context.
func (r *Reader) parentMayBeProducer() bool {
	return !r.Parent.IsZero() && !r.Flags.Has(evidence.ParentIsLocal)
}

// emitUnlinked sends the observation of a span that has no link to a message.
func (r *Reader) emitUnlinked(ru *rule, failed bool) {
	named := !r.ID.IsZero()
	isReceive := ru.isReceive()
	switch {
	case r.Kind == evidence.Accepted:
		r.emitSend(ru)
	case named:
		r.emit()
	case !isReceive && r.Kind != evidence.Processed:
		// The ledger joins an anonymous settlement to the delivery that is its parent.
		if r.Parent.IsZero() {
			r.emitSign(0)
		} else {
			r.emit()
		}
	case isReceive && failed:
		r.emitSign(0)
	case r.batchSize == 0:
		r.emitSign(evidence.Poll)
	case r.parentMayBeProducer() && (r.batchSize <= 1 || knownRemote(r.span.Flags())):
		r.emit()
	case r.batchSize != noBatch || r.malformed:
		// What could not be read may have been the id, so this is no stranger.
		r.emitSign(0)
	case isReceive:
		r.emitSign(evidence.Poll)
	default:
		r.emit()
	}
}

// emitSend sends the acceptance of a span whose own context goes into its messages.
func (r *Reader) emitSend(ru *rule) {
	switch {
	case !r.ID.IsZero():
	case r.batchSize == 0:
		return
	case r.Self.IsZero():
		r.malformed = true
		return
	case r.batchSize > 0 && !r.Flags.Has(evidence.CreateOnly):
		r.Count = r.batchSize
	case ru.options&hiddenBatch != 0:
		r.Count = evidence.UnknownCount
	}
	r.emit()
}
