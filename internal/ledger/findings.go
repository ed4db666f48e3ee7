package ledger

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/verdict"
	"github.com/workledger/workledger/internal/wire"
)

// charge is one of the things that an entry can be accused of at the same time.
type charge uint8

const (
	doubtCharge charge = iota
	strangerCharge
	twiceCharge
	contestCharge
	numCharges
)

type findingKey struct {
	entry  ref
	charge charge
}

// claim is the finding that an entry's facts support. The zero value is none.
type claim struct {
	verdict verdict.Verdict
	// at is the time of its evidence, and due when evidence against it should have come if there is any.
	at, due evidence.Time
}

func isSuspect(e *entry, t *terms) bool {
	return e.is(hasFindings) || t != &noTerms && (t.isAccused() || t.strangerAt|t.twiceAt|t.contestedAt|t.wakeAt != 0)
}

func wasRefused(e *entry, p *progress) bool {
	return e.is(isRefused) && !e.is(isSent|isUnsure) && (p.attempts > 0 || p.has(acked))
}

func (l *Ledger) claimOf(c charge, e *entry, p *progress, t *terms, q *queue) claim {
	accuse := func(name verdict.Name, reason verdict.Reason, proof bool, at, due evidence.Time) claim {
		return claim{verdict.Verdict{Name: name, Reason: reason, Confidence: verdict.ConfirmedIf(proof)}, at, due}
	}
	// Where a clean run can be followed by a nack, only its acknowledgement proves success.
	runsProve := !q.consumer.crew.returnsCleanRuns
	skew := q.snapshots().skew
	switch {
	case c == doubtCharge && t.isAccused():
		return claim{l.verdictOfDoubt(p, t, q), t.doubtAt, 0}
	case c == strangerCharge && t.strangerAt != 0 && wasRefused(e, p):
		return accuse(verdict.Phantom, verdict.RefusedSend, true, t.strangerAt, t.strangerAt.Add(l.straggle()))
	case c == strangerCharge && t.strangerAt != 0 && p.has(isStranger):
		return accuse(verdict.Phantom, verdict.NeverAccepted, l.provesStranger(p, q), t.strangerAt, t.strangerAt.Add(max(l.straggle(), skew)))
	case c == twiceCharge && t.twiceAt != 0 && p.has(ranTwice|ackedTwice):
		return accuse(verdict.DuplicateState, verdict.CompletedTwice, runsProve || p.has(ackedTwice), t.twiceAt, t.twiceAt.Add(l.straggle()))
	case c == contestCharge && t.contestedAt != 0 && t.listedTwice:
		return accuse(verdict.DuplicateState, verdict.OpenAndTerminal, true, t.contestedAt, 0)
	case c == contestCharge && t.contestedAt != 0 && p.hasEnded():
		return accuse(verdict.DuplicateState, verdict.OpenAndTerminal, runsProve || p.has(acked|byReport), t.contestedAt, t.contestedAt.Add(skew))
	}
	return claim{}
}

// provesStranger reports whether more than a producer span's failure to come speaks against listed work.
func (l *Ledger) provesStranger(p *progress, q *queue) bool {
	if !p.has(strangerListed) {
		return false
	}
	traced, sampled := false, false
	for _, sibling := range q.consumer.queues {
		for _, in := range sibling.routes {
			traced = traced || !in.feed.lane.traits.Has(evidence.Unordered)
			sampled = sampled || in.feed.lane.threshold != 0
		}
	}
	return !traced || l.settings.Complete || l.final && !sampled || q.snapshots().accepting || restsOnItself(strangerCharge, p, q)
}

func (l *Ledger) verdictOfDoubt(p *progress, t *terms, q *queue) verdict.Verdict {
	v := verdict.Verdict{Name: verdict.Missing, Reason: verdict.AbsentFromSnapshot}
	proof := t.doubt.isProven()
	switch t.doubt {
	case overtaken:
		v.Reason = verdict.Overtaken
	case drained:
		v.Reason = verdict.Drained
	case absent:
		proof = l.settings.Complete
	case lapsed, provenLapsed:
		v.Name, v.Reason = verdict.ExpiredLease, verdict.NoReturn
		proof = proof || p.has(leaseReported) && (!p.has(leaseListed) || l.final) && !l.lossOf(q.consumer).covers(p.changed)
	}
	v.Confidence = verdict.ConfirmedIf(proof)
	return v
}

// withdraw forgets the facts behind a charge.
func (l *Ledger) withdraw(c charge, t *terms) {
	switch c {
	case strangerCharge:
		t.strangerAt = 0
	case twiceCharge:
		t.twiceAt = 0
	case contestCharge:
		t.contestedAt, t.listedTwice = 0, false
	}
}

