// Package engine wires profiles, ledger and store together and drives their time. The processor runs
// an Engine and the CLI an Audit.
//
// Ingest never touches the ledger: it encodes evidence, journals it and leaves it in the inbox. So no
// batch waits for a cut, a checkpoint or a query.
package engine

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"uuid"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.uber.org/zap"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/profile"
	"github.com/workledger/workledger/internal/verdict"
)

// Engine is a live ledger. It is safe for concurrent use, and takes the time from its callers.
type Engine struct {
	cfg       Config
	logger    *zap.Logger
	extractor *Extractor
	writer    string
	// backlogAge is how far behind the clock evidence must be to count as an old backlog.
	backlogAge time.Duration

	// cutting is held through a cut or a checkpoint. Its holder alone changes the ledger, under state.
	cutting sync.Mutex
	sorter  sorter
	flips   []flips
	state   sync.RWMutex
	ledger  *ledger.Ledger
	latest  atomic.Pointer[ledger.Cut]

	// intake orders the journal, and guards all below.
	intake     sync.Mutex
	inbox      []*parcel
	inboxBytes int64
	// outages are declared at the next cut.
	outages []ledger.Outage
	flow    flow
	outbox  outbox
	// lastCut is the latest cut begun, and aliveAt the latest clock reading.
	lastCut, aliveAt evidence.Time
	status           Status
	held             ledger.Stats
	journal          journal
}

// Status is the engine's own health. The counts are since the process started.
type Status struct {
	// Items is the entries in the ledger, ended ones included, and Bytes all memory held.
	Items, Bytes int64
	// These count observations: turned away at a limit, later than the lateness, with an unusable
	// time, and all. Unreadable counts spans and records.
	Refused, Unreadable, Late, Restamped, Observations int64
	// StorageErr is set while state cannot be stored.
	StorageErr error
	CutTook    time.Duration
}

// New returns an engine that has no history.
func New(cfg Config, telemetry component.TelemetrySettings, now time.Time) (*Engine, error) {
	if err := cfg.Check(); err != nil {
		return nil, err
	}
	extractor, err := NewExtractor(&cfg, telemetry)
	if err != nil {
		return nil, err
	}
	e := &Engine{
		cfg: cfg, logger: telemetry.Logger, extractor: extractor, writer: uuid.New().String(),
		ledger: ledger.New(cfg.ledgerSettings()), aliveAt: evidence.At(now),
		outbox: outbox{capacity: int(min(cfg.maxBytes()/16/eventBytes, 20*itemsPerCut))},
	}
	if e.logger == nil {
		e.logger = zap.NewNop()
	}
	e.backlogAge = cfg.Lateness + e.ledger.BacklogAge()
	return e, nil
}

// Traces takes the evidence in spans. It is journalled when this returns.
func (e *Engine) Traces(ctx context.Context, td ptrace.Traces, now time.Time) {
	call := e.extractor.begin(now, nil)
	stats := call.reader.Traces(td, &call.guard)
	e.admit(ctx, call, stats, stats.Items > 0)
}

// Logs takes work.* events, and evidence from a front tier.
func (e *Engine) Logs(ctx context.Context, ld plog.Logs, now time.Time) {
	call := e.extractor.begin(now, nil)
	e.admit(ctx, call, call.readLogs(ld, &call.guard), false)
}

// Metrics takes worker and depth metrics.
func (e *Engine) Metrics(ctx context.Context, md pmetric.Metrics, now time.Time) {
	call := e.extractor.begin(now, nil)
	e.admit(ctx, call, call.reader.Metrics(md, &call.guard), false)
}

// admit moves a call's evidence to the journal and the inbox. Any span shows that telemetry flows.
func (e *Engine) admit(ctx context.Context, call *extraction, stats profile.Stats, hadSpans bool) {
	guard := call.guard
	var batch evidence.Batch
	if call.builder.Len() > 0 {
		batch = call.builder.Finish()
	}
	e.extractor.end(call)

	e.intake.Lock()
	defer e.intake.Unlock()
	e.noteAlive(guard.now)
	e.status.Unreadable += stats.Malformed
	e.status.Restamped += guard.restamped
	e.status.Observations += int64(batch.Len())
	if hadSpans || guard.live > 0 {
		e.flow.noteInput(guard.now, &e.cfg)
		e.flow.noteEvidence(guard.live, guard.newest, guard.now, e.backlogAge)
	}
	if batch.Len() == 0 {
		return
	}
	first, last := batch.Span()
	if e.inboxBytes+parcelBytes(&batch) > e.inboxRoom() {
		e.status.Refused += int64(batch.Len())
		if outage := (ledger.Outage{From: first, To: last, Reason: verdict.Capacity, Lost: true}); e.declare(outage) {
			e.record(ctx, &record{kind: outageRecord, outages: []ledger.Outage{outage}})
		}
		return
	}
	if first <= e.lastCut {
		for at := range batch.Positions() {
			if at <= e.lastCut {
				e.status.Late++
			}
		}
	}
	e.enqueue(newParcel(batch))
	e.record(ctx, &record{kind: batchRecord, batch: batch})
}

func parcelBytes(b *evidence.Batch) int64 {
	return int64(b.HeldBytes()+b.Len()*ticketBytes) + 256
}

func (e *Engine) enqueue(p *parcel) {
	e.inbox = append(e.inbox, p)
	e.inboxBytes += parcelBytes(&p.batch)
}

// declare notes an outage for the next cut, and reports whether it is the first of its kind since the last.
func (e *Engine) declare(o ledger.Outage) bool {
	for i := range e.outages {
		if known := &e.outages[i]; known.Reason == o.Reason && known.Lost == o.Lost {
			known.From, known.To = min(known.From, o.From), max(known.To, o.To)
			return false
		}
	}
	e.outages = append(e.outages, o)
	return true
}

