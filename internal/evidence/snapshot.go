package evidence

import (
	"iter"
	"time"

	"github.com/workledger/workledger/internal/wire"
)

// Page is one part of the broker's own list of a queue.
type Page struct {
	Snapshot string
	// Number counts from 1. Total is zero on a page that does not give it.
	Number, Total int
	Skew          time.Duration
	// TerminalSince is the time from which the snapshot also lists all ended work.
	TerminalSince Time
	// Failed says that the read failed or that a row was unreadable: the snapshot proves no absence.
	Failed bool
	// Rows holds rows written by AppendRow.
	Rows []byte
}

// RowState is where a snapshot lists a piece of work.
type RowState uint8

// The states of a row.
const (
	RowQueued RowState = iota
	RowLeased
	RowBlocked
	RowCompleted
	RowCancelled
	RowDeadLettered
)

// Outcome returns how the work ended, or None while it is open.
func (s RowState) Outcome() Outcome {
	if s < RowCompleted || s > RowDeadLettered {
		return None
	}
	return Completed + Outcome(s-RowCompleted)
}

// Row is one piece of work in a snapshot. Unknown fields are zero.
type Row struct {
	ID    ID
	State RowState
	Class string
	// Attempt is the deliveries so far.
	Attempt                                uint16
	AcceptedAt, EligibleAt, LeaseExpiresAt Time
	Dependency                             Dependency
	// Creation is the context stored with the work, which joins it to a producer span that has no id.
	Creation Context
}

// AppendRow adds a row to a page's Rows.
func AppendRow(rows []byte, r *Row) []byte {
	rows = append(appendID(rows, &r.ID), byte(r.State))
	rows = wire.AppendText(rows, r.Class)
	rows = wire.AppendUint(rows, uint64(r.Attempt))
	rows = wire.AppendInt(rows, int64(r.AcceptedAt))
	rows = wire.AppendInt(rows, int64(r.EligibleAt))
	rows = wire.AppendInt(rows, int64(r.LeaseExpiresAt))
	rows = appendDependency(rows, &r.Dependency)
	if r.Creation.IsZero() {
		return append(rows, 0)
	}
	return r.Creation.Bytes().Append(append(rows, 1))
}

// ReadRows yields the rows that AppendRow wrote, through one reused Row, and stops at damage.
func ReadRows(rows []byte) iter.Seq[*Row] {
	return func(yield func(*Row) bool) {
		var r Row
		for in := wire.NewReader(rows); in.More(); {
			r = Row{}
			readID(&in, &r.ID)
			r.State = RowState(in.Byte())
			r.Class = in.Text()
			r.Attempt = uint16(in.Uint())
			r.AcceptedAt, r.EligibleAt, r.LeaseExpiresAt = Time(in.Int()), Time(in.Int()), Time(in.Int())
			r.Dependency = readDependency(&in)
			if in.Byte() != 0 {
				r.Creation.take(in.Fixed(contextBytes))
			}
			if in.Err() != nil || r.ID.IsZero() || !yield(&r) {
				return
			}
		}
	}
}
