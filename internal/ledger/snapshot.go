package ledger

import (
	"maps"
	"slices"
	"time"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/policy"
)

// snapshots is what the broker's own lists have shown of a consumer, or of one class of its work.
type snapshots struct {
	// at is the latest complete snapshot, and comparedAt the latest that open work was compared with.
	firstAt, at, comparedAt, failedAt evidence.Time
	interval, skew                    time.Duration
	// terminalFrom is since when, with no break, snapshots have listed all ended work; zero if they do not.
	terminalFrom evidence.Time
	// accepting says that rows give their acceptance, and reorders that one has shown work waiting long after later work ran.
	accepting, reorders bool

	assemblies []*assembly
	// listed holds the entries of the snapshot at, until the cut's end compares the others with it.
	listed []ref
	// unjoined says that some of its rows have no producer span, so that nameless work may be among them.
	unjoined bool
}

// assembly is a snapshot whose pages are still arriving.
type assembly struct {
	id                string
	at, terminalSince evidence.Time
	// addedAt is the cut that brought its latest page.
	addedAt evidence.Time
	skew    time.Duration
	total   int
	failed  bool
	pages   map[int][]byte
}

const maxAssemblies = 4

func (q *queue) snapshots() *snapshots {
	if q.own != nil {
		return q.own
	}
	return &q.consumer.snapshots
}

func (s *snapshots) isFresh(now evidence.Time, p *policy.Policy) bool {
	return s.at != 0 && now.Since(s.at) <= p.MissingAfter
}

func (s *snapshots) isIncomplete(now evidence.Time, p *policy.Policy) bool {
	return s.failedAt > s.at && now.Since(s.failedAt) <= p.Retention
}

// snapshotsDecide reports whether the broker's lists, and not the order of deliveries, say what is missing.
func (q *queue) snapshotsDecide(now evidence.Time) bool {
	s := q.snapshots()
	return s.isFresh(now, q.policy) || s.at != 0 && s.isIncomplete(now, q.policy) ||
		s.reorders && now.Since(s.at) <= q.policy.Retention
}

func (l *Ledger) addPage(o *evidence.Observation, b *binding) {
	c := l.consumerOf(b)
	if c == nil {
		return
	}
	l.noteEvidence(c, o, b)
	s, page := &c.snapshots, o.Detail().Page
	if class := o.Source.Class; class != "" {
		q := l.queueFor(c.queueKey(class))
		if q == nil {
			return
		}
		if q.own == nil {
			q.own = &snapshots{}
		}
		s = q.own
	}
	if o.At <= s.at {
		return
	}
	a := l.assemblyFor(s, o)
	a.at, a.addedAt = min(a.at, o.At), l.now
	a.total, a.skew, a.terminalSince = max(a.total, page.Total), max(a.skew, page.Skew), max(a.terminalSince, page.TerminalSince)
	if page.Failed || page.Number < 1 || o.Flags.Has(evidence.Restamped) || !l.hasRoomForPage(len(page.Rows)) {
		a.failed = true
		s.failedAt = max(s.failedAt, o.At)
	}
	if _, repeated := a.pages[page.Number]; a.failed || repeated {
		return
	}
	a.pages[page.Number] = slices.Clone(page.Rows)
	l.pageBytes += int64(len(page.Rows)) + pageOverhead
	if len(a.pages) != a.total || slices.Max(slices.Collect(maps.Keys(a.pages))) != a.total {
		return
	}
	l.applySnapshot(a, s, c, b)
	l.dropAssemblies(s, func(other *assembly) bool { return other.at <= a.at })
}

func (l *Ledger) assemblyFor(s *snapshots, o *evidence.Observation) *assembly {
	page := o.Detail().Page
	for _, a := range s.assemblies {
		// Pages without an id, or with one that is used again, belong together only if timed together.
		if a.id == page.Snapshot && (a.at == o.At || a.id != "" && !a.failed && a.pages[page.Number] == nil) {
			return a
		}
	}
	if len(s.assemblies) == maxAssemblies {
		oldest := s.assemblies[0]
		l.dropAssemblies(s, func(a *assembly) bool { return a == oldest })
	}
	l.dropAssemblies(s, func(a *assembly) bool { return a.id == page.Snapshot })
	a := &assembly{id: page.Snapshot, at: o.At, pages: map[int][]byte{}}
	s.assemblies = append(s.assemblies, a)
	return a
}

func (l *Ledger) dropAssemblies(s *snapshots, drop func(*assembly) bool) {
	s.assemblies = slices.DeleteFunc(s.assemblies, func(a *assembly) bool {
		if !drop(a) {
			return false
		}
		for _, rows := range a.pages {
			l.pageBytes -= int64(len(rows)) + pageOverhead
		}
		return true
	})
}

