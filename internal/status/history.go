package status

import (
	"slices"
	"sync"
	"time"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/ledger"
)

const maxSamples = 128

// History keeps each queue's oldest runnable age over time, in at most maxSamples samples a queue.
type History struct {
	span   time.Duration
	mu     sync.Mutex
	queues map[ledger.QueueKey]*series
}

// sample is the greatest age within one step, and when it was seen.
type sample struct {
	at  evidence.Time
	age time.Duration
}

type series struct {
	step    time.Duration
	seen    evidence.Time
	samples []sample
}

// NewHistory returns a history that reaches back by span, or to the first cut if span is zero.
func NewHistory(span time.Duration) *History {
	return &History{span: span, queues: map[ledger.QueueKey]*series{}}
}

// Observe adds a cut, and forgets the queues that it no longer has.
func (h *History) Observe(cut *ledger.Cut) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for i := range cut.Queues {
		q := &cut.Queues[i]
		s := h.queues[q.Key]
		if s == nil {
			s = &series{step: 125 * time.Millisecond}
			h.queues[q.Key] = s
		}
		s.seen = cut.At
		if h.span != 0 {
			s.samples = slices.DeleteFunc(s.samples, func(old sample) bool { return cut.At.Since(old.at) > h.span })
		}
		s.add(sample{cut.At, q.OldestAge})
		for len(s.samples) >= maxSamples {
			s.coarsen()
		}
	}
	if len(h.queues) > len(cut.Queues) {
		for key, s := range h.queues {
			if s.seen != cut.At {
				delete(h.queues, key)
			}
		}
	}
}

func (s *series) add(next sample) {
	last, step := len(s.samples)-1, evidence.Time(s.step)
	if last < 0 || s.samples[last].at/step != next.at/step {
		s.samples = append(s.samples, next)
	} else if next.age > s.samples[last].age {
		s.samples[last] = next
	}
}

func (s *series) coarsen() {
	fine := s.samples
	s.step, s.samples = 2*s.step, s.samples[:0]
	for _, old := range fine {
		s.add(old)
	}
}

// upTo returns a queue's samples, of which the last is the given cut's own.
func (h *History) upTo(q *ledger.Queue, at evidence.Time) []sample {
	h.mu.Lock()
	defer h.mu.Unlock()
	var samples []sample
	if s := h.queues[q.Key]; s != nil {
		samples = slices.DeleteFunc(slices.Clone(s.samples), func(s sample) bool { return s.at >= at })
	}
	return append(samples, sample{at, q.OldestAge})
}
