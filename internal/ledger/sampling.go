package ledger

import "github.com/workledger/workledger/internal/evidence"

// noteSampling looks for signs that a delivery's span was kept by another decision than its producer's.
func (l *Ledger) noteSampling(c *consumer, k *clues, e *entry) {
	ln := l.routeOf(e).feed.lane
	if ln.threshold != 0 && k.Threshold == 0 && ln.stoppedSamplingBy(e.accepted) {
		ln.threshold = 0
	}
	if k.Threshold|ln.threshold == 0 || k.Kind == evidence.Settled || k.Flags.Has(evidence.Reported) {
		return
	}
	if k.Self.Trace != e.creation.Trace || k.Threshold > ln.threshold {
		c.gaps.sampledAt = max(c.gaps.sampledAt, k.At)
	}
}

// stoppedSamplingBy reports whether the lane's last sampled send was long before a time.
func (ln *lane) stoppedSamplingBy(at evidence.Time) bool {
	for _, f := range ln.feeds {
		if at.Since(f.queue.consumer.gaps.sampledSendAt) <= f.queue.policy.Retention/4 {
			return false
		}
	}
	return true
}

// unseenQuorum jobs within the retention are more than chance.
const unseenQuorum = 3

// reviewUnseen detects sampling that keeps whole traces and leaves no mark, which only snapshots can show.
func (l *Ledger) reviewUnseen(c *consumer) {
	g := &c.gaps
	var departed int64
	for _, q := range c.queues {
		departed += q.settled[EndDeparted]
	}
	fresh := departed - g.departed
	traced := c.coverage.producersNameWork && c.crew.showsOutcomes && g.hiddenOutcomeAt == 0
	if g.departed = departed; fresh <= 0 || !traced || l.isRecent(g.lastUnwatched(), c) {
		return
	}
	if g.unseen.add(fresh, l.now, c.policy.Retention); g.unseen.count >= unseenQuorum {
		g.sampledAt = l.now
	}
}