func (l *Ledger) applySnapshot(a *assembly, s *snapshots, c *consumer, b *binding) {
	if a.terminalSince == 0 || s.terminalFrom == 0 || a.terminalSince > s.at {
		s.terminalFrom = a.terminalSince
	} else {
		s.terminalFrom = min(s.terminalFrom, a.terminalSince)
	}
	if s.at != 0 {
		s.interval = a.at.Since(s.at)
	}
	reader := rowReader{Ledger: l, snapshots: s, consumer: c, binding: b, isFirst: s.at == 0, paged: a.total > 1}
	if s.at == 0 {
		s.firstAt = a.at
	}
	s.at, s.skew, s.listed, s.unjoined = a.at, a.skew, s.listed[:0], false
	l.noteSkew(s)
	for number := 1; number <= a.total; number++ {
		for row := range evidence.ReadRows(a.pages[number]) {
			l.makeRoom()
			reader.read(row)
		}
	}
	l.mark(s.listed, false)
}

func (l *Ledger) mark(refs []ref, on bool) {
	for _, r := range refs {
		if e := l.entries.at(r); e.route != 0 {
			e.set(isMarked, on)
		}
	}
}

// reconcile compares a consumer's open work with the snapshots that this cut completed.
func (l *Ledger) reconcile(c *consumer) {
	l.compare(c, &c.snapshots)
	for _, q := range c.queues {
		if q.own != nil {
			l.compare(c, q.own)
		}
	}
}

func (l *Ledger) compare(c *consumer, s *snapshots) {
	for _, a := range s.assemblies {
		if a.addedAt < l.now || l.final {
			s.failedAt = max(s.failedAt, a.at)
		}
	}
	if len(s.assemblies) > 0 {
		l.dropAssemblies(s, func(a *assembly) bool { return l.now.Since(a.addedAt) > c.policy.MissingAfter })
	}
	if s.comparedAt == s.at {
		return
	}
	l.mark(s.listed, true)
	var refs []ref
	for _, q := range c.queues {
		if q.snapshots() != s {
			continue
		}
		for _, in := range q.routes {
			if first := in.lines[freshLine].first(); first != 0 && l.entries.at(first).is(isMarked) {
				s.reorders = s.reorders || in.frontier.Since(l.keyOf(first)) > max(2*s.skew, l.straggle())
			}
			// What the broker still holds was not lost when it was passed over.
			in.frontier, in.steps = 0, in.steps[:0]
			refs = in.appendOpen(refs[:0])
			for _, r := range refs {
				if !l.entries.at(r).is(isMarked) {
					l.noteAbsence(r, s)
				}
			}
		}
	}
	l.mark(s.listed, false)
	if s.unjoined {
		l.supersedeUnrouted(c, s)
	}
	s.comparedAt, s.listed = s.at, nil
	l.flush()
}

func (s *snapshots) judges(changed evidence.Time) bool { return changed <= s.at.Add(-s.skew) }

// noteAbsence judges an entry that a complete snapshot does not list.
func (l *Ledger) noteAbsence(r ref, s *snapshots) {
	e := l.entries.at(r)
	p, t := l.peek(e)
	if t.contestedAt != 0 {
		l.touch(r)
		t.contestedAt = 0
	}
	lastSeen := l.lastChange(e)
	if p.hasEnded() || !s.judges(lastSeen) && !p.has(bySnapshot) && !e.is(onlyListed) || lastSeen >= s.at {
		return
	}
	wasListed := e.is(isListed)
	if wasListed {
		lastSeen = max(lastSeen, s.comparedAt)
	}
	e.flags &^= isListed
	covered := s.terminalFrom != 0 && s.terminalFrom <= lastSeen
	nameless := e.name.form == evidence.NoID
	in := l.routeOf(e)
	switch {
	case t.doubt == absent || t.doubt == provenAbsent:
	case nameless && s.unjoined && !p.has(wasMet):
		l.drop(r) // It is one of the rows, which now stand for it.
	case p.phase == leased && !p.has(leaseListed) && t.leaseExpires != 0 && t.leaseExpires <= s.at:
		// An expired lease is the better account of it.
	case !covered && (e.is(onlyListed) || p.has(outcomeHidden)) || p.has(isStranger) || nameless && !e.is(isProduced):
		p = l.progressOf(l.touch(r))
		l.enter(p, endedAs(EndDeparted), &evidence.Observation{At: s.at})
		c := in.queue.consumer
		c.seen, c.crew.lastSign = true, max(c.crew.lastSign, s.at)
		in.queue.noteProgress(s.at, false)
	case covered && (wasListed || p.has(wasMet) || !in.feed.lane.traits.Has(evidence.Transactional)):
		// A transactional send that the broker never showed may have been rolled back.
		l.raise(r, provenAbsent, s.at)
	default:
		if s.comparedAt == 0 {
			in.queue.consumer.noteWorkUnderWay(s.at)
		}
		l.raise(r, absent, s.at)
	}
}

// supersedeUnrouted drops nameless work whose producer names no queue, once rows that cannot be
// joined to producers may stand for it. Otherwise each job would be counted twice.
func (l *Ledger) supersedeUnrouted(c *consumer, s *snapshots) {
	q := l.queues[QueueKey{System: c.scope.key.system, Namespace: c.scope.key.namespace}]
	if q == nil || q.consumer == c {
		return
	}
	for _, in := range q.routes {
		for _, r := range l.upTo(&in.lines[freshLine], s.at.Add(-s.skew), l.keyOf) {
			if l.entries.at(r).name.form == evidence.NoID {
				l.drop(r)
			}
		}
	}
}
