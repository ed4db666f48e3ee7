package ledger

import (
	"cmp"
	"encoding/hex"
	"slices"

	"github.com/workledger/workledger/internal/evidence"
)

// query is a work id that may also be a trace id.
type query struct {
	id      evidence.ID
	trace   evidence.TraceID
	isTrace bool
}

// maxLookup bounds the items of one answer.
const maxLookup = 200

func parseQuery(text string) query {
	q := query{id: evidence.TextID(text, evidence.WorkID)}
	if raw, err := hex.DecodeString(text); err == nil && len(raw) == 16 {
		q.trace = evidence.TraceIDOf([16]byte(raw))
		q.isTrace = q.trace != evidence.TraceID{}
	}
	return q
}

func (l *Ledger) answers(r ref, q *query) bool {
	e := l.entries.at(r)
	if e.route == 0 || q.id.IsZero() {
		return false
	}
	if l.spells(&e.name, &q.id) || q.isTrace && e.creation.Trace == q.trace {
		return true
	}
	if l.byAlias.live == 0 {
		return false
	}
	_, t := l.peek(l.entries.at(l.headOf(r)))
	return slices.ContainsFunc(l.aliasesOf(t), func(a *alias) bool { return l.spells(&a.name, &q.id) })
}

// Lookup returns the items that have this id, or whose creation context is in this trace.
func (l *Ledger) Lookup(idOrTrace string) []Item {
	q := parseQuery(idOrTrace)
	var items []Item
	if idOrTrace == l.settings.Follow {
		items = slices.Clone(l.followed)
	}
	for r := ref(1); r <= l.entries.last && len(items) < maxLookup; r++ {
		if l.answers(r, &q) {
			items = append(items, l.itemOf(r))
		}
	}
	slices.SortStableFunc(items, func(a, b Item) int { return cmp.Or(a.Queue.compare(b.Queue), cmp.Compare(a.Work.ID, b.Work.ID)) })
	return items
}

func (l *Ledger) keepIfFollowed(r ref) {
	if l.settings.Follow != "" && len(l.followed) < maxLookup && l.answers(r, &l.follow) {
		l.followed = append(l.followed, l.itemOf(r))
	}
}

func (l *Ledger) workOf(e *entry) Work {
	return Work{ID: l.idOf(&e.name).String(), Context: e.creation.Bytes()}
}

func (l *Ledger) itemOf(r ref) Item {
	e := l.entries.at(r)
	p, t := l.peek(e)
	item := Item{Queue: l.routeOf(e).queue.key, Work: l.workOf(e), Open: e.spot.isOpen(), Attempts: int(p.attempts)}
	switch {
	case item.Open:
		item.State = stateOfSpot[e.spot].String()
	case e.spot == spotUnsent:
		item.State = "refused"
	default:
		item.State = Ending(p.phase - ended).String()
	}
	_, headTerms := l.peek(l.entries.at(l.headOf(r)))
	for _, a := range l.aliasesOf(headTerms) {
		item.Aliases = append(item.Aliases, l.idOf(&a.name).String())
	}
	if p.phase == blocked {
		dependency := l.dependencyOf(t)
		item.Dependency = &dependency
	}
	for _, f := range l.closed {
		if f.Queue == item.Queue && f.Work.Context == item.Work.Context && (f.Work.ID == item.Work.ID || f.Work.ID == "") {
			item.Findings = append(item.Findings, f)
		}
	}
	for _, f := range l.findingsOf(r) {
		item.Findings = append(item.Findings, *f)
	}
	item.Timeline = l.timelineOf(e, p, t)
	return item
}

var (
	wordsOfPhase = [ended + phase(NumEndings)]string{
		"back in the queue", "blocked", "leased", "attempt failed; its backoff is not visible",
		"completed", "cancelled", "dead-lettered", "delivered; its outcome is not visible", "left the snapshots",
	}
	wordsOfDoubt = [numDoubts]string{
		overtaken: "overtaken by later work", drained: "the broker had long been empty",
		absent: "absent from a snapshot", provenAbsent: "absent from a snapshot that also lists ended work",
	}
)

func (l *Ledger) timelineOf(e *entry, p *progress, t *terms) (moments []Moment) {
	add := func(at evidence.Time, what string, span evidence.SpanID) {
		if at != 0 && what != "" {
			moments = append(moments, Moment{at, what, span.Bytes()})
		}
	}
	var none evidence.SpanID
	switch {
	case e.is(isAccepted):
		add(e.accepted, "accepted", e.creation.Span)
	case e.is(isUnsure):
		add(e.accepted, "sent, with an unknown result", e.creation.Span)
	case e.is(isRefused):
		add(e.accepted, "send refused", e.creation.Span)
	default:
		add(e.accepted, "first seen, with no acceptance", none)
	}
	if p.has(eligibilityKnown) {
		add(t.eligible, "eligible to run", none)
	}
	add(p.started, "delivered to a worker", p.span)
	if p.phase == blocked {
		add(t.blockedAt, "blocked", none)
		add(t.deadline, "the dependency's deadline", none)
	} else {
		add(p.changed, wordsOfPhase[p.phase], none)
	}
	if p.phase == leased {
		add(t.leaseExpires, "end of the lease", none)
	}
	if p.phase == endedAs(EndWrittenOff) {
		add(t.relistedAt, "written off", none)
	}
	if e.is(isListed) && e.spot.isOpen() {
		add(l.routeOf(e).queue.snapshots().at, "listed in a snapshot", none)
	}
	add(t.doubtAt, wordsOfDoubt[t.doubt], none)
	add(t.twiceAt, "completed again", none)
	add(t.contestedAt, "listed in two states", none)
	slices.SortStableFunc(moments, func(a, b Moment) int { return cmp.Compare(a.At, b.At) })
	return moments
}
