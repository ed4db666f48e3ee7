package ledger

import (
	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/verdict"
)

// message walks the ring of accounts whose head is given, or reads a new one.
func (s *saved) message(head ref) {
	if !s.Reading() {
		for r, e := range s.accounts(head) {
			s.written++
			s.loadedAs[r] = s.written
			s.account(r, e, true)
			s.More(e.next != head)
		}
		return
	}
	head, first := s.entries.alloc()
	s.account(head, first, true)
	last := first
	for s.Err() == nil && s.More(false) {
		r, e := s.entries.alloc()
		s.account(r, e, false)
		last.next, last = r, e
	}
	if last.next = head; s.Err() != nil {
		return
	}
	for r, e := range s.accounts(head) {
		// The stored totals count the entry where it was, and the policy may have changed since.
		s.routeOf(e).queue.count(e, s.peekProgress(e), -1)
		s.file(r, e)
	}
}

func (s *saved) account(r ref, e *entry, head bool) {
	var in *route
	if !s.Reading() {
		in = s.routeOf(e)
	}
	if !pick(s.Codec, &in, s.routeList, s.routeNumbers) {
		return
	}
	s.context(&e.creation)
	s.name(&e.name)
	s.Fixed(&e.accepted)
	s.Number(&e.flags)
	s.Number(&e.spot)
	if s.Reading() {
		e.route = in.id
		in.entries++
		s.Check(e.is(isHead) == head && !e.is(isMarked) && (head || !e.is(contextIndexed|inBatch)) &&
			e.flags&(contextIndexed|inBatch) != contextIndexed|inBatch)
		if head && e.name.form != evidence.NoID {
			s.named++
		}
		if e.is(contextIndexed) {
			s.indexedContexts++
		}
	}
	if e.is(inBatch) {
		s.membership(r, e)
	}
	if s.More(e.progress != 0) {
		s.progressPart(r, s.progressOf(e), e)
	}
	if e.spot == spotKept || e.spot == spotEnded {
		p := s.peekProgress(e)
		s.Check(p.hasEnded())
	}
	if e.is(hasFindings) {
		s.findingsPart(r, in.queue)
	}
}

func (s *saved) name(n *name) {
	s.Number(&n.scope)
	s.Number((*uint8)(&n.form), (*uint8)(&n.roles))
	switch {
	case !s.Check(n.form <= evidence.LongForm):
		n.form = evidence.NoID
	case n.form == evidence.LongForm:
		text := n.textRef()
		if s.textPart(&text); s.Reading() {
			n.packed.Low = uint64(text)
		}
	case n.form != evidence.NoID:
		s.Pair(&n.packed.Low, &n.packed.High)
	}
}

func (s *saved) textPart(r *ref) {
	text := s.text(*r)
	if s.Texts(&text); s.Reading() {
		*r = s.newText(text)
	}
}

func (s *saved) membership(r ref, e *entry) {
	group := s.batches[e.creation]
	if s.Reading() {
		if group == nil {
			group = s.newBatch(e.creation)
		}
		s.enrol(group, r)
	}
	s.Number(&group.total)
	s.Number(&group.findings)
}

// nearTimes stores times that lie near the entry's acceptance, or are zero, in few bytes.
func (s *saved) nearTimes(base evidence.Time, list ...*evidence.Time) {
	for _, t := range list {
		if !s.More(*t != 0) {
			continue
		}
		offset := *t - base
		if s.Number(&offset); s.Reading() {
			*t = base + offset
		}
	}
}

func (s *saved) progressPart(r ref, p *progress, e *entry) {
	s.nearTimes(e.accepted, &p.changed, &p.settledAt, &p.started)
	s.Fixed(&p.span)
	s.Fixed(&p.parent)
	s.Number(&p.trace, &p.attempts)
	s.Number(&p.marks)
	s.Number((*uint8)(&p.phase), &p.failures, &p.ackAttempt)
	hasTerms := s.More(p.terms != 0)
	s.Check(p.phase < endedAs(NumEndings) && (hasTerms || p.phase != blocked && !p.has(isStranger|eligibilityKnown)))
	if !hasTerms {
		return
	}
	t := s.termsOf(p)
	s.nearTimes(e.accepted, &t.eligible, &t.firstEligible, &t.leaseExpires, &t.blockedAt, &t.deadline, &t.doubtAt, &t.decidedAt,
		&t.contestedAt, &t.twiceAt, &t.strangerAt, &t.relistedAt, &t.wakeAt)
	s.textPart(&t.dependencyKind)
	s.textPart(&t.dependencyOwner)
	s.Number((*uint8)(&t.doubt), &t.excuse)
	s.Flags(&t.listedTwice)
	s.Check(t.doubt < numDoubts && int(t.excuse) <= len(verdict.Gaps))
	for link := &t.aliases; s.Err() == nil && s.More(*link != 0); link = &s.aliases.at(*link).next {
		if s.Reading() {
			*link, _ = s.aliases.alloc()
			s.aliases.at(*link).owner = r
			s.Check(e.is(isHead))
		}
		s.name(&s.aliases.at(*link).name)
	}
}

func (s *saved) findingsPart(r ref, q *queue) {
	for c := range numCharges {
		key := findingKey{r, c}
		f := s.findings[key]
		if !s.Optional(&f) {
			continue
		}
		if s.finding(f); s.Reading() && s.Check(f.Queue == q.key) {
			s.register(key, f)
		}
	}
}
