package ledger

import (
	"time"

	"github.com/workledger/workledger/internal/evidence"
)

// rowReader applies the rows of one complete snapshot. Most rows repeat what is known and change nothing.
type rowReader struct {
	*Ledger
	snapshots *snapshots
	consumer  *consumer
	binding   *binding
	// paged says that the snapshot has several pages.
	isFirst, paged bool
	// relisted says that the snapshot before listed the current row's work too.
	relisted bool
	// seen stands for the row in the code that observations share.
	seen    evidence.Observation
	details evidence.Details
}

func (x *rowReader) read(row *evidence.Row) {
	s, c := x.snapshots, x.consumer
	x.seen.Source, x.seen.Kind, x.seen.At = x.binding.source, evidence.SnapshotPage, s.at
	x.seen.Details, x.details.EnqueuedAt = &x.details, row.AcceptedAt
	x.seen.ID = row.ID
	// A broker's id may be either of those that spans give.
	x.seen.ID.Role = evidence.WorkID | evidence.MessageID
	k := clues{Observation: &x.seen, scope: x.binding.scope, consumer: c, creation: row.Creation, likelier: &row.Creation}
	k.named = x.findID(&k.ID, k.scope.id)
	class := row.Class
	if class == "" {
		class = x.binding.source.Class
	}
	if row.AcceptedAt != 0 {
		s.accepting = true
	}

	head, _ := x.identify(&k)
	isNew := head == 0
	if isNew {
		if head = x.admit(row, &k, class); head == 0 {
			return
		}
	}
	r := x.accountFor(head, c)
	if r == 0 {
		return
	}
	e := x.entries.at(r)
	if !e.is(isProduced) && row.Creation.IsZero() {
		s.unjoined = true
	}
	if x.isOfEarlierUse(row, e) {
		return
	}
	if p, _ := x.peek(e); e.is(isMarked) && e.is(onlyListed) && p.hasEnded() && x.areApart(e.accepted, row.AcceptedAt) {
		// The row before was of the id's earlier use.
		x.redrive(x.progressOf(x.touch(r)), x.routeOf(e).queue)
		e.accepted = row.AcceptedAt
		x.setEligible(e, p, row.AcceptedAt)
	} else if e.is(isMarked) && x.paged && x.hasFresherNews(p) {
		return // It moved between the reads of two pages.
	} else if e.is(isMarked) {
		t := x.termsOf(x.progressOf(x.touch(r)))
		t.contestedAt, t.relistedAt, t.listedTwice = s.at, s.at, true
		if row.State.Outcome() != evidence.None {
			x.readEnded(r, row)
		}
		return
	}
	e.flags |= isMarked
	s.listed = append(s.listed, r)
	if x.relisted = e.is(isListed); !x.relisted {
		x.readFirstListing(r, row, class)
	}
	if p, t := x.peek(e); t.contestedAt != 0 && (t.listedTwice || row.State.Outcome() != evidence.None) || p.has(isStranger) {
		x.touch(r)
		if t.listedTwice || row.State.Outcome() != evidence.None {
			t.contestedAt, t.listedTwice = 0, false
		}
		if p.has(isStranger) {
			p.marks |= strangerListed
			if row.State.Outcome() == evidence.None {
				t.relistedAt = s.at
			}
		}
	}
	if row.State.Outcome() != evidence.None {
		x.readEnded(r, row)
	} else {
		x.readOpen(r, row, isNew)
	}
}

// areApart reports whether two acceptances of one id are too far apart to be the same one.
func (x *rowReader) areApart(earlier, later evidence.Time) bool {
	return earlier != 0 && earlier < later.Add(-x.settings.Lateness-x.snapshots.skew)
}

// isOfEarlierUse reports whether a row is of ended work whose id has been used again. Its time alone
// cannot say so against a producer's, since a long transaction stamps its rows when it begins.
func (x *rowReader) isOfEarlierUse(row *evidence.Row, e *entry) bool {
	return row.State.Outcome() != evidence.None && e.is(isAccepted) && x.areApart(row.AcceptedAt, e.accepted) &&
		(!e.is(isProduced) || e.is(isMarked) || row.AcceptedAt <= x.consumer.forgottenThrough)
}

