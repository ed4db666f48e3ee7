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
	// idle is the plan of a span that can be passed over. The next is then likely to be of the same sort.
	var idle *plan
	i := 0
	if s.quiet && r.OnSpan == nil {
		idle, i = s.plan, nextLikely(&r.keys, spans, 0)
	}
	for uint(i) < uint(spans.Len()) {
		span := spans.At(i)
		if p := r.scan(s.plan, span.Attributes()); p != idle {
			r.readSpan(span, p)
			r.endItem()
			i++
		} else {
			i = nextLikely(&r.keys, spans, i+1)
		}
	}
}

// match returns the first candidate that fits the span, or nil if there is none or that ignores it.
func (r *Reader) match(p *plan) (found *candidate) {
	for _, c := range r.candidatesOf(p) {
		if c.rest == nil || c.rest(r) {
			found = c
			break
		}
	}
	if r.OnSpan != nil {
		r.tell(found)
	}
	if found == nil || found.kind == 0 {
		return nil
	}
	return found
}

func (r *Reader) tell(c *candidate) {
	m := Match{Span: r.span, Scope: r.scopeSpans.Scope().Name()}
	if c != nil {
		m.Profile, m.Rule, m.Operation = c.profile, c.name, c.operationName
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

// readSpan takes a span and the plan that has its attributes.
func (r *Reader) readSpan(span ptrace.Span, p *plan) {
	if kind := span.Kind(); kind >= 0 && kind <= ptrace.SpanKindConsumer {
		p = r.after(p, fact(kind))
	}
	if span.Status().Code() == ptrace.StatusCodeError {
		p = r.after(p, factFailed)
	}
	c := p.certain
	if r.span, r.plan = span, p; c == nil || r.OnSpan != nil {
		if c = r.match(p); c == nil {
			return
		}
	}
	outcome := c.implied
	switch {
	case outcome != evidence.None || c.kind != evidence.Accepted:
	case c.failed:
		outcome = failedSendOutcome(r.span)
	case r.span.Events().Len() > 0 && threw(r.span):
		outcome = evidence.Unknown
	}
	r.observeSpan(&c.binding, outcome)
	switch {
	case r.Kind == evidence.Sign:
		r.emit()
	case c.failed && (r.Kind == evidence.Settled || r.Kind == evidence.Queued || r.Flags.Has(evidence.Renewal)):
		r.emitSign(0)
	case r.idList != nil:
		if !r.emitListed() && r.Kind != evidence.Accepted {
			r.emitSign(evidence.Poll)
		}
	case r.span.Links().Len() > 0 && c.options&ignoreLinks == 0 && r.linksAreMessages(c.rule):
		r.readLinks(c.rule, outcome, c.failed)
	case r.ID.IsZero():
		r.emitNameless(c.rule, c.failed)
	default:
		r.emit()
	}
}

// observeSpan makes the observation for the span, with any link's attributes that are laid over its own.
func (r *Reader) observeSpan(b *binding, outcome evidence.Outcome) {
	span := r.span
	r.begin(b.operation, stamp(span.EndTimestamp()), outcome)
	r.Start = min(stamp(span.StartTimestamp()), r.At)
	r.Self.Trace = evidence.TraceIDOf(span.TraceID())
	r.Self.Span = evidence.SpanIDOf(span.SpanID())
	r.Parent = evidence.SpanIDOf(span.ParentSpanID())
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

// emitNameless sends the observation of a span that has no id and no link to a message.
func (r *Reader) emitNameless(ru *rule, failed bool) {
	isReceive := ru.isReceive()
	switch {
	case r.Kind == evidence.Accepted:
		r.emitSend(ru)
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

// emitSend sends the acceptance of a nameless span whose own context goes into its messages.
func (r *Reader) emitSend(ru *rule) {
	switch {
	case r.batchSize == 0:
		return
	case r.Self.IsZero():
		r.malformed = true
		return
	case r.batchSize > 0 && !r.Flags.Has(evidence.CreateOnly):
		r.ensureDetails().Count = r.batchSize
	case ru.options&hiddenBatch != 0:
		r.ensureDetails().Count = evidence.UnknownCount
	}
	r.emit()
}
