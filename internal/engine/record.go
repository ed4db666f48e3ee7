package engine

import (
	"errors"
	"slices"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/ledger"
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
	// digest is of the notice that was delivered.
	digest uint64
	// afterLoss says that records since the checkpoint could not be written.
	afterLoss, unsaved bool
	outages            []ledger.Outage
	batch              evidence.Batch
	// flow is stored with all but batches, since telemetry that holds no evidence is not journalled.
	flow flow
}

func (r *record) walk(c *wire.Codec) {
	c.Number(&r.kind)
	c.Number(&r.at, &r.cut)
	c.Number(&r.digest)
	c.Flags(&r.afterLoss, &r.unsaved)
	if walkOutages(c, &r.outages); r.kind != batchRecord {
		r.flow.walk(c)
	}
}

func walkOutages(c *wire.Codec, outages *[]ledger.Outage) {
	c.List(outages, func(o *ledger.Outage) {
		c.Number(&o.From, &o.To)
		c.Texts((*string)(&o.Reason))
		c.Flags(&o.Lost)
		c.Check(slices.Contains(verdict.Gaps[:], o.Reason))
	})
}

// head returns all of the encoding that comes before the batch's bytes.
func (r *record) head() (head []byte) {
	c := wire.NewEncoder(func(chunk []byte) error { head = wire.AppendText(nil, chunk); return nil })
	r.walk(c)
	_ = c.Close() // Its flush cannot fail.
	return wire.AppendUint(head, uint64(len(r.batch.Bytes())))
}

// parseRecords reads the records of one write, of which there is at least one.
func parseRecords(data []byte) (records []record, err error) {
	for in := wire.NewReader(data); records == nil || in.More(); {
		var r record
		head, batch := in.Bytes(), in.Bytes()
		c := wire.NewDecoder(func() (chunk []byte, _ error) { chunk, head = head, nil; return chunk, nil })
		if r.walk(c); r.kind == batchRecord {
			r.batch, err = evidence.ParseBatch(batch)
		}
		if err = errors.Join(err, in.Err(), c.Err()); err != nil {
			return nil, err
		}
		records = append(records, r)
	}
	return records, nil
}
