package main

import (
	"cmp"
	"slices"
	"time"
)

// view is what whole telemetry shows of one group. It says from when each fault can be told from
// healthy work and from lost spans.
type view struct {
	*truth
	group int
	// By job: when a span first shows it with a worker, and when one first shows later work of its partition.
	shown, overtaken []time.Duration
	// watched holds the jobs whose sends were seen, in the order in which they fall due.
	watched []int
	// joinedAt is the first delivery of watched work, and owesFrom that job's send.
	joinedAt, owesFrom time.Duration
	// halts are the times in which work waited and no worker took any.
	halts []interval
	// trail is the longest for which a healthy job was overtaken, halts aside.
	trail time.Duration
	// backlogUntil is until when work from before the start looks like lost producer spans.
	backlogUntil time.Duration
	// blurredFrom is from when phantoms beside losses look just like lost spans.
	blurredFrom time.Duration
}

// dueAt is when spans say that a job may run.
func (t *truth) dueAt(j *job) time.Duration {
	if t.system.declaresDelays && j.eligible > j.stored {
		return j.eligible
	}
	return j.sent
}

func (v *view) due(job int) time.Duration { return v.dueAt(&v.jobs[job]) }
func (v *view) account(job int) *account  { return &v.accounts[job*v.groups+v.group] }

func newView(t *truth, group int) *view {
	v := &view{truth: t, group: group, shown: make([]time.Duration, len(t.jobs)), overtaken: make([]time.Duration, len(t.jobs)), joinedAt: never}
	for i := range t.jobs {
		j := &t.jobs[i]
		if v.shown[i] = v.firstShown(v.account(i)); j.sent < 0 || j.phantom {
			continue
		}
		if v.watched = append(v.watched, i); v.shown[i] < v.joinedAt {
			v.joinedAt, v.owesFrom = v.shown[i], j.sent
		}
	}
	if t.partitions == 0 {
		slices.SortFunc(v.watched, func(a, b int) int { return cmp.Compare(v.due(a), v.due(b)) })
	}
	v.findOvertaking()
	v.findBacklog()
	v.findBlur()
	return v
}

func (v *view) firstShown(a *account) time.Duration {
	if len(a.deliveries) == 0 {
		return never
	}
	switch d := &v.deliveries[a.deliveries[0]]; {
	case v.system.settles:
		return d.start
	case d.outcome != crashed:
		return d.end
	}
	return never
}

func (v *view) findOvertaking() {
	earliest := slices.Repeat([]time.Duration{never}, max(v.partitions, 1))
	for _, i := range slices.Backward(v.watched) {
		first := &earliest[v.jobs[i].partition]
		v.overtaken[i], *first = *first, min(*first, v.shown[i])
	}
	if v.partitions > 0 {
		return // A partition is read in order, so no healthy record is ever overtaken.
	}
	var moved time.Duration
	for _, i := range v.watched {
		next := min(v.shown[i], v.overtaken[i])
		if next-max(moved, v.due(i)) > settings.Defaults.WorkerFreshness {
			v.halts = append(v.halts, interval{moved, next})
		}
		moved = next
	}
	for _, i := range v.watched {
		isHalted := func(h interval) bool { return v.overtaken[i] < h.to && h.to <= v.shown[i] }
		if wait := v.shown[i] - v.overtaken[i]; v.shown[i] != never && wait > v.trail && !slices.ContainsFunc(v.halts, isHalted) {
			v.trail = wait
		}
	}
}

// findBacklog looks for backlog that turns up behind watched work. Only watched work that is as far behind shows
// it for what it is, and more of it can come for as long as the longest such wait.
func (v *view) findBacklog() {
	var behind, longest time.Duration
	for i := range v.backlog {
		if a := v.account(i); v.partitions == 0 {
			behind = max(behind, v.deliveries[a.deliveries[0]].start-v.joinedAt)
		}
	}
	if behind == 0 {
		return
	}
	explained := never
	for _, i := range v.watched {
		wait, at := v.due(i)-v.jobs[i].sent, v.jobs[i].sent
		if wait == 0 && v.shown[i] != never {
			wait, at = v.shown[i]-v.overtaken[i], v.shown[i]
		}
		if at-v.joinedAt >= settings.Defaults.Retention/2 {
			continue
		}
		if longest = max(longest, wait); wait >= behind {
			explained = min(explained, at)
		}
	}
	v.backlogUntil = max(explained, v.joinedAt+longest)
}

