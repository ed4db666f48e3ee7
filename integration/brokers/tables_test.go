//go:build integration

package brokers

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const createTasks = `CREATE TABLE tasks (
	id serial PRIMARY KEY, topic text NOT NULL, status text NOT NULL DEFAULT 'new',
	created_at timestamptz NOT NULL DEFAULT now(), run_at timestamptz NOT NULL DEFAULT now(),
	locked_until timestamptz, finished_at timestamptz)`

// tasksQuery is the example of docs/snapshots.md.
const tasksQuery = `
SELECT topic AS queue, id, created_at AS accepted_at, run_at AS eligible_at, locked_until AS lease_expires_at,
       CASE status WHEN 'new' THEN 'queued' WHEN 'running' THEN 'leased' WHEN 'done' THEN 'completed' END AS state
FROM tasks WHERE finished_at IS NULL OR finished_at >= $1 OR id = ANY ($2::int[])`

func queryYAML(dsn, query string) string {
	return fmt.Sprintf(`postgresql: {dsn: %q, query: %q}`, dsn, query)
}

func TestAJobTableWithNoTracing(t *testing.T) {
	t.Parallel()
	db, c := startPostgres(t), startCollector(t)
	db.exec(createTasks)
	db.exec(`INSERT INTO tasks (id, topic, run_at) VALUES
		(1, 'mail', now()), (2, 'mail', now()), (3, 'stuck', now()), (4, 'later', now() + '1 hour'), (5, 'leases', now())`)
	c.read(queryYAML(db.dsn, tasksQuery), `postgresql: {terminal_retention: 24h}`)
	c.awaitValue("conservation.verdict mail conserved confirmed", 1)
	db.exec(`UPDATE tasks SET status = 'done', finished_at = now() WHERE id = 1;
		DELETE FROM tasks WHERE id = 2;
		UPDATE tasks SET status = 'running', locked_until = now() + '3 seconds' WHERE id = 5`)

	lost := c.awaitFinding("open", "2")
	assert.Equal(t, []string{"mail", "missing", "confirmed"}, []string{lost.queue, lost.verdict, lost.confidence})
	expired := c.awaitFinding("open", "5")
	assert.Equal(t, []string{"expired_lease", "confirmed"}, []string{expired.verdict, expired.confidence})
	db.exec(`UPDATE tasks SET status = 'new', locked_until = NULL WHERE id = 5`)
	c.awaitFinding("resolved", "5")
	c.awaitVerdict("later", "waiting")
	c.assertAccusedOnly("2", "5")
	assert.Equal(t, 1.0, c.value("settled mail completed"))
	assert.Greater(t, c.value("runnable.oldest_age stuck"), 8.0)
	stuck := c.matching(&c.verdicts, func(e event) bool { return e.queue == "stuck" && e.question == "starvation" })
	assert.NotContains(t, []string{"healthy", "waiting"}, stuck[len(stuck)-1].verdict)
	assert.Equal(t, "3", stuck[len(stuck)-1].workID)
}

func TestATableThatDeletesFinishedRowsAccusesNothing(t *testing.T) {
	t.Parallel()
	db, c := startPostgres(t), startCollector(t)
	db.exec(createTasks + `; INSERT INTO tasks (topic) VALUES ('mail')`)
	c.read(queryYAML(db.dsn, tasksQuery))
	c.awaitValue("items mail queued", 1)
	db.exec(`DELETE FROM tasks`)

	emptied := c.next("mail")
	assert.Empty(t, emptied.failure)
	assert.Empty(t, emptied.rows)
	assert.Zero(t, emptied.terminalSince)
	c.assertAccusedOnly()
	assert.Zero(t, c.value("items mail queued"))
}

