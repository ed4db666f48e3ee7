package worksnapshotreceiver

import (
	"cmp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// presetRetention is the default of Oban's pruner, the shorter of the two.
const presetRetention = time.Minute

// jobTable says how to read one table of jobs. In a preset, "{schema}." stands
// before each name that the schema key qualifies.
type jobTable struct {
	// jobs takes $1, the time since which ended jobs are wanted, and $2, the
	// ids that were leased at the last read. A worker dates the end of a job
	// before it commits it, and an outage can put any time between the two.
	jobs string
	// queues, if set, names queues that may have no rows.
	queues string
	// keptSince, if set, gives a time that the cleaner has not yet reached.
	keptSince string
	// blockedOn is the dependency kind that a preset gives to blocked rows.
	blockedOn string
	retention time.Duration
}

// Open states are taken from the enum, so that one which a version lacks is no
// error and one which a later version adds is still listed.
var postgresPresets = map[string]jobTable{
	"river": {
		jobs: `
SELECT queue, id,
       CASE WHEN state IN ('available', 'scheduled', 'retryable') THEN 'queued'
            WHEN state = 'running' THEN 'leased'
            WHEN state = 'discarded' THEN 'dead_lettered'
            WHEN state IN ('completed', 'cancelled') THEN state::text
            ELSE 'blocked' END AS state,
       attempt,
       created_at AS accepted_at,
       greatest(scheduled_at, created_at) AS eligible_at,
       metadata ->> 'traceparent' AS traceparent
FROM {schema}.river_job
WHERE state = ANY (ARRAY(SELECT s FROM unnest(enum_range(NULL::{schema}.river_job_state)) s
                         WHERE s NOT IN ('completed', 'cancelled', 'discarded')))
   OR state IN ('completed', 'cancelled', 'discarded') AND finalized_at >= $1
   OR id = ANY ($2::bigint[])`,
		queues:    `SELECT name FROM {schema}.river_queue`,
		keptSince: `SELECT min(finalized_at) FROM {schema}.river_job WHERE state = 'completed'`,
		blockedOn: "pending",
	},
	// Oban's pruner ages a completed job from scheduled_at, so a job that waited
	// long can be deleted the moment it completes: hence retained_from.
	"oban": {
		jobs: `
SELECT queue, id,
       CASE WHEN state IN ('available', 'scheduled', 'retryable') THEN 'queued'
            WHEN state = 'executing' THEN 'leased'
            WHEN state = 'discarded' THEN 'dead_lettered'
            WHEN state IN ('completed', 'cancelled') THEN state::text
            ELSE 'blocked' END AS state,
       attempt,
       inserted_at AS accepted_at,
       greatest(scheduled_at, inserted_at) AS eligible_at,
       scheduled_at AS retained_from,
       meta ->> 'traceparent' AS traceparent
FROM {schema}.oban_jobs
WHERE state = ANY (ARRAY(SELECT s FROM unnest(enum_range(NULL::{schema}.oban_job_state)) s
                         WHERE s NOT IN ('completed', 'cancelled', 'discarded')))
   OR state = 'completed' AND completed_at >= $1
   OR state = 'cancelled' AND cancelled_at >= $1
   OR state = 'discarded' AND discarded_at >= $1
   OR id = ANY ($2::bigint[])`,
		blockedOn: "suspended",
	},
}

func (c *PostgreSQLConfig) table() jobTable {
	table, ok := postgresPresets[c.Preset]
	if !ok {
		return jobTable{jobs: c.Query, retention: c.TerminalRetention}
	}
	qualifier := ""
	if c.Schema != "" {
		qualifier = pgx.Identifier{c.Schema}.Sanitize() + "."
	}
	for _, sql := range []*string{&table.jobs, &table.queues, &table.keptSince} {
		*sql = strings.ReplaceAll(*sql, "{schema}.", qualifier)
	}
	table.retention = cmp.Or(c.TerminalRetention, presetRetention)
	return table
}
