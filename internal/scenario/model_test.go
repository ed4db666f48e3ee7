package scenario

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// summary is the part of one queue's outcome that the model predicts.
type summary struct {
	Accepted, Open int64
	Settled        map[string]int64
	// Findings holds "id reason" of the open ones, sorted.
	Findings []string
	Age      time.Duration
}

func summarize(o outcome) summary {
	q := o.Queues[0]
	s := summary{Accepted: q.Accepted, Settled: withoutZeros(q.Settled), Age: q.age()}
	for _, n := range q.Items {
		s.Open += n
	}
	for _, f := range o.Findings {
		if f.State == "open" {
			s.Findings = append(s.Findings, f.WorkID+" "+f.Reason)
		}
	}
	slices.Sort(s.Findings)
	return s
}

// sets is the naive model: plain sets of ids, built again from the first step for each cut.
type sets struct {
	// Each has the time from which its member belongs to it, but leased has the lease's end.
	accepted, queued, leased, delivered map[string]time.Duration
	ended                               map[string]string
	successes                           map[string]int
	// absent and reopened are what the last snapshot lacked, and what it listed as open after its end.
	absent, reopened map[string]bool
}

func replay(steps []step, cut time.Duration) *sets {
	type since = map[string]time.Duration
	m := &sets{accepted: since{}, queued: since{}, leased: since{}, delivered: since{}, ended: map[string]string{}, successes: map[string]int{}}
	for _, s := range steps {
		switch {
		case s.at > cut:
		case s.verb == "snapshot":
			m.compare(s.names)
		default:
			m.apply(s, s.names[0])
		}
	}
	return m
}

func (m *sets) apply(s step, id string) {
	delete(m.queued, id)
	delete(m.leased, id)
	switch s.verb {
	case "send", "accepted":
		m.accepted[id], m.queued[id] = s.at, s.at
	case "retry", "queued":
		m.queued[id] = s.at
	case "leased":
		m.leased[id] = duration(s.options["expires"])
	case "process", "completed":
		if m.successes[id]++; m.successes[id] == 1 {
			m.ended[id], m.delivered[id] = "completed", s.at
		}
	default:
		m.ended[id] = s.verb
	}
}

func (m *sets) compare(rows []string) {
	m.absent, m.reopened = map[string]bool{}, map[string]bool{}
	for id := range m.queued {
		m.absent[id] = true
	}
	for _, row := range rows {
		id, _, _ := strings.Cut(row, ":")
		delete(m.absent, id)
		if m.ended[id] != "" {
			m.reopened[id] = true
		}
	}
}

// overtakenAt returns when work accepted after id was first delivered.
func (m *sets) overtakenAt(id string) (time.Duration, bool) {
	var passed []time.Duration
	for other, at := range m.delivered {
		if m.accepted[other] > m.accepted[id] {
			passed = append(passed, at)
		}
	}
	if len(passed) == 0 {
		return 0, false
	}
	return slices.Min(passed), true
}

func (m *sets) summary(cut time.Duration, ordered bool) summary {
	s := summary{Accepted: int64(len(m.accepted)), Open: int64(len(m.queued) + len(m.leased)), Settled: map[string]int64{}}
	accuse := func(id, reason string, applies bool) {
		if applies {
			s.Findings = append(s.Findings, id+" "+reason)
		}
	}
	for id, since := range m.queued {
		passedAt, passed := m.overtakenAt(id)
		passed = passed && ordered
		accuse(id, "absent_from_snapshot", m.absent[id])
		accuse(id, "overtaken", passed && cut-passedAt > 5*time.Minute)
		if !passed && !m.absent[id] {
			s.Age = max(s.Age, cut-since)
		}
	}
	for id, expiry := range m.leased {
		accuse(id, "no_return", expiry <= cut)
	}
	for _, id := range slices.Sorted(maps.Keys(m.ended)) {
		_, accepted := m.accepted[id]
		s.Settled[m.ended[id]]++
		accuse(id, "never_accepted", !accepted)
		accuse(id, "completed_twice", m.successes[id] > 1)
		accuse(id, "open_and_terminal", m.reopened[id])
	}
	slices.Sort(s.Findings)
	return s
}
