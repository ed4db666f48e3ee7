package main

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"
)

// history is all that really happened to a queue. It knows nothing of telemetry.
type history struct {
	*workload
	// jobs is in the order in which the broker stored them.
	jobs []job
	// accounts holds each job once for each group.
	accounts   []account
	deliveries []delivery
}

type job struct {
	// The send began at sent, and the broker had the job at stored.
	sent, stored, eligible time.Duration
	// long is the run of a long job, and zero for others.
	long      time.Duration
	partition int
	offset    int64
	urgent    bool
	// A phantom got into the queue with no producer.
	phantom bool
}

// fault is something that the ledger should find.
type fault uint8

const (
	noFault fault = iota
	lostQueued
	lostInBurst
	lostRunning
	lostRetrying
	phantom
	completedTwice
	stalled
	numFaults
)

func (f fault) isLoss() bool { return f >= lostQueued && f <= lostRetrying }

func (f fault) String() string {
	return [numFaults]string{
		"healthy", "lost in the queue", "lost in a burst", "lost with its worker", "lost after a failure", "phantom", "completed twice", "stall",
	}[f]
}

// account is one group's dealings with one job.
type account struct {
	fault fault
	// left is when the broker stopped holding the job, because it was done or lost.
	left       time.Duration
	deliveries []int
}

type outcome uint8

const (
	succeeded outcome = iota
	failed
	// crashed deliveries never end.
	crashed
)

type delivery struct {
	account, attempt  int
	ready, start, end time.Duration
	outcome           outcome
}

func (h *history) jobOf(account int) *job { return &h.jobs[account/h.groups] }

func simulate(rng *rand.Rand, w *workload) *history {
	h := &history{workload: w}
	h.produce(rng)
	h.assignFaults(rng)
	for group := range w.groups {
		lines := make([][]ticket, max(w.partitions, 1))
		for i := range h.jobs {
			j := &h.jobs[i]
			lines[j.partition] = append(lines[j.partition], ticket{account: i*w.groups + group, ready: j.eligible, attempt: 1})
		}
		for _, line := range lines {
			h.serve(rng, line)
		}
	}
	return h
}

func (h *history) produce(rng *rand.Rand) {
	add := func(at time.Duration) {
		j := job{sent: at, stored: at + between(rng, 200*time.Microsecond, 4*time.Millisecond), partition: rng.IntN(max(h.partitions, 1))}
		if j.eligible = j.stored; at < h.busy {
			j.phantom, j.urgent, j.long = at >= 0 && rng.Float64() < h.faults.phantom, rng.Float64() < h.urgent, h.long.draw(rng)
			j.eligible += h.delayed.draw(rng)
		}
		h.jobs = append(h.jobs, j)
	}
	for range h.backlog {
		add(-between(rng, time.Second, 2*time.Minute))
	}
	for at := time.Duration(0); at < h.end(); at += seconds(rng.ExpFloat64() / h.rateAt(at)) {
		add(at)
	}
	slices.SortStableFunc(h.jobs, func(a, b job) int { return cmp.Compare(a.stored, b.stored) })
	offsets := make([]int64, max(h.partitions, 1))
	for i := range h.jobs {
		j := &h.jobs[i]
		j.offset = offsets[j.partition]
		if offsets[j.partition]++; rng.Float64() < h.markers {
			offsets[j.partition]++
		}
	}
}

func (h *history) assignFaults(rng *rand.Rand) {
	h.accounts = make([]account, len(h.jobs)*h.groups)
	burstFrom, burstLeft := between(rng, h.busy/4, h.busy*3/4), h.faults.burst
	rates := [numFaults]float64{
		lostQueued: h.faults.lostQueued, lostRunning: h.faults.lostRunning, lostRetrying: h.faults.lostRetrying, completedTwice: h.faults.twice,
	}
	for i := range h.accounts {
		a, j := &h.accounts[i], h.jobOf(i)
		switch {
		case j.phantom:
			a.fault = phantom
		case j.sent < 0 || j.sent >= h.busy:
		case j.sent >= burstFrom && burstLeft > 0 && i%h.groups == 0:
			a.fault = lostInBurst
			burstLeft--
		default:
			draw := rng.Float64()
			for f, rate := range rates {
				if draw -= rate; draw < 0 {
					a.fault = fault(f)
					break
				}
			}
		}
	}
}

// ticket is a job's place in a line.
type ticket struct {
	account, attempt int
	ready            time.Duration
	hasSucceeded     bool
}

// serve runs one line of tickets through its workers.
func (h *history) serve(rng *rand.Rand, line []ticket) {
	byReady := func(a, b ticket) int { return cmp.Or(cmp.Compare(a.ready, b.ready), cmp.Compare(a.account, b.account)) }
	slices.SortFunc(line, byReady)
	returning := minHeap[ticket]{compare: byReady}
	runnable := minHeap[ticket]{compare: func(a, b ticket) int {
		switch urgent := h.jobOf(a.account).urgent; {
		case h.partitions > 0:
			return cmp.Compare(a.account, b.account)
		case urgent == h.jobOf(b.account).urgent:
			return byReady(a, b)
		case urgent:
			return -1
		}
		return 1
	}}
	freeAt := minHeap[time.Duration]{make([]time.Duration, max(h.slots, 1)), cmp.Compare[time.Duration]}
	nextReady := func() time.Duration {
		at := never
		if returning.Len() > 0 {
			at = returning.items[0].ready
		}
		if len(line) > 0 {
			at = min(at, line[0].ready)
		}
		return at
	}
	for now := time.Duration(0); runnable.Len() > 0 || nextReady() != never; {
		if now = max(now, freeAt.take()); runnable.Len() == 0 {
			now = max(now, nextReady())
		}
		if h.stall.holds(now) {
			now = h.stall.to
		}
		for ; len(line) > 0 && line[0].ready <= now; line = line[1:] {
			runnable.add(line[0])
		}
		for nextReady() <= now {
			runnable.add(returning.take())
		}
		t := runnable.take()
		end, again := h.deliver(rng, &t, now)
		if freeAt.add(end); again {
			returning.add(t)
		}
	}
}

// deliver hands a ticket to a worker. It returns when the worker is free, and whether the ticket comes again.
func (h *history) deliver(rng *rand.Rand, t *ticket, now time.Duration) (end time.Duration, again bool) {
	a, j := &h.accounts[t.account], h.jobOf(t.account)
	if a.fault == lostQueued || a.fault == lostInBurst {
		a.left = between(rng, j.stored, now)
		return now, false
	}
	run := max(j.long, seconds(h.meanRun.Seconds()*(0.2+0.8*rng.ExpFloat64())))
	d := delivery{account: t.account, attempt: t.attempt, ready: t.ready, start: now, end: now + run}
	switch {
	case a.fault == lostRunning:
		d.outcome = crashed
	case a.fault == lostRetrying, j.sent < h.busy && rng.Float64() < h.failing:
		d.outcome, again = failed, !a.fault.isLoss()
		t.ready = d.end + h.backoff
	case a.fault == completedTwice && !t.hasSucceeded:
		t.hasSucceeded, again = true, true
		t.ready = d.end + between(rng, time.Second, 2*time.Minute)
	}
	t.attempt++
	a.left, a.deliveries = d.end, append(a.deliveries, len(h.deliveries))
	h.deliveries = append(h.deliveries, d)
	return d.end, again
}