// judge opens, changes and closes the findings of the entries that this cut filed as suspects.
func (l *Ledger) judge() {
	slices.Sort(l.suspects)
	l.suspects, l.judging = slices.Compact(l.suspects), true
	l.learnFilters(l.suspects)
	for _, r := range l.suspects {
		if l.entries.at(r).route == 0 {
			continue
		}
		e := l.touch(r)
		p := l.progressOf(e)
		t := l.termsOf(p)
		wake := never
		for c := range numCharges {
			wake = min(wake, l.judgeCharge(findingKey{r, c}, e, p, t))
		}
		if t.wakeAt = 0; wake != never {
			t.wakeAt = wake
		}
		l.noteFindings(r, e)
	}
	l.flush()
	l.judging, l.suspects = false, l.suspects[:0]
}

// judgeCharge returns when the charge next needs a look.
func (l *Ledger) judgeCharge(key findingKey, e *entry, p *progress, t *terms) evidence.Time {
	q := l.routeOf(e).queue
	claim := l.claimOf(key.charge, e, p, t, q)
	var f *Finding
	if e.is(hasFindings) {
		f = l.findings[key]
	}
	if f != nil && f.Verdict.Name != claim.verdict.Name {
		l.closeFinding(key, FindingResolved)
		f = nil
	}
	switch {
	case claim.verdict.Name == "":
		l.withdraw(key.charge, t)
		return never
	case f != nil:
		l.updateFinding(f, claim, e, p, q)
	case !l.final && l.now < claim.due:
		return claim.due
	case key.charge != doubtCharge && l.awaitsRebuttal(key.charge, claim, p, q):
		return l.now + 1
	case key.charge != doubtCharge && l.isExplained(key.charge, claim, p, q):
		l.withdraw(key.charge, t)
		p.marks &^= isStranger
		return never
	default:
		f = l.openFinding(key, claim, e, p, q)
	}
	renewed := max(f.OpenedAt, claim.at)
	if key.charge != twiceCharge {
		renewed = max(renewed, t.relistedAt)
	}
	if expiry := renewed.Add(q.policy.Retention); l.now < expiry {
		return expiry
	}
	l.closeFinding(key, FindingExpired)
	l.withdraw(key.charge, t)
	switch key.charge {
	case doubtCharge:
		l.writeOff(e, claim.verdict.Reason)
	case strangerCharge:
		p.marks &^= isStranger
	}
	return never
}

// awaitsRebuttal reports whether an acceptance, a redrive or a nack may be on its way.
func (l *Ledger) awaitsRebuttal(c charge, claim claim, p *progress, q *queue) bool {
	s := q.snapshots()
	if c == strangerCharge && !l.final && s.accepting && s.at < claim.at && s.isFresh(l.now, q.policy) {
		return true
	}
	if c == strangerCharge && !p.has(wasStarted) && l.mayGetOnlySnapshots(q.consumer, claim.at) {
		return true
	}
	return claim.due != 0 && !restsOnItself(c, p, q) && l.awaitsEvidence(q.consumer, claim.at, claim.due)
}

// restsOnItself reports whether a charge stands whatever other telemetry is missing.
func restsOnItself(c charge, p *progress, q *queue) bool {
	if c == twiceCharge {
		// Where runs are acknowledged, one that was not may have been returned by a span that did not come.
		return !q.consumer.crew.returnsCleanRuns && !p.has(acked) || p.has(ackedTwice)
	}
	return c == strangerCharge && p.has(cameBare) && p.has(isStranger) && q.consumer.coverage.byContext
}

// isExplained reports whether a gap could have hidden the acceptance or the redrive that would clear a charge.
func (l *Ledger) isExplained(c charge, claim claim, p *progress, q *queue) bool {
	who := q.consumer
	g := &who.gaps
	switch {
	case l.roomForFindings() <= 0:
		l.turnAway(who)
		return true
	case claim.due == 0 || restsOnItself(c, p, q):
		return false
	case c != strangerCharge:
		return g.blindAfter(p.changed) != nil || !p.has(byReport) && (l.lossOf(who).covers(p.changed) || l.isRecent(g.sampledAt, who))
	case claim.verdict.Reason == verdict.RefusedSend:
		return g.blindAfter(claim.at) != nil
	case who.wasAdopting(claim.at), g.loss.orphans >= fewOrphans && l.isWithin(g.loss.lastAt, who.policy.MissingAfter):
		return true
	}
	return l.isRecent(g.lastUnwatched(), who) || l.isRecent(g.forgotEarlyAt, who) || l.isRecent(g.sampledAt, who) ||
		l.lossOf(who).isActive()
}

func (l *Ledger) openFinding(key findingKey, claim claim, e *entry, p *progress, q *queue) *Finding {
	f := &Finding{State: FindingOpen, Verdict: claim.verdict, Queue: q.key, EvidenceAt: claim.at, OpenedAt: l.now}
	l.describe(f, e, p)
	f.ID = l.findingID(key, f, e)
	l.register(key, f)
	q.findings.Add(f.Verdict, 1)
	l.announce(f)
	return f
}

