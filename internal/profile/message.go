package profile

import (
	"cmp"
	"math"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/workledger/workledger/internal/evidence"
)

// message is the observation being made, with what was read on the way to it.
type message struct {
	evidence.Observation
	// batchSize is noBatch unless the span gives one.
	batchSize int64
	// idList is the attribute that lists the messages' ids, if there is one.
	idList *key
	// These are room for the observation's parts.
	details    evidence.Details
	dependency evidence.Dependency
}

const noBatch = -1

// begin starts an observation. Outcome is what the span's status or the rule implies.
func (r *Reader) begin(op operation, at evidence.Time, outcome evidence.Outcome) {
	r.Observation = evidence.Observation{}
	r.Kind, r.Flags, r.At, r.Outcome, r.batchSize = op.kind, op.flags, at, outcome, noBatch
	r.idList = nil
}

// readFields fills the observation from the attributes last scanned. An unusable value is left
// out, and an unusable name leaves it without a source.
func (r *Reader) readFields(b *binding) {
	if b.resource != r.resourceNumber {
		b.resource, b.resourceBranch = r.resourceNumber, cmp.Or(r.descend(&b.sources, b.shared), &deadEnd)
	}
	// Only the end of a path has a source.
	reached, done := b.resourceBranch.follow(b.names)
	source := reached.source
	if source == nil {
		if source = r.findSource(b, reached, done); source == nil {
			r.malformed = true
			return
		}
	}
	r.Source = source
	if text := *b.plainID; text == "" || len(text) > r.set.maxIDBytes {
		r.readDetails(b.details)
	} else if r.ID.Pack(text, b.plainRole); len(b.details) > 1 {
		r.readDetails(b.details[1:])
	}
}

func (r *Reader) readDetails(details []boundField) {
	for i := range details {
		r.readDetail(&details[i])
	}
}

func (r *Reader) readDetail(detail *boundField) {
	if detail.field == fieldIDs {
		r.idList = detail.places[0].key
		return
	}
	switch v := r.first(detail.places); {
	case !v.present():
	case detail.role != 0:
		r.addID(v, detail.role)
	case !r.setField(detail.field, v):
		r.malformed = true
	}
}

func (r *Reader) setField(f field, v value) (ok bool) {
	switch f {
	case fieldOffset:
		return r.setOffset(v)
	case fieldCount:
		var n int64
		if n, ok = v.count(math.MaxInt32); ok {
			r.batchSize = n
		}
	case fieldAttemptsBefore:
		if r.Attempt, ok = v.attempt(); ok && r.Kind != evidence.Queued {
			r.Attempt++
		}
	case fieldAttempt:
		r.Attempt, ok = v.attempt()
	case fieldMaxAttempts:
		var limit uint16
		if limit, ok = v.attempt(); r.Outcome == evidence.Retry && limit > 0 && r.Attempt >= limit {
			r.Outcome = evidence.DeadLettered
		}
	case fieldEnqueuedAt:
		r.ensureDetails().EnqueuedAt, ok = v.time()
	case fieldEligibleAt:
		r.ensureDetails().EligibleAt, ok = v.time()
	case fieldLeaseSeconds:
		length, ok := v.seconds()
		if length > 0 && r.At > 0 && r.At < farFuture {
			r.ensureDetails().LeaseExpiresAt = r.At.Add(length)
		}
		return ok
	case fieldLeaseExpiresAt:
		r.ensureDetails().LeaseExpiresAt, ok = v.time()
	case fieldOutcome:
		var outcome evidence.Outcome
		if outcome, ok = attemptOutcomes[britishSpelling(v.text)]; ok {
			r.Outcome = outcome
		}
	case fieldVerified:
		var verified bool
		if verified, ok = v.boolean(); verified {
			r.Flags |= evidence.Verified
		}
	case fieldDependencyKind, fieldDependencyOwner, fieldDependencyDeadline:
		return r.setDependency(r.ensureDependency(), f, v)
	case fieldSlots, fieldActive:
		return r.setFigure(f, v)
	}
	return ok
}

func britishSpelling(outcome string) string {
	if outcome == "canceled" { //nolint:misspell // the spelling that is also accepted
		return "cancelled"
	}
	return outcome
}

func (r *Reader) addID(v value, role evidence.Role) {
	if len(v.text) > r.set.maxIDBytes {
		r.malformed = true
	} else {
		r.addAlias(v.id(role))
	}
}

// addAlias relies on ids being read best first.
func (r *Reader) addAlias(id evidence.ID) {
	if r.ID.IsZero() {
		r.ID = id
	} else if id.Form != r.ID.Form || id.Packed != r.ID.Packed || id.Long != r.ID.Long {
		d := r.ensureDetails()
		d.Aliases = append(d.Aliases, id)
	}
}

// setOffset takes a negative offset, or one without a partition, as unknown.
func (r *Reader) setOffset(v value) bool {
	offset, ok := v.integer()
	if ok && offset >= 0 && offset < math.MaxInt64 && r.Source.Partition != "" {
		r.addAlias(evidence.PositionID(r.Source.Partition, offset))
		if r.Kind != evidence.Accepted {
			r.ensureDetails().Offset = offset + 1
		}
	}
	return ok
}

func (r *Reader) ensureDetails() *evidence.Details {
	if r.Details == nil {
		r.details.Clear()
		r.Details = &r.details
	}
	return r.Details
}

func (r *Reader) ensureDependency() *evidence.Dependency {
	d := r.ensureDetails()
	if d.Dependency == nil {
		r.dependency, d.Dependency = evidence.Dependency{}, &r.dependency
	}
	return d.Dependency
}

func (r *Reader) setDependency(d *evidence.Dependency, f field, v value) (ok bool) {
	switch f {
	case fieldDependencyKind:
		d.Kind, ok = r.shortText(v)
	case fieldDependencyOwner:
		d.Owner, ok = r.shortText(v)
	default:
		d.Deadline, ok = v.time()
	}
	return ok
}

func (r *Reader) setFigure(f field, v value) bool {
	n, ok := v.count(math.MaxUint32 - 1)
	switch {
	case !ok:
	case f == fieldSlots:
		r.ensureDetails().Slots = uint32(n) + 1
	default:
		r.ensureDetails().Active = uint32(n) + 1
	}
	return ok
}

// shortText returns a name as valid UTF-8, unless it is too long.
func (r *Reader) shortText(v value) (string, bool) {
	if len(v.text) > r.set.maxIDBytes {
		return "", false
	}
	return validText(v.String()), true
}

// emitListed sends the observation once for each id in the span's list, and reports whether there were any.
func (r *Reader) emitListed() (emitted bool) {
	list := &r.slots[r.idList.present]
	emitOne := func(element value) {
		r.ID, r.details.Aliases = evidence.ID{}, r.details.Aliases[:0]
		if r.addID(element, evidence.MessageID); !r.ID.IsZero() {
			r.emit()
			emitted = true
		}
	}
	if list.text != "" || list.other.Type() != pcommon.ValueTypeSlice {
		emitOne(list.value())
		return emitted
	}
	for _, element := range list.other.Slice().All() {
		emitOne(valueOf(element))
	}
	return emitted
}