func TestABadQueryIsAnIncompleteSnapshotNotAnEmptyQueue(t *testing.T) {
	db := startPostgres(t)
	migrateRiver(db, "")
	db.exec(createTasks + `; INSERT INTO tasks (topic) VALUES ('mail');
		CREATE ROLE tenant LOGIN; GRANT SELECT ON river_job, river_queue TO tenant; ALTER TABLE river_job ENABLE ROW LEVEL SECURITY`)
	for cause, yaml := range map[string]string{
		"read-only transaction":      queryYAML(db.dsn, `DELETE FROM tasks RETURNING topic AS queue, id, 'queued' AS state`),
		"multiple commands":          queryYAML(db.dsn, `COMMIT; DELETE FROM tasks`),
		`relation "jobs" does not`:   queryYAML(db.dsn, `SELECT * FROM jobs`),
		`column "topic", which is`:   queryYAML(db.dsn, `SELECT * FROM tasks`),
		`state "new"`:                queryYAML(db.dsn, `SELECT topic AS queue, id, status AS state FROM tasks`),
		"longer than timeout (2s)":   queryYAML(db.dsn, `SELECT 'mail' AS queue, 1 AS id, 'queued' AS state FROM pg_sleep(60)`),
		"division by zero":           queryYAML(db.dsn, `SELECT 'mail' AS queue, n + 0 / (n - 9000) AS id, 'queued' AS state FROM generate_series(1, 9000) n`),
		`"stranger" does not exist`:  queryYAML(db.dsnOf("stranger:hunter2"), tasksQuery),
		"row-level security policy":  fmt.Sprintf(`postgresql: {dsn: %q, preset: river}`, db.dsnOf("tenant")),
		"server refused TLS":         fmt.Sprintf(`postgresql: {dsn: %q, preset: river, tls: {}}`, db.dsn),
		`"oban_jobs" does not exist`: fmt.Sprintf(`postgresql: {dsn: %q, preset: oban}`, db.dsn),
	} {
		t.Run(cause, func(t *testing.T) {
			failure := watchReceiver(t, yaml, `{queues: [mail], timeout: 2s}`).next("mail").failure
			assert.Contains(t, failure, cause)
			assert.NotContains(t, failure, "hunter2")
		})
	}
	assert.Len(t, watchReceiver(t, queryYAML(db.dsn, tasksQuery)).next("mail").rows, 1, "nothing was deleted")
}

func TestAnOpenTransactionWidensTheSkew(t *testing.T) {
	db := startPostgres(t)
	db.exec(createTasks + `; CREATE TABLE other (n int); CREATE ROLE reader LOGIN; GRANT SELECT ON tasks TO reader`)
	for _, role := range []string{"admin", "reader"} {
		t.Run(role, func(t *testing.T) {
			s := watchReceiver(t, queryYAML(db.dsnOf(role), tasksQuery), `{queues: [mail], postgresql: {terminal_retention: 1h}}`)
			tx, err := db.pool.Begin(t.Context())
			require.NoError(t, err)
			defer tx.Rollback(t.Context()) //nolint:errcheck // a no-op after the commit
			_, err = tx.Exec(t.Context(), `INSERT INTO other VALUES (1)`)
			require.NoError(t, err)
			assert.Equal(t, 100*time.Millisecond, s.next("mail").skew, "writes to other tables do not count")

			insertedAt := time.Now()
			_, err = tx.Exec(t.Context(), `INSERT INTO tasks (topic) VALUES ('mail')`)
			require.NoError(t, err)
			during := s.awaitSnapshot("mail", func(found *snapshot) bool { return found.at.Sub(insertedAt) > time.Second })
			assert.Less(t, during.at.Add(-during.skew), insertedAt)

			require.NoError(t, tx.Commit(t.Context()))
			s.awaitSnapshot("mail", func(found *snapshot) bool { return found.skew == 100*time.Millisecond })
		})
	}
}

