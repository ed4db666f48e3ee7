package ledger

import (
	"time"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/verdict"
)

// Undelivered notices store these types with encoding/gob, so their fields are part of the stored format.

// QueueKey names the unit that gets a verdict.
type QueueKey struct {
	System, Namespace, Queue, Group, Class string
}

// State is where an open item is.
type State uint8

// The states of open work.
const (
	StateQueued State = iota
	StateDelayed
	StateBlocked
	StateLeased
	StateRetrying
	StateOvertaken
	// StateUnaccounted is work that would be suspected missing if a gap did not explain it.
	StateUnaccounted
	StateMissing
	StateLeaseExpired
	StateHeld
	NumStates
)

func (s State) String() string {
	return [NumStates]string{
		"queued", "delayed", "blocked", "leased", "retrying", "overtaken", "unaccounted", "missing", "lease_expired", "held",
	}[s]
}

// Ending is how an item left the books.
type Ending uint8

// The endings.
const (
	EndCompleted Ending = iota
	EndCancelled
	EndDeadLettered
	EndDelivered
	EndDeparted
	EndWrittenOff
	NumEndings
)

func (e Ending) String() string {
	return [NumEndings]string{"completed", "cancelled", "dead_lettered", "delivered", "departed", "written_off"}[e]
}

// Cut is the state of every queue at one time. It shares no memory that the ledger changes.
type Cut struct {
	At evidence.Time
	// Queues is sorted by key.
	Queues []Queue
}

// Queue is one queue at a cut.
type Queue struct {
	Key QueueKey
	// Since is when the queue was first seen.
	Since evidence.Time
	// Accepted and Settled count from then. They can step back by a little, when
	// later evidence shows a send refused, a completion returned, or two entries to be one job.
	Accepted int64
	Settled  [NumEndings]int64
	// Adopted counts work that was met without its acceptance, phantoms included.
	Adopted int64
	Items   [NumStates]int64
	// InGrace counts open items that nothing vouches for and that more time could turn into findings.
	InGrace int64
	// Findings counts the findings opened under each verdict, and OpenFindings those that have it now.
	Findings, OpenFindings verdict.Tally

	Conservation, Starvation verdict.Verdict
	// Gaps holds the gaps in force.
	Gaps []verdict.Reason
	// LossRatio is the share of recent deliveries whose producer span never came. A large share
	// suggests Collector replicas that each see a part of the telemetry.
	LossRatio float64

	Objective        time.Duration
	ObjectiveVersion string
	// OldestAge and P95Age are of runnable work, and DependencyAge of the longest blocked item.
	OldestAge, P95Age, DependencyAge time.Duration
	// Oldest and OldestAttempts are of the oldest runnable item.
	Oldest         Work
	OldestAttempts int
	Workers        Workers
	StartDelay     Histogram
	// SnapshotAt is the time of the last complete snapshot.
	SnapshotAt evidence.Time
}

// Workers is what is known of a queue's workers.
type Workers struct {
	// Slots and Active are sums over the workers with a fresh heartbeat, if SlotsKnown.
	SlotsKnown                            bool
	Slots, Active                         int64
	LastHeartbeat, LastSign, LastProgress evidence.Time
}

// Work identifies an item. ID is empty where only a creation context names it.
type Work struct {
	ID string
	// Context is the producer's span or, for work that has neither that nor an id, the span that delivered it.
	Context evidence.ContextBytes
}

// StartDelayBounds are the upper bounds of the start delay's buckets.
var StartDelayBounds = [...]time.Duration{
	10 * time.Millisecond, 100 * time.Millisecond, time.Second, 5 * time.Second, 15 * time.Second,
	time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour, 6 * time.Hour,
}

// Histogram counts the waits from eligibility to first delivery. The last bucket has no upper bound.
type Histogram struct {
	Counts     [len(StartDelayBounds) + 1]uint64
	SumSeconds float64
	// Exemplar is the longest wait of the last cut that had one with a creation context.
	Exemplar Exemplar
}

// Exemplar is one measured wait.
type Exemplar struct {
	At      evidence.Time
	Delay   time.Duration
	Context evidence.ContextBytes
}

// FindingState is where a finding is in its life.
type FindingState string

// The states of a finding.
const (
	FindingOpen     FindingState = "open"
	FindingResolved FindingState = "resolved"
	FindingExpired  FindingState = "expired"
)

// Finding is an accusation about one item.
type Finding struct {
	// ID is the same in every run over the same evidence.
	ID      string
	State   FindingState
	Verdict verdict.Verdict
	Queue   QueueKey
	Work    Work
	// AcceptedAt is zero for work that was never accepted.
	AcceptedAt evidence.Time
	// EvidenceAt is the time of what the finding rests on: the snapshot, the overtaking, the lease's end, the delivery.
	EvidenceAt evidence.Time
	// OpenedAt and ChangedAt are cuts.
	OpenedAt, ChangedAt evidence.Time
	Attempts            int
}

// Events is what changed in one cut.
type Events struct {
	At evidence.Time
	// Findings holds each finding that opened, changed its verdict or closed, as it now stands.
	Findings  []Finding
	Overdue   []Overdue
	WriteOffs []WriteOff
}

// Overdue is a dependency whose deadline has passed.
type Overdue struct {
	Queue      QueueKey
	Work       Work
	Dependency evidence.Dependency
}

// WriteOff is the open work that one queue gave up on in one cut, for one reason.
type WriteOff struct {
	Queue QueueKey
	// Reason is the gap that hid the work's fate, or the reason of the finding that expired.
	Reason verdict.Reason
	Count  int64
	// Examples holds the first few.
	Examples []Work
}

// Item is one queue's account of one piece of work, for people who ask about it.
type Item struct {
	Queue   QueueKey
	Work    Work
	Aliases []string
	// State is a State's name while the item is Open, and an Ending's name or "refused" afterwards.
	State    string
	Open     bool
	Attempts int
	// Timeline is in order of time. It holds what the ledger keeps, not every observation.
	Timeline   []Moment
	Dependency *evidence.Dependency
	Findings   []Finding
}

// Moment is one point of an item's timeline.
type Moment struct {
	At evidence.Time
	// What is a few plain words, such as "accepted" or "absent from a snapshot".
	What string
	// Span is set where a span shows the moment.
	Span [8]byte
}