// findBlur is about queues with no creation contexts, where a phantom is what a lost send looks like, and a
// loss what a lost delivery does. A few of each are faults, and a stream of both is telemetry.
func (v *view) findBlur() {
	const few = 3
	if v.blurredFrom = never; v.system.carries != noContext {
		return
	}
	var strangers []time.Duration
	for i := range v.jobs {
		if j := &v.jobs[i]; j.phantom || j.sent < 0 && v.shown[i] > v.joinedAt {
			strangers = append(strangers, v.shown[i])
		}
	}
	if slices.Sort(strangers); len(strangers) > few {
		v.blurredFrom = strangers[few]
	}
}

// decidable returns when a job's fault first shows, or never.
func (v *view) decidable(job int) time.Duration {
	a, at := v.account(job), never
	switch {
	case a.fault == completedTwice && v.looksRedriven(a):
	case a.fault == completedTwice:
		return a.left
	case a.fault == phantom:
		at = v.phantomShows(job)
	case v.system.snapshots != noSnapshots:
		// Within the skew of a read, the job may be on its way in or out.
		at = (a.left + snapshotSkew - firstSnapshot + snapshotEvery).Truncate(snapshotEvery) + firstSnapshot
		if v.system.snapshots == fullRows {
			return at
		}
		at = max(at, v.backlogUntil)
	case v.shown[job] == never && v.jobs[job].sent > v.owesFrom:
		at = max(v.lossShows(job), v.backlogUntil)
	}
	if at >= never || at+deadline > v.blurredFrom {
		return never
	}
	return at
}

// looksRedriven reports whether rows show completed work with a new backoff, as when someone retries it by hand.
func (v *view) looksRedriven(a *account) bool {
	first := slices.IndexFunc(a.deliveries, func(i int) bool { return v.deliveries[i].outcome == succeeded })
	return v.system.snapshots != noSnapshots && first < len(a.deliveries)-2
}

func (v *view) phantomShows(job int) time.Duration {
	covered := v.joinedAt
	if v.system.carries == noContext {
		covered += settings.Defaults.Retention
	}
	if v.system.snapshots != noSnapshots {
		covered = max(covered, firstSnapshot)
	}
	if v.jobs[job].stored <= covered {
		return never // It passes for backlog.
	}
	return v.shown[job]
}

// lossShows returns when spans alone show that a job that no worker was seen to have is gone.
func (v *view) lossShows(job int) time.Duration {
	at := v.overtaken[job]
	if v.system.hidesPartitions {
		return v.offsetsShow(job)
	}
	// Healthy work that is overtaken just before a halt waits through it.
	for _, h := range v.halts {
		if v.trail > 0 && at < h.to && h.from < at+v.trail+v.trail/4 {
			at = h.to
		}
	}
	// Where healthy work comes near to being accused, a lost job must first outstay it.
	if v.trail >= settings.Defaults.MissingAfter/2 {
		at += v.trail
	}
	return min(at, never)
}

// offsetsShow returns when gaps in the offsets leave no doubt about a job whose partition is hidden. Its gap
// needs a record on each side, and any other job that was sent between the two might be the one in it.
func (v *view) offsetsShow(job int) (at time.Duration) {
	place, _ := slices.BinarySearch(v.watched, job)
	for _, step := range [...]int{-1, 1} {
		for n := place; ; n += step {
			if n < 0 || n == len(v.watched) {
				return never
			}
			i := v.watched[n]
			if v.shown[i] == never && !v.followsShown(n) {
				return never // It leaves no gap, so it stays a suspect for this one.
			}
			if at = max(at, min(v.shown[i], v.overtaken[i])); v.shown[i] != never && v.jobs[i].partition == v.jobs[job].partition {
				break
			}
		}
	}
	if v.markers == 0 {
		return at
	}
	// Where offsets are skipped as a rule, any partition that has not got this far may hold the job.
	passed := map[int]bool{}
	for _, i := range v.watched[place:] {
		if partition := v.jobs[i].partition; v.shown[i] != never && !passed[partition] {
			if passed[partition], at = true, max(at, v.shown[i]); len(passed) == v.partitions {
				return at
			}
		}
	}
	return never
}

// followsShown reports whether a worker was seen with watched work of the same partition before this place in watched.
func (v *view) followsShown(place int) bool {
	partition := v.jobs[v.watched[place]].partition
	return slices.ContainsFunc(v.watched[:place], func(i int) bool { return v.jobs[i].partition == partition && v.shown[i] != never })
}
