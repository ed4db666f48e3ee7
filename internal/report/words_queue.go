package report

import (
	"fmt"
	"slices"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/verdict"
)

var gapWords = map[verdict.Reason]Words{
	verdict.Capacity: {
		"The ledger reached one of its limits and turned work away.",
		"Raise the limit under limits, or set ignore on queues that need no ledger.",
	},
	verdict.Downtime: {
		"The ledger was away for longer than lateness, and may have missed evidence.",
		"This clears by itself. A snapshot from the broker settles the work of that time.",
	},
	verdict.NoTelemetry: {
		"Telemetry has stopped, or what arrives is an old backlog. The queue's route may also have moved to another ledger.",
		"Check the exporters and Collectors between the application and this ledger.",
	},
	verdict.ClockSkew: {
		"Some evidence carries times that are far from the ledger's clock.",
		"Check the clocks of the producers, the workers and the Collector.",
	},
	verdict.Sampled: {
		"Producers and workers are sampled independently, so an absent span proves nothing.",
		"Send every messaging span to the ledger, and sample after it.",
	},
	verdict.TelemetryLoss: {
		"Spans or links are being lost on their way here, enough to explain work that looks lost.",
		"Check the SDKs' export queues and link limits, and the Collectors' refused and dropped spans.",
	},
	verdict.IncompleteSnapshot: {
		"The last snapshot lacks pages or could not be read, so it proves no absence.",
		"Check the logs of whatever takes the snapshots, and the size limits on the way here.",
	},
	verdict.NoConsumerSeen: {
		"Work is being accepted, but no consumer of this queue has ever been seen.",
		"Check that the workers run and send their telemetry to this ledger, not to another replica. Declare them with groups to have their absence reported, " +
			"or set ignore on a queue that nobody reads, such as one for dead letters.",
	},
	verdict.OutcomeNotVisible: {
		"Deliveries are seen, but this instrumentation does not show how they end.",
		"Report work.settled from the workers, or take snapshots of the broker.",
	},
	verdict.NoQueueEvidence: {
		"Some open work is only presumed to be in the queue: nothing vouches for it, and nothing accuses it. " +
			"It may also be a long job that is still running, or a message that this subscription filters out.",
		"Check the queue in the broker. Snapshots let the ledger tell waiting work from lost work.",
	},
}

// splitTelemetryRatio is more loss than overload usually gives, and less than two replicas' half.
const splitTelemetryRatio = 0.2

// GapWords describes one gap of a queue.
func GapWords(q *ledger.Queue, gap verdict.Reason) Words {
	if gap == verdict.TelemetryLoss && q.LossRatio > splitTelemetryRatio {
		return Words{
			fmt.Sprintf("The producer's span never came for %.0f%% of recent deliveries. "+
				"The likely cause is plain Collector replicas without a front tier, each seeing a part of the telemetry.", 100*q.LossRatio),
			"Run one ledger, or put a front tier (mode: forward) before the replicas. With one Collector, look for sampling or dropped spans ahead of it.",
		}
	}
	if gap == verdict.NoQueueEvidence && q.Accepted == 0 && q.Adopted > 0 {
		return Words{
			"Work is delivered, but no acceptance of it is ever seen, so a loss would not show.",
			"Instrument the producers, and check that they send their telemetry to this ledger and not to another replica.",
		}
	}
	return gapWords[gap]
}

// ConservationWords describes a queue's conservation verdict at a cut.
func ConservationWords(q *ledger.Queue, at evidence.Time) Words {
	v := q.Conservation
	switch {
	case v.Name.Violated():
		var counts []string
		for i, kind := range verdict.Accusations {
			n, place := q.OpenFindings[i], len(counts)
			if kind == v {
				place = 0
			}
			if n > 0 {
				counts = slices.Insert(counts, place, fmt.Sprintf("%s %s (%s).", Count(n, "item"), accusations[kind.Reason].plural, kind.Confidence))
			}
		}
		return Words{sentences(counts...), accusations[v.Reason].next}
	case v.Name == verdict.Unverifiable:
		return GapWords(q, v.Reason)
	case v.Reason == verdict.BackedBySnapshot:
		return Words{Seen: "All accepted work is accounted for, backed by the broker's snapshot of " + Age(at.Since(q.SnapshotAt)) + " ago."}
	case v.Reason == verdict.PresumedQueued:
		return Words{Seen: "Nothing suggests a loss. Work not yet delivered is presumed to be in the queue; no snapshot shows it."}
	}
	return Words{Seen: "All accepted work is accounted for."}
}

