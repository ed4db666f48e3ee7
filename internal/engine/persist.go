package engine

import (
	"bytes"
	"context"
	"encoding/gob"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/wire"
)

// image is the engine's part of a checkpoint. The ledger's follows it.
type image struct {
	writer           string
	lastCut, aliveAt evidence.Time
	flow             flow
	outages          []ledger.Outage
	inbox            []*parcel
	notices          []Notice
	flips            []flips
}

func (m *image) walk(c *wire.Codec) {
	c.Texts(&m.writer)
	c.Number(&m.lastCut, &m.aliveAt)
	m.flow.walk(c)
	walkOutages(c, &m.outages)
	c.List(&m.flips, func(f *flips) { f.walk(c) })
	c.List(&m.inbox, func(p **parcel) {
		var data []byte
		if *p != nil {
			data = (*p).batch.Bytes()
		}
		if c.Bytes(&data); c.Reading() {
			batch, err := evidence.ParseBatch(data)
			c.Check(err == nil)
			*p = newParcel(batch)
		}
		c.Number(&(*p).doneThrough)
	})

	var encoded bytes.Buffer
	if len(m.notices) > 0 {
		c.Check(gob.NewEncoder(&encoded).Encode(m.notices) == nil)
	}
	data := encoded.Bytes()
	if c.Bytes(&data); c.Reading() && len(data) > 0 {
		c.Check(gob.NewDecoder(bytes.NewReader(data)).Decode(&m.notices) == nil)
	}
}

// minJournalBytes keeps a small ledger from being written over and over.
const minJournalBytes = 1 << 20

// checkpointIfDue keeps the journal within twice the checkpoint, which bounds restart time and disk use.
func (e *Engine) checkpointIfDue(ctx context.Context) {
	e.intake.Lock()
	j := &e.journal
	due := j.store != nil && !j.stalled && (j.err != nil || j.bytes > max(2*j.checkpointBytes, minJournalBytes))
	err := j.err
	e.intake.Unlock()
	e.logStorage(err)
	if due {
		e.logStorage(e.checkpoint(ctx))
	}
}

// logStorage logs when storage begins to fail, and when it recovers. It needs cutting.
func (e *Engine) logStorage(err error) {
	switch was := e.journal.failureLogged; {
	case err != nil && !was:
		e.logger.Error("State cannot be stored. The ledger goes on in memory, and a crash now would lose evidence", zap.Error(err))
	case err == nil && was:
		e.logger.Info("State is being stored again")
	}
	e.journal.failureLogged = err != nil
}

// checkpoint needs cutting, which keeps the ledger still. Ingest goes on meanwhile. A batch that
// was still being written is in both checkpoint and journal, and counts once like any repeat.
func (e *Engine) checkpoint(ctx context.Context) error {
	j := &e.journal
	e.intake.Lock()
	m := image{e.writer, e.lastCut, e.aliveAt, e.flow, slices.Clone(e.outages), slices.Clone(e.inbox), slices.Clone(e.outbox.notices), e.flips}
	position, covered, failures := j.position, j.bytes, j.failures
	e.intake.Unlock()

	size, err := j.store.Checkpoint(ctx, position, func(c *wire.Codec) {
		m.walk(c)
		e.ledger.Save(c)
	})

	e.intake.Lock()
	defer e.intake.Unlock()
	if err != nil {
		j.err = err
		return err
	}
	j.bytes, j.checkpointBytes = j.bytes-covered, size
	if j.failures == failures {
		j.err, j.lostRecords = nil, false
		// The write brings the store's mark up to date.
		e.record(ctx, &record{kind: aliveRecord})
	}
	return j.err
}

// Close ends the journal and writes a checkpoint, which shortens the restart. Evidence is safe without it.
func (e *Engine) Close(ctx context.Context, now time.Time) error {
	e.cutting.Lock()
	defer e.cutting.Unlock()
	j := &e.journal
	e.intake.Lock()
	e.noteAlive(evidence.At(now))
	e.record(ctx, &record{kind: aliveRecord, outages: e.outages})
	stores, stalled := j.store != nil, j.stalled
	e.intake.Unlock()
	var err error
	if stalled {
		err = errStalled
	} else if stores {
		err = e.checkpoint(ctx)
	}
	e.intake.Lock()
	s, idle := j.store, !j.stalled
	j.store = nil
	e.intake.Unlock()
	if s != nil && idle && err == nil {
		err = s.Settle(ctx)
	}
	return err
}
