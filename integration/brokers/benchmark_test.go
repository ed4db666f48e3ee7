//go:build integration

package brokers

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/metrics"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
)

func fillRiver(b *testing.B, rows int) (db *postgresServer, yaml string) {
	db = startPostgres(b)
	migrateRiver(db, "")
	// The jobs were sent in bulks of 100, and are not yet due.
	db.exec(`DROP INDEX river_job_args_index, river_job_metadata_index`)
	db.exec(`INSERT INTO river_job (kind, args, max_attempts, queue, state, scheduled_at, metadata)
		SELECT 'task', '{}', 3, 'orders', 'scheduled', now() + '1 day',
			jsonb_build_object('traceparent', '00-' || md5((n / 100)::text) || '-' || left(md5((n / 100)::text), 16) || '-01')
		FROM generate_series(1, $1::int) n`, rows)
	db.exec(`VACUUM ANALYZE river_job`)
	return db, fmt.Sprintf(`postgresql: {dsn: %q, preset: river, terminal_retention: 24h}`, db.dsn)
}

// readOnce returns how long the receiver took to send one whole snapshot of one queue.
func readOnce(b *testing.B, yaml string, page func(plog.Logs)) time.Duration {
	ended, started := make(chan string, 1), time.Now()
	stop := startReceiver(b, &host{}, func(_ context.Context, logs plog.Logs) error {
		page(logs)
		eachRecord(logs, func(record plog.LogRecord) {
			failure := attribute(record.Attributes(), "work.snapshot.error")
			if failure != "" || attribute(record.Attributes(), "work.snapshot.pages") != "" {
				ended <- failure
			}
		})
		return nil
	}, yaml, `{collection_interval: 1h, timeout: 2m, skew: 500ms, queues: [orders]}`)
	defer stop()
	require.Empty(b, <-ended)
	return time.Since(started)
}

// readPlainly is the floor: the same columns scanned into variables, and dropped. It gives the CPU time of
// the server or the client, whichever is more. The read cannot take less, and a busy machine does not stretch it.
func readPlainly(b *testing.B, db *postgresServer) time.Duration {
	conn, err := db.pool.Acquire(b.Context())
	require.NoError(b, err)
	defer conn.Release()
	backend := conn.Conn().PgConn().PID()
	server, client := processorTimeOf(b, backend), processorTime(b)
	rows, err := conn.Query(b.Context(), `SELECT queue, id, state::text, attempt, created_at, scheduled_at, metadata ->> 'traceparent' FROM river_job`)
	require.NoError(b, err)
	var queue, state, traceparent string
	var id, attempt int64
	var created, scheduled time.Time
	_, err = pgx.ForEachRow(rows, []any{&queue, &id, &state, &attempt, &created, &scheduled, &traceparent}, func() error { return nil })
	require.NoError(b, err)
	return max(processorTimeOf(b, backend)-server, processorTime(b)-client)
}

// processorTimeOf is for a process of one thread.
func processorTimeOf(b *testing.B, pid uint32) (used time.Duration) {
	stats, err := os.ReadFile(fmt.Sprintf("/proc/%d/schedstat", pid))
	require.NoError(b, err)
	_, err = fmt.Sscan(string(stats), &used)
	require.NoError(b, err)
	return used
}

func processorTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkReconcile compares the time to read a million rows with the time to
// reconcile them. The latter is the process's CPU time, garbage collection
// included, from the first page to the verdict, since the ledger idles for lateness in between.
func BenchmarkReconcile(b *testing.B) {
	const rows = 1_000_000
	db, yaml := fillRiver(b, rows)
	totals, held := map[string]time.Duration{}, rows
	for b.Loop() {
		l := startLedger(b, `{cut_interval: 2s, lateness: 15s, defaults: {missing_after: 5m}}`)
		reconcile := func(verdict func()) time.Duration {
			var pages []plog.Logs
			totals["receiver"] += readOnce(b, yaml, func(logs plog.Logs) { pages = append(pages, logs) }) / 2
			runtime.GC()
			before := processorTime(b)
			for i, page := range pages {
				require.NoError(b, l.logs.ConsumeLogs(b.Context(), page))
				pages[i] = plog.Logs{}
			}
			verdict()
			return processorTime(b) - before
		}
		totals["read"] += readPlainly(b, db)
		totals["adopt"] += reconcile(func() { l.awaitValue("items orders delayed", held) })
		db.exec(`DELETE FROM river_job WHERE id = $1`, held)
		totals["reconcile"] += reconcile(func() { l.awaitFinding("open", strconv.Itoa(held)) })
		held--
		l.stop()
	}
	b.ReportMetric(0, "ns/op")
	for name, total := range totals {
		b.ReportMetric(total.Seconds()/float64(b.N), name+"-s")
	}
	b.ReportMetric(totals["adopt"].Seconds()/totals["read"].Seconds(), "adopt/read")
	b.ReportMetric(totals["reconcile"].Seconds()/totals["read"].Seconds(), "reconcile/read")
}

// timeReads discards the pages.
func timeReads(b *testing.B, yaml string) {
	for b.Loop() {
		readOnce(b, yaml, func(plog.Logs) {})
	}
}

// reportMemory gives the most that the live heap grew during one more read, with a garbage collection every 20 ms.
func reportMemory(b *testing.B, yaml string) {
	liveHeap := func() float64 {
		runtime.GC()
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		return float64(sample[0].Value.Uint64()) / (1 << 20)
	}
	before, peak := liveHeap(), 0.0
	ctx, cancel := context.WithCancel(b.Context())
	var sampling sync.WaitGroup
	sampling.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
			peak = max(peak, liveHeap()-before)
		}
	})
	readOnce(b, yaml, func(plog.Logs) {})
	cancel()
	sampling.Wait()
	b.ReportMetric(peak, "live-MiB")
}

func BenchmarkPostgreSQL(b *testing.B) {
	for _, rows := range []int{100_000, 1_000_000} {
		b.Run(strconv.Itoa(rows), func(b *testing.B) {
			_, yaml := fillRiver(b, rows)
			timeReads(b, yaml)
			reportMemory(b, yaml)
		})
	}
}

// BenchmarkBullMQ also reports the longest that one of the receiver's commands held Redis.
func BenchmarkBullMQ(b *testing.B) {
	for _, jobs := range []int{100_000, 1_000_000} {
		b.Run(strconv.Itoa(jobs), func(b *testing.B) {
			server, ctx := startRedis(b), b.Context()
			const options = `{"attempts":3,"tm":"{\"traceparent\":\"00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01\"}"}`
			pipe := server.client.Pipeline()
			pipe.Do(ctx, "xadd", "bull:orders:events", "*", "event", "drained")
			for id := 1; id <= jobs; id++ {
				pipe.HSet(ctx, "bull:orders:"+strconv.Itoa(id), "data", "{}", "timestamp", time.Now().UnixMilli(), "opts", options)
				pipe.LPush(ctx, "bull:orders:wait", id)
				if id%1000 == 0 {
					_, err := pipe.Exec(ctx)
					require.NoError(b, err)
				}
			}
			require.NoError(b, server.client.Do(ctx, "config", "set", "slowlog-log-slower-than", 100, "slowlog-max-len", 100_000).Err())
			require.NoError(b, server.client.SlowLogReset(ctx).Err())
			yaml := (&bullMQLibrary{redisServer: server}).receiverYAML()
			timeReads(b, yaml)
			slow, err := server.client.SlowLogGet(ctx, -1).Result()
			require.NoError(b, err)
			var longest time.Duration
			for _, entry := range slow {
				longest = max(longest, entry.Duration)
			}
			b.ReportMetric(longest.Seconds()*1000, "longest-command-ms")
			reportMemory(b, yaml)
		})
	}
}
