package report

import (
	"iter"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/verdict"
)

// Metrics renders successive cuts as cumulative series. It holds one record for each queue of the last
// cut, and is not safe for concurrent use.
type Metrics struct {
	writer string
	queues map[ledger.QueueKey]*queueSeries
	// resuming holds until the first cut of a ledger that an earlier process may have reported on.
	resuming bool
	// A queue first seen at or before toldThrough may have been reported before.
	toldThrough evidence.Time
	stamp       pcommon.Timestamp
}

// NewMetrics returns a renderer. resumed says that the ledger may have been restored from storage.
func NewMetrics(writer string, resumed bool) *Metrics {
	return &Metrics{writer: writer, resuming: resumed, queues: map[ledger.QueueKey]*queueSeries{}}
}

// Render yields a cut as requests that each fit a gRPC message and a Kafka record of default size.
func (m *Metrics) Render(cut *ledger.Cut, now time.Time) iter.Seq[pmetric.Metrics] {
	return func(yield func(pmetric.Metrics) bool) {
		// Backends drop a point that is not newer than the last, so a clock that steps back is not followed.
		// The millisecond between two stamps is for the zero of a new series.
		m.stamp = max(pcommon.NewTimestampFromTime(now), m.stamp+2*millisecond)
		request := newMetricsRequest(m.writer, m.stamp)
		request.point(cutLag).SetDoubleValue(max(now.Sub(cut.At.UTC()), 0).Seconds())
		sendIfFull := func() bool {
			if request.size < maxRequestBytes {
				return true
			}
			full := request.data
			request = newMetricsRequest(m.writer, m.stamp)
			return yield(full)
		}

		if m.resuming {
			m.resuming, m.toldThrough = false, cut.At
		}
		for i := range cut.Queues {
			if !sendIfFull() {
				return
			}
			m.observe(request, &cut.Queues[i])
		}
		for key, series := range m.queues {
			if series.seen == m.stamp {
				continue
			}
			if !sendIfFull() {
				return
			}
			delete(m.queues, key)
			m.toldThrough = max(m.toldThrough, series.since)
			request.retire(series)
		}
		yield(request.data)
	}
}

const millisecond = pcommon.Timestamp(time.Millisecond)

func (m *Metrics) observe(request *metricsRequest, q *ledger.Queue) {
	series := m.queues[q.Key]
	if series == nil {
		series = newQueueSeries(q)
		m.queues[q.Key] = series
		// A queue that returns, after a restart or a long rest, gets no zero: one between two equal
		// counts would read as new findings.
		if q.Since > m.toldThrough {
			request.begin(series)
		}
	}
	series.seen = m.stamp
	series.advance(q)
	request.report(series, q)
}

// queueSeries is what the series of one queue remember between cuts.
type queueSeries struct {
	key        ledger.QueueKey
	attributes pcommon.Map
	since      evidence.Time
	seen       pcommon.Timestamp
	// The counters are high-water marks: a backend would take a step back for a restart from zero.
	accepted   int64
	settled    [ledger.NumEndings]int64
	findings   verdict.Tally
	startDelay ledger.Histogram
	// Each verdict and gap that the queue has had keeps its series, at zero.
	conservation, starvation []verdict.Verdict
	gaps                     []verdict.Reason
}

func newQueueSeries(q *ledger.Queue) *queueSeries {
	s := &queueSeries{key: q.Key, attributes: pcommon.NewMap(), since: q.Since}
	putQueue(s.attributes, &q.Key)
	return s
}

func (s *queueSeries) advance(q *ledger.Queue) {
	s.accepted = max(s.accepted, q.Accepted)
	raise(s.settled[:], q.Settled[:])
	raise(s.findings[:], q.Findings[:])
	raise(s.startDelay.Counts[:], q.StartDelay.Counts[:])
	s.startDelay.SumSeconds = max(s.startDelay.SumSeconds, q.StartDelay.SumSeconds)
	s.startDelay.Exemplar = q.StartDelay.Exemplar
	s.conservation = include(s.conservation, withoutReason(q.Conservation))
	s.starvation = include(s.starvation, withoutReason(q.Starvation))
	for _, gap := range q.Gaps {
		s.gaps = include(s.gaps, gap)
	}
}

func raise[N int64 | uint64](marks, counts []N) {
	for i, count := range counts {
		marks[i] = max(marks[i], count)
	}
}

// include adds a value to a small set, unless it is the zero value.
func include[T comparable](set []T, value T) []T {
	var zero T
	if value == zero || slices.Contains(set, value) {
		return set
	}
	return append(set, value)
}

// withoutReason gives the part of a verdict that labels a series.
func withoutReason(v verdict.Verdict) verdict.Verdict {
	v.Reason = ""
	return v
}
