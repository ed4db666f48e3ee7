package ledger

import (
	"slices"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/verdict"
)

// Some open work can be neither overtaken nor accused. If a gap hid its end, it would hold its queue's
// verdicts until write_off_after. So it is written off after the retention, like work that a gap excused.

// strandedChecks is how often in a retention that is looked for.
const strandedChecks = 6

func (l *Ledger) writeOffStranded(in *route) {
	q := in.queue
	every := max(evidence.Time(q.policy.Retention/strandedChecks), 1)
	if l.now/every == l.previous/every || q.snapshotsDecide(l.now) || l.isCatchingUp(q.consumer) {
		return
	}
	refs := l.strandedIn(in)
	for _, r := range refs {
		if gap := l.gapThatStranded(l.entries.at(r), in, len(refs)); gap != "" {
			l.writeOff(l.touch(r), gap)
		}
	}
	l.flush()
}

// strandedIn returns the route's old work of which no more news need ever come.
func (l *Ledger) strandedIn(in *route) (refs []ref) {
	q := in.queue
	bound := l.now.Add(-max(q.policy.Retention, q.consumer.crew.runWindow()))
	if q.spots[spotRetrying]+q.spots[spotLeasedLong] > 0 {
		// These spots are filed under the time at which they would be written off anyway.
		for _, r := range l.upTo(&in.lines[timedLine], bound.Add(q.policy.WriteOffAfter), l.keyOf) {
			e := l.entries.at(r)
			if p := l.peekProgress(e); (e.spot == spotRetrying || e.spot == spotLeasedLong) && !p.has(byReport) {
				refs = append(refs, r)
			}
		}
	}
	return append(refs, l.upTo(&in.lines[freshLine], min(bound, in.leftBehindUpTo()), l.keyOf)...)
}

// leftBehindUpTo returns the eligibility that every known reader of the route's work has passed, where
// that does not count as overtaking: no offset ties the work to a partition, or no group owes it.
func (in *route) leftBehindUpTo() evidence.Time {
	passed := never
	if c := in.queue.consumer; c.takes && in.hidesPartitions() {
		passed = c.readByAll()
	} else if !c.takes {
		for _, f := range in.feed.lane.owed {
			passed = min(passed, f.since)
		}
	}
	if passed == never {
		return 0
	}
	return passed
}

// gapThatStranded returns the gap that could have hidden the end of one of n such entries, if there is one.
func (l *Ledger) gapThatStranded(e *entry, in *route, n int) verdict.Reason {
	if p := l.peekProgress(e); p.has(ownContext) && e.spot == spotRetrying {
		return verdict.NoQueueEvidence // It has no name under which its retry could be known.
	}
	since, readers := l.lastChange(e), []*feed{in.feed}
	if !in.queue.consumer.takes {
		readers = in.feed.lane.owed
	}
	for _, f := range readers {
		c := f.queue.consumer
		// A hidden backoff may last for days, so a gap long afterwards is no likely cause.
		soon := since.Add(c.policy.Retention)
		i := slices.IndexFunc(c.gaps.blinds, func(b blind) bool { return !b.isFilled() && b.to >= since && b.from <= soon })
		switch record := l.lossOf(c); {
		case i >= 0:
			return verdict.Gaps[c.gaps.blinds[i].gap]
		case c.gaps.sampledAt >= since.Add(-c.policy.Retention):
			return verdict.Sampled
		case record.covers(since) && float64(n) <= 5+3*record.orphans:
			return verdict.TelemetryLoss
		}
	}
	return ""
}
