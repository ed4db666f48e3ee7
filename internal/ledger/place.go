package ledger

import (
	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/verdict"
)

// place says where an entry belongs at this cut, and its time in that spot's timeline. It also makes
// the changes that time alone brings: a lease lapses, a deadline passes, work is written off.
func (l *Ledger) place(r ref, e *entry, in *route) (spot, evidence.Time) {
	p, t := l.peek(e)
	q := in.queue
	if !e.is(isAccepted) && !p.has(wasMet) {
		return spotUnsent, e.accepted
	}
	if e.is(isRefused) && !p.has(refusalCharged) && wasRefused(e, p) {
		p.marks |= refusalCharged
		t = l.termsOf(p)
		t.strangerAt = p.changed
	}
	if q.isOver(p) {
		return placeEnded(e, p, t)
	}

	vouched := max(e.accepted, p.changed, t.eligible, t.deadline, t.leaseExpires)
	if e.is(isListed) {
		vouched = max(vouched, q.snapshots().at)
	}
	abandonAt := vouched.Add(q.policy.WriteOffAfter)
	if l.now >= abandonAt && !t.isAccused() {
		l.writeOff(e, l.gapBehind(e, q))
		return l.place(r, e, in)
	}
	if p.phase == leased && t.doubt == noDoubt {
		l.reviewLease(p, t, q)
	}
	switch {
	case q.isOver(p):
		return l.place(r, e, in)
	case p.hasEnded():
		return spotHeld, abandonAt
	case t.doubt != noDoubt:
		return l.placeDoubted(r, e, t, in)
	case p.phase == leased && t.leaseExpires != 0:
		return spotLeased, min(l.lapseAt(p, t, q), abandonAt)
	case p.phase == leased:
		return l.ripen(spotLeased, p.changed, q, abandonAt)
	case p.phase == blocked:
		return l.placeBlocked(e, p, t, q, abandonAt)
	}
	return l.placeQueued(e, p, t, q, abandonAt)
}

// isOver reports whether work has ended in a way that the policy counts as terminal.
func (q *queue) isOver(p *progress) bool { return p.hasEnded() && !q.holds[p.phase-ended] }

// placeEnded is for work that is over. Its time is when its retention begins.
func placeEnded(e *entry, p *progress, t *terms) (spot, evidence.Time) {
	if isSuspect(e, t) {
		return spotKept, never - 1
	}
	return spotEnded, max(p.changed, t.relistedAt)
}

// ripen gives a spot, or the one after it once missing_after has passed.
func (l *Ledger) ripen(s spot, since evidence.Time, q *queue, abandonAt evidence.Time) (spot, evidence.Time) {
	if at := since.Add(q.policy.MissingAfter); l.now < at {
		return s, at
	}
	return s + 1, abandonAt
}

func (l *Ledger) placeQueued(e *entry, p *progress, t *terms, q *queue, abandonAt evidence.Time) (spot, evidence.Time) {
	eligible := e.accepted
	if p.has(eligibilityKnown) {
		eligible = t.eligible
	}
	switch {
	case p.phase == queued && eligible > l.now:
		return spotDelayed, eligible
	case q.usedUp(p):
		return spotRunnable, firstEligibility(e, t)
	case p.phase == retrying:
		return spotRetrying, abandonAt
	case e.is(isDeferred):
		return spotDelayed, abandonAt
	case q.explicit && !p.has(eligibilityKnown):
		return l.ripen(spotUnaged, e.accepted, q, abandonAt)
	case p.attempts > 0 || p.has(returned):
		return spotRunnable, eligible
	}
	return spotFresh, eligible
}

func firstEligibility(e *entry, t *terms) evidence.Time {
	if t.firstEligible != 0 {
		return t.firstEligible
	}
	return e.accepted
}

func (l *Ledger) placeBlocked(e *entry, p *progress, t *terms, q *queue, abandonAt evidence.Time) (spot, evidence.Time) {
	dependency := l.dependencyOf(t)
	switch {
	case t.deadline != 0 && t.deadline <= l.now:
		if !p.has(overdueLogged) {
			p.marks |= overdueLogged
			l.events.Overdue = append(l.events.Overdue, Overdue{q.key, l.workOf(e), dependency})
		}
		return spotRunnable, max(t.deadline, e.accepted)
	case dependency.Stops():
		return spotBlocked, t.deadline
	case t.deadline != 0:
		return spotUnowned, t.deadline
	}
	return spotUnowned, abandonAt
}

// lapseAt returns when a lease counts as expired. One that only a snapshot showed has probably been
// renewed since, so it waits for the next snapshot to say.
func (l *Ledger) lapseAt(p *progress, t *terms, q *queue) evidence.Time {
	s := q.snapshots()
	switch {
	case !p.has(leaseListed):
		return t.leaseExpires
	case l.final:
		return max(t.leaseExpires, s.at.Add(2*s.interval))
	case !l.settings.Offline && !q.consumer.takes:
		return never // Nothing but a snapshot would show its end.
	}
	return max(t.leaseExpires, s.at.Add(max(q.policy.MissingAfter, 2*s.interval)))
}

func (l *Ledger) reviewLease(p *progress, t *terms, q *queue) {
	over := t.leaseExpires != 0 && l.lapseAt(p, t, q) <= l.now
	if !p.has(byReport|bySnapshot|leaseReported) && q.consumer.crew.hidesOutcomes(q.policy) &&
		(over || t.leaseExpires == 0 && l.now >= p.changed.Add(q.policy.MissingAfter)) {
		p.phase = endedAs(EndDelivered)
		p.marks |= outcomeHidden
		q.consumer.gaps.hiddenOutcomeAt = l.now
	} else if over {
		t.doubt, t.doubtAt = lapsed, t.leaseExpires
	}
}

type writeOffKey struct {
	queue  *queue
	reason verdict.Reason
}

const writeOffExamples = 10

// writeOff gives up on open work. The entry stays for the retention, in case the work turns up after all.
func (l *Ledger) writeOff(e *entry, reason verdict.Reason) {
	p, q := l.progressOf(e), l.routeOf(e).queue
	p.phase = endedAs(EndWrittenOff)
	t := l.termsOf(p)
	t.decidedAt, t.excuse, t.relistedAt = 0, 0, l.now

	key := writeOffKey{q, reason}
	i, begun := l.writeOffs[key]
	if !begun {
		i = len(l.events.WriteOffs)
		l.writeOffs[key] = i
		l.events.WriteOffs = append(l.events.WriteOffs, WriteOff{Queue: q.key, Reason: reason})
	}
	w := &l.events.WriteOffs[i]
	if w.Count++; len(w.Examples) < writeOffExamples {
		w.Examples = append(w.Examples, l.workOf(e))
	}
}

func (l *Ledger) gapBehind(e *entry, q *queue) verdict.Reason {
	if b := q.consumer.gaps.blindAfter(l.lastChange(e)); b != nil {
		return verdict.Gaps[b.gap]
	}
	if !q.consumer.seen {
		return verdict.NoConsumerSeen
	}
	return verdict.NoQueueEvidence
}
