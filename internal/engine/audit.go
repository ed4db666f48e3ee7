package engine

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.uber.org/zap"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/profile"
)

// Audit runs recorded telemetry through the ledger, cut by cut, as if nothing had come late.
// It takes telemetry in any order, from one goroutine, and keeps a large amount in a temporary file.
type Audit struct {
	cfg   Config
	call  *extraction
	spool spool
	stats profile.Stats
	days  map[int64]*dayOfEvidence
	// today is the day of the last observation, which is nearly always that of the next.
	today *dayOfEvidence
}

type dayOfEvidence struct {
	number, count int64
	first, last   evidence.Time
}

// AuditOptions say where an audit ends and what it keeps.
type AuditOptions struct {
	// At is the last cut. If it is zero, the last cut is After the last evidence.
	At    time.Time
	After time.Duration
	// Complete says that the evidence is the queues' whole history.
	Complete bool
	// Progress and EachCut are optional.
	Progress func(done, total int64)
	EachCut  func(*ledger.Cut)
	// Follow is an id or trace id whose items the result is to hold.
	Follow string
}

// AuditResult is the outcome of an audit.
type AuditResult struct {
	Cut ledger.Cut
	// Findings holds the last state of each finding, closed ones too, in the order in which they opened.
	Findings []ledger.Finding
	Items    []ledger.Item
	Stats    profile.Stats
	// Restamped counts the observations whose time was absent or far from the rest.
	Restamped int64
}

// NewAudit returns an audit that has no evidence yet.
func NewAudit(cfg Config) (*Audit, error) {
	if err := cfg.Check(); err != nil {
		return nil, err
	}
	x, err := NewExtractor(&cfg, component.TelemetrySettings{Logger: zap.NewNop()})
	if err != nil {
		return nil, err
	}
	return &Audit{
		cfg: cfg, call: x.begin(time.Time{}, nil), days: map[int64]*dayOfEvidence{},
		spool: spool{runBytes: int(min(cfg.maxBytes()/16, 32<<20))},
	}, nil
}

// Traces adds spans.
func (a *Audit) Traces(td ptrace.Traces) error {
	return a.took(a.call.reader.Traces(td, (*auditSink)(a)))
}

// Logs adds log records.
func (a *Audit) Logs(ld plog.Logs) error { return a.took(a.call.readLogs(ld, (*auditSink)(a))) }

// Metrics adds metrics.
func (a *Audit) Metrics(md pmetric.Metrics) error {
	return a.took(a.call.reader.Metrics(md, (*auditSink)(a)))
}

func (a *Audit) took(stats profile.Stats) error {
	a.stats.Add(stats)
	return a.spool.spillIfLarge()
}

// Close deletes the temporary file.
func (a *Audit) Close() error { return a.spool.close() }

type auditSink Audit

func (a *auditSink) Add(o *evidence.Observation) {
	if o.At > 0 {
		number := int64(o.At) / int64(24*time.Hour)
		if a.today == nil || a.today.number != number {
			if a.days[number] == nil {
				a.days[number] = &dayOfEvidence{number: number, first: o.At}
			}
			a.today = a.days[number]
		}
		a.today.count++
		a.today.first, a.today.last = min(a.today.first, o.At), max(a.today.last, o.At)
	}
	a.spool.builder.Add(o)
}

// period returns the stretch that holds most of the evidence. What lies far off from it has a wrong clock.
func (a *Audit) period() (best dayOfEvidence) {
	var stretch dayOfEvidence
	for _, number := range slices.Sorted(maps.Keys(a.days)) {
		day := a.days[number]
		if stretch.count == 0 || day.first.Since(stretch.last) > farOff {
			stretch = dayOfEvidence{first: day.first}
		}
		if stretch.last, stretch.count = day.last, stretch.count+day.count; stretch.count > best.count {
			best = stretch
		}
	}
	return best
}

// Run makes the cuts. It can be called once.
func (a *Audit) Run(options AuditOptions) (*AuditResult, error) {
	period := a.period()
	result := &AuditResult{Stats: a.stats}
	if period.count == 0 && a.stats.Observations > 0 {
		return nil, errors.New("no span or record has a timestamp")
	}
	end := period.last.Add(options.After)
	if !options.At.IsZero() {
		end = evidence.At(options.At)
	}
	var err error
	if result.Restamped, err = a.spool.seal(period.first, period.last); err != nil {
		return nil, err
	}

	settings := a.cfg.ledgerSettings()
	// Evidence waits on disk here, so the ledger has the whole budget.
	settings.MaxBytes, settings.Complete, settings.Follow, settings.Offline = a.cfg.maxBytes(), options.Complete, options.Follow, true
	l := ledger.New(settings)
	var done int64
	apply := func(block []evidence.Observation) {
		if done += int64(len(block)); done%(1<<16) < int64(len(block)) && options.Progress != nil {
			options.Progress(done, a.stats.Observations)
		}
		for i := range block {
			if o := &block[i]; o.Start != 0 && o.At.Since(o.Start) > farOff {
				o.Start = o.At
			}
		}
		l.Apply(block)
	}
	places := map[string]int{}
	interval := evidence.Time(a.cfg.CutInterval)
	onGrid := func(t evidence.Time) evidence.Time {
		return min(t, math.MaxInt64-2*interval).Add(a.cfg.CutInterval-1) / interval * interval
	}
	for cut, busyAt := min(onGrid(period.first), end), period.first; ; {
		l.Begin(cut)
		before := done
		if err := a.spool.drain(cut, apply); err != nil {
			return nil, err
		}
		for _, f := range l.Finish(cut == end).Findings {
			if i, known := places[f.ID]; known {
				result.Findings[i] = f
			} else {
				places[f.ID], result.Findings = len(result.Findings), append(result.Findings, f)
			}
		}
		if options.EachCut != nil {
			options.EachCut(l.Assess())
		}
		if cut == end {
			break
		}
		if done > before {
			busyAt = cut
		}
		// In a long silence the cuts thin out, which delays a deadline by at most 1% of that silence.
		cut = min(onGrid(min(cut.Add(max(a.cfg.CutInterval, cut.Since(busyAt)/100-a.cfg.CutInterval)), a.spool.nextAfter(cut))), end)
	}
	result.Cut = *l.Assess()
	slices.SortStableFunc(result.Findings, func(a, b ledger.Finding) int { return cmp.Compare(a.OpenedAt, b.OpenedAt) })
	if options.Follow != "" {
		result.Items = l.Lookup(options.Follow)
	}
	return result, nil
}
