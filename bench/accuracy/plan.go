package main

import (
	"fmt"
	"hash/fnv"
	"io"
	"math/rand/v2"
	"time"
)

var (
	wholeTelemetry = &condition{name: "whole", whole: true}
	lightLoss      = &condition{name: "dropped-0.1%", dropped: 0.001}

	conditions = []*condition{
		wholeTelemetry,
		{name: "reordered", whole: true, jitter: 20 * time.Second},
		{name: "repeated", whole: true, repeated: 0.1, lateBy: 10 * time.Minute},
		{name: "skewed", skew: 3 * time.Second},
		{name: "late", late: 0.01, lateBy: 4 * time.Minute},
		{name: "very-late", late: 0.01, lateBy: 15 * time.Minute},
		{name: "all-held", outage: outage{hosts: func(uint8) bool { return true }}},
		{name: "producers-held", outage: outage{hosts: func(host uint8) bool { return host == producerHost }}},
		{name: "consumers-held", outage: outage{hosts: func(host uint8) bool { return host >= firstConsumer }}},
		{name: "blackout", outage: outage{hosts: func(host uint8) bool { return host != brokerHost }, lost: true}},
		{name: "traffic-stops", abrupt: true},
		{name: "sampled-consistently", sampling: consistent},
		{name: "sampled-independently", sampling: independent},
		{name: "consumers-sampled", sampling: consumersOnly},
		lightLoss,
		{name: "dropped-5%", dropped: 0.05},
		{name: "exports-dropped-1%", droppedExports: 0.01},
	}
)

// pace is a band of rates, in messages a second.
type pace struct {
	name        string
	least, most float64
	// messages is the length of a run, and healthyMessages of one that measures false findings under lightLoss.
	messages, healthyMessages int
	// oneIn thins out the costly runs.
	oneIn int
}

var paces = []*pace{
	{"1-4/min", 1.0 / 60, 4.0 / 60, 1500, 50_000, 1},
	{"0.3-3/s", 0.3, 3, 6000, 200_000, 1},
	{"10-50/s", 10, 50, 25_000, 300_000, 1},
	{"1000-3000/s", 1000, 3000, 200_000, 1_000_000, 9},
}

// health is what is wrong with the queue itself.
type health string

const (
	healthy health = "healthy"
	faulty  health = "faulty"
	// slow is healthy, with hidden waits that are longer than missing_after.
	slow health = "slow"
)

// run is one queue under one condition.
type run struct {
	condition *condition
	system    *system
	pace      *pace
	health    health
	score     *score
}

func (r *run) name() string {
	return fmt.Sprintf("%s %s %s %s", r.condition.name, r.system.name, r.pace.name, r.health)
}

// plan lists the runs. The seed picks the systems that get the costly ones.
func plan(seed uint64) (runs []*run) {
	turn := int(seed % 1000)
	add := func(c *condition, h health) {
		turn++
		for _, p := range paces {
			for i, s := range systems {
				if (turn+i)%p.oneIn == 0 && (h != slow || !s.isLog) {
					runs = append(runs, &run{condition: c, system: s, pace: p, health: h})
				}
			}
		}
	}
	for _, c := range conditions {
		add(c, faulty)
	}
	add(wholeTelemetry, healthy)
	add(lightLoss, healthy)
	add(wholeTelemetry, slow)
	return runs
}

// perform scores the run. Its outcome depends on its name, the seed and the scale alone.
func (r *run) perform(seed uint64, scale float64, mistakes io.Writer) error {
	name := fnv.New64a()
	fmt.Fprint(name, r.name())
	rng := rand.New(rand.NewPCG(seed, name.Sum64()))

	messages := r.pace.messages
	if r.condition == lightLoss && r.health == healthy {
		messages = r.pace.healthyMessages
	}
	rate := r.pace.least + (r.pace.most-r.pace.least)*rng.Float64()*rng.Float64()
	w := drawWorkload(rng, r.system, rate, int(float64(messages)*scale))
	if r.condition.abrupt {
		w.taperPace = time.Nanosecond
	}
	switch r.health {
	case faulty:
		w.injectFaults(rng)
	case slow:
		w.hideLongWaits(rng)
	}
	h := simulate(rng, &w)
	seen, known := observe(rng, h, r.system, r.condition), establish(h, r.system)
	j := newJudge(known, warnedAt(seen, known), mistakes)
	if err := replay(seen, j.onCut); err != nil {
		return err
	}
	r.score = j.finish(r.condition)
	r.score.counts, r.score.timeout = compareCounts(seen, known), plainTimeout(seen, known)
	return nil
}

// total sums the scores of the runs that keep accepts.
func total(runs []*run, keep func(*run) bool) *score {
	var sum score
	for _, r := range runs {
		if keep(r) {
			sum.add(r.score)
		}
	}
	return &sum
}
