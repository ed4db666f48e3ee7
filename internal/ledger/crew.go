package ledger

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/policy"
	"github.com/workledger/workledger/internal/verdict"
)

// crew is what is known of the workers of a consumer, or of one class of its work.
type crew struct {
	lastSign, lastHeartbeat     evidence.Time
	lastCompleted, lastVerified evidence.Time
	// longestRun is of this retention period and the one before; the current one began at runsFrom.
	longestRun [2]time.Duration
	runsFrom   evidence.Time
	// lastRuns holds the latest runs, newest first.
	lastRuns [4]time.Duration
	// leases counts the deliveries that were seen when they began.
	leases int64
	// idleShows says that heartbeats or empty polls have come.
	idleShows, showsOutcomes bool
	// returnsCleanRuns says that a process span without error does not mean success here.
	returnsCleanRuns bool
	workers          map[string]worker
}

// worker is one worker's last heartbeat. slots and active are plus one, so that zero is unknown.
type worker struct {
	at            evidence.Time
	slots, active uint32
}

const maxWorkers = 10_000

// noteWorker takes a sign of a worker.
func (l *Ledger) noteWorker(c *consumer, o *evidence.Observation, b *binding) {
	g := &c.gaps
	if c.crew.lastSign == 0 || len(g.blinds) > 0 {
		l.reviewBlinds(c, o)
	}
	c.seen = true
	c.crew.noteSign(o)
	switch {
	case o.Outcome == evidence.Delivered:
		g.hiddenOutcomeAt = max(g.hiddenOutcomeAt, o.At)
	case o.Outcome != evidence.None:
		c.crew.showsOutcomes = true
		if o.Flags.Has(evidence.Reported) {
			g.reportedOutcomeAt = max(g.reportedOutcomeAt, o.At)
		}
	}
	if b.hasClass || o.Kind == evidence.Heartbeat {
		l.noteOwnCrew(c, o)
	}
}

// reviewBlinds takes a sign of a worker, before it is noted.
func (l *Ledger) reviewBlinds(c *consumer, o *evidence.Observation) {
	g := &c.gaps
	if route := g.route; route != nil && c.crew.lastSign == 0 && o.At.Since(route.first) > l.settling() {
		// While a route moves, its two sides may go to different ledgers.
		g.blinds = withBlind(g.blinds, blind{route.first, o.At.Add(-l.straggle()), gapIndex(verdict.NoTelemetry), true})
	} else if !o.Flags.Has(evidence.Restamped) {
		l.fill(g.blinds, o)
	}
}

// noteOwnCrew gives a sign to the crew of its class, and a heartbeat to that or else to the consumer's.
func (l *Ledger) noteOwnCrew(c *consumer, o *evidence.Observation) {
	own := &c.crew
	if class := o.Source.Class; class != "" {
		if q := l.queues[c.queueKey(class)]; q != nil {
			own = &q.crew
			own.noteSign(o)
		}
	}
	if o.Kind == evidence.Heartbeat {
		own.noteHeartbeat(o, l.hasRoomForStructure(), &l.structureBytes)
	}
}

func (w *crew) noteSign(o *evidence.Observation) {
	w.lastSign = max(w.lastSign, o.At)
	if o.Flags.Has(evidence.Poll) {
		w.idleShows = true
	}
}

func (w *crew) noteHeartbeat(o *evidence.Observation, room bool, bytes *int64) {
	w.lastHeartbeat, w.idleShows = max(w.lastHeartbeat, o.At), true
	name := o.Source.Worker
	last, known := w.workers[name]
	if o.At < last.at || !known && (len(w.workers) >= maxWorkers || !room) {
		return
	}
	// Metrics bring the two figures one at a time.
	figures := o.Detail()
	if last.at = o.At; figures.Slots != 0 {
		last.slots = figures.Slots
	}
	if figures.Active != 0 {
		last.active = figures.Active
	}
	w.setWorker(name, last, bytes)
}

func (w *crew) setWorker(name string, last worker, bytes *int64) {
	if w.workers == nil {
		w.workers = map[string]worker{}
	}
	if _, known := w.workers[name]; !known {
		*bytes += workerBytes(name)
	}
	w.workers[name] = last
}

// forgetStale drops the workers that are no longer fresh, and returns the bytes freed.
func (w *crew) forgetStale(now evidence.Time, freshness time.Duration) (freed int64) {
	maps.DeleteFunc(w.workers, func(name string, last worker) bool {
		stale := now.Since(last.at) > freshness
		if stale {
			freed += workerBytes(name)
		}
		return stale
	})
	return freed
}