// admit opens the account of a row that nothing else has shown.
func (x *rowReader) admit(row *evidence.Row, k *clues, class string) ref {
	s, c := x.snapshots, x.consumer
	if row.State.Outcome() != evidence.None && row.AcceptedAt != 0 && row.AcceptedAt <= c.forgottenThrough {
		// It was probably counted and forgotten, and may stand for a nameless entry all the same.
		s.unjoined = s.unjoined || row.Creation.IsZero()
		return 0
	}
	if taken, group := x.findContext(k.creation); taken != 0 || group != nil {
		return 0
	}
	in := x.holdingRoute(x.binding, c, class)
	if in == nil {
		return 0
	}
	head, e := x.open(k, x.hashesOf(&k.ID, k.scope, k.creation), in, s.at)
	if head == 0 {
		return 0
	}
	e.flags |= onlyListed
	if row.AcceptedAt != 0 {
		return head
	}
	if x.isFirst {
		c.noteWorkUnderWay(s.at)
	}
	p := x.progressOf(e)
	p.marks |= wasMet
	expected := c.coverage.producersNameWork || s.accepting
	// Work can be forgotten between two snapshots that are far apart, and then be listed.
	forgotten := c.forgottenThrough > s.comparedAt || c.forgottenThrough != 0 && s.at.Since(s.comparedAt) > c.policy.Retention
	if row.Creation.IsZero() && !forgotten && (x.settings.Complete || !x.isFirst && expected) {
		p.marks |= isStranger
		x.termsOf(p).strangerAt = s.at
	}
	return head
}

func (x *rowReader) readFirstListing(r ref, row *evidence.Row, class string) {
	e := x.touch(r)
	e.flags |= isListed
	if p, _ := x.peek(e); row.AcceptedAt != 0 && !e.is(isAccepted) {
		e.flags |= isAccepted
		e.accepted = min(e.accepted, row.AcceptedAt)
		if e.progress != 0 {
			p.marks &^= isStranger
		}
	} else if !e.is(isAccepted) {
		e.set(isAccepted, e.is(isUnsure))
		x.progressOf(e).marks |= wasMet
	}
	if in := x.routeOf(e); e.is(isProduced) && in.feed.lane.scope != in.queue.consumer.scope {
		in.queue.consumer.takes = true
		x.teach(r, e)
	}
	x.classify(r, class)
}

// noteWork takes a row's having moved on as a sign of a worker.
func (x *rowReader) noteWork(q *queue, recent bool) {
	c := q.consumer
	if c.seen = true; recent {
		c.crew.lastSign, q.crew.lastSign = max(c.crew.lastSign, x.snapshots.at), max(q.crew.lastSign, x.snapshots.at)
	}
}

func (x *rowReader) enterFromRow(r ref, next phase, row *evidence.Row) *progress {
	p := x.progressOf(x.touch(r))
	x.enter(p, next, &x.seen)
	p.marks |= wasMet | bySnapshot
	p.attempts = max(p.attempts, row.Attempt)
	return p
}

func (x *rowReader) readEnded(r ref, row *evidence.Row) {
	s, e := x.snapshots, x.entries.at(r)
	p, t := x.peek(e)
	q := x.routeOf(e).queue
	next := endedAs(EndCompleted + Ending(row.State-evidence.RowCompleted))
	switch {
	case p.hasEnded() && !p.endedWeakly() && (p.phase == next || next != endedAs(EndCompleted)):
		// Work that the broker still lists must not be forgotten and then met as new.
		if row.AcceptedAt == 0 && s.at.Since(max(p.changed, t.relistedAt)) > q.policy.Retention/2 && !isSuspect(e, t) {
			x.termsOf(x.progressOf(x.touch(r))).relistedAt = s.at
		}
	case p.has(redriven) && !p.has(bySnapshot) && !s.judges(p.changed), e.is(isProduced) && !s.judges(e.accepted) && x.areApart(row.AcceptedAt, e.accepted):
		// The row may be about an earlier life of the id.
	default:
		x.enterFromRow(r, next, row)
		if row.State != evidence.RowCancelled {
			x.noteWork(q, !x.isFirst)
		}
		if row.State == evidence.RowCompleted && !x.isFirst {
			q.noteProgress(s.at, false)
		}
	}
}

// hasFresherNews reports whether other news of the work than its acceptance, from within the skew, outweighs a row.
func (x *rowReader) hasFresherNews(p *progress) bool {
	s := x.snapshots
	return p.changed > s.at || p.changed != 0 && !p.has(bySnapshot) && !s.judges(p.changed)
}

