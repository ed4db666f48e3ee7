package ledger

import (
	"math"

	"github.com/workledger/workledger/internal/evidence"
)

// With many queues, their own records leave the processor's cache too. Each loop here reads what the
// one before it has shown the way to, so that no read waits for another.

// fewBindings have queues that stay in the cache.
const fewBindings = 512

func (l *Ledger) fetchBindings(block []evidence.Observation) {
	var room [BlockLength]*binding
	bindings, sum := room[:0], 0
	for i := range block {
		if b := l.bindings.Get(block[i].Source); b != nil {
			bindings = append(bindings, *b)
		}
	}
	for _, b := range bindings {
		sum += b.laneVersion
	}
	for _, b := range bindings {
		if b.scope != nil {
			sum += int(b.scope.id)
		}
	}
	l.readAhead += uint32(sum)
}

// fetchQueues reads the route that each observation is likely to take, and all that it leads to.
func (l *Ledger) fetchQueues(expected []expectation) {
	var room [BlockLength]*route
	routes, sum := room[:0], int64(0)
	for i := range expected {
		switch x := &expected[i]; {
		case x.likely != 0:
			routes = append(routes, l.routeOf(l.entries.at(x.likely)))
		case x.binding != nil && x.binding.route != nil:
			routes = append(routes, x.binding.route)
		}
	}
	for _, in := range routes {
		sum += int64(in.id) + int64(len(in.steps))
	}
	for _, in := range routes {
		sum += in.feed.fetch() + in.queue.fetch()
		if n := len(in.steps); n > 1 {
			sum += int64(in.steps[n-2].at)
		}
	}
	for _, in := range routes {
		sum += in.feed.lane.fetch() + in.queue.consumer.fetch()
	}
	l.readAhead += uint32(sum)
}

// Each of these reads a field in every cache line that plain work uses.

func (f *feed) fetch() int64 { return int64(f.since) }

func (ln *lane) fetch() int64 { return int64(ln.version) }

func (q *queue) fetch() int64 {
	h := &q.startDelay
	return q.accepted + q.spots[spotEnded] + int64(q.crew.lastCompleted+h.Exemplar.At) + int64(h.Counts[0]+math.Float64bits(h.SumSeconds))
}

func (c *consumer) fetch() int64 {
	g := &c.gaps
	times := c.lastActive + c.crew.runsFrom + c.coverage.from + c.coverage.newestJoined + g.newest[1]
	return int64(times) + int64(g.stragglers.suspect) + g.loss.clean + g.bareLoss.clean
}