func TestRiverPreset(t *testing.T) {
	db := startPostgres(t)
	db.exec(`CREATE SCHEMA jobs`)
	migrateRiver(db, "jobs")
	db.exec(`INSERT INTO jobs.river_queue (name, updated_at) VALUES ('idle', now());
		INSERT INTO jobs.river_job (id, kind, args, max_attempts, state, finalized_at) VALUES
		(1, 'task', '{}', 3, 'available', NULL), (2, 'task', '{}', 3, 'scheduled', NULL), (3, 'task', '{}', 3, 'retryable', NULL),
		(4, 'task', '{}', 3, 'running', NULL), (5, 'task', '{}', 3, 'pending', NULL),
		(6, 'task', '{}', 3, 'completed', now() + '1 minute'), (7, 'task', '{}', 3, 'cancelled', now() + '1 minute'),
		(8, 'task', '{}', 3, 'discarded', now() + '1 minute'), (9, 'task', '{}', 3, 'completed', now() - interval '1 hour')`)
	s := watchReceiver(t, fmt.Sprintf(`postgresql: {dsn: %q, preset: river, schema: jobs}`, db.dsn))

	got := s.next("default")
	assert.Equal(t, map[string]string{
		"1": "queued", "2": "queued", "3": "queued", "4": "leased", "5": "blocked", "6": "completed", "7": "cancelled", "8": "dead_lettered",
	}, got.states())
	assert.Equal(t, "river", got.rows["5"].DependencyOwner)
	assert.Empty(t, s.next("idle").failure)

	// A worker that could not reach the database commits an ending that it dated long ago.
	var states []string
	s.locked(func() {
		s.onWhole = func(whole *snapshot) {
			if len(whole.rows) > 0 {
				states = append(states, whole.rows["4"].State)
			}
		}
	})
	db.exec(`UPDATE jobs.river_job SET state = 'completed', finalized_at = now() - interval '1 hour' WHERE id = 4`)
	s.awaitState("default", "4", "")
	s.locked(func() { assert.Contains(t, states, "completed") })
}

// The table has the columns of Oban's migrations that the preset reads. Oban itself is not run.
func TestObanPreset(t *testing.T) {
	const traceparent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
	db := startPostgres(t)
	db.exec(`CREATE TYPE oban_job_state AS ENUM ('available', 'scheduled', 'executing', 'retryable', 'completed', 'discarded', 'cancelled');
		CREATE FUNCTION utc() RETURNS timestamp RETURN timezone('UTC', now());
		CREATE TABLE oban_jobs (id bigint PRIMARY KEY, state oban_job_state NOT NULL, queue text NOT NULL DEFAULT 'default',
			attempt int NOT NULL DEFAULT 0, meta jsonb DEFAULT '{"traceparent": "` + traceparent + `"}',
			inserted_at timestamp NOT NULL DEFAULT utc(), scheduled_at timestamp NOT NULL DEFAULT utc(),
			completed_at timestamp, cancelled_at timestamp, discarded_at timestamp);
		INSERT INTO oban_jobs (id, state) VALUES (1, 'available'), (2, 'scheduled'), (3, 'retryable'), (4, 'executing');
		INSERT INTO oban_jobs (id, state, completed_at) VALUES (5, 'completed', utc() + '1 minute'), (6, 'completed', utc() - interval '1 hour');
		INSERT INTO oban_jobs (id, state, cancelled_at) VALUES (7, 'cancelled', utc() + '1 minute');
		INSERT INTO oban_jobs (id, state, discarded_at) VALUES (8, 'discarded', utc() + '1 minute');
		INSERT INTO oban_jobs (id, state, queue, scheduled_at) VALUES (9, 'available', 'backlog', utc() - interval '2 minutes')`)
	s := watchReceiver(t, fmt.Sprintf(`postgresql: {dsn: %q, preset: oban}`, db.dsn))

	first := s.next("default")
	got := s.next("default")
	assert.Equal(t, map[string]string{
		"1": "queued", "2": "queued", "3": "queued", "4": "leased", "5": "completed", "7": "cancelled", "8": "dead_lettered",
	}, got.states())
	assert.Equal(t, traceparent, got.rows["1"].Traceparent)
	assert.WithinDuration(t, time.Now(), time.UnixMicro(got.rows["1"].AcceptedAt), patience, "a time with no zone is UTC")
	assert.WithinRange(t, got.terminalSince, first.at.Add(-time.Minute), got.at)
	assert.Zero(t, s.next("backlog").terminalSince, "the pruner may delete job 9 as soon as it completes")

	db.exec(`ALTER TYPE oban_job_state ADD VALUE 'suspended'`)
	db.exec(`UPDATE oban_jobs SET state = 'suspended' WHERE id = 1`)
	assert.Equal(t, "oban", s.awaitState("default", "1", "blocked").rows["1"].DependencyOwner)
}
