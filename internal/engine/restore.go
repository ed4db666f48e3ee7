package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
	"uuid"

	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.uber.org/zap"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/store"
	"github.com/workledger/workledger/internal/verdict"
	"github.com/workledger/workledger/internal/wire"
)

// Connect opens storage and calls Restore. It returns the client to close after Close, which is nil if
// the disk allows none.
func (e *Engine) Connect(ctx context.Context, open store.Opener, now time.Time) (storage.Client, error) {
	client, damage, err := store.Connect(ctx, open)
	if store.IsDiskTrouble(err) {
		e.goWithoutStorage(err, evidence.At(now))
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if replaced, cause := store.BypassTrouble(client); replaced {
		e.logger.Warn("The bypass file is damaged, and was replaced", zap.Error(cause))
	} else if cause != nil {
		e.logger.Warn("The bypass file cannot be opened. Until the next start, batches wait for the main file", zap.Error(cause))
	}
	return client, e.restore(ctx, client, damage, evidence.At(now))
}

func (e *Engine) goWithoutStorage(cause error, now evidence.Time) {
	e.journal.err = fmt.Errorf("%w; the ledger runs without storage until it is restarted", cause)
	e.noteDamage(e.journal.err, now, now)
	e.aliveAt = max(e.aliveAt, now)
}

// Restore loads the stored state and from then on journals to the client. It must come before any
// input. Only state from a newer release is an error: other trouble shows in Status and as a gap.
func (e *Engine) Restore(ctx context.Context, client storage.Client, now time.Time) error {
	return e.restore(ctx, client, nil, evidence.At(now))
}

// maxClockLead is the longest that a start waits for the clock to reach the last cut. State that a
// wrong clock wrote would otherwise stop cuts for as long as that clock was ahead.
const maxClockLead = time.Hour

// restore takes, as replaces, the damage to the file that the client stands in for.
func (e *Engine) restore(ctx context.Context, client storage.Client, replaces error, at evidence.Time) error {
	e.cutting.Lock()
	defer e.cutting.Unlock()
	s, err := store.Open(ctx, client, uint64(at))
	if err == nil && !s.IsEmpty() {
		err = e.load(ctx, s, at)
	}
	if ahead := e.lastCut.Since(at); ahead > maxClockLead && err == nil {
		e.startOver(at)
		err = fmt.Errorf("%w: its last cut is %s ahead of the clock", store.ErrDamaged, ahead.Round(time.Second))
	}
	switch {
	case errors.Is(err, store.ErrNewerFormat):
		return err
	case errors.Is(err, store.ErrDamaged) || errors.Is(err, wire.ErrDamaged):
		e.noteDamage(fmt.Errorf("%w; it was set aside, and the ledger starts with unknown history", err), at, at)
		e.journal.err = s.SetAside(ctx, uint64(at))
	case err != nil:
		// What could not be read may be sound, and must not be written over.
		e.goWithoutStorage(err, at)
		_ = s.Mark(ctx, false) // The disk may not allow even this.
		return nil
	case replaces != nil && s.IsEmpty():
		e.noteDamage(fmt.Errorf("%w, and the ledger starts with unknown history", replaces), at, at)
	}
	e.journal.store, e.journal.position = s, s.Position()
	if !s.IsEmpty() {
		e.intake.Lock()
		r := e.resume(at)
		e.record(ctx, &r)
		e.intake.Unlock()
	}
	if s.IsEmpty() || e.journal.damage != nil {
		_ = e.checkpoint(ctx) // Status reports it.
	}
	return nil
}

func (e *Engine) noteDamage(err error, lostThrough, now evidence.Time) {
	e.logger.Error("Stored state could not be read in full", zap.Error(err))
	e.journal.lostRecords = true
	e.journal.damage, e.journal.damageUntil = err, now.Add(e.cfg.Lateness+2*e.cfg.CutInterval)
	e.declareLoss(lostThrough)
}

func (e *Engine) declareLoss(through evidence.Time) {
	e.declare(ledger.Outage{From: through, To: through, Reason: verdict.Downtime, Lost: true})
}

// load leaves the engine as the journal ends. State that the ledger cannot get through counts as
// damaged, since it would otherwise stop every start.
func (e *Engine) load(ctx context.Context, s *store.Store, now evidence.Time) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			e.logger.Error("Loading the stored state panicked", zap.Any("cause", cause), zap.Stack("stack"))
			e.startOver(now)
			err = fmt.Errorf("%w: %v", store.ErrDamaged, cause)
		}
	}()
	next := s.ReadCheckpoint(ctx)
	var size int64
	c := wire.NewDecoder(func() ([]byte, error) {
		chunk, err := next()
		size += int64(len(chunk))
		return chunk, err
	})
	var m image
	m.walk(c)
	l, err := ledger.Load(e.cfg.ledgerSettings(), c)
	if err != nil {
		return err
	}
	e.ledger, e.held, e.journal.checkpointBytes = l, l.Stats(), size
	e.writer, e.lastCut, e.aliveAt, e.flow, e.outages = m.writer, m.lastCut, m.aliveAt, m.flow, m.outages
	e.flips = m.flips
	for _, p := range m.inbox {
		e.enqueue(p)
	}
	for _, n := range m.notices {
		e.outbox.add(n)
	}
	if l.Now() != 0 {
		e.latest.Store(l.Assess())
	}

	damaged := false
	err = s.Replay(ctx, func(data []byte) {
		records, err := parseRecords(data)
		if err != nil {
			damaged = true
			return
		}
		if damaged {
			e.noteDamage(fmt.Errorf("%w: a part of the journal is unreadable", store.ErrDamaged), records[0].at, now)
			damaged = false
		}
		for i := range records {
			e.replay(&records[i])
		}
		e.journal.bytes += int64(len(data)) + recordOverhead
	})
	if damaged {
		e.noteDamage(fmt.Errorf("%w: the end of the journal is unreadable", store.ErrDamaged), now, now)
	}
	if err == nil && !s.IsWhole(ctx) {
		e.noteDamage(errors.New("some evidence could not be stored before the last stop"), now, now)
	}
	return err
}

