// Package evidence is the vocabulary in which telemetry reaches the ledger: what was seen, where, and
// what its source cannot show. Its one encoding serves the inbox, the journal and the forward tier.
package evidence

import (
	"math"
	"time"
)

// Time is Unix nanoseconds. Zero means unknown.
type Time int64

// At converts a clock reading.
func At(t time.Time) Time { return Time(t.UnixNano()) }

// Add returns t moved by d, and stops short of overflow.
func (t Time) Add(d time.Duration) Time {
	if sum := t + Time(d); d <= 0 || sum > t {
		return sum
	}
	return math.MaxInt64 - 1
}

// Since returns how long after earlier t is, and never a negative age.
func (t Time) Since(earlier Time) time.Duration { return time.Duration(max(t-earlier, 0)) }

// UTC converts for display.
func (t Time) UTC() time.Time { return time.Unix(0, int64(t)).UTC() }

// Kind is what an observation says. Observations of one instant are applied in this order.
type Kind uint8

// The kinds of observation.
const (
	_ Kind = iota
	// Accepted is a create or send span, or work.accepted. Outcome is None, Refused or Unknown.
	Accepted
	// Blocked is work.blocked.
	Blocked
	// Queued is work.queued, or a span that shows work put back, such as a stalled job's rescue.
	Queued
	// Leased is one message named by a receive span, work.leased, or (with Renewal) a lease extension.
	Leased
	// Settled is a settle span or work.settled. Outcome is Completed, Cancelled, DeadLettered or Retry.
	Settled
	// Processed is one whole delivery. Outcome is as for Settled, or Delivered.
	Processed
	// Sign shows that a worker lives and names no work. With Poll it is one that an idle worker sends too.
	Sign
	// Heartbeat is work.heartbeat or a worker metric.
	Heartbeat
	// Depth is the broker's count of open work, unacknowledged included, in Count.
	Depth
	// SnapshotPage is one work.snapshot record.
	SnapshotPage
	// Keepalive says that a front tier still sends Source.Route here. The next follows in Count nanoseconds.
	Keepalive
	kindEnd
)

// Outcome is how a send or an attempt ended.
type Outcome uint8

// The outcomes.
const (
	None Outcome = iota
	Completed
	Cancelled
	DeadLettered
	// Delivered ends work whose outcome the source cannot show.
	Delivered
	// Retry is a failed or returned attempt.
	Retry
	// Refused is a send that definitely did not reach the queue.
	Refused
	// Unknown is a send that may have: a timeout, a broken connection, a skipped duplicate.
	Unknown
	outcomeEnd
)

// Flags qualify one observation.
type Flags uint16

// The flags.
const (
	// Reported marks a work.* log event, as opposed to a span.
	Reported Flags = 1 << iota
	// CreateOnly marks a create span, whose send may yet be refused.
	CreateOnly
	// ParentIsLocal says that Parent is known to be in the same process, so it is no sign of a producer.
	ParentIsLocal
	// Renewal marks a lease extension, which is not a new delivery.
	Renewal
	// Poll marks a sign that an idle worker sends too, such as an empty poll.
	Poll
	// Verified is work.verified.
	Verified
	// Deferred marks an acceptance that is delayed for a time that the source does not show.
	Deferred
	// ProducerUnsampled says that flags or trace state show the linked producer to be sampled apart.
	ProducerUnsampled
	// LinksDropped says that the span named fewer messages than it handled, for lack of room.
	LinksDropped
	// Restamped marks an observation whose own time was unusable. The engine sets it.
	Restamped
)

// Has reports whether any flag of other is set.
func (f Flags) Has(other Flags) bool { return f&other != 0 }

// UnknownCount is the Count of a send that may carry any number of messages.
const UnknownCount = -1

// Observation is one fact about one message, batch, worker or queue. Unknown fields are zero.
type Observation struct {
	Source *Source
	// At is when the fact became known: a span's end or a record's time.
	At Time
	// Start is the span's start.
	Start   Time
	Kind    Kind
	Outcome Outcome
	Flags   Flags
	// Threshold is the top 16 bits of the span's sampling threshold (ot=th), rounded up. Zero keeps all.
	Threshold uint16
	// Attempt is the number of this delivery from 1; on Queued, the deliveries so far.
	Attempt uint16

	// ID is the message's best id.
	ID ID
	// Self is the span that made the observation, or that a log record was written in.
	Self Context
	// Parent is Self's parent. It is a delivery's creation context if Link is not.
	Parent SpanID
	// Link is the linked span that stands for this message. On Accepted, the creation context is Link
	// if there is one, else Self. On Settled and renewals it may also be the delivery's span.
	Link Context
	// Details may be nil. Detail reads them either way.
	Details *Details
}

// Details are the facts that most observations lack. They lie apart so that the rest take little cache.
type Details struct {
	// Aliases are further ids of the same message.
	Aliases []ID
	// Count is, on Accepted without an ID, the messages behind the one context: 0 or 1 for a single
	// one, or UnknownCount. On Depth it is the depth.
	Count int64
	// Offset is a delivery's position in Source.Partition, plus one.
	Offset int64
	// EnqueuedAt is when the broker took the message, if a delivery shows it.
	EnqueuedAt     Time
	EligibleAt     Time
	LeaseExpiresAt Time
	// Dependency is set on Blocked, and on an acceptance that begins blocked.
	Dependency *Dependency
	// Slots and Active are a heartbeat's figures plus one, so that zero is unknown.
	Slots, Active uint32
	Page          *Page
}

// Dependency is what blocked work waits for.
type Dependency struct {
	Kind, Owner string
	Deadline    Time
}

// Stops reports whether the dependency can stop the starvation clock: it has an owner and a deadline.
func (d Dependency) Stops() bool { return d.Owner != "" && d.Deadline != 0 }

// noDetails is never written.
var noDetails Details

// Detail returns the details for reading, and never nil.
func (o *Observation) Detail() *Details {
	if o.Details == nil {
		return &noDetails
	}
	return o.Details
}

// Clear zeroes the details, and keeps the memory of their aliases.
func (d *Details) Clear() {
	aliases := d.Aliases[:0]
	*d = Details{}
	d.Aliases = aliases
}

// isSound reports whether an observation that was decoded is one that could have been made.
func (o *Observation) isSound() bool {
	return o.Kind != 0 && o.Kind < kindEnd && o.Outcome < outcomeEnd && (o.Kind == SnapshotPage) == (o.Detail().Page != nil)
}

// ParentContext returns the parent span's context, or zero for a root.
func (o *Observation) ParentContext() Context {
	if o.Parent.IsZero() {
		return Context{}
	}
	return Context{o.Self.Trace, o.Parent}
}

// Began returns the span's start, or the record's time.
func (o *Observation) Began() Time {
	if o.Start != 0 {
		return o.Start
	}
	return o.At
}

// Sink takes observations. It must keep neither an observation nor its details, which the caller reuses.
type Sink interface {
	Add(*Observation)
}
