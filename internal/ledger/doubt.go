package ledger

import (
	"slices"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/verdict"
)

// doubt is a reason to think that open work is not where it should be. It is pending until its wait
// is over; then a gap excuses it, or it becomes a finding.
type doubt uint8

const (
	noDoubt doubt = iota
	overtaken
	drained
	absent
	lapsed
	// These two are the broker's own word, which no gap in the telemetry explains.
	provenAbsent
	provenLapsed
	numDoubts
)

func (d doubt) isProven() bool { return d >= provenAbsent }
func (d doubt) isLapse() bool  { return d == lapsed || d == provenLapsed }

func (t *terms) clearDoubt() { t.doubt, t.doubtAt, t.decidedAt, t.excuse = noDoubt, 0, 0, 0 }

func (t *terms) isAccused() bool { return t.decidedAt != 0 && t.excuse == 0 }

// raise gives an entry a new doubt. An accusation that stands is kept, under the new reason.
func (l *Ledger) raise(r ref, d doubt, at evidence.Time) {
	t := l.termsOf(l.progressOf(l.touch(r)))
	if !t.isAccused() || d.isLapse() != t.doubt.isLapse() {
		t.clearDoubt()
	}
	t.doubt, t.doubtAt = d, at
}

// dueAt returns when a doubt has waited long enough.
func (l *Ledger) dueAt(t *terms, in *route) evidence.Time {
	g, late := &in.feed.grace, l.stragglersTake(in.queue.consumer)
	switch {
	case t.doubt == overtaken:
		return g.begins(t.doubtAt).Add(max(g.period(l.now, in.queue.policy), late))
	case t.doubt == absent && !l.final:
		// Work that left the broker just before the read ends its span just after it.
		return t.doubtAt.Add(max(in.queue.snapshots().skew, l.straggle(), late))
	}
	return t.doubtAt
}

// knownHabits is how much work a queue must have had for its past to say how late work can turn up.
const knownHabits = 1000

// latestNews returns by when doubted work would have been seen if it were healthy. A later outage hid nothing of it.
func (l *Ledger) latestNews(t *terms, in *route) evidence.Time {
	g, q := &in.feed.grace, in.queue
	if t.doubt != overtaken {
		return never
	}
	if q.accepted < knownHabits {
		return l.dueAt(t, in)
	}
	return g.begins(t.doubtAt).Add(l.settling() + max(q.consumer.crew.runWindow(), 2*g.longest.wait, g.usual(l.now)))
}

func (l *Ledger) placeDoubted(r ref, e *entry, t *terms, in *route) (spot, evidence.Time) {
	q := in.queue
	switch {
	case t.excuse != 0:
		gap := verdict.Gaps[t.excuse-1]
		kept := q.policy.Retention
		if gap != verdict.Sampled && gap != verdict.TelemetryLoss {
			kept = min(kept, q.policy.MissingAfter)
		}
		if until := t.decidedAt.Add(kept); l.now < until {
			return spotExcused, until
		}
		l.writeOff(e, gap)
		return l.place(r, e, in)
	case t.decidedAt != 0 && t.doubt.isLapse():
		return spotLapsed, never - 1
	case t.decidedAt != 0:
		return spotMissing, never - 1
	}
	due := l.dueAt(t, in)
	switch {
	case t.doubt == overtaken && (l.now < due || q.snapshotsDecide(l.now)):
		return spotOvertaken, t.doubtAt
	case l.now < due:
		return spotDoubted, due
	case t.doubt.isProven() || !l.awaitsEvidenceFrom(q.consumer, l.lastChange(e), l.latestNews(t, in), due):
		l.undecided = append(l.undecided, r)
	}
	return spotDoubted, l.now + 1
}

// mature files again the overtaken work whose grace is over.
func (l *Ledger) mature(in *route) {
	l.writeOffStranded(in)
	if in.lines[overtakenLine].size != 0 && !in.queue.snapshotsDecide(l.now) {
		bound := l.now.Add(-in.feed.grace.period(l.now, in.queue.policy))
		l.refile(l.upTo(&in.lines[overtakenLine], bound, l.keyOf))
	}
}

// decide accuses or excuses each doubt that is due. A consumer's are weighed together, since span
// loss can explain a few and not a mass.
func (l *Ledger) decide() {
	slices.Sort(l.undecided)
	due := slices.DeleteFunc(slices.Compact(l.undecided), func(r ref) bool { return l.entries.at(r).spot != spotDoubted })
	if l.undecided = nil; len(due) == 0 {
		return
	}
	explaining := l.lossesThatExplain(due)
	room := l.roomForFindings()
	for _, r := range due {
		e := l.touch(r)
		p, t := l.peek(e)
		q := l.routeOf(e).queue
		gap := l.excuseFor(e, p, t, q, explaining[q.consumer])
		if gap == "" {
			if room--; room < 0 {
				gap = verdict.Capacity
			}
		}
		if t.decidedAt = l.now; gap != "" {
			t.excuse = gapIndex(gap) + 1
		}
	}
	l.flush()
}

// lossesThatExplain returns the span loss of each consumer that has enough of it for all its doubts.
func (l *Ledger) lossesThatExplain(due []ref) map[*consumer]*loss {
	sent := map[*consumer][]evidence.Time{}
	for _, r := range due {
		e := l.entries.at(r)
		c := l.routeOf(e).queue.consumer
		sent[c] = append(sent[c], e.accepted)
	}
	explaining := map[*consumer]*loss{}
	for c, times := range sent {
		c.gaps.doubtedAt = l.now
		// Twice the middle half, since a few strays say nothing of when a mass was sent.
		slices.Sort(times)
		spread := 2 * times[len(times)*3/4].Since(times[len(times)/4])
		if record := l.lossOf(c); record.explainsOver(len(times), spread, l.settings.CutInterval) {
			explaining[c] = record
		}
	}
	return explaining
}

// excuseFor returns the gap that could explain a doubt, if there is one. record is the span loss that
// is enough for all of the consumer's doubts in this cut, or nil.
func (l *Ledger) excuseFor(e *entry, p *progress, t *terms, q *queue, record *loss) verdict.Reason {
	c, since := q.consumer, max(l.lastChange(e), t.eligible)
	if t.doubt.isProven() {
		return ""
	}
	if b := c.gaps.blindBetween(since, l.latestNews(t, l.routeOf(e))); b != nil {
		return verdict.Gaps[b.gap]
	}
	switch {
	case c.wasAdopting(since):
		return verdict.NoTelemetry
	case t.doubt == lapsed && p.has(leaseListed) && q.snapshots().isIncomplete(l.now, q.policy):
		return verdict.IncompleteSnapshot
	case t.doubt == lapsed && p.has(byReport):
		return "" // Events are not sampled, nor lost with spans.
	case l.isRecent(c.gaps.sampledAt, c):
		return verdict.Sampled
	case c.gaps.linksDroppedAt >= since:
		return verdict.TelemetryLoss
	case record != nil && record.covers(since):
		record.excused++
		return verdict.TelemetryLoss
	}
	return ""
}
