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
	faults := whole.of(anyFault)
	return []target{
		{"No false confirmed finding, whatever the telemetry", fmt.Sprint(all.falseConfirmed), all.falseConfirmed == 0},
		{
			fmt.Sprintf("Whole telemetry: every decidable fault is found within %v", deadline),
			fmt.Sprintf("%d of %d", faults.decidable-faults.overdue, faults.decidable), faults.overdue == 0,
		},
		{"Whole telemetry: no false suspected finding", fmt.Sprint(whole.falseSuspected), whole.falseSuspected == 0},
		{"Whole telemetry: no false starvation", fmt.Sprint(whole.falseStarved), whole.falseStarved == 0},
		{
			"0.1% of spans dropped, healthy queues: at most 1 false suspected finding per 100,000 messages",
			fmt.Sprintf("%.2f (a plain timeout: %.0f)", per100k(lossy.falseSuspected, lossy), per100k(lossy.timeout.falseClaims, lossy)),
			per100k(lossy.falseSuspected, lossy) <= 1,
		},
		{
			"0.1% of spans dropped, healthy queues: no false starvation", fmt.Sprint(lossy.falseStarved), lossy.falseStarved == 0,
		},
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
