package worksnapshotreceiver

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// maxRememberedLeases bounds the ids carried from one read to the next.
const maxRememberedLeases = 100_000

// Declaring both parameters lets a query use either, or neither.
var jobsParameterTypes = []uint32{pgtype.TimestamptzOID, pgtype.TextArrayOID}

// postgres reads a job table, over a new connection each time.
type postgres struct {
	config     *Config
	connConfig *pgx.ConnConfig
	table      jobTable
	writers    openWriters
	queues     map[string]*tableQueue

	// These change only when a read has been delivered whole.
	lookback time.Time
	leased   []string
}

type tableQueue struct {
	seenAt time.Time
	// oldestRetained is the least retained_from of the jobs open at the last read.
	oldestRetained micros
	// prunedUntil is the last read before which the row of a job may have gone as soon as the job ended.
	prunedUntil time.Time
}

func newPostgres(ctx context.Context, config *Config) (*postgres, error) {
	settings := config.PostgreSQL.Get()
	connConfig, err := settings.parseDSN()
	if err != nil {
		return nil, err
	}
	if settings.TLS.HasValue() {
		tlsConfig, err := settings.TLS.Get().LoadTLSConfig(ctx)
		if err != nil {
			return nil, fmt.Errorf("postgresql::tls: %w", err)
		}
		connConfig.TLSConfig = tlsFor(tlsConfig, connConfig.Host)
		for _, fallback := range connConfig.Fallbacks {
			fallback.TLSConfig = tlsFor(tlsConfig, fallback.Host)
		}
	}
	// Named statements would not survive a transaction pooler.
	connConfig.DefaultQueryExecMode = pgx.QueryExecModeDescribeExec
	if connConfig.RuntimeParams["application_name"] == "" {
		connConfig.RuntimeParams["application_name"] = "work_snapshot"
	}
	p := &postgres{config: config, connConfig: connConfig, table: settings.table(), queues: map[string]*tableQueue{}}
	for _, name := range config.Queues {
		p.queues[name] = &tableQueue{}
	}
	return p, nil
}

func tlsFor(base *tls.Config, host string) *tls.Config {
	config := base.Clone()
	if config != nil && config.ServerName == "" {
		config.ServerName = host
	}
	return config
}

func (*postgres) close() error { return nil }

func (p *postgres) read(ctx context.Context, out *pager) error {
	r := &tableRead{postgres: p, out: out, listings: map[string]*tableListing{}}
	err := r.run(ctx)
	if err == nil {
		return nil
	}
	var failed []*snapshot
	for _, name := range slices.Sorted(maps.Keys(p.queues)) {
		if listing := r.listings[name]; listing != nil {
			failed = append(failed, listing.snapshot)
		} else {
			failed = append(failed, out.unread(name))
		}
	}
	return out.fail(ctx, err, failed...)
}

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

type tableListing struct {
	*snapshot
	oldestRetained micros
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

func (r *tableRead) remember(listing *tableListing, job *tableRow) {
	if job.State == stateLeased && len(r.nowLeased) < maxRememberedLeases {
		r.nowLeased = append(r.nowLeased, job.ID)
	}
	if job.State.open() && job.retainedFrom != 0 && (listing.oldestRetained == 0 || job.retainedFrom < listing.oldestRetained) {
		listing.oldestRetained = job.retainedFrom
	}
}

// sighted returns the listing of a queue that the database names, or nil if the queues key leaves it out.
func (r *tableRead) sighted(name string) (*tableListing, error) {
	if listing := r.listings[name]; listing != nil {
		return listing, nil
	}
	if r.queues[name] == nil {
		if len(r.config.Queues) > 0 {
			return nil, nil
		}
		if len(r.queues) == maxQueues {
			return nil, fmt.Errorf("there are more than %d queues; name those to read in queues", maxQueues)
		}
		r.queues[name] = &tableQueue{}
	}
	r.queues[name].seenAt = r.at
	return r.begin(name), nil
}

func (r *tableRead) begin(name string) *tableListing {
	queue, since := r.queues[name], r.terminalSince
	if !since.IsZero() && r.decoder.has("retained_from") {
		prunable := microsOf(r.at.Add(r.config.Skew - r.table.retention))
		if r.lookback.IsZero() || queue.oldestRetained != 0 && queue.oldestRetained < prunable {
			queue.prunedUntil = r.at
		}
		since = later(since, queue.prunedUntil)
	}
	r.listings[name] = &tableListing{snapshot: newSnapshot(name, r.at, r.skew, since)}
	return r.listings[name]
}

// deliver ends every queue's snapshot, the empty ones too.
func (r *tableRead) deliver(ctx context.Context) error {
	var snapshots []*snapshot
	for _, name := range slices.Sorted(maps.Keys(r.queues)) {
		if r.listings[name] == nil {
			if len(r.config.Queues) == 0 && r.at.Sub(r.queues[name].seenAt) > forgetQueueAfter {
				delete(r.queues, name)
				continue
			}
			r.begin(name)
		}
		snapshots = append(snapshots, r.listings[name].snapshot)
	}
	if err := r.out.finish(ctx, snapshots...); err != nil {
		return err
	}
	for name, listing := range r.listings {
		r.queues[name].oldestRetained = listing.oldestRetained
	}
	r.lookback, r.leased = nextLookback(r.at, r.skew, r.config.Skew), r.nowLeased
	return nil
}
