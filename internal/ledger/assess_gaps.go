package ledger

import (
	"slices"
	"time"

	"github.com/workledger/workledger/internal/verdict"
)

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
			return !l.hasConsumer(q) && !listed && open+q.settled[EndWrittenOff] > 0 && !q.isShared()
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
	return int(q.spots[spotFresh]+q.spots[spotRunnable]) - l.runnableUpTo(q, l.workers(q).lastSign)
}

// samplingExplainsSilence reports whether, at the share of deliveries seen so far, all work since the last
// sign of a worker could have run unseen.
func (l *Ledger) samplingExplainsSilence(q *queue) bool {
	// A run in which this many deliveries should have shown has none once in 20,000 times.
	const telling = 10
	since := int64(l.runnableSinceSign(q))
	seen := q.settled[EndCompleted] + q.settled[EndDelivered]
	return l.workers(q).lastHeartbeat == 0 && since*(seen+1) < telling*(q.accepted-since+1)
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
		return b.gap == gap && l.isWithin(b.to, window) && (!proven || verdict.Gaps[gap] != verdict.NoTelemetry)
	})
}

// gapBehindWait returns a gap that could make work that has run look as if it still waits.
func (l *Ledger) gapBehindWait(q *queue, a *ages, listed, alive bool) verdict.Reason {
	c, oldest := q.consumer, a.oldest
	g := &c.gaps
	switch e := a.oldestEntry; {
	case oldest <= q.policy.StartObjective:
		return ""
	case listed && !e.is(isListed) && q.snapshots().judges(l.lastChange(e)):
		return verdict.NoQueueEvidence // Its acceptance came after a snapshot that lacks it, so the next one will judge it.
	case listed && alive:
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
