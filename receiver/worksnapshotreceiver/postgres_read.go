package worksnapshotreceiver

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// Declaring both parameters lets a query use either, or neither.
var jobsParameterTypes = []uint32{pgtype.TimestamptzOID, pgtype.TextArrayOID}

// tableRead is one read of the table.
type tableRead struct {
	*postgres
	out     *pager
	decoder *columnDecoder

	at            time.Time
	skew          time.Duration
	terminalSince time.Time // zero if the table promises nothing
	listings      map[string]*tableListing
	nowLeased     []string
}

func (r *tableRead) run(ctx context.Context) error {
	conn, err := pgx.ConnectConfig(ctx, r.connConfig)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	// Writers are looked for first: one that commits in between is then either seen or visible.
	for _, step := range []func(context.Context, pgx.Tx) error{r.inspect, r.list} {
		if err := r.inTransaction(ctx, conn, step); err != nil {
			return err
		}
	}
	return r.deliver(ctx)
}

func (r *tableRead) inTransaction(ctx context.Context, conn *pgx.Conn, step func(context.Context, pgx.Tx) error) error {
	// The server has its own timeouts, so that it never holds a snapshot for a reader that has gone.
	begin := fmt.Sprintf(`BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY; SET LOCAL TimeZone = 'UTC';
		SET LOCAL statement_timeout = %[1]d; SET LOCAL idle_in_transaction_session_timeout = %[1]d`, r.config.Timeout.Milliseconds()+1)
	if r.config.PostgreSQL.Get().Preset != "" {
		// With this, a policy that would hide rows is an error.
		begin += "; SET LOCAL row_security = off; SET LOCAL jit = off"
	}
	tx, err := conn.BeginTx(ctx, pgx.TxOptions{BeginQuery: begin})
	if err != nil {
		return err
	}
	var standby bool
	if err = tx.QueryRow(ctx, "SELECT statement_timestamp(), pg_is_in_recovery()").Scan(&r.at, &standby); err != nil {
		return err
	}
	if standby {
		return errors.New("the server is a standby, whose lag would read as lost jobs; connect to the primary")
	}
	r.out.observeClock(r.at)
	if err = step(ctx, tx); err != nil {
		return err
	}
	return tx.Rollback(ctx)
}

// inspect checks the query's columns, and widens the skew to cover uncommitted writes.
func (r *tableRead) inspect(ctx context.Context, tx pgx.Tx) error {
	statement, err := tx.Conn().PgConn().Prepare(ctx, "", r.table.jobs, jobsParameterTypes)
	if err != nil {
		return err
	}
	if r.decoder, err = newColumnDecoder(statement.Fields); err != nil {
		return err
	}
	writerAge, err := r.writers.oldestAge(ctx, tx, r.at)
	r.skew = r.config.Skew + writerAge
	return err
}

func (r *tableRead) list(ctx context.Context, tx pgx.Tx) error {
	lookback := r.lookback
	if lookback.IsZero() {
		lookback = r.at.Add(-firstLookback)
	}
	if err := r.promiseEndedJobs(ctx, tx, lookback); err != nil {
		return err
	}
	if err := r.listQueues(ctx, tx); err != nil {
		return err
	}
	// Workers date endings by their own clocks, so the query reaches further back than the promise.
	parameters := make([][]byte, len(jobsParameterTypes))
	for i, value := range []any{lookback.Add(-r.config.Skew), append([]string{}, r.leased...)} {
		var err error
		if parameters[i], err = tx.Conn().TypeMap().Encode(jobsParameterTypes[i], pgtype.TextFormatCode, value, nil); err != nil {
			return err
		}
	}
	return r.listJobs(ctx, tx.Conn().PgConn().ExecParams(ctx, r.table.jobs, parameters, jobsParameterTypes, nil, r.decoder.formats))
}

func (r *tableRead) promiseEndedJobs(ctx context.Context, tx pgx.Tx, lookback time.Time) error {
	if r.table.retention == 0 {
		return nil
	}
	keptSince := r.at.Add(-r.table.retention)
	if r.table.keptSince != "" {
		var oldest pgtype.Timestamptz
		if err := tx.QueryRow(ctx, r.table.keptSince).Scan(&oldest); err != nil {
			return err
		}
		if oldest.Valid {
			keptSince = earlier(keptSince, oldest.Time)
		}
	}
	r.terminalSince = later(lookback, keptSince.Add(r.config.Skew))
	return nil
}

func (r *tableRead) listQueues(ctx context.Context, tx pgx.Tx) error {
	if r.table.queues == "" {
		return nil
	}
	rows, err := tx.Query(ctx, r.table.queues)
	if err != nil {
		return err
	}
	var name string
	_, err = pgx.ForEachRow(rows, []any{&name}, func() error {
		_, err := r.sighted(name)
		return err
	})
	return err
}

// listJobs leaves the result unread on an error; closing the connection then ends the query.
func (r *tableRead) listJobs(ctx context.Context, result *pgconn.ResultReader) error {
	for result.NextRow() {
		job, err := r.decoder.decode(result.Values())
		if err != nil {
			return err
		}
		listing, err := r.sighted(job.queue)
		if err != nil {
			return err
		}
		if listing == nil {
			continue
		}
		r.remember(listing, job)
		if job.State == stateBlocked && r.table.blockedOn != "" {
			job.block(r.table.blockedOn, r.config.system(), r.config.BlockedTimeout)
		}
		if err := r.out.add(ctx, listing.snapshot, job.row); err != nil {
			return err
		}
	}
	_, err := result.Close()
	return err
}
