// Package verdict holds the rules that turn plain facts about a queue into its two verdicts.
package verdict

// Name is a verdict of either kind.
type Name string

// The conservation verdicts, worst first.
const (
	Missing        Name = "missing"
	DuplicateState Name = "duplicate_state"
	Phantom        Name = "phantom"
	ExpiredLease   Name = "expired_lease"
	Unverifiable   Name = "unverifiable"
	Conserved      Name = "conserved"
)

// The starvation verdicts.
const (
	Uncertain         Name = "uncertain"
	Waiting           Name = "waiting"
	Healthy           Name = "healthy"
	PoisonedHead      Name = "poisoned_head"
	WorkerUnreachable Name = "worker_unreachable"
	CapacityBound     Name = "capacity_bound"
	WorkersStalled    Name = "workers_stalled"
	DispatcherStuck   Name = "dispatcher_stuck"
	Late              Name = "late"
)

// Violated reports whether the verdict rests on an open finding.
func (n Name) Violated() bool {
	return n == Missing || n == DuplicateState || n == Phantom || n == ExpiredLease
}

// Starved reports whether runnable work has waited too long.
func (n Name) Starved() bool {
	return n == PoisonedHead || n == WorkerUnreachable || n == CapacityBound ||
		n == WorkersStalled || n == DispatcherStuck || n == Late
}

// Undecided reports whether the verdict is "cannot tell".
func (n Name) Undecided() bool { return n == Unverifiable || n == Uncertain }

// Reason says what a verdict rests on.
type Reason string

// The reasons of findings.
const (
	AbsentFromSnapshot Reason = "absent_from_snapshot"
	Overtaken          Reason = "overtaken"
	Drained            Reason = "drained"
	OpenAndTerminal    Reason = "open_and_terminal"
	CompletedTwice     Reason = "completed_twice"
	NoReturn           Reason = "no_return"
	NeverAccepted      Reason = "never_accepted"
	RefusedSend        Reason = "refused_send"
)

// The gaps: reasons for unverifiable, and for uncertain.
const (
	Capacity           Reason = "capacity"
	Downtime           Reason = "downtime"
	NoTelemetry        Reason = "no_telemetry"
	ClockSkew          Reason = "clock_skew"
	Sampled            Reason = "sampled"
	TelemetryLoss      Reason = "telemetry_loss"
	IncompleteSnapshot Reason = "incomplete_snapshot"
	NoConsumerSeen     Reason = "no_consumer_seen"
	OutcomeNotVisible  Reason = "outcome_not_visible"
	NoQueueEvidence    Reason = "no_queue_evidence"
)

// Gaps lists the gaps in the order in which they are given as the reason.
var Gaps = [...]Reason{
	Capacity, Downtime, NoTelemetry, ClockSkew, Sampled, TelemetryLoss,
	IncompleteSnapshot, NoConsumerSeen, OutcomeNotVisible, NoQueueEvidence,
}

// The reasons of conserved.
const (
	BackedBySnapshot Reason = "snapshot"
	AllAccounted     Reason = "all_accounted"
	PresumedQueued   Reason = "presumed_queued"
)

// The reasons of starvation verdicts, beside the gaps.
const (
	NoEligibility     Reason = "no_eligibility"
	OvertakenWork     Reason = "overtaken_work"
	Backlog           Reason = "backlog"
	Empty             Reason = "empty"
	WithinObjective   Reason = "within_objective"
	OnDependency      Reason = "dependency"
	OnDelay           Reason = "delay"
	AttemptsUsedUp    Reason = "attempts_used_up"
	NoWorkerSign      Reason = "no_worker_sign"
	SlotsBusy         Reason = "slots_busy"
	SlotsBusyNoResult Reason = "no_progress"
	FreeSlot          Reason = "free_slot"
	SlotsUnknown      Reason = "slots_unknown"
)

// Confidence says whether a verdict rests on positive evidence, or on telemetry that did not come.
type Confidence string

// The confidences. "Cannot tell" is always Suspected.
const (
	Confirmed Confidence = "confirmed"
	Suspected Confidence = "suspected"
)

// ConfirmedIf returns Confirmed when there is proof.
func ConfirmedIf(proof bool) Confidence {
	if proof {
		return Confirmed
	}
	return Suspected
}

// Verdict is an answer with its grounds. The zero value is no answer.
type Verdict struct {
	Name       Name       `json:"verdict"`
	Reason     Reason     `json:"reason"`
	Confidence Confidence `json:"confidence"`
}
