package ledger

import (
	"slices"
	"time"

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
		p, _ := l.peek(a.oldestEntry)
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
		ExplainingGap: l.gapBehindWait(q, a.oldest, listed, alive),
		ConsumerSeen:  c.seen, WorkerAlive: alive, Progress: l.isWithin(v.Workers.LastProgress, stretched),
		IdleWorkersShow: q.workers().idleShows,
		SlotsKnown:      v.Workers.SlotsKnown, FreeSlots: max(v.Workers.Slots-v.Workers.Active, 0),
		LeasesReported: c.crew.leases > 0, Listed: listed,
	})
	return v
}

var overtakenVerdict = verdict.Verdict{Name: verdict.Missing, Reason: verdict.Overtaken, Confidence: verdict.Suspected}

// gapsOf returns the gaps in force, in the order of verdict.Gaps.
func (l *Ledger) gapsOf(q *queue, a *ages, open int64, listed bool) (list []verdict.Reason) {
	c := q.consumer
	g := &c.gaps
	// A fresh snapshot answers for the queue whatever its spans lack, if it also shows how work ended.
	proven := listed && q.snapshots().terminalFrom != 0
	holds := func(reason verdict.Reason) bool {
		switch reason {
		case verdict.Capacity:
			return l.isWithin(g.refusedAt, q.policy.MissingAfter) || l.isWithin(l.unsavedAt, l.settling())
		case verdict.NoTelemetry:
			return c.wasAdopting(l.now) || l.isSilent(g.route) || l.isWithin(g.behindAt, l.settling()) && !proven
		case verdict.ClockSkew:
			return l.isWithin(g.skewedAt, q.policy.MissingAfter) || l.settings.Offline && g.skewedAt != 0
		case verdict.Sampled:
			return l.isRecent(g.sampledAt, c) && !proven
		case verdict.TelemetryLoss:
			return !proven && (l.isWithin(g.linksDroppedAt, q.policy.MissingAfter) || g.loss.isHeavy())
		case verdict.IncompleteSnapshot:
			return q.snapshots().isIncomplete(l.now, q.policy)
		case verdict.NoConsumerSeen:
			return !c.seen && !listed && open+q.settled[EndWrittenOff] > 0 && !q.isShared()
		case verdict.OutcomeNotVisible:
			hidden := l.isRecent(g.hiddenOutcomeAt, c) || l.settings.Offline && q.settled[EndDelivered] > 0
			return hidden && !listed && !l.isRecent(g.reportedOutcomeAt, c)
		case verdict.NoQueueEvidence:
			// Writing work off does not clear a queue whose workers are still gone.
			deserted := q.settled[EndWrittenOff] > 0 && !l.isWithin(c.crew.lastSign, q.policy.WriteOffAfter)
			return !listed && (deserted || l.seesNoProducer(q) || q.isSelective() || open > 0 && l.hasLostSight(q) ||
				a.unvouched || q.spots[spotLeasedLong]+q.spots[spotUnagedLong] > 0)
		}
		return false
	}
	for i, reason := range verdict.Gaps {
		if q.excused[i] > 0 || holds(reason) || l.isBlinded(q, uint8(i), proven) {
			list = append(list, reason)
		}
	}
	return list
}

// runnableSinceSign counts the work that became runnable after the last sign of a worker.
func (l *Ledger) runnableSinceSign(q *queue) int {
	return int(q.spots[spotFresh]+q.spots[spotRunnable]) - l.runnableUpTo(q, q.workers().lastSign)
}

// samplingExplainsSilence reports whether, at the share of deliveries seen so far, all work since the last
// sign of a worker could have run unseen.
func (l *Ledger) samplingExplainsSilence(q *queue) bool {
	// A run in which this many deliveries should have shown has none once in 20,000 times.
	const telling = 10
	since := int64(l.runnableSinceSign(q))
	seen := q.settled[EndCompleted] + q.settled[EndDelivered]
	return q.workers().lastHeartbeat == 0 && since*(seen+1) < telling*(q.accepted-since+1)
}

// mayBeRunning reports whether work of this age may have begun in time, where jobs are long and only their ends show.
func (q *queue) mayBeRunning(age time.Duration) bool {
	w, objective := &q.consumer.crew, q.policy.StartObjective
	usual := w.usualRun()
	return w.leases == 0 && usual > objective/2 && age <= objective+usual
}

// seesNoProducer reports whether deliveries have gone on for missing_after with no acceptance at all.
func (l *Ledger) seesNoProducer(q *queue) bool {
	v := &q.consumer.coverage
	return q.accepted == 0 && v.joinedAt == 0 && v.backlogAt.Since(v.from) > q.policy.MissingAfter &&
		(l.settings.Offline || l.isRecent(v.backlogAt, q.consumer))
}

// hasLostSight reports whether snapshots alone used to show the queue's work being done, and are stale.
// An audit is told that nothing further happened.
func (l *Ledger) hasLostSight(q *queue) bool {
	s := q.snapshots()
	return !l.settings.Offline && !q.consumer.takes && s.at != 0 && !s.isFresh(l.now, q.policy) &&
		(q.consumer.crew.leases > 0 || q.consumer.crew.lastCompleted != 0)
}

func (l *Ledger) isBlinded(q *queue, gap uint8, proven bool) bool {
	return slices.ContainsFunc(q.consumer.gaps.blinds, func(b blind) bool {
		window := l.settling()
		if !b.isFilled() && (q.spots[spotDoubted] > 0 || b.lost) {
			window = max(window, q.policy.MissingAfter)
		}
		return b.gap == gap && l.isWithin(b.to, window) && !(proven && verdict.Gaps[gap] == verdict.NoTelemetry)
	})
}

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

// gapBehindWait returns a gap that could make work that has run look as if it still waits.
func (l *Ledger) gapBehindWait(q *queue, oldest time.Duration, listed, alive bool) verdict.Reason {
	c := q.consumer
	g := &c.gaps
	if oldest <= q.policy.StartObjective || listed && alive {
		return ""
	}
	if b := g.blindAfter(l.now.Add(-max(l.settling(), q.policy.WorkerFreshness))); b != nil && !alive {
		return verdict.Gaps[b.gap]
	}
	if listed {
		return ""
	}
	if l.hasLostSight(q) || q.mayBeRunning(oldest) {
		return verdict.NoQueueEvidence
	}
	overdueBy := l.now.Add(-q.policy.StartObjective)
	overdue := l.runnableUpTo(q, overdueBy)
	if b := g.blindAfter(l.now.Add(-oldest)); b != nil && l.runnableUpTo(q, b.to) >= overdue {
		return verdict.Gaps[b.gap]
	}
	record := l.lossOf(c)
	switch {
	case l.isWithin(g.behindAt, l.settling()):
		return verdict.NoTelemetry
	case l.isRecent(g.sampledAt, c) && (l.runnableUpTo(q, c.crew.lastSign) >= overdue || l.samplingExplainsSilence(q)):
		return verdict.Sampled
	case g.linksDroppedAt != 0 && l.runnableUpTo(q, g.linksDroppedAt) >= overdue,
		record.covers(l.now.Add(-oldest)) && record.explains(overdue) && record.couldHide(l.runnableSinceSign(q)):
		return verdict.TelemetryLoss
	}
	return ""
}
