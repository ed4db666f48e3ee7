package main

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"
)

// role is the kind of a record.
type role uint8

const (
	sendSpan role = iota
	receiveSpan
	processSpan
	settleSpan
	snapshotPage
)

// record is one span, or one page of a snapshot, on its way to the ledger.
type record struct {
	arrives time.Duration
	// of is the index of a job, a delivery or a page, by role.
	of   int32
	role role
	// host is the producer, the broker, or firstConsumer plus a group.
	host uint8
}

const (
	producerHost = iota
	brokerHost
	firstConsumer
)

// condition is what goes wrong with telemetry while the queue is busy. Afterwards nothing does.
type condition struct {
	name string
	// whole says that everything arrives within the lateness.
	whole bool
	// jitter delays each record by up to so much, which reorders them.
	jitter time.Duration
	// These are shares of the records. Repeats and late records take up to lateBy.
	repeated, late, dropped float64
	lateBy                  time.Duration
	// droppedExports is a share of the exporters' batches.
	droppedExports float64
	// skew is how far the consumers' clocks may be off.
	skew     time.Duration
	sampling sampling
	outage   outage
	// abrupt traffic ends all at once, which looks as if telemetry had stopped.
	abrupt bool
}

type sampling uint8

const (
	unsampled sampling = iota
	// consistent keeps all spans of one job in eight.
	consistent
	// independent keeps half of the sends and half of the deliveries, and leaves no mark.
	independent
	// consumersOnly keeps one delivery in eight, and says so in the trace state.
	consumersOnly
)

// outage is a time in which some hosts' exports fail.
type outage struct {
	// hosts is nil for no outage.
	hosts func(host uint8) bool
	// lost says that the exports are not tried again afterwards.
	lost bool
}

const (
	exportEvery = 5 * time.Second
	outageFor   = 10 * time.Minute
	keptShare   = 0.125
	// keptState is the trace state that goes with keptShare.
	keptState = "ot=th:e"
)

// telemetry is what the ledger gets to see of a history.
type telemetry struct {
	*history
	*system
	condition *condition
	salt      uint64
	// marked says that consistent sampling shows in the trace state.
	marked  bool
	skews   [firstConsumer + len(groupNames)]time.Duration
	outage  interval
	pages   []page
	records []record
}

func observe(rng *rand.Rand, h *history, s *system, c *condition) *telemetry {
	t := &telemetry{history: h, system: s, condition: c, salt: rng.Uint64(), marked: rng.IntN(2) == 0}
	for host := firstConsumer; host < len(t.skews); host++ {
		t.skews[host] = between(rng, -c.skew, c.skew)
	}
	from := between(rng, h.busy/4, h.busy*3/4)
	t.outage = interval{from, from + outageFor}
	for i := range h.jobs {
		if j := &h.jobs[i]; j.sent >= 0 && !j.phantom {
			t.export(rng, record{of: int32(i), role: sendSpan, host: producerHost})
		}
	}
	for i, d := range h.deliveries {
		for r := receiveSpan; r <= settleSpan; r++ {
			if (s.settles || r == processSpan) && (d.outcome != crashed || r == receiveSpan) {
				t.export(rng, record{of: int32(i), role: r, host: uint8(firstConsumer + d.account%h.groups)})
			}
		}
	}
	t.pages = takeSnapshots(h, s.snapshots)
	for i := range t.pages {
		t.export(rng, record{of: int32(i), role: snapshotPage, host: brokerHost})
	}
	slices.SortStableFunc(t.records, func(a, b record) int { return cmp.Or(cmp.Compare(a.arrives, b.arrives), cmp.Compare(a.host, b.host)) })
	return t
}

// during returns the true start and end of a record.
func (t *telemetry) during(r record) interval {
	switch r.role {
	case sendSpan:
		j := &t.jobs[r.of]
		return interval{j.sent, 2*j.stored - j.sent}
	case snapshotPage:
		return interval{t.pages[r.of].at, t.pages[r.of].at}
	}
	d := &t.deliveries[r.of]
	edge := min((d.end-d.start)/10, 2*time.Millisecond)
	switch r.role {
	case receiveSpan:
		return interval{d.start, d.start + edge}
	case settleSpan:
		return interval{d.end - 2*edge, d.end - edge}
	}
	return interval{d.start + 2*edge, d.end}
}

func (t *telemetry) jobIndex(r record) int {
	if r.role == sendSpan {
		return int(r.of)
	}
	return t.deliveries[r.of].account / t.groups
}

// export sends a record with its host's next batch, and through all that the condition does to it.
func (t *telemetry) export(rng *rand.Rand, r record) {
	c, ended := t.condition, t.during(r).to
	phase := time.Duration(r.host) * time.Second
	r.arrives = (ended + phase).Truncate(exportEvery) + exportEvery - phase
	if c.outage.hosts != nil && c.outage.hosts(r.host) && t.outage.holds(r.arrives) {
		if c.outage.lost {
			return
		}
		// The exporter catches up at ten times the pace.
		r.arrives = t.outage.to + (r.arrives-t.outage.from)/10
	}
	if t.isSampledOut(r) {
		return
	}
	if ended < t.busy {
		if rng.Float64() < c.dropped || t.chance(uint64(r.arrives), uint64(r.host)) < c.droppedExports {
			return
		}
		if rng.Float64() < c.repeated {
			repeat := r
			repeat.arrives += between(rng, 0, c.lateBy).Truncate(time.Second)
			t.records = append(t.records, repeat)
		}
		if rng.Float64() < c.late {
			r.arrives += between(rng, 0, c.lateBy)
		}
		r.arrives += between(rng, 0, c.jitter)
	}
	r.arrives = r.arrives.Truncate(time.Second)
	t.records = append(t.records, r)
}

// samplingOf returns the sampling that a span is under.
func (t *telemetry) samplingOf(r record) sampling {
	if r.role == snapshotPage || t.jobs[t.jobIndex(r)].sent >= t.busy || t.condition.sampling == consumersOnly && r.role == sendSpan {
		return unsampled
	}
	return t.condition.sampling
}

func (t *telemetry) isSampledOut(r record) bool {
	switch t.samplingOf(r) {
	case consistent:
		return t.chance(uint64(t.jobIndex(r)), 0) >= keptShare
	case independent:
		return t.chance(uint64(r.of), uint64(r.host)) >= 0.5
	case consumersOnly:
		return t.chance(uint64(r.of), uint64(r.host)) >= keptShare
	}
	return false
}

// chance gives a number from 0 to 1 that is the same whenever it is asked of the same things.
func (t *telemetry) chance(a, b uint64) float64 { return float64(t.hash(a, b)>>11) / (1 << 53) }

func (t *telemetry) hash(a, b uint64) uint64 {
	var source rand.PCG
	source.Seed(t.salt+b*0x9e3779b97f4a7c15, a)
	source.Uint64()
	return source.Uint64()
}
