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

// dueAt is when spans say that a job may run.
func (t *truth) dueAt(j *job) time.Duration {
	if t.system.declaresDelays && j.eligible > j.stored {
		return j.eligible
	}
	return j.sent
}

// firstShown is when a span first shows the account with a worker, or never.
func (t *truth) firstShown(a *account) time.Duration {
	if len(a.deliveries) == 0 {
		return never
	}
	switch d := &t.deliveries[a.deliveries[0]]; {
	case t.system.settles:
		return d.start
	case d.outcome != crashed:
		return d.end
	}
	return never
}

// overtakings gives, by job, when later work of its partition was first shown with one of the group's workers.
// It also returns the longest time for which that left a healthy job looking lost.
func (t *truth) overtakings(group int) (at []time.Duration, longestHealthy time.Duration) {
	order := make([]int, len(t.jobs))
	for i := range order {
		order[i] = i
	}
	if t.partitions == 0 {
		slices.SortFunc(order, func(a, b int) int { return cmp.Compare(t.dueAt(&t.jobs[a]), t.dueAt(&t.jobs[b])) })
	}
	at = make([]time.Duration, len(t.jobs))
	earliest := slices.Repeat([]time.Duration{never}, max(t.partitions, 1))
	for _, i := range slices.Backward(order) {
		j, shown := &t.jobs[i], t.firstShown(&t.accounts[i*t.groups+group])
		if at[i] = earliest[j.partition]; j.sent < 0 || j.phantom || shown == never {
			continue
		}
		longestHealthy, earliest[j.partition] = max(longestHealthy, shown-at[i]), min(at[i], shown)
	}
	return at, longestHealthy
}

// coverage says from when a group is known to owe all work, and from when unknown work cannot be backlog.
func (t *truth) coverage(group int) (owesFrom, joinedAt time.Duration) {
	joinedAt = never
	for i := range t.jobs {
		j, shown := &t.jobs[i], t.firstShown(&t.accounts[i*t.groups+group])
		if j.sent >= 0 && !j.phantom && shown < joinedAt {
			owesFrom, joinedAt = j.sent, shown
		}
	}
	if t.system.carries == noContext {
		joinedAt += settings.Defaults.Retention
	}
	return owesFrom, joinedAt
}

func (t *truth) findIncidents(group int) {
	overtaken, hiddenWait := t.overtakings(group)
	if hiddenWait < settings.Defaults.MissingAfter/2 {
		hiddenWait = 0
	}
	owesFrom, coveredFrom := t.coverage(group)
	for i := range t.jobs {
		index := i*t.groups + group
		a, j := &t.accounts[index], &t.jobs[i]
		if a.fault == noFault {
			continue
		}
		in := &incident{fault: a.fault, happened: a.left, decidable: never}
		switch {
		case a.fault == completedTwice:
			in.decidable = a.left
		case a.fault == phantom:
			if in.happened = j.stored; j.stored > coveredFrom {
				in.decidable = t.firstShown(a)
			}
		case t.system.snapshots != noSnapshots:
			// The first read after a skew of five seconds. Until then the job may be on its way in or out.
			in.decidable = (a.left + 5*time.Second - firstSnapshot + snapshotEvery).Truncate(snapshotEvery) + firstSnapshot
		case t.firstShown(a) == never && j.sent > owesFrom:
			// While healthy work of the queue can look just the same, nobody can tell.
			in.decidable = min(overtaken[i]+hiddenWait, never)
		}
		t.incidents[index] = in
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
