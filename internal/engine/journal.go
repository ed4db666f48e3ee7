package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/store"
)

// journal is the state of writing to storage.
type journal struct {
	// store is nil without storage, and while it cannot be read.
	store *store.Store
	// position is the number of the write that is under way, or of the next.
	position uint64
	// queued gathers records while a write is under way. stalled says that callers no longer wait for that.
	queued           *write
	writing, stalled bool

	// err is why a crash now could lose evidence, and lostRecords says that it would. A checkpoint clears both.
	err           error
	lostRecords   bool
	failures      int
	failureLogged bool
	// damage is what was found at start-up, which is reported until damageUntil.
	damage      error
	damageUntil evidence.Time
	// bytes is the cost of the journal since the checkpoint, which has checkpointBytes.
	bytes, checkpointBytes int64
}

// write is the records that go to storage together, so that concurrent batches share one fsync.
type write struct {
	parts [][]byte
	done  chan struct{}
}

func (j *journal) problem(now evidence.Time) error {
	if j.err == nil && now < j.damageUntil {
		return j.damage
	}
	return j.err
}

func (j *journal) noteLoss(err error) {
	j.err, j.lostRecords = err, true
	j.failures++
}

// stall gives up on what is queued, since a cut may now reuse the memory of its batches.
func (j *journal) stall() {
	if j.queued != nil {
		close(j.queued.done)
	}
	j.stalled, j.queued = j.writing, nil
	j.noteLoss(errStalled)
}

const (
	// recordOverhead weighs a small record by what it costs to read, more than by its size.
	recordOverhead = 2048
	// maxStall is how long a disk may hold up telemetry. The Collector's exporters give up after 5 s.
	maxStall = 4 * time.Second
)

var errStalled = fmt.Errorf("storage has not answered for %s", maxStall)

// record writes to the journal. It needs intake, and lets go of it while it waits, so the engine must
// already be as the record leaves it.
func (e *Engine) record(ctx context.Context, r *record) {
	j := &e.journal
	if j.store == nil {
		return
	}
	if j.stalled {
		j.noteLoss(errStalled)
		return
	}
	if j.queued == nil {
		j.queued = &write{done: make(chan struct{})}
	}
	w := j.queued
	r.at, r.flow, r.afterLoss = e.aliveAt, e.flow, j.lostRecords
	w.parts = append(w.parts, r.head(), r.batch.Bytes())
	j.bytes += int64(len(r.batch.Bytes())) + recordOverhead
	if !j.writing {
		j.writing = true
		// A sender that gives up must not cut the write short.
		go e.writeQueued(context.WithoutCancel(ctx), j.store)
	}

	e.intake.Unlock()
	select {
	case <-w.done:
		e.intake.Lock()
	case <-time.After(maxStall):
		e.intake.Lock()
		j.stall()
	}
}

// writeQueued runs until no record waits. One runs at a time.
func (e *Engine) writeQueued(ctx context.Context, s *store.Store) {
	j := &e.journal
	e.intake.Lock()
	defer e.intake.Unlock()
	unlocked := func(work func() error) error {
		e.intake.Unlock()
		defer e.intake.Lock()
		return work()
	}
	for j.queued != nil {
		w := j.queued
		j.queued = nil
		if err := unlocked(func() error { return s.Append(ctx, w.parts...) }); err != nil {
			j.noteLoss(err)
		}
		whole := !j.lostRecords
		if err := unlocked(func() error { return s.Mark(ctx, whole) }); err != nil && j.err == nil {
			j.err = err
		}
		j.position, j.stalled = s.Position(), false
		close(w.done)
	}
	j.writing = false
}
