package ledger

import (
	"slices"
	"time"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/verdict"
)

// gaps is what is known to be wrong with a consumer's telemetry. Each time is the latest sign of its kind.
type gaps struct {
	// newest is the latest observation of each side.
	newest [2]evidence.Time
	// lateLead is, for producers and for consumers, this cut's very late observations less its timely ones.
	lateLead   [2]int
	route      *forwardedRoute
	blinds     []blind
	stragglers stragglers
	// bareLoss counts deliveries that have an id, but neither an acceptance nor a creation context, on
	// queues where none has a context. Each may as well be a phantom.
	loss, bareLoss loss

	// unseen is work that left the snapshots with no span of either side, and departed all that had left by the last cut.
	unseen   streak
	departed int64
	// idleOffsets is skipped offsets that held no known work.
	idleOffsets streak

	sampledAt, linksDroppedAt, skewedAt evidence.Time
	hiddenOutcomeAt, reportedOutcomeAt  evidence.Time
	refusedAt, forgotEarlyAt            evidence.Time
	// sampledSendAt is the latest send with a sampling threshold, and doubtedAt the latest doubt that fell due.
	sampledSendAt, doubtedAt evidence.Time
	// behindAt is the latest cut in which most of one side's evidence was an old backlog.
	behindAt evidence.Time
}

// streak counts signs that follow each other closely. The latest was at.
type streak struct {
	count int64
	at    evidence.Time
}

func (s *streak) add(n int64, now evidence.Time, within time.Duration) {
	if now.Since(s.at) > within {
		s.count = 0
	}
	s.count, s.at = s.count+n, now
}

// blind is a time for which evidence may be missing. from moves up as late evidence fills it.
type blind struct {
	from, to evidence.Time
	// gap is a place in verdict.Gaps.
	gap uint8
	// lost says that evidence is known to be gone, so that nothing fills it.
	lost bool
}

func gapIndex(reason verdict.Reason) uint8 { return uint8(slices.Index(verdict.Gaps[:], reason)) }

func (b *blind) isFilled() bool { return b.from > b.to }

const maxBlinds = 8

func withBlind(blinds []blind, b blind) []blind {
	for i := len(blinds) - 1; i >= 0; i-- {
		if last := &blinds[i]; last.gap == b.gap && last.lost == b.lost && b.from <= last.to && !last.isFilled() {
			last.to = max(last.to, b.to)
			return blinds
		}
	}
	if len(blinds) == maxBlinds {
		// The next oldest takes over what the oldest excused.
		if !blinds[0].isFilled() && !blinds[1].isFilled() {
			blinds[1].from = min(blinds[1].from, blinds[0].from)
		}
		blinds = slices.Delete(blinds, 0, 1)
	}
	return append(blinds, b)
}

// Outage is a time for which evidence may be missing.
type Outage struct {
	// From is zero for a backlog that has lost nothing: it holds accusations back, and excuses none.
	From, To evidence.Time
	// Reason is one of verdict.Gaps.
	Reason verdict.Reason
	// Lost says that some evidence is gone for certain, and is not merely held up.
	Lost bool
}

// HoldUntil keeps the ledger from accusing anything of silence before that cut.
func (l *Ledger) HoldUntil(at evidence.Time) { l.heldUntil = at }

// NoteUnsaved declares that a crash now would lose evidence.
func (l *Ledger) NoteUnsaved() { l.unsavedAt = l.now }

// Declare records an outage. Nothing that it could explain is accused.
func (l *Ledger) Declare(o Outage) {
	if o.From == 0 && o.Reason == verdict.NoTelemetry {
		l.behind = true
		return
	}
	b := blind{o.From, o.To, gapIndex(o.Reason), o.Lost}
	l.blinds = withBlind(l.blinds, b)
	for _, c := range l.consumers {
		c.gaps.blinds = withBlind(c.gaps.blinds, b)
	}
}

// blindAfter returns the latest unfilled blind that ends at or after a time, or nil.
func (g *gaps) blindAfter(at evidence.Time) *blind { return g.blindBetween(at, never) }

func (g *gaps) blindBetween(from, to evidence.Time) (latest *blind) {
	for i := range g.blinds {
		if b := &g.blinds[i]; b.to >= from && b.from <= to && !b.isFilled() && (latest == nil || b.to > latest.to) {
			latest = b
		}
	}
	return latest
}

// lastUnwatched returns the latest time at which an acceptance may have gone unrecorded.
func (g *gaps) lastUnwatched() evidence.Time {
	if b := g.blindAfter(g.refusedAt); b != nil {
		return b.to
	}
	return g.refusedAt
}

// fill takes a keepalive or a worker's evidence from within a blind. Evidence that crosses it with no
// hole longer than the lateness was held up, not lost.
func (l *Ledger) fill(blinds []blind, o *evidence.Observation) {
	for i := range blinds {
		b := &blinds[i]
		if b.lost || o.At <= b.from || o.At > b.to || o.At.Since(b.from) > l.settling() {
			continue
		}
		// A front tier that is heard on time may itself be hearing nothing.
		if o.Kind == evidence.Keepalive && o.At > l.previous && verdict.Gaps[b.gap] == verdict.NoTelemetry {
			continue
		}
		if b.from = o.At; b.to.Since(o.At) <= l.straggle() {
			b.from = b.to + 1
		}
	}
}

