//go:build integration

package operate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/exporters/otlp/otlplog/otlploghttp"
	sdklog "go.opentelemetry.io/otel/sdk/log"

	"github.com/workledger/workledger/recipes/go/workevents"
)

// account gives a queue as its counts that are not zero, and its two verdicts.
func (q queue) account() string {
	words := []string{fmt.Sprint("accepted=", q.Accepted)}
	for _, counts := range []map[string]int{q.Items, q.Settled} {
		for _, name := range slices.Sorted(maps.Keys(counts)) {
			if counts[name] > 0 {
				words = append(words, fmt.Sprint(name, "=", counts[name]))
			}
		}
	}
	return strings.Join(append(words, q.Conservation.Verdict, q.Starvation.Verdict), " ")
}

func (c *collector) awaitAccounts(t *testing.T, want map[string]string) {
	t.Helper()
	eventually(t, func(t *assert.CollectT) {
		got := map[string]string{}
		for name, q := range c.queues(t) {
			got[name] = q.account()
		}
		assert.Equal(t, want, got)
	})
}

func TestGoRecipe(t *testing.T) {
	t.Parallel()
	c, ctx := launch{config: inCheckout("config/collector.yaml"), settings: []string{shortObjective}}.start(t), t.Context()
	exporter := must(otlploghttp.New(ctx, otlploghttp.WithEndpointURL(c.http+"/v1/logs")))
	logs := sdklog.NewLoggerProvider(sdklog.WithProcessor(sdklog.NewBatchProcessor(exporter)))
	t.Cleanup(func() { assert.NoError(t, logs.Shutdown(context.Background())) })

	var now time.Time
	committed := func() error { return nil }
	ends := func(outcome workevents.Outcome, retryAt time.Time) func() workevents.Result {
		return func() workevents.Result { return workevents.Result{Outcome: outcome, RetryAt: retryAt} }
	}
	// queueWithJob gives a queue with a worker of one slot, and the first delivery of its one job.
	queueWithJob := func(name string, runAt time.Time) (*workevents.Queue, workevents.Delivery) {
		q := workevents.NewQueue(logs, "jobs", name)
		go q.Heartbeat(ctx, 1, time.Second)
		require.NoError(t, q.Enqueue(ctx, name+"-job", runAt, committed))
		return q, workevents.Delivery{ID: name + "-job", Attempt: 1}
	}

	q, first := queueWithJob("retried", now)
	q.Run(ctx, first, ends(workevents.Retry, now))
	timedOut, cancel := context.WithCancel(ctx)
	cancel()
	q.Run(timedOut, workevents.Delivery{ID: first.ID, Attempt: 2}, ends(workevents.Completed, now))
	refusal := errors.New("disk full")
	require.ErrorIs(t, q.Enqueue(ctx, "refused", now, func() error { return refusal }), refusal)

	q, first = queueWithJob("backoff", now)
	q.Run(ctx, first, ends(workevents.Retry, time.Now().Add(time.Hour)))
	q, first = queueWithJob("failed", now)
	q.Run(ctx, first, ends(workevents.DeadLettered, now))
	q, first = queueWithJob("cancelled", now)
	q.Run(ctx, first, ends(workevents.Cancelled, now))
	queueWithJob("delayed", time.Now().Add(time.Hour))
	queueWithJob("untaken", now)

	q, first = queueWithJob("panicked", now)
	first.LeaseEnds = time.Now().Add(time.Second)
	assert.Panics(t, func() { q.Run(ctx, first, func() workevents.Result { panic("as planned") }) })

	q, first = queueWithJob("stalled", now)
	require.NoError(t, q.Enqueue(ctx, "behind-it", now, committed))
	go q.Run(ctx, first, func() workevents.Result { <-ctx.Done(); return workevents.Result{Outcome: workevents.Retry} })

	c.awaitAccounts(t, map[string]string{
		"retried":   "accepted=1 completed=1 conserved healthy",
		"backoff":   "accepted=1 delayed=1 conserved waiting",
		"failed":    "accepted=1 dead_lettered=1 conserved healthy",
		"cancelled": "accepted=1 cancelled=1 conserved healthy",
		"delayed":   "accepted=1 delayed=1 conserved waiting",
		"untaken":   "accepted=1 queued=1 conserved dispatcher_stuck",
		"panicked":  "accepted=1 lease_expired=1 expired_lease healthy",
		"stalled":   "accepted=2 leased=1 queued=1 conserved workers_stalled",
	})
	c.awaitFindings(t, "panicked-job expired_lease confirmed")
}

func TestCeleryRecipe(t *testing.T) {
	t.Parallel()
	const inOrder = "processors::work_ledger::queues: [{match: {system: celery}, order: fifo}]"
	c, port := launch{config: inCheckout("config/collector.yaml"), settings: []string{shortGrace, shortObjective, inOrder}}.start(t), freePort()
	serve(t, command(t.TempDir(), nil, "redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""))
	eventually(t, func(t *assert.CollectT) {
		connection, err := net.Dial("tcp", "127.0.0.1:"+port)
		require.NoError(t, err)
		connection.Close()
	})

	want := map[string]string{
		"celery":     "accepted=1 completed=1 conserved healthy",
		"in-place":   "accepted=1 completed=1 conserved healthy",
		"retried":    "accepted=1 completed=1 conserved healthy",
		"requeued":   "accepted=1 completed=1 conserved healthy",
		"replaced":   "accepted=1 completed=1 conserved healthy",
		"moved-to":   "accepted=1 completed=1 conserved healthy",
		"moved-from": "accepted=1 cancelled=1 conserved healthy",
		"expired":    "accepted=1 cancelled=1 conserved healthy",
		"ignored":    "accepted=1 cancelled=1 conserved healthy",
		"failed":     "accepted=1 dead_lettered=1 conserved healthy",
		"unknown":    "accepted=1 dead_lettered=1 conserved healthy",
		"delayed":    "accepted=1 delayed=1 conserved waiting",
		"backoff":    "accepted=1 delayed=1 conserved waiting",
		"crashed":    "accepted=1 lease_expired=1 expired_lease healthy",
		"untaken":    "accepted=1 queued=1 unverifiable dispatcher_stuck",
		"lost":       "accepted=2 missing=1 completed=1 missing uncertain",
	}
	python := cmp.Or(os.Getenv("WORKLEDGER_PYTHON"), "python3")
	env := []string{
		"PYTHONPATH=" + inCheckout("recipes/celery"), "PYTHONDONTWRITEBYTECODE=1", "C_FORCE_ROOT=1",
		"BROKER_URL=redis://127.0.0.1:" + port, "OTEL_EXPORTER_OTLP_ENDPOINT=" + c.http,
	}
	run(t, command("testdata", env, python, "-c", "import celery_tasks; celery_tasks.send()"))
	// Pool processes are replaced often, so that events which were not flushed at their exit would be missed.
	serve(t, command("testdata", env, python, "-m", "celery", "--app", "celery_tasks", "worker",
		"--concurrency", "2", "--max-tasks-per-child", "3", "--queues", strings.Join(slices.Collect(maps.Keys(want)), ",")))

	c.awaitAccounts(t, want)
	c.awaitFindings(t, "crashed-task expired_lease confirmed", "lost-task missing suspected")
}
