package main

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/workledger/workledger/internal/engine"
)

var (
	settings = engine.DefaultConfig()
	// deadline is how long after a fault becomes decidable it must be found, by the clock.
	deadline = settings.Defaults.MissingAfter + settings.Lateness + 2*settings.CutInterval
)

// incident is one true fault.
type incident struct {
	fault fault
	// happened is when it came about, and decidable when whole telemetry first shows it, or never.
	happened, decidable time.Duration
}

// truth is what a perfect reader of whole telemetry could say. It comes from the history alone.
type truth struct {
	*history
	system *system
	// incidents is by account. The stall of a group is under stallOf.
	incidents map[int]*incident
	// starved holds, for each group, the times in which "starved" is a fair verdict.
	starved [][]interval
}

func stallOf(group int) int { return -1 - group }

func establish(h *history, s *system) *truth {
	t := &truth{history: h, system: s, incidents: map[int]*incident{}, starved: make([][]interval, h.groups)}
	for group := range h.groups {
		t.findIncidents(group)
		t.findStarvation(group)
	}
	return t
}

func (t *truth) findIncidents(group int) {
	v := newView(t, group)
	for i := range t.jobs {
		if a := v.account(i); a.fault != noFault {
			in := &incident{a.fault, a.left, v.decidable(i)}
			if a.fault == phantom {
				in.happened = t.jobs[i].stored
			}
			t.incidents[i*t.groups+group] = in
		}
	}
}

func (t *truth) findStarvation(group int) {
	objective, slack := settings.Defaults.StartObjective, settings.Lateness
	var spells []interval
	began := never
	for _, d := range t.deliveries {
		if d.account%t.groups != group || d.start-d.ready <= objective-slack {
			continue
		}
		spells = append(spells, interval{d.ready + objective - slack, d.end + slack})
		if t.stall.holds(d.ready) && d.attempt == 1 && !t.jobOf(d.account).phantom && d.ready+objective+slack < t.stall.to {
			began = min(began, d.ready+objective)
		}
	}
	// A lost job never starts, which is a fair thing to say until it can be called lost.
	for index, in := range t.incidents {
		if in.fault.isLoss() && index%t.groups == group {
			spells = append(spells, interval{t.jobOf(index).sent + objective - slack, in.decidable + deadline})
		}
	}
	if t.stall.to != 0 {
		t.incidents[stallOf(group)] = &incident{stalled, t.stall.from, began}
	}
	slices.SortFunc(spells, func(a, b interval) int { return cmp.Compare(a.from, b.from) })
	for _, s := range spells {
		if merged := t.starved[group]; len(merged) > 0 && s.from <= merged[len(merged)-1].to {
			merged[len(merged)-1].to = max(merged[len(merged)-1].to, s.to)
		} else {
			t.starved[group] = append(merged, s)
		}
	}
}

func (t *truth) isStarved(group int, at time.Duration) bool {
	spells := t.starved[group]
	i := sort.Search(len(spells), func(i int) bool { return spells[i].to > at })
	return i < len(spells) && spells[i].holds(at)
}

// hasHiddenLoss reports whether a group lost work that no telemetry can show, so that the fault never passes.
func (t *truth) hasHiddenLoss(group int) bool {
	for index, in := range t.incidents {
		if in.fault.isLoss() && in.decidable == never && index%t.groups == group {
			return true
		}
	}
	return false
}
