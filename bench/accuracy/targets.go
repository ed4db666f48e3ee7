package main

import "fmt"

// target is a promise, with what was measured.
type target struct {
	promise, measured string
	met               bool
}

const leastMessages = 5_000_000

func anyRun(*run) bool    { return true }
func anyFault(fault) bool { return true }
func isWhole(r *run) bool { return r.condition.whole && r.health != slow }
func isLossy(r *run) bool { return r.condition == lightLoss && r.health == healthy }

func per100k(n int, s *score) float64 { return 1e5 * float64(n) / float64(max(s.messages, 1)) }

func targets(runs []*run) []target {
	all, whole, lossy := total(runs, anyRun), total(runs, isWhole), total(runs, isLossy)
	sound := total(runs, func(r *run) bool { return isWhole(r) && r.health == healthy })
	bursts := total(runs, func(r *run) bool { return r.condition == lightLoss }).faults[lostInBurst]
	faults := whole.of(anyFault)
	var worstWarned float64
	for _, p := range paces {
		s := total(runs, func(r *run) bool { return isLossy(r) && r.pace == p })
		worstWarned = max(worstWarned, per100k(s.falseWarned, s))
	}
	none := func(promise string, n int) target { return target{promise, fmt.Sprint(n), n == 0} }
	rare := func(promise string, rate float64) target {
		return target{"0.1% dropped, healthy queues: at most 1 " + promise, fmt.Sprintf("%.2f", rate), rate <= 1}
	}
	return []target{
		none("No false confirmed finding, whatever the telemetry", all.falseConfirmed),
		{
			fmt.Sprintf("Whole telemetry: every decidable fault is found within %v", deadline),
			fmt.Sprintf("%d of %d", faults.decidable-faults.overdue, faults.decidable), faults.overdue == 0,
		},
		none("Whole telemetry: no false starvation", whole.falseStarved),
		none("Whole telemetry, healthy queues: no false suspected finding", sound.falseSuspected),
		{"Whole telemetry, healthy queues: at most 5% of verdicts are \"cannot tell\"", share(sound.undecided, sound.verdicts), 20*sound.undecided <= sound.verdicts},
		rare("false suspected finding per 100,000 messages", per100k(lossy.falseSuspected, lossy)),
		rare("per 100,000 at the worst rate, once warned", worstWarned),
		rare("false starvation per 100,000 messages", per100k(lossy.falseStarved, lossy)),
		{"0.1% dropped: most work that is lost in a burst is still found", bursts.foundShare(), 2*bursts.found >= bursts.decidable},
		{
			"Verdicts return to conserved and healthy",
			fmt.Sprintf("%d of %d queues", all.mustRecover-all.unrecovered, all.mustRecover), all.unrecovered == 0,
		},
	}
}

func sizeTarget(runs []*run) target {
	messages := total(runs, anyRun).messages
	return target{fmt.Sprintf("At least %d messages", leastMessages), fmt.Sprintf("%d in %d runs", messages, len(runs)), messages >= leastMessages}
}
