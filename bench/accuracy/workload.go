package main

import (
	"math"
	"math/rand/v2"
	"time"
)

// workload is what really happens to a queue. Its times count from the moment that the ledger starts.
type workload struct {
	// Work arrives at rate a second until busy, and then as a trickle of plain jobs for calmFor.
	rate      float64
	busy      time.Duration
	taperPace time.Duration
	// swing is how far the rate rises and falls around its mean, from 0 to 1.
	swing float64
	// backlog is the work that is waiting at the start.
	backlog int

	groups int
	// partitions is zero unless the queue is a log, where one worker reads each partition in order.
	partitions int
	// markers is the share of a log's records after which a transaction's marker takes an offset.
	markers float64
	// slots is the workers of one group.
	slots   int
	meanRun time.Duration

	// These are shares of the jobs, and failing of the attempts.
	urgent, failing float64
	delayed, long   habit
	backoff         time.Duration

	// No worker takes anything during stall.
	stall  interval
	faults faultRates
}

// habit is a share of the jobs that take from least to most.
type habit struct {
	share       float64
	least, most time.Duration
}

func (h habit) draw(rng *rand.Rand) time.Duration {
	if rng.Float64() >= h.share {
		return 0
	}
	return between(rng, h.least, h.most)
}

// faultRates are shares of the jobs, but for burst, which is a count of jobs that are lost in a row.
type faultRates struct {
	lostQueued, lostRunning, lostRetrying float64
	phantom, twice                        float64
	burst                                 int
}

type interval struct{ from, to time.Duration }

func (i interval) holds(at time.Duration) bool { return i.from <= at && at < i.to }

const (
	never = time.Duration(math.MaxInt64 / 2)
	// calmFor is long enough for a stall to drain and for findings to expire.
	calmFor  = 150 * time.Minute
	calmRate = 0.1
	stallFor = 12 * time.Minute
)

func (w *workload) end() time.Duration { return (w.busy + calmFor).Truncate(time.Minute) }

func (w *workload) rateAt(at time.Duration) float64 {
	if at >= w.busy {
		// The mean gap between jobs widens by a second in each taperPace.
		return max(1/(1/w.rate+float64(at-w.busy)/float64(w.taperPace)), min(w.rate, calmRate))
	}
	period := min(w.busy/2, 24*time.Hour)
	return w.rate * (1 + w.swing*math.Sin(2*math.Pi*float64(at)/float64(period)))
}

// drawWorkload makes up a healthy queue of about so many messages. Each feature is in about half of the draws.
func drawWorkload(rng *rand.Rand, s *system, rate float64, messages int) workload {
	sometimes := func(most float64) float64 { return float64(rng.IntN(2)) * most * (0.1 + 0.9*rng.Float64()) }
	w := workload{
		rate: rate, busy: seconds(float64(messages) / rate), taperPace: 30 * time.Second, swing: sometimes(0.4),
		groups: 1, failing: sometimes(0.05), meanRun: between(rng, 20*time.Millisecond, 3*time.Second),
	}
	w.backlog = int(sometimes(1) * min(20+90*rate, float64(messages)/5))
	if s.fansOut {
		w.groups += rng.IntN(3)
	}
	utilisation := 0.3 + 0.4*rng.Float64()
	if s.isLog {
		w.partitions, w.markers = 1+rng.IntN(12), sometimes(0.5)
		w.meanRun = min(w.meanRun, seconds(utilisation*float64(w.partitions)/rate))
		return w
	}
	w.urgent, w.backoff = sometimes(0.3), between(rng, time.Second, 2*time.Minute)
	w.delayed = habit{sometimes(0.1), time.Second, 2 * time.Minute}
	if s.declaresDelays {
		w.delayed.most = 20 * time.Minute
	}
	w.long = habit{sometimes(0.02), 20 * time.Second, 100 * time.Second}
	w.hire(utilisation)
	return w
}

// hire gives the queue enough workers for its load.
func (w *workload) hire(utilisation float64) {
	work := w.meanRun.Seconds() + w.long.share*(w.long.least+w.long.most).Seconds()/2
	w.slots = 3 + int(w.rate*work/utilisation)
}

// hideLongWaits adds delays or runs that no span shows, and that last well over missing_after.
func (w *workload) hideLongWaits(rng *rand.Rand) {
	h := habit{0.005 + 0.03*rng.Float64(), time.Minute, between(rng, 8*time.Minute, 18*time.Minute)}
	if rng.IntN(2) == 0 {
		h.least = h.most
	}
	switch rng.IntN(3) {
	case 0:
		w.delayed = h
	case 1:
		w.long = h
	default:
		w.long = habit{1, 30 * time.Second, h.most}
	}
	w.hire(0.5)
}

// injectFaults adds some twenty faults of each kind, and to some queues a burst of losses or a stall.
func (w *workload) injectFaults(rng *rand.Rand) {
	each := min(20/(w.rate*w.busy.Seconds()), 0.01)
	w.faults = faultRates{lostQueued: each, twice: each}
	if rng.IntN(3) != 0 {
		w.faults.phantom = each
	}
	if rng.IntN(3) == 0 {
		w.faults.lostRunning, w.faults.lostRetrying = each/2, each/2
	}
	if rng.IntN(2) == 0 {
		w.faults.burst = 20 + rng.IntN(80)
	}
	if rng.IntN(2) == 0 {
		from := between(rng, w.busy/2, w.busy*9/10)
		w.stall = interval{from, from + stallFor}
	}
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

func between(rng *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(rng.Int64N(int64(most-least)+1))
}
