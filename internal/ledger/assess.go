package ledger

import (
	"slices"

	"github.com/workledger/workledger/internal/verdict"
)

// OverflowQueue names the row that stands for all queues turned away at the limit.
const OverflowQueue = "(queues over the limit)"

// Assess returns every queue's state and verdicts at the latest cut.
func (l *Ledger) Assess() *Cut {
	cut := &Cut{At: l.now}
	var shown []*queue
	for _, c := range l.consumers {
		for _, q := range c.queues {
			if l.isShown(q) {
				shown = append(shown, q)
			}
		}
	}
	slices.SortFunc(shown, func(a, b *queue) int { return a.key.compare(b.key) })
	cut.Queues = make([]Queue, 0, len(shown)+1)
	defaults := l.settings.Policies.Defaults()
	if l.isWithin(l.overflowAt, defaults.MissingAfter) || l.overflowAt != 0 && l.settings.Offline {
		cut.Queues = append(cut.Queues, Queue{
			Key: QueueKey{Queue: OverflowQueue}, Gaps: []verdict.Reason{verdict.Capacity}, Objective: defaults.StartObjective,
			Conservation: verdict.Verdict{Name: verdict.Unverifiable, Reason: verdict.Capacity, Confidence: verdict.Suspected},
			Starvation:   verdict.Verdict{Name: verdict.Uncertain, Reason: verdict.Capacity, Confidence: verdict.Suspected},
		})
	}
	for _, q := range shown {
		cut.Queues = append(cut.Queues, l.assess(q))
	}
	return cut
}

func (q *queue) holdsEntries() bool {
	return slices.ContainsFunc(q.routes, func(in *route) bool { return in.entries > 0 })
}

func (q *queue) hasHistory() bool { return q.accepted+q.adopted > 0 }

// isShown leaves out idle queues, and those that only stood in for another class or group.
func (l *Ledger) isShown(q *queue) bool {
	c := q.consumer
	switch {
	case q.policy.Ignore || l.hasMovedAway(q):
		return false
	case !l.settings.Offline && !q.holdsEntries() && !l.isRecent(c.lastActive, c):
		return false
	case q.hasHistory() || q.isShared():
		return true
	case q.key.Queue == "":
		return false
	case slices.ContainsFunc(c.queues, (*queue).hasHistory) && q.key.Class == "":
		return false
	case c.group == "" && slices.ContainsFunc(c.scope.consumers, func(other *consumer) bool { return other != c && other.takes }):
		return false
	}
	return c.seen || q.snapshots().at|q.snapshots().failedAt|c.gaps.refusedAt != 0
}

func (l *Ledger) assess(q *queue) Queue {
	c, s := q.consumer, q.snapshots()
	v := Queue{
		Key: q.key, Since: c.coverage.from, Accepted: q.accepted, Adopted: q.adopted, Settled: q.settled,
		Findings: q.findings, OpenFindings: q.open, StartDelay: q.startDelay, SnapshotAt: s.at,
		Objective: q.policy.StartObjective, ObjectiveVersion: q.policy.ObjectiveVersion, Workers: l.describeWorkers(q),
	}
	if q.isShared() {
		v.Accepted = 0 // The queue that takes the work counts it.
	}
	var open int64
	for spot := spotFresh; spot.isOpen(); spot++ {
		v.Items[stateOfSpot[spot]] += q.spots[spot]
		open += q.spots[spot]
	}
	if c.gaps.loss.isActive() {
		v.LossRatio = c.gaps.loss.rate()
	}
	a := l.agesOf(q)
	v.OldestAge, v.P95Age, v.DependencyAge = a.oldest, a.p95, a.blocked
	usedUp, movedPast := false, false
	if a.oldestEntry != nil {
		p := l.peekProgress(a.oldestEntry)
		v.Oldest, v.OldestAttempts, usedUp = l.workOf(a.oldestEntry), int(p.attempts), q.usedUp(p)
		movedPast = p.phase == retrying && v.Workers.LastProgress > p.changed
	}
	listed := s.isFresh(l.now, q.policy)
	if !listed {
		v.InGrace = q.spots[spotOvertaken] + q.spots[spotDoubted] + a.young
	}

	v.Gaps = l.gapsOf(q, &a, open, listed)
	v.Conservation = verdict.Conservation(&verdict.ConservationFacts{
		OpenFindings: q.open, ExactlyOnce: q.policy.ExactlyOnce, Gaps: v.Gaps,
		FreshSnapshot: listed, RequireSnapshot: q.policy.RequireSnapshot,
		Presumed: open > v.Items[StateLeased]+v.Items[StateHeld],
	})

	stretched := max(q.policy.WorkerFreshness, c.crew.runWindow())
	signWindow := stretched
	if v.Workers.LastHeartbeat != 0 {
		signWindow = q.policy.WorkerFreshness
	}
	if listed {
		// Where snapshots are the only witness, nothing is seen between two of them.
		signWindow, stretched = max(signWindow, 2*s.interval), max(stretched, 2*s.interval)
	}
	alive := l.isWithin(v.Workers.LastSign, signWindow)
	v.Starvation = verdict.Starvation(&verdict.StarvationFacts{
		Open: open, Runnable: q.spots[spotFresh] + q.spots[spotRunnable],
		Blocked: q.spots[spotBlocked], Delayed: q.spots[spotDelayed] + q.spots[spotRetrying],
		WithoutEligibility: q.spots[spotUnaged] + q.spots[spotUnagedLong] + q.spots[spotUnowned],
		OldestRunnableAge:  a.oldest - l.unheardFor(c.gaps.route), Objective: q.policy.StartObjective, OldestUsedUpAttempts: usedUp, OldestMayBeGone: movedPast,
		Overtaken:     a.passedOver || q.open[slices.Index(verdict.Accusations[:], overtakenVerdict)] > 0,
		Unseen:        q.spots[spotRetrying] > 0 || a.passedOverLong,
		Selective:     q.isSelective() && !listed,
		OnlyBacklog:   c.coverage.joinedAt == 0 && !listed && l.isRecent(c.coverage.backlogAt, c),
		ExplainingGap: l.gapBehindWait(q, &a, listed, alive),
		ConsumerSeen:  l.hasConsumer(q), WorkerAlive: alive, Progress: l.isWithin(v.Workers.LastProgress, stretched),
		IdleWorkersShow: l.workers(q).idleShows,
		SlotsKnown:      v.Workers.SlotsKnown, FreeSlots: max(v.Workers.Slots-v.Workers.Active, 0),
		LeasesReported: c.crew.leases > 0, Listed: listed,
	})
	return v
}

var overtakenVerdict = verdict.Verdict{Name: verdict.Missing, Reason: verdict.Overtaken, Confidence: verdict.Suspected}

// isShared reports whether the queue only holds work until one of several known consumers takes it.
func (q *queue) isShared() bool {
	shared := false
	for _, in := range q.routes {
		contested := !q.consumer.seen && len(in.feed.lane.owed) == 0 && in.feed.lane.isContested()
		if !contested && in.entries > 0 {
			return false
		}
		shared = shared || contested
	}
	return shared
}
