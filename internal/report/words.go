package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/verdict"
)

// Words is a verdict or a finding in plain sentences.
type Words struct {
	// Seen says what the evidence shows.
	Seen string `json:"seen"`
	// Next is the next check to make. It is empty where there is nothing to do.
	Next string `json:"next"`
}

// String joins both parts, as for the body of a log.
func (w Words) String() string {
	if w.Next == "" {
		return w.Seen
	}
	return w.Seen + " Next: " + w.Next
}

// WorkName names an item by its id or, where it has none, by its creation context.
func WorkName(w ledger.Work) string {
	switch {
	case w.ID != "":
		return w.ID
	case w.Context.IsZero():
		return "(unnamed)"
	}
	return fmt.Sprintf("trace %x span %x", w.Context.Trace, w.Context.Span)
}

// subject names an item inside a sentence.
func subject(w ledger.Work) string {
	switch {
	case w == ledger.Work{}:
		return "without an id"
	case w.ID == "":
		return "of " + WorkName(w)
	}
	return strconv.Quote(w.ID)
}

// Age spells a duration in its two largest units, such as 45s, 14m 3s or 2d 1h.
func Age(d time.Duration) string {
	const day = 24 * time.Hour
	pair := func(large, small time.Duration, largeUnit, smallUnit string) string {
		if rest := d % large / small; rest != 0 {
			return fmt.Sprintf("%d%s %d%s", d/large, largeUnit, rest, smallUnit)
		}
		return fmt.Sprintf("%d%s", d/large, largeUnit)
	}
	switch {
	case d >= day:
		return pair(day, time.Hour, "d", "h")
	case d >= time.Hour:
		return pair(time.Hour, time.Minute, "h", "m")
	case d >= time.Minute:
		return pair(time.Minute, time.Second, "m", "s")
	case d >= time.Second:
		return d.Truncate(time.Second).String()
	}
	return d.Truncate(time.Millisecond).String()
}

// Count spells a number of things, as in "1 item" and "3 items".
func Count(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func clock(t evidence.Time) string { return t.UTC().Format(time.RFC3339) }

// atClock is " at TIME", or nothing for an unknown time.
func atClock(t evidence.Time) string {
	if t == 0 {
		return ""
	}
	return " at " + clock(t)
}

// sentences joins the parts that are not empty.
func sentences(parts ...string) string {
	var text strings.Builder
	for _, part := range parts {
		if part != "" && text.Len() > 0 {
			text.WriteByte(' ')
		}
		text.WriteString(part)
	}
	return text.String()
}

// accusation holds the words for one reason of a finding. predicate completes "Work X ...", with one
// %s for the time of the evidence; plural completes "3 items ...".
type accusation struct{ predicate, plural, next string }

var accusations = map[verdict.Reason]accusation{
	verdict.AbsentFromSnapshot: {
		"is not in the broker's snapshot%s, and nothing shows that it ended",
		"accepted but absent from the broker's snapshot",
		"Look the id up in the broker, its dead-letter queue and the worker's logs. Send it again only once you know that it did not run.",
	},
	verdict.Overtaken: {
		"was never delivered, and later work overtook it%s",
		"never delivered, and overtaken by later work",
		"Look the id up in the broker and its dead-letter queue: it may be delayed or of low priority. If it is gone, check the worker's logs before sending it again.",
	},
	verdict.Drained: {
		"was never delivered, and the broker reported the queue empty%s",
		"never delivered, though the broker reports the queue empty",
		"Check for a purge, an expiry or a length limit on the queue, and search the worker's logs for the id before sending it again.",
	},
	verdict.OpenAndTerminal: {
		"is in two places: the broker's snapshot%s lists it twice, or as open after it ended",
		"in two places at once",
		"Check whether the acknowledgement reached the broker, and whether a second run would do harm, before a worker takes it again.",
	},
	verdict.CompletedTwice: {
		"was completed by two distinct deliveries, the second%s",
		"completed twice",
		"Check whether its side effects happened twice, and whether the lease is shorter than the job.",
	},
	verdict.NoReturn: {
		"was leased until its lease ran out%s, and has not been renewed, settled or seen in the queue since",
		"on a lease that ran out, with no sign of return",
		"Check whether the worker that held it still runs, and why the broker has not put it back in the queue.",
	},
	verdict.NeverAccepted: {
		"turned up%s, but nothing shows that it was ever accepted",
		"seen without ever having been accepted",
		"Find who sent it: a producer without instrumentation, a replay or a manual insert. Do not delete it to balance the counts.",
	},
	verdict.RefusedSend: {
		"was delivered%s, although its send was refused",
		"delivered although the send was refused",
		"The producer believes that it failed: check whether it sent the work again under another id.",
	},
}

// FindingWords describes a finding as it now stands.
func FindingWords(f *ledger.Finding) Words {
	a := accusations[f.Verdict.Reason]
	work := "Work " + subject(f.Work)
	if f.AcceptedAt != 0 {
		work += ", accepted" + atClock(f.AcceptedAt) + ","
	}
	claim := work + " " + fmt.Sprintf(a.predicate, atClock(f.EvidenceAt)) + "."
	switch f.State {
	case ledger.FindingResolved:
		return Words{Seen: fmt.Sprintf("Work %s is no longer reported as %s: later evidence disproved or ended the finding.", subject(f.Work), f.Verdict.Name)}
	case ledger.FindingExpired:
		return Words{claim + " Nothing renewed the finding within the retention, so the ledger has stopped tracking it.", a.next}
	}
	if f.Verdict.Confidence == verdict.Suspected {
		claim += " This is a suspicion: it rests on telemetry that did not come."
	}
	return Words{claim, a.next}
}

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
		"Check that the workers run and send their telemetry to this ledger. Declare them with groups to have their absence reported.",
	},
	verdict.OutcomeNotVisible: {
		"Deliveries are seen, but this instrumentation does not show how they end.",
		"Report work.settled from the workers, or take snapshots of the broker.",
	},
	verdict.NoQueueEvidence: {
		"Some open work is only presumed to be in the queue: nothing vouches for it, and nothing accuses it.",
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
		"This clears when the workers reach work that the ledger saw accepted. Until then, check the backlog's age in the broker.",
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

// StarvationWords describes a queue's starvation verdict at a cut, with the facts that it rests on.
func StarvationWords(q *ledger.Queue, at evidence.Time) Words {
	w, known := starvationWords[q.Starvation.Reason]
	if !known {
		w = GapWords(q, q.Starvation.Reason)
	}
	if q.Oldest != (ledger.Work{}) || q.OldestAge > 0 {
		w.Seen = sentences(w.Seen, fmt.Sprintf("The oldest runnable work, %s, has waited %s against an objective of %s, after %s.",
			subject(q.Oldest), Age(q.OldestAge), Age(q.Objective), Count(int64(q.OldestAttempts), "attempt")), workerWords(&q.Workers, at))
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
