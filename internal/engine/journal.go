package engine

import (
	"context"
	"slices"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/store"
	"github.com/workledger/workledger/internal/verdict"
	"github.com/workledger/workledger/internal/wire"
)

// The journal holds every input of the engine in order, so replaying it repeats the same cuts and notices.
type recordKind uint8

const (
	batchRecord recordKind = iota + 1
	cutRecord
	deliveryRecord
	outageRecord
	// aliveRecord only shows until when the engine ran.
	aliveRecord
	resumeRecord
)

// record is one journal entry. A batch's bytes follow the rest.
type record struct {
	kind recordKind
	// at is the clock, and cut the cut that was made, whose notice was delivered, or that a restart waits for.
	at, cut evidence.Time
	// afterLoss says that records before this one could not be written.
	afterLoss, unsaved bool
	outages            []ledger.Outage
	batch              evidence.Batch
	// flow is stored with all but batches, since telemetry that holds no evidence is not journalled.
	flow flow
}

func (r *record) walk(c *wire.Codec) {
	wire.Number(c, &r.kind)
	wire.Number(c, &r.at, &r.cut)
	c.Flags(&r.afterLoss, &r.unsaved)
	if walkOutages(c, &r.outages); r.kind != batchRecord {
		r.flow.walk(c)
	}
}

func walkOutages(c *wire.Codec, outages *[]ledger.Outage) {
	wire.List(c, outages, func(o *ledger.Outage) {
		wire.Number(c, &o.From, &o.To)
		c.Texts((*string)(&o.Reason))
		c.Flags(&o.Lost)
		c.Check(slices.Contains(verdict.Gaps[:], o.Reason))
	})
}

func (r *record) head() (head []byte) {
	c := wire.NewEncoder(func(chunk []byte) error { head = wire.AppendText(nil, chunk); return nil })
	r.walk(c)
	_ = c.Close() // Its flush cannot fail.
	return head
}

func parseRecord(data []byte) (r record, err error) {
	in := wire.NewReader(data)
	head := in.Bytes()
	c := wire.NewDecoder(func() (chunk []byte, _ error) { chunk, head = head, nil; return chunk, nil })
	if r.walk(c); c.Err() != nil || r.kind != batchRecord {
		return r, c.Err()
	}
	r.batch, err = evidence.ParseBatch(data[in.Pos():])
	return r, err
}

// journal is the state of writing to storage.
type journal struct {
	// store is nil without storage, and while it cannot be read.
	store *store.Store
	// err is why a crash now would lose evidence. A checkpoint clears it.
	err error
	// lostRecords says that the last record could not be written.
	lostRecords bool
	failures    int
	// markedWhole says that the store is known to bear that mark.
	markedWhole bool
	// damage is what was found at start-up, which is reported until damageUntil.
	damage      error
	damageUntil evidence.Time
	// bytes is the cost of the journal since the checkpoint, which has checkpointBytes.
	bytes, checkpointBytes int64
}

func (j *journal) problem(now evidence.Time) error {
	if j.err == nil && now < j.damageUntil {
		return j.damage
	}
	return j.err
}

// recordOverhead weighs a small record by what it costs to read, more than by its size.
const recordOverhead = 2048

// record writes to the journal. It needs intake. A sender that gives up must not cut the write short.
func (e *Engine) record(ctx context.Context, r *record) {
	j := &e.journal
	if j.store == nil {
		return
	}
	r.at, r.flow, r.afterLoss = e.aliveAt, e.flow, j.lostRecords
	err := j.store.Append(context.WithoutCancel(ctx), r.head(), r.batch.Bytes())
	if j.lostRecords = err != nil; err != nil {
		j.err, j.markedWhole = err, false
		j.failures++
	}
	j.bytes += int64(len(r.batch.Bytes())) + recordOverhead
}
