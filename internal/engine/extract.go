package engine

import (
	"iter"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/profile"
)

// EvidenceEvent names a log record whose body is a batch of evidence from a front tier.
const EvidenceEvent = "work_ledger.evidence"

// farOff is how far from the present a time must lie to be a wrong clock and not a backlog.
const farOff = 30 * 24 * time.Hour

// Extractor turns telemetry into evidence with usable times. It is safe for concurrent use.
type Extractor struct {
	// ahead is how far in the future a time may lie.
	ahead    time.Duration
	profiles *profile.Set
	// idle is not a sync.Pool, which would drop the readers' caches at each garbage collection.
	mu   sync.Mutex
	idle []*extraction
	// room is the memory that further idle extractions may hold.
	room int
}

// extraction is the working state of one call.
type extraction struct {
	reader  *profile.Reader
	sources evidence.SourceCache
	guard   clockGuard
	builder evidence.Builder
}

func (call *extraction) heldBytes() int {
	return call.reader.HeldBytes() + call.sources.HeldBytes() + call.builder.HeldBytes()
}

// NewExtractor compiles the config's profiles.
func NewExtractor(cfg *Config, telemetry component.TelemetrySettings) (*Extractor, error) {
	profiles, err := profile.NewSet(cfg.Profiles, cfg.Limits.MaxIDBytes, telemetry)
	if err != nil {
		return nil, err
	}
	return &Extractor{ahead: max(cfg.Lateness, time.Minute), profiles: profiles, room: int(cfg.maxBytes() / 16)}, nil
}

// begin sends evidence to sink or, if that is nil, to the extraction's own builder.
func (x *Extractor) begin(now time.Time, sink evidence.Sink) (call *extraction) {
	x.mu.Lock()
	if n := len(x.idle); n > 0 {
		call = x.idle[n-1]
		x.idle = slices.Delete(x.idle, n-1, n)
		x.room += call.heldBytes()
	}
	x.mu.Unlock()
	if call == nil {
		call = &extraction{reader: x.profiles.NewReader()}
	}
	if sink == nil {
		sink = &call.builder
	}
	at := evidence.At(now)
	call.guard = clockGuard{sink: sink, now: at, earliest: at.Add(-farOff), latest: at.Add(x.ahead)}
	return call
}

// maxIdle bounds the readers that a burst of concurrent calls leaves behind.
const maxIdle = 8

func (x *Extractor) end(call *extraction) {
	call.guard.sink = nil
	x.mu.Lock()
	defer x.mu.Unlock()
	if held := call.heldBytes(); len(x.idle) < maxIdle && held <= x.room {
		x.idle, x.room = append(x.idle, call), x.room-held
	}
}

// Traces reads spans.
func (x *Extractor) Traces(td ptrace.Traces, now time.Time, sink evidence.Sink) profile.Stats {
	call := x.begin(now, sink)
	defer x.end(call)
	return call.reader.Traces(td, &call.guard)
}

// Metrics reads worker and depth metrics.
func (x *Extractor) Metrics(md pmetric.Metrics, now time.Time, sink evidence.Sink) profile.Stats {
	call := x.begin(now, sink)
	defer x.end(call)
	return call.reader.Metrics(md, &call.guard)
}

// Logs reads work.* events. It leaves forwarded evidence alone, which a front tier must not send on twice.
func (x *Extractor) Logs(ld plog.Logs, now time.Time, sink evidence.Sink) profile.Stats {
	call := x.begin(now, sink)
	defer x.end(call)
	return call.reader.Logs(ld, &call.guard)
}

// readLogs reads work.* events and forwarded evidence.
func (call *extraction) readLogs(ld plog.Logs, sink evidence.Sink) profile.Stats {
	stats := call.reader.Logs(ld, sink)
	for batch, err := range forwardedBatches(ld) {
		if err != nil {
			stats.Malformed++
			continue
		}
		batch.Replay(&call.sources, sink)
		stats.Observations += int64(batch.Len())
	}
	return stats
}

func forwardedBatches(ld plog.Logs) iter.Seq2[evidence.Batch, error] {
	return func(yield func(evidence.Batch, error) bool) {
		for _, resource := range ld.ResourceLogs().All() {
			for _, scope := range resource.ScopeLogs().All() {
				for _, record := range scope.LogRecords().All() {
					if record.EventName() != EvidenceEvent {
						continue
					}
					if body, _ := record.Body().AsRaw().([]byte); !yield(evidence.ParseBatch(body)) {
						return
					}
				}
			}
		}
	}
}

// clockGuard gives an observation whose time is absent or far off the time of its arrival, so that
// one bad clock moves nothing.
type clockGuard struct {
	sink                  evidence.Sink
	now, earliest, latest evidence.Time
	restamped             int64
	// Of the evidence that shows telemetry to be flowing, live counts all and newest is the latest true time.
	live   int64
	newest evidence.Time
}

func (g *clockGuard) Add(o *evidence.Observation) {
	if g.isFarOff(o.At) || lastsTooLong(o) || o.Flags.Has(evidence.Restamped) {
		g.mend(o)
	} else if isLive(o) {
		g.live, g.newest = g.live+1, max(g.newest, o.At)
	}
	g.sink.Add(o)
}

func (g *clockGuard) isFarOff(at evidence.Time) bool { return at < g.earliest || at > g.latest }

func lastsTooLong(o *evidence.Observation) bool {
	return o.At-o.Start > evidence.Time(farOff) && o.Start != 0
}

// isLive is false for snapshots, depths and keepalives, which are the Collector's own doing and go on when telemetry stops.
func isLive(o *evidence.Observation) bool { return o.Kind < evidence.Depth }

func (g *clockGuard) mend(o *evidence.Observation) {
	if g.isFarOff(o.At) {
		restamp(o, g.now)
	}
	if lastsTooLong(o) {
		o.Start = o.At
		o.Flags |= evidence.Restamped
	}
	if g.restamped++; isLive(o) {
		g.live++
	}
}

// restamp moves an observation to another time, together with the times that its clock gave.
func restamp(o *evidence.Observation, to evidence.Time) {
	from := o.At
	shift := func(t *evidence.Time) {
		if *t != 0 && from > 0 && time.Duration(*t-from).Abs() < farOff {
			*t += to - from
		}
	}
	if shift(&o.Start); from <= 0 {
		o.Start = 0
	}
	if d := o.Details; d != nil {
		shift(&d.EnqueuedAt)
		shift(&d.EligibleAt)
		shift(&d.LeaseExpiresAt)
		if d.Dependency != nil {
			shift(&d.Dependency.Deadline)
		}
	}
	o.At = to
	o.Flags |= evidence.Restamped
}