func (l *Ledger) register(key findingKey, f *Finding) {
	l.findings[key] = f
	l.findingIDs[f.ID] = struct{}{}
	l.queues[f.Queue].open.Add(f.Verdict, 1)
	l.looseBytes += findingBytes(f)
}

func (l *Ledger) describe(f *Finding, e *entry, p *progress) {
	f.Work, f.Attempts = l.workOf(e), int(p.attempts)
	if e.is(isAccepted) {
		f.AcceptedAt = e.accepted
	}
}

// findingID digests what the finding is about. Nameless members of one batch differ by a counter.
func (l *Ledger) findingID(key findingKey, f *Finding, e *entry) string {
	var about []byte
	for _, text := range [...]string{f.Queue.System, f.Queue.Namespace, f.Queue.Queue, f.Queue.Group, f.Work.ID, string(f.Verdict.Name)} {
		about = wire.AppendText(about, text)
	}
	if f.Work.ID == "" {
		about = e.creation.Bytes().Append(about)
	}
	about = wire.AppendInt(append(about, byte(key.charge)), int64(f.AcceptedAt))
	if f.Verdict.Name == verdict.ExpiredLease || f.AcceptedAt == 0 {
		about = wire.AppendInt(about, int64(f.EvidenceAt))
	}
	ordinal := new(uint64)
	if group := l.batches[e.creation]; group != nil && f.Work.ID == "" {
		ordinal = &group.findings
	}
	for {
		sum := sha256.Sum256(wire.AppendUint(about, *ordinal))
		id := hex.EncodeToString(sum[:10])
		*ordinal++
		if _, taken := l.findingIDs[id]; !taken {
			return id
		}
	}
}

func (l *Ledger) updateFinding(f *Finding, claim claim, e *entry, p *progress, q *queue) {
	if f.Verdict.Confidence == verdict.Confirmed && f.Verdict.Reason == claim.verdict.Reason {
		claim.verdict = f.Verdict
	}
	if f.Verdict == claim.verdict && f.Queue == q.key {
		return
	}
	l.queues[f.Queue].open.Add(f.Verdict, -1)
	l.looseBytes -= findingBytes(f)
	f.Verdict, f.Queue, f.EvidenceAt = claim.verdict, q.key, claim.at
	l.describe(f, e, p)
	l.looseBytes += findingBytes(f)
	q.open.Add(f.Verdict, 1)
	q.findings.Add(f.Verdict, 1)
	l.announce(f)
}

// maxClosed is how many closed findings Findings still gives.
const maxClosed = 1000

func (l *Ledger) closeFinding(key findingKey, state FindingState) {
	f := l.findings[key]
	if f == nil {
		return
	}
	delete(l.findings, key)
	delete(l.findingIDs, f.ID)
	l.queues[f.Queue].open.Add(f.Verdict, -1)
	l.looseBytes -= findingBytes(f)
	f.State = state
	l.announce(f)
	if l.closed = append(l.closed, *f); len(l.closed) == 2*maxClosed {
		l.closed = slices.Delete(l.closed, 0, maxClosed)
	}
}

func (l *Ledger) closeFindings(r ref, state FindingState) {
	if l.entries.at(r).is(hasFindings) {
		for c := range numCharges {
			l.closeFinding(findingKey{r, c}, state)
		}
	}
}

func (l *Ledger) announce(f *Finding) {
	f.ChangedAt = l.now
	l.events.Findings = append(l.events.Findings, *f)
}

func (l *Ledger) findingsOf(r ref) (list []*Finding) {
	for c := range numCharges {
		if f := l.findings[findingKey{r, c}]; f != nil {
			list = append(list, f)
		}
	}
	return list
}

func (l *Ledger) noteFindings(r ref, e *entry) { e.set(hasFindings, len(l.findingsOf(r)) > 0) }

// Findings returns the newest open and recently closed findings that keep accepts, and how many it accepts in all.
func (l *Ledger) Findings(keep func(*Finding) bool, limit int) (newest []Finding, total int) {
	var kept []*Finding
	var oldest *Finding
	limit = max(limit, 0)
	trim := func() {
		slices.SortFunc(kept, newerFirst)
		if len(kept) > limit {
			kept, oldest = kept[:limit], kept[limit]
		}
	}
	consider := func(f *Finding) {
		if !keep(f) {
			return
		}
		if total++; oldest == nil || newerFirst(f, oldest) < 0 {
			if kept = append(kept, f); len(kept)/2 > limit {
				trim()
			}
		}
	}
	for _, f := range l.findings {
		consider(f)
	}
	for i := range l.closed {
		consider(&l.closed[i])
	}
	trim()
	for _, f := range kept {
		newest = append(newest, *f)
	}
	return newest, total
}

func newerFirst(a, b *Finding) int {
	if a.ChangedAt != b.ChangedAt {
		return cmp.Compare(b.ChangedAt, a.ChangedAt)
	}
	return cmp.Compare(a.ID, b.ID)
}