// forwardedRoute is a route that a front tier sends here.
type forwardedRoute struct {
	name        string
	first, last evidence.Time
	// pace is the time between its keepalives.
	pace      time.Duration
	consumers []*consumer
}

func (l *Ledger) noteKeepalive(o *evidence.Observation) {
	route := l.forwarded[o.Source.Route]
	if route == nil {
		return
	}
	route.last, route.pace = max(route.last, o.At), min(time.Duration(o.Detail().Count), time.Hour)
	for _, c := range route.consumers {
		l.fill(c.gaps.blinds, o)
	}
}

func (l *Ledger) followRoute(c *consumer, name string, at evidence.Time) {
	if old := c.gaps.route; old != nil {
		if old.consumers = slices.DeleteFunc(old.consumers, func(other *consumer) bool { return other == c }); len(old.consumers) == 0 {
			delete(l.forwarded, old.name)
		}
	}
	if c.gaps.route = nil; name == "" {
		return
	}
	if l.forwarded[name] == nil {
		l.forwarded[name] = &forwardedRoute{name: name, first: at}
	}
	c.gaps.route = l.forwarded[name]
	c.gaps.route.consumers = append(c.gaps.route.consumers, c)
}

// noteEvidence takes what any observation shows about the telemetry itself.
func (l *Ledger) noteEvidence(c *consumer, o *evidence.Observation, b *binding) {
	g := &c.gaps
	c.lastActive = l.now
	side := 1
	if o.Kind == evidence.Accepted {
		side = 0
		if d := o.Details; d != nil && d.EligibleAt != 0 {
			c.coverage.trail = max(c.coverage.trail, d.EligibleAt.Since(o.At))
		}
		if o.Threshold != 0 {
			g.sampledSendAt = max(g.sampledSendAt, o.At)
		}
	}
	if flags := o.Flags; flags.Has(evidence.Restamped | evidence.LinksDropped) {
		if flags.Has(evidence.Restamped) {
			g.skewedAt = o.At
		}
		if flags.Has(evidence.LinksDropped) {
			g.linksDroppedAt = max(g.linksDroppedAt, o.At)
		}
	}
	l.noteArrival(g, side, o.At)
	if o.At > g.newest[side] && o.Kind != evidence.SnapshotPage {
		g.newest[side] = o.At
	}
	if b.isForwarded {
		l.noteRoute(c, o)
	}
}

func (l *Ledger) noteRoute(c *consumer, o *evidence.Observation) {
	g := &c.gaps
	if g.route == nil || g.route.name != o.Source.Route {
		l.followRoute(c, o.Source.Route, o.At)
	}
	g.route.last = max(g.route.last, o.At)
}

// reviewGaps brings each consumer's gaps up to the cut.
func (l *Ledger) reviewGaps() {
	l.reviewLoss()
	for _, c := range l.consumers {
		g := &c.gaps
		if l.behind || max(g.lateLead[0], g.lateLead[1]) >= minBacklog {
			g.behindAt = l.now
		}
		g.lateLead, g.stragglers.suspect = [2]int{}, 0
		l.reviewUnseen(c)
		// A route of which nothing at all is heard has moved to another ledger.
		if route := g.route; l.isSilent(route) {
			g.blinds = withBlind(g.blinds, blind{route.last, l.now, gapIndex(verdict.NoTelemetry), false})
		}
		if len(g.blinds) > 0 {
			g.blinds = slices.DeleteFunc(g.blinds, func(b blind) bool { return l.now.Since(b.to) > 2*c.policy.WriteOffAfter })
		}
		l.structureBytes -= c.crew.forgetStale(l.now, c.longestFreshness())
		for _, q := range c.queues {
			l.structureBytes -= q.crew.forgetStale(l.now, q.policy.WorkerFreshness)
		}
	}
}

// isRecent reports whether a sign of a gap is within the retention.
func (l *Ledger) isRecent(at evidence.Time, c *consumer) bool {
	return l.isWithin(at, c.policy.Retention)
}

func (l *Ledger) isWithin(at evidence.Time, window time.Duration) bool {
	return at != 0 && l.now.Since(at) <= window
}

// isCatchingUp reports whether old evidence is arriving, or may be about to.
func (l *Ledger) isCatchingUp(c *consumer) bool {
	return l.isWithin(c.gaps.behindAt, l.settling()) || c.gaps.blindAfter(l.now.Add(-l.settling())) != nil
}

// awaitsEvidence reports whether news of work last heard of at since may only be held up.
func (l *Ledger) awaitsEvidence(c *consumer, since, due evidence.Time) bool {
	return l.awaitsEvidenceFrom(c, since, never, due)
}

// awaitsEvidenceFrom is for news that would be timed no later than until.
func (l *Ledger) awaitsEvidenceFrom(c *consumer, since, until, due evidence.Time) bool {
	if l.final {
		return false
	}
	if route := c.gaps.route; route != nil && route.last < due || l.now < l.heldUntil {
		return true
	}
	if b := c.gaps.blindBetween(since, until); b != nil && l.isWithin(b.to, max(c.policy.MissingAfter, l.settling())) {
		return true
	}
	return l.isWithin(c.gaps.behindAt, l.settling()) || l.now < since.Add(l.stragglersTake(c))
}
