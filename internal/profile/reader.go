package profile

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/workledger/workledger/internal/evidence"
)

// Stats counts what a call did.
type Stats struct {
	// Items is the spans, records or points looked at, and Malformed those with something unusable in them.
	Items, Observations, Malformed int64
}

// Add adds other to s.
func (s *Stats) Add(other Stats) {
	s.Items += other.Items
	s.Observations += other.Observations
	s.Malformed += other.Malformed
}

// Reader turns telemetry into evidence, and never changes it. It is not safe for concurrent use.
type Reader struct {
	// OnSpan, if set, is called for each span that a rule matches, and for each that looks like a messaging
	// span and matches none. The span's observations reach the sink after the call.
	OnSpan func(Match)

	set   *Set
	plans map[string]*plan
	// blank is the plan that has no facts.
	blank   *plan
	scopes  map[string]*scope
	sources sourceTable
	digits  [20]byte

	sink  evidence.Sink
	stats Stats

	// What is being read. Outside Traces, the span is the empty one in noSpans.
	resource       pcommon.Resource
	resourceNumber uint64
	resourceValues []resourceValue
	resourceSpans  ptrace.ResourceSpans
	scopeSpans     ptrace.ScopeSpans
	span           ptrace.Span
	noSpans        ptrace.ResourceSpans
	plan           *plan
	slots          []slot
	// shadowed restores slots after a link's attributes were laid over them.
	shadowed []shadowedSlot

	message
	malformed bool

	// keys is a copy, which spares the scan a register.
	keys sieve
}

// slot holds the value of a known attribute: as text, or if that is empty in other.
type slot struct {
	text  string
	other pcommon.Value
}

func slotOf(attribute pcommon.Value) slot { return slot{attribute.Str(), attribute} }

func (s *slot) value() value {
	if s.text != "" {
		return value{text: s.text}
	}
	return valueOf(s.other)
}

type resourceValue struct {
	value
	read bool
}

// NewReader returns a reader, whose caches are bounded.
func (s *Set) NewReader() *Reader {
	r := &Reader{
		set: s, keys: s.words.table.sieve,
		resourceValues: make([]resourceValue, len(s.resourceKeys)), noSpans: ptrace.NewResourceSpans(),
		slots: make([]slot, s.words.count),
	}
	r.noSpans.ScopeSpans().AppendEmpty().Spans().AppendEmpty()
	r.leaveSpans()
	r.forgetPlans()
	r.sources.reset()
	return r
}

// finish ends a call, and lets go of its telemetry.
func (r *Reader) finish() Stats {
	stats := r.stats
	clear(r.slots)
	clear(r.shadowed[:cap(r.shadowed)])
	r.enterResource(pcommon.Resource{})
	r.sink, r.stats = nil, Stats{}
	r.leaveSpans()
	return stats
}

func (r *Reader) leaveSpans() {
	r.resourceSpans = r.noSpans
	r.scopeSpans = r.noSpans.ScopeSpans().At(0)
	r.span = r.scopeSpans.Spans().At(0)
}

func (r *Reader) enterResource(resource pcommon.Resource) {
	r.resource = resource
	r.resourceNumber++
	clear(r.resourceValues)
}

func (r *Reader) resourceAttribute(index int) value {
	cached := &r.resourceValues[index]
	if !cached.read {
		*cached = resourceValue{attribute(r.resource.Attributes(), r.set.resourceKeys[index]), true}
	}
	return cached.value
}

// bindAttributes prepares to read a log record or a metric's point by a rule.
func (r *Reader) bindAttributes(attributes pcommon.Map, ru *rule) *binding {
	r.plan = r.scan(r.blank, attributes)
	return r.binding(ru)
}

// emit sends the observation, unless its source was unusable.
func (r *Reader) emit() {
	if r.Source != nil {
		r.stats.Observations++
		r.sink.Add(&r.Observation)
	}
}

// emitSign sends the observation as a mere sign of a worker.
func (r *Reader) emitSign(flags evidence.Flags) {
	r.Observation = evidence.Observation{
		Source: r.Source, At: r.At, Start: r.Start, Kind: evidence.Sign, Flags: r.Flags&signFlags | flags,
		Threshold: r.Threshold, Self: r.Self, Parent: r.Parent,
	}
	r.emit()
}

const signFlags = evidence.Reported | evidence.ParentIsLocal | evidence.LinksDropped

// endItem counts the item just read as malformed, if any part of it was.
func (r *Reader) endItem() {
	if r.malformed {
		r.stats.Malformed++
		r.malformed = false
	}
}