// starvationWords is by reason. A gap's words are in gapWords.
var starvationWords = map[verdict.Reason]Words{
	verdict.NoEligibility: {
		"Some open work has neither a time of eligibility nor a dependency with an owner and a deadline, so its wait cannot be judged.",
		"Report work.eligible_at, or give each dependency an owner and a deadline.",
	},
	verdict.OvertakenWork: {
		"Later work has been delivered ahead of earlier work, which may be starving rather than lost.",
		"Look the overtaken work up in the broker, and check its priority or delay.",
	},
	verdict.Backlog: {
		"Only backlog of unknown age is being delivered.",
		"This clears when the workers reach work that the ledger saw accepted. Until then, check the backlog's age in the broker. " +
			"If it lasts, check that the producers send their telemetry to this ledger, not to another replica.",
	},
	verdict.Empty:           {Seen: "No work is open."},
	verdict.WithinObjective: {Seen: "No runnable work has waited longer than the objective."},
	verdict.OnDependency:    {Seen: "Nothing is runnable: open work waits on a dependency with an owner and a future deadline."},
	verdict.OnDelay:         {Seen: "Nothing is runnable: open work is delayed or backing off."},
	verdict.AttemptsUsedUp: {
		"The oldest item has used up its attempts and is still in the queue.",
		"Read its last error, and move that one item aside. More workers will not help.",
	},
	verdict.NoWorkerSign: {
		"Work is waiting and there is no recent sign of a worker.",
		"Check that the workers run, and that they reach the broker and this Collector.",
	},
	verdict.SlotsBusy: {
		"Every worker slot is busy and work is finishing, but too slowly.",
		"Add slots or workers, or admit less work.",
	},
	verdict.SlotsBusyNoResult: {
		"Every worker slot is busy and nothing has finished lately.",
		"See what the running jobs wait for before restarting a worker. More workers may stall in the same way.",
	},
	verdict.FreeSlot: {
		"A worker has a free slot, yet runnable work is not handed to it.",
		"Check the dispatcher: whether the queue is paused, and what the workers subscribe to. More workers will not help.",
	},
	verdict.SlotsUnknown: {
		"A worker lives, but work starts too late.",
		"Check whether the workers are saturated. With work.worker.slots and work.worker.active reported, the ledger can name the cause.",
	},
}

// StarvationCause describes a queue's starvation verdict without its figures.
func StarvationCause(q *ledger.Queue) Words {
	if w, known := starvationWords[q.Starvation.Reason]; known {
		return w
	}
	return GapWords(q, q.Starvation.Reason)
}

// StarvationWords describes a queue's starvation verdict at a cut, with the facts that it rests on.
func StarvationWords(q *ledger.Queue, at evidence.Time) Words {
	w := StarvationCause(q)
	if q.Oldest != (ledger.Work{}) || q.OldestAge > 0 {
		attempts := "with no attempt yet"
		if q.OldestAttempts > 0 {
			attempts = "after " + Count(int64(q.OldestAttempts), "attempt")
		}
		w.Seen = sentences(w.Seen, fmt.Sprintf("The oldest runnable work, %s, has waited %s against an objective of %s, %s.",
			subject(q.Oldest), Age(q.OldestAge), Age(q.Objective), attempts), workerWords(&q.Workers, at))
	}
	return w
}

func workerWords(w *ledger.Workers, at evidence.Time) string {
	text := "Slots are unknown"
	if w.SlotsKnown {
		text = fmt.Sprintf("%d of %s busy", w.Active, Count(w.Slots, "slot"))
	}
	ago := func(what string, t evidence.Time) string { return "; last " + what + " " + Age(at.Since(t)) + " ago" }
	switch {
	case w.LastHeartbeat != 0:
		text += ago("heartbeat", w.LastHeartbeat)
	case w.LastSign != 0:
		text += "; no heartbeat" + ago("sign of a worker", w.LastSign)
	default:
		text += "; no heartbeat or other sign of a worker"
	}
	if w.LastProgress != 0 {
		text += ago("progress", w.LastProgress)
	}
	return text + "."
}
