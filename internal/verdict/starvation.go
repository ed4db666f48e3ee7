package verdict

import "time"

// StarvationFacts is what the starvation rules know of one queue at one cut.
type StarvationFacts struct {
	// Counts of open work.
	Open, Runnable, Blocked, Delayed, WithoutEligibility int64

	OldestRunnableAge, Objective time.Duration
	// OldestUsedUpAttempts says that the oldest runnable item has had max_attempts deliveries.
	OldestUsedUpAttempts bool
	// OldestMayBeGone says that other work has completed since it last failed, and nothing shows it queued again.
	OldestMayBeGone bool
	// Overtaken says that some work has been passed over for longer than running it would explain.
	Overtaken bool
	// Unseen says that some work is only presumed not to be runnable: its backoff or delay is hidden.
	Unseen bool
	// OnlyBacklog says that all work delivered lately is adopted and of unknown age.
	OnlyBacklog bool
	// Selective says that the queue takes an unknown part of a topic, so that its waiting work cannot be seen.
	Selective bool
	// ExplainingGap is a gap that could account for the wait, if there is one.
	ExplainingGap Reason

	ConsumerSeen bool
	// WorkerAlive and Progress are within their windows.
	WorkerAlive, Progress bool
	// IdleWorkersShow says that heartbeats or empty polls used to come, so that silence is telling.
	IdleWorkersShow bool
	// SlotsKnown says that fresh workers report slots, of which FreeSlots are free.
	SlotsKnown bool
	FreeSlots  int64
	// LeasesReported says that work is seen when it is taken, not only when it ends.
	LeasesReported bool
	// Listed says that a fresh snapshot shows the work waiting.
	Listed bool
}

func (f *StarvationFacts) onlyWaiting() bool     { return f.Runnable == 0 && f.Blocked+f.Delayed > 0 }
func (f *StarvationFacts) withinObjective() bool { return f.OldestRunnableAge <= f.Objective }
func (f *StarvationFacts) allSlotsBusy() bool    { return f.SlotsKnown && f.FreeSlots == 0 }

// Starvation says whether runnable work has waited too long, and why. The first rule that applies wins.
func Starvation(f *StarvationFacts) Verdict {
	switch {
	case f.WithoutEligibility > 0:
		return uncertain(NoEligibility)
	case f.onlyWaiting() && f.Blocked > 0:
		return Verdict{Waiting, OnDependency, ConfirmedIf(!f.Unseen)}
	case f.onlyWaiting():
		return Verdict{Waiting, OnDelay, ConfirmedIf(!f.Unseen)}
	case f.withinObjective():
		return notLate(f)
	case f.OldestUsedUpAttempts:
		return Verdict{PoisonedHead, AttemptsUsedUp, ConfirmedIf(!f.OldestMayBeGone)}
	case !f.ConsumerSeen:
		return uncertain(NoConsumerSeen)
	case f.ExplainingGap != "":
		return uncertain(f.ExplainingGap)
	case !f.WorkerAlive:
		return Verdict{WorkerUnreachable, NoWorkerSign, ConfirmedIf(f.IdleWorkersShow)}
	case f.allSlotsBusy() && f.Progress:
		return Verdict{CapacityBound, SlotsBusy, Confirmed}
	case f.allSlotsBusy():
		return Verdict{WorkersStalled, SlotsBusyNoResult, Confirmed}
	case f.SlotsKnown:
		return Verdict{DispatcherStuck, FreeSlot, ConfirmedIf(f.LeasesReported || f.Listed)}
	}
	return Verdict{Late, SlotsUnknown, ConfirmedIf(f.Listed)}
}

func notLate(f *StarvationFacts) Verdict {
	switch {
	case f.Overtaken:
		return uncertain(OvertakenWork)
	case f.OnlyBacklog:
		return uncertain(Backlog)
	case f.Selective:
		return uncertain(NoQueueEvidence)
	case f.Open == 0:
		return Verdict{Healthy, Empty, Confirmed}
	}
	return Verdict{Healthy, WithinObjective, ConfirmedIf(!f.Unseen)}
}

func uncertain(reason Reason) Verdict { return Verdict{Uncertain, reason, Suspected} }
