package worksnapshotreceiver

import (
	"time"
	"uuid"
)

const (
	// firstLookback is how far back a first read lists ended jobs, to settle
	// those that ended while the Collector was restarting.
	firstLookback = 5 * time.Minute
	// maxQueues bounds the queues that one receiver remembers.
	maxQueues = 10_000
	// forgetQueueAfter is how long a queue of which the broker shows no trace still gets snapshots.
	forgetQueueAfter = 24 * time.Hour
)

type jobState string

const (
	stateQueued       jobState = "queued"
	stateLeased       jobState = "leased"
	stateBlocked      jobState = "blocked"
	stateCompleted    jobState = "completed"
	stateCancelled    jobState = "cancelled"
	stateDeadLettered jobState = "dead_lettered"
)

func (s jobState) open() bool {
	return s == stateQueued || s == stateLeased || s == stateBlocked
}

func (s jobState) ended() bool {
	return s == stateCompleted || s == stateCancelled || s == stateDeadLettered
}

// micros is a time in Unix microseconds. Zero is unknown.
type micros int64

func microsOf(t time.Time) micros { return micros(t.UnixMicro()) }

func (m micros) add(d time.Duration) micros { return m + micros(d.Microseconds()) }

// row is one job, as a page's body spells it.
type row struct {
	ID                 string   `json:"id"`
	State              jobState `json:"state"`
	Class              string   `json:"class,omitempty"`
	Attempt            int      `json:"attempt,omitempty"`
	AcceptedAt         micros   `json:"accepted_at,omitempty"`
	EligibleAt         micros   `json:"eligible_at,omitempty"`
	LeaseExpiresAt     micros   `json:"lease_expires_at,omitempty"`
	DependencyKind     string   `json:"dependency_kind,omitempty"`
	DependencyOwner    string   `json:"dependency_owner,omitempty"`
	DependencyDeadline micros   `json:"dependency_deadline,omitempty"`
	Traceparent        string   `json:"traceparent,omitempty"`
}

// block names what a job waits on, for a broker that records no deadline.
func (r *row) block(kind, owner string, timeout time.Duration) {
	r.DependencyKind, r.DependencyOwner = kind, owner
	r.DependencyDeadline = max(r.AcceptedAt, r.EligibleAt).add(timeout)
	r.EligibleAt = 0
}

// snapshot is one queue's listing while it is being sent.
type snapshot struct {
	id    string
	queue string
	at    time.Time // by the broker's clock
	skew  time.Duration
	// terminalSince promises that every job that ended since then is listed.
	// It is zero where that cannot be promised.
	terminalSince time.Time

	pagesSent int
	unsent    []row
}

func newSnapshot(queue string, at time.Time, skew time.Duration, terminalSince time.Time) *snapshot {
	if !terminalSince.Before(at) {
		terminalSince = time.Time{}
	}
	return &snapshot{id: uuid.New().String(), queue: queue, at: at, skew: skew, terminalSince: terminalSince}
}

// nextLookback is how far back the read after one at the given time must list
// ended jobs. Work accepted within the skew of a snapshot is first judged by
// the next one, and the clock that timed its acceptance may be off as well.
func nextLookback(at time.Time, readSkew, clockSkew time.Duration) time.Time {
	return at.Add(-readSkew - clockSkew)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}