// minFreeze keeps a busy machine with a short lateness from looking like a stopped one.
const minFreeze = 10 * time.Second

// noteAlive takes a clock reading. A leap means that the process was frozen, or the clock was stepped.
func (e *Engine) noteAlive(now evidence.Time) {
	if now.Since(e.aliveAt) > max(e.cfg.Lateness, minFreeze)+e.cfg.CutInterval+e.status.CutTook {
		e.declare(ledger.Outage{From: e.aliveAt, To: now, Reason: verdict.Downtime})
	}
	e.aliveAt = max(e.aliveAt, now)
}

func (e *Engine) cutAt(now time.Time) evidence.Time {
	at, interval := evidence.At(now).Add(-e.cfg.Lateness), evidence.Time(e.cfg.CutInterval)
	return at - at%interval
}

// NextCut returns the time on the clock at which the next cut falls due.
func (e *Engine) NextCut(now time.Time) time.Time {
	return e.cutAt(now).Add(e.cfg.CutInterval + e.cfg.Lateness).UTC()
}

// Cut makes the latest cut that is due, and returns nil if there is none.
func (e *Engine) Cut(ctx context.Context, now time.Time) *ledger.Cut {
	e.cutting.Lock()
	defer e.cutting.Unlock()
	began := time.Now()

	e.intake.Lock()
	e.noteAlive(evidence.At(now))
	r := record{kind: cutRecord, cut: e.cutAt(now), unsaved: e.journal.err != nil}
	if r.cut <= e.lastCut {
		if e.lastCut > evidence.At(now) {
			e.logger.Warn("The clock has gone back. Cuts wait for it; if that would take over an hour, a restart begins a new ledger",
				zap.Time("last_cut", e.lastCut.UTC()))
		}
		e.intake.Unlock()
		return nil
	}
	if outage, holds := e.flow.outage(evidence.At(now), r.cut, &e.cfg); holds {
		e.declare(outage)
	}
	r.outages = e.outages
	parcels := e.beginCut(&r)
	e.record(ctx, &r)
	e.intake.Unlock()

	cut := e.makeCut(&r, parcels)
	e.checkpointIfDue(ctx)
	e.intake.Lock()
	defer e.intake.Unlock()
	e.status.CutTook = time.Since(began)
	return cut
}

// beginCut fixes what a cut sees: the evidence that was journalled before it. It needs intake.
func (e *Engine) beginCut(r *record) []*parcel {
	e.lastCut, e.outages = r.cut, nil
	return e.inbox[:len(e.inbox):len(e.inbox)]
}

// makeCut needs cutting, and not intake.
func (e *Engine) makeCut(r *record, parcels []*parcel) *ledger.Cut {
	e.state.Lock()
	e.ledger.Begin(r.cut)
	for _, outage := range r.outages {
		e.ledger.Declare(outage)
	}
	if r.unsaved {
		e.ledger.NoteUnsaved()
	}
	e.sorter.drain(parcels, r.cut, e.ledger.Apply)
	if int64(e.sorter.sources.HeldBytes()) > e.cfg.maxBytes()/32 {
		e.sorter.sources = evidence.SourceCache{}
	}
	events := e.ledger.Finish(false)
	cut, held := e.ledger.Assess(), e.ledger.Stats()
	e.state.Unlock()
	var changes []Change
	changes, e.flips = changesBetween(e.latest.Swap(cut), cut, e.flips)
	notice := newNotice(events, changes)

	e.intake.Lock()
	defer e.intake.Unlock()
	e.inbox = slices.DeleteFunc(e.inbox, func(p *parcel) bool {
		if !p.isDone() {
			return false
		}
		e.inboxBytes -= parcelBytes(&p.batch)
		// A write that has stalled may still read the batch.
		if e.journal.err == nil {
			p.batch.Release()
		}
		return true
	})
	e.outbox.add(notice)
	e.held = held
	return cut
}

// Pending returns the notices that await delivery, oldest first.
func (e *Engine) Pending() []Notice {
	e.intake.Lock()
	defer e.intake.Unlock()
	return slices.Clone(e.outbox.notices)
}

// Delivered takes a notice out of the outbox.
func (e *Engine) Delivered(ctx context.Context, seq uint64) {
	e.intake.Lock()
	defer e.intake.Unlock()
	if n, found := e.outbox.remove(func(n *Notice) bool { return n.Seq == seq }); found {
		e.record(ctx, &record{kind: deliveryRecord, cut: evidence.Time(seq), digest: n.digest()})
	}
}

// Writer returns the identity under which this ledger's metrics are written. Storage keeps it.
func (e *Engine) Writer() string { return e.writer }

// Status returns the engine's own health.
func (e *Engine) Status() Status {
	e.intake.Lock()
	defer e.intake.Unlock()
	s := e.status
	s.Items, s.Bytes = e.held.Items, e.held.Bytes+e.inboxBytes
	s.Refused += e.held.Refused
	s.StorageErr = e.journal.problem(e.aliveAt)
	return s
}

// Latest returns the last cut, or nil before the first.
func (e *Engine) Latest() *ledger.Cut { return e.latest.Load() }

// Findings returns the newest open and recently closed findings that keep accepts, and their total.
func (e *Engine) Findings(keep func(*ledger.Finding) bool, limit int) (newest []ledger.Finding, total int) {
	e.state.RLock()
	defer e.state.RUnlock()
	return e.ledger.Findings(keep, limit)
}

// Lookup returns the items that have this id, or were sent in this trace.
func (e *Engine) Lookup(idOrTrace string) []ledger.Item {
	e.state.RLock()
	defer e.state.RUnlock()
	return e.ledger.Lookup(idOrTrace)
}
