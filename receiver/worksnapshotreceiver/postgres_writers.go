package worksnapshotreceiver

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// maxWriterAge stops one forgotten transaction from suspending judgement for good.
const maxWriterAge = 15 * time.Minute

// writersQuery lists the transactions that have written to a user's table
// which this transaction has locked. xact_start is null for other roles'
// sessions without pg_read_all_stats.
const writersQuery = `
WITH locks AS (SELECT * FROM pg_locks WHERE locktype = 'relation' AND relation >= 16384)
SELECT DISTINCT writer.virtualtransaction, activity.xact_start
FROM locks writer
JOIN locks ours ON (ours.database, ours.relation) = (writer.database, writer.relation) AND ours.pid = pg_backend_pid()
LEFT JOIN pg_stat_activity activity ON activity.pid = writer.pid
WHERE writer.mode = 'RowExclusiveLock'`

// openWriters follows uncommitted writes to the job table. A job inserted in a
// long transaction has its producer span well before it has a visible row, so
// a snapshot is off by the age of the oldest such transaction.
type openWriters struct {
	checkedAt time.Time
	began     map[string]time.Time // by virtual transaction id
}

// oldestAge needs tx to hold a lock on the job table, as preparing the query does.
func (w *openWriters) oldestAge(ctx context.Context, tx pgx.Tx, now time.Time) (time.Duration, error) {
	if w.checkedAt.IsZero() {
		w.checkedAt = now.Add(-firstLookback)
	}
	rows, err := tx.Query(ctx, writersQuery)
	if err != nil {
		return 0, err
	}
	began, oldest := map[string]time.Time{}, now
	var id string
	var start pgtype.Timestamptz
	if _, err = pgx.ForEachRow(rows, []any{&id, &start}, func() error {
		at, seenBefore := w.began[id]
		if start.Valid {
			at = start.Time
		} else if !seenBefore {
			at = w.checkedAt
		}
		began[id], oldest = at, earlier(oldest, at)
		return nil
	}); err != nil {
		return 0, err
	}
	w.checkedAt, w.began = now, began
	return min(now.Sub(oldest), maxWriterAge), nil
}
