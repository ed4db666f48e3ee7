package report

import (
	"strings"
	"time"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/verdict"
)

// QueueName is a ledger.QueueKey.
type QueueName struct {
	System    string `json:"system"`
	Namespace string `json:"namespace"`
	Queue     string `json:"queue"`
	Group     string `json:"group"`
	Class     string `json:"class"`
}

// Label is the queue's name, which some producers do not give.
func (n QueueName) Label() string {
	if n.Queue == "" {
		return "(unnamed)"
	}
	return n.Queue
}

// Qualifiers lists what else tells the queue apart.
func (n QueueName) Qualifiers() []string {
	parts := []string{n.System}
	for _, part := range [...][2]string{{"namespace", n.Namespace}, {"group", n.Group}, {"class", n.Class}} {
		if part[1] != "" {
			parts = append(parts, part[0]+" "+part[1])
		}
	}
	return parts
}

// Describe gives the label and the qualifiers.
func (n QueueName) Describe() string {
	return n.Label() + " (" + strings.Join(n.Qualifiers(), ", ") + ")"
}

// Queue is one queue at a cut.
type Queue struct {
	QueueName
	Accepted     int64            `json:"accepted"`
	Adopted      int64            `json:"adopted"`
	Items        map[string]int64 `json:"items"`
	Settled      map[string]int64 `json:"settled"`
	InGrace      int64            `json:"in_grace"`
	OpenFindings int64            `json:"open_findings"`
	Gaps         []verdict.Reason `json:"gaps"`
	SnapshotAt   time.Time        `json:"snapshot_at,omitzero"`
	Conservation Answer           `json:"conservation"`
	Starvation   Starvation       `json:"starvation"`
}

// Starvation is the starvation verdict with the facts that it rests on.
type Starvation struct {
	Answer
	OldestAge        float64 `json:"oldest_runnable_age_seconds"`
	P95Age           float64 `json:"p95_runnable_age_seconds"`
	DependencyAge    float64 `json:"oldest_dependency_age_seconds"`
	Objective        float64 `json:"objective_seconds"`
	ObjectiveVersion string  `json:"objective_version"`
	OldestWorkID     string  `json:"oldest_work_id"`
	OldestTraceID    string  `json:"oldest_trace_id"`
	OldestAttempts   int     `json:"oldest_attempts"`
	// Slots and Active are null when unknown.
	Slots         *int64    `json:"slots"`
	Active        *int64    `json:"active"`
	LastHeartbeat time.Time `json:"last_heartbeat,omitzero"`
	LastSign      time.Time `json:"last_worker_sign,omitzero"`
	LastProgress  time.Time `json:"last_progress,omitzero"`
}

// NewQueue describes a queue at a cut.
func NewQueue(q *ledger.Queue, at evidence.Time) Queue {
	oldest := newWork(q.Oldest, "")
	view := Queue{
		QueueName: QueueName(q.Key), Accepted: q.Accepted, Adopted: q.Adopted,
		Items: map[string]int64{}, Settled: map[string]int64{},
		InGrace: q.InGrace, OpenFindings: total(q.OpenFindings[:]),
		Gaps: append([]verdict.Reason{}, q.Gaps...), SnapshotAt: knownTime(q.SnapshotAt),
		Conservation: newAnswer(q.Conservation, ConservationWords(q, at)),
		Starvation: Starvation{
			Answer:    newAnswer(q.Starvation, StarvationWords(q, at)),
			OldestAge: q.OldestAge.Seconds(), P95Age: q.P95Age.Seconds(), DependencyAge: q.DependencyAge.Seconds(),
			Objective: q.Objective.Seconds(), ObjectiveVersion: q.ObjectiveVersion,
			OldestWorkID: oldest.WorkID, OldestTraceID: oldest.TraceID, OldestAttempts: q.OldestAttempts,
			LastHeartbeat: knownTime(q.Workers.LastHeartbeat), LastSign: knownTime(q.Workers.LastSign),
			LastProgress: knownTime(q.Workers.LastProgress),
		},
	}
	if q.Workers.SlotsKnown {
		view.Starvation.Slots, view.Starvation.Active = &q.Workers.Slots, &q.Workers.Active
	}
	for state, n := range q.Items {
		view.Items[ledger.State(state).String()] = n
	}
	for ending, n := range q.Settled {
		view.Settled[ledger.Ending(ending).String()] = n
	}
	return view
}

// NewQueues describes queues in the given order.
func NewQueues(queues []*ledger.Queue, at evidence.Time) []Queue {
	views := make([]Queue, len(queues))
	for i, q := range queues {
		views[i] = NewQueue(q, at)
	}
	return views
}