// startOver forgets all but the outbox. Nothing else may be using the engine.
func (e *Engine) startOver(now evidence.Time) {
	e.ledger, e.state, e.sorter, e.held = ledger.New(e.cfg.ledgerSettings()), sync.RWMutex{}, sorter{}, ledger.Stats{}
	e.inbox, e.inboxBytes, e.outages, e.flow, e.lastCut, e.aliveAt = nil, 0, nil, flow{}, 0, now
	e.writer, e.flips = uuid.New().String(), nil
	e.latest.Store(nil)
}

func (e *Engine) replay(r *record) {
	e.aliveAt = max(e.aliveAt, r.at)
	if r.afterLoss {
		e.declareLoss(r.at)
	}
	for _, outage := range r.outages {
		if r.kind == outageRecord {
			// Only the first refusal between two cuts is journalled.
			outage.To = max(outage.To, r.at.Add(e.cfg.CutInterval))
		}
		e.declare(outage)
	}
	if r.kind != batchRecord {
		e.flow = r.flow
	}
	switch r.kind {
	case batchRecord:
		e.flow.noteInput(r.at, &e.cfg)
		e.enqueue(newParcel(r.batch))
	case cutRecord:
		// A write that seemed to fail can leave a record of what the checkpoint holds already.
		if r.cut > e.lastCut {
			r.outages = e.outages
			e.makeCut(r, e.beginCut(r))
		}
	case deliveryRecord:
		// Under other settings, the cut may have found what the delivered notice did not tell.
		e.outbox.remove(func(n *Notice) bool { return n.Seq == uint64(r.cut) && n.digest() == r.digest })
	case resumeRecord:
		e.ledger.HoldUntil(r.cut)
	}
}

// resume accounts for the time that the engine was away, and returns the record that repeats this.
func (e *Engine) resume(now evidence.Time) record {
	away := now.Since(e.aliveAt)
	if away == 0 {
		return record{kind: aliveRecord, outages: e.outages}
	}
	// An idle engine shows that it is alive only once a cut.
	if away > max(e.cfg.Lateness, 2*e.cfg.CutInterval) {
		e.declare(ledger.Outage{From: e.aliveAt, To: now, Reason: verdict.Downtime})
	}
	// Senders need time to come back, and silence counts from now.
	held := now.Add(e.cfg.CutInterval)
	e.ledger.HoldUntil(held)
	if f := &e.flow; f.lastInput != 0 {
		f.runFrom, f.lastInput = f.runFrom.Add(away), f.lastInput.Add(away)
	}
	e.aliveAt = now
	return record{kind: resumeRecord, cut: held, outages: e.outages}
}
