package main

import (
	"cmp"
	"slices"
	"time"
)

// baseline is the score of a simpler method. It can only claim that work is lost.
type baseline struct {
	losses      detection
	falseClaims int
}

func (b *baseline) add(other *baseline) {
	b.losses.add(&other.losses)
	b.falseClaims += other.falseClaims
}

// plainTimeout accuses each job that no span of a group has shown within missing_after and the lateness
// of its send. It is told the groups and declared delays, and joins the two sides without fail.
func plainTimeout(seen *telemetry, t *truth) (b baseline) {
	sent := slices.Repeat([]time.Duration{never}, len(t.jobs))
	shown := slices.Repeat([]time.Duration{never}, len(t.accounts))
	for _, r := range slices.Backward(seen.records) {
		if r.role == sendSpan {
			sent[r.of] = r.arrives
		} else if r.role != snapshotPage {
			shown[t.deliveries[r.of].account] = r.arrives
		}
	}
	for i := range t.accounts {
		claimed := max(sent[i/t.groups], t.dueAt(t.jobOf(i))+settings.Defaults.MissingAfter+settings.Lateness)
		if shown[i] <= claimed || claimed > t.end() {
			claimed = never
		}
		if t.accounts[i].fault.isLoss() {
			b.losses.note(t.incidents[i], claimed)
		} else if claimed != never {
			b.falseClaims++
		}
	}
	return b
}

// compareCounts follows sends less successes. Whenever the least of that over missing_after reaches a new
// high, it claims as many lost jobs. It names none, so a claim is right if any loss is still unclaimed.
func compareCounts(seen *telemetry, t *truth) (b baseline) {
	window := int(settings.Defaults.MissingAfter / settings.CutInterval)
	for group := range t.groups {
		var losses []*incident
		for index, in := range t.incidents {
			if in.fault.isLoss() && index%t.groups == group {
				losses = append(losses, in)
			}
		}
		slices.SortFunc(losses, func(a, b *incident) int { return cmp.Compare(a.happened, b.happened) })
		balances, claimed := seen.balances(group), 0
		for i := window; i < len(balances); i++ {
			clock := time.Duration(i+1) * settings.CutInterval
			for floor := slices.Min(balances[i-window : i+1]); claimed < floor; claimed++ {
				if len(losses) == 0 || losses[0].happened > clock {
					b.falseClaims++
					continue
				}
				b.losses.note(losses[0], clock)
				losses = losses[1:]
			}
		}
		for _, in := range losses {
			b.losses.note(in, never)
		}
	}
	return b
}

// balances gives the sends less one group's successes that have arrived by each cut.
func (t *telemetry) balances(group int) []int {
	balances := make([]int, t.end()/settings.CutInterval)
	for _, r := range t.records {
		switch i := int(r.arrives / settings.CutInterval); {
		case i >= len(balances):
		case r.role == sendSpan:
			balances[i]++
		case r.role == processSpan && int(r.host) == firstConsumer+group && t.deliveries[r.of].outcome == succeeded:
			balances[i]--
		}
	}
	for i := 1; i < len(balances); i++ {
		balances[i] += balances[i-1]
	}
	return balances
}