func (w *crew) noteRun(took time.Duration, now evidence.Time, p *policy.Policy) {
	if age := now.Since(w.runsFrom); age > p.Retention {
		w.longestRun, w.runsFrom = [2]time.Duration{0, w.longestRun[0]}, now
		if age > 2*p.Retention+w.longestRun[1] {
			w.longestRun[1] = 0
		}
	}
	took, runs := min(took, p.WriteOffAfter), &w.lastRuns
	w.longestRun[0] = max(w.longestRun[0], took)
	runs[0], runs[1], runs[2], runs[3] = took, runs[0], runs[1], runs[2]
}

// usualRun is the second longest of the latest runs, so that one outlier counts for nothing.
func (w *crew) usualRun() time.Duration {
	runs := w.lastRuns
	slices.Sort(runs[:])
	return runs[len(runs)-2]
}

// runWindow is how long a worker may be silent merely because it is working.
func (w *crew) runWindow() time.Duration { return 2 * max(w.longestRun[0], w.longestRun[1]) }

// unansweredLeases is how many receives with no outcome at all show that the library has none to give.
const unansweredLeases = 20

func (w *crew) hidesOutcomes(p *policy.Policy) bool {
	return !w.showsOutcomes && (p.Lease == 0 || w.leases >= unansweredLeases)
}

func (q *queue) noteProgress(at evidence.Time, verified bool) {
	own, all := &q.crew, &q.consumer.crew
	own.lastCompleted, all.lastCompleted = max(own.lastCompleted, at), max(all.lastCompleted, at)
	if verified {
		own.lastVerified, all.lastVerified = max(own.lastVerified, at), max(all.lastVerified, at)
	}
}

// workers returns the crew that serves this queue. Heartbeats that name no class, or no namespace, are for all.
func (l *Ledger) workers(q *queue) *crew {
	if q.crew.lastHeartbeat != 0 {
		return &q.crew
	}
	if key := q.key; key.Namespace != "" && q.consumer.crew.lastHeartbeat == 0 {
		key.Namespace = ""
		classed := l.queues[key]
		key.Class = ""
		if general := cmp.Or(classed, l.queues[key]); general != nil && l.workers(general).lastHeartbeat != 0 {
			return l.workers(general)
		}
	}
	return &q.consumer.crew
}

func (l *Ledger) hasConsumer(q *queue) bool {
	return q.consumer.seen || l.workers(q).lastHeartbeat != 0
}

func (w *crew) lastProgress(p *policy.Policy) evidence.Time {
	if p.Progress == policy.ProgressVerified {
		return w.lastVerified
	}
	return w.lastCompleted
}

func (l *Ledger) describeWorkers(q *queue) Workers {
	w := l.workers(q)
	d := Workers{LastHeartbeat: w.lastHeartbeat, LastSign: w.lastSign, LastProgress: w.lastProgress(q.policy)}
	if own := &q.consumer.crew; w != own && w != &q.crew {
		d.LastSign, d.LastProgress = max(d.LastSign, own.lastSign), max(d.LastProgress, own.lastProgress(q.policy))
	}
	activeKnown := true
	for _, last := range w.workers {
		if last.slots == 0 || l.now.Since(last.at) > q.policy.WorkerFreshness {
			continue
		}
		d.SlotsKnown, activeKnown = true, activeKnown && last.active != 0
		d.Slots += int64(last.slots - 1)
		d.Active += int64(max(min(last.active, last.slots), 1) - 1)
	}
	if !activeKnown {
		// Reported leases stand in for the figure that the heartbeats leave out.
		d.SlotsKnown, d.Active = q.consumer.crew.leases > 0, 0
		for _, served := range q.consumer.queues {
			if l.workers(served) == w {
				d.Active += served.spots[spotLeased] + served.spots[spotLeasedLong]
			}
		}
	}
	return d
}

func (l *Ledger) noteStartDelay(e *entry, p *progress, q *queue, o *evidence.Observation) {
	t := l.peekTerms(p)
	if o.Attempt > 1 || p.attempts > 0 || e.is(isRestamped|isDeferred) || q.explicit && t.firstEligible == 0 {
		return
	}
	began := o.Began()
	if o.Kind == evidence.Leased || o.Outcome == evidence.Delivered {
		began = o.At
	}
	delay, h := began.Since(firstEligibility(e, t)), &q.startDelay
	bucket := 0
	for bucket < len(StartDelayBounds) && delay > StartDelayBounds[bucket] {
		bucket++
	}
	h.Counts[bucket]++
	h.SumSeconds += float64(delay) / float64(time.Second)
	if (h.Exemplar.At <= l.previous || delay > h.Exemplar.Delay) && !e.creation.IsZero() {
		h.Exemplar = Exemplar{o.At, delay, e.creation.Bytes()}
	}
}

func (c *consumer) longestFreshness() (longest time.Duration) {
	for _, q := range c.queues {
		longest = max(longest, q.policy.WorkerFreshness)
	}
	return longest
}