func (x *rowReader) readOpen(r ref, row *evidence.Row, isNew bool) {
	s, e := x.snapshots, x.entries.at(r)
	p, t := x.peek(e)
	q := x.routeOf(e).queue
	if x.hasFresherNews(p) && !isNew {
		return
	}
	if p.hasEnded() && !p.endedWeakly() {
		startedAgain := row.AcceptedAt > p.changed.Add(-s.skew) && row.AcceptedAt > e.accepted.Add(s.skew) ||
			row.EligibleAt > p.changed && (!p.has(acked) || p.phase != endedAs(EndCompleted)) ||
			row.Attempt > p.attempts && (p.has(bySnapshot) || p.phase != endedAs(EndCompleted))
		// A handler's span can end well before its result is stored, as while the database is down.
		unstored := row.State == evidence.RowLeased && row.Attempt != 0 && row.Attempt <= p.attempts && !p.has(acked)
		if unstored && s.at.Since(p.changed) < q.policy.MissingAfter {
			return
		}
		// An operator's retry of dead work leaves no mark on its row.
		if !startedAgain && (!p.has(bySnapshot) || p.phase != endedAs(EndDeadLettered)) {
			t = x.termsOf(x.progressOf(x.touch(r)))
			if t.relistedAt = s.at; t.contestedAt == 0 {
				t.contestedAt = s.at
			}
			return
		}
		x.touch(r)
		x.redrive(p, q)
		x.setEligible(e, p, s.at)
		p, t = x.peek(e)
	}
	switch row.State {
	case evidence.RowLeased:
		x.readLeased(r, row, q)
	case evidence.RowBlocked:
		if p.phase != blocked || t.doubt != noDoubt || row.Dependency != (evidence.Dependency{}) && row.Dependency != x.dependencyOf(t) {
			p = x.enterFromRow(r, blocked, row)
			x.block(p, s.at, row.Dependency)
		}
	default:
		x.readQueued(r, row, q)
	}
}

func (x *rowReader) readQueued(r ref, row *evidence.Row, q *queue) {
	e := x.entries.at(r)
	p, t := x.peek(e)
	eligible := row.EligibleAt
	switch {
	case eligible == 0 && (p.phase != queued || x.relisted && row.Attempt > p.attempts):
		eligible = x.backInQueue(p, &x.seen)
	case eligible == 0:
	case p.has(eligibilityKnown) && eligible == t.eligible:
		eligible = 0
	case !p.has(eligibilityKnown) && !q.explicit && p.phase == queued && time.Duration(eligible-e.accepted).Abs() < time.Second:
		eligible = 0 // Its acceptance says as much, in less memory.
	}
	if row.Attempt > p.attempts {
		x.noteWork(q, !x.isFirst)
	}
	if eligible == 0 && p.phase == queued && t.doubt == noDoubt && row.Attempt <= p.attempts && !e.is(isDeferred) {
		return
	}
	if p.attempts == 0 && row.Attempt == 0 && p.phase == queued && t.doubt == noDoubt {
		// Learning when it is due is no change of state.
		p = x.progressOf(x.touch(r))
	} else {
		p = x.enterFromRow(r, queued, row)
	}
	if e.flags &^= isDeferred; eligible != 0 {
		x.setEligible(e, p, eligible)
	}
}

func (x *rowReader) readLeased(r ref, row *evidence.Row, q *queue) {
	s, e := x.snapshots, x.entries.at(r)
	p, t := x.peek(e)
	taken := p.phase != leased || row.Attempt > p.attempts
	expires := row.LeaseExpiresAt
	over := expires != 0 && expires <= s.at
	x.noteWork(q, !over && (taken || expires != 0))
	if taken {
		q.consumer.crew.leases++
	}
	switch {
	case !taken && over && t.doubt.isLapse():
		x.touch(r)
		t.doubt, t.relistedAt = provenLapsed, s.at
		if t.excuse != 0 {
			t.decidedAt, t.excuse = 0, 0
		}
		return
	case !taken && expires == 0 && p.has(leaseReported) && t.doubt != absent && t.doubt != provenAbsent:
		return // A row that gives no expiry does not renew a lease that had one.
	case !taken && expires == t.leaseExpires && !over && t.doubt == noDoubt:
		return
	}
	p = x.enterFromRow(r, leased, row)
	p.attempts = max(p.attempts, 1)
	if taken {
		p.marks |= leaseCounted
	}
	p.set(leaseListed|leaseReported, expires != 0)
	if expires != 0 || p.terms != 0 {
		t = x.termsOf(p)
		t.leaseExpires, t.blockedAt = expires, 0
	}
	if over {
		x.raise(r, provenLapsed, expires)
	}
}
