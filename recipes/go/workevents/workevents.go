// Package workevents reports a queue's work to workledger as OpenTelemetry log events. It is a recipe:
// copy this file, and fit it to your queue.
package workevents

import (
	"context"
	"crypto/rand"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/log"
)

// Outcome is how an attempt ended.
type Outcome string

// Retry returns the job to the queue. The others end it.
const (
	Completed    Outcome = "completed"
	Retry        Outcome = "retry"
	DeadLettered Outcome = "dead_lettered"
	Cancelled    Outcome = "cancelled"
)

// Delivery is one attempt at a job.
type Delivery struct {
	ID string
	// Attempt counts from 1.
	Attempt int
	// LeaseEnds is when the broker takes the job back, or zero if that is unknown.
	LeaseEnds time.Time
}

// Result is an outcome and, for a Retry with a backoff, when the job may run again.
type Result struct {
	Outcome Outcome
	RetryAt time.Time
}

// Queue reports on one queue. Make one for each queue in each process; it is safe for concurrent use.
type Queue struct {
	logger log.Logger
	names  []attribute.KeyValue
	active atomic.Int64
}

// NewQueue takes the names under which the ledger is to report the queue.
func NewQueue(logs log.LoggerProvider, system, name string) *Queue {
	return &Queue{logger: logs.Logger("workevents"), names: []attribute.KeyValue{
		attribute.String("messaging.system", system),
		attribute.String("messaging.destination.name", name),
		attribute.String("work.worker.id", rand.Text()),
	}}
}

// Enqueue calls commit, which must return nil only once the job is durable. runAt is zero for "now".
func (q *Queue) Enqueue(ctx context.Context, id string, runAt time.Time, commit func() error) error {
	// A worker may take the job before commit returns, so it counts as accepted from the start.
	began := time.Now()
	if err := commit(); err != nil {
		return err
	}
	q.emit(ctx, "work.accepted", began, attribute.String("work.id", id), instant("work.eligible_at", runAt))
	return nil
}

// Run calls handle, which must do the job and tell the broker how it ended. A panic settles nothing,
// which leaves the job to its lease.
func (q *Queue) Run(ctx context.Context, d Delivery, handle func() Result) {
	q.active.Add(1)
	defer q.active.Add(-1)
	id, attempt := attribute.String("work.id", d.ID), attribute.Int("work.attempt", d.Attempt)
	q.emit(ctx, "work.leased", time.Now(), id, attempt, instant("work.lease.expires_at", d.LeaseEnds))
	result := handle()
	q.emit(ctx, "work.settled", time.Now(), id, attempt,
		attribute.String("work.outcome", string(result.Outcome)), instant("work.eligible_at", result.RetryAt))
}

// Heartbeat reports a worker that can run this many jobs at once, until ctx ends.
func (q *Queue) Heartbeat(ctx context.Context, slots int, every time.Duration) {
	for ticks := time.Tick(every); ctx.Err() == nil; {
		q.emit(ctx, "work.heartbeat", time.Now(),
			attribute.Int("work.worker.slots", slots), attribute.Int64("work.worker.active", q.active.Load()))
		select {
		case <-ticks:
		case <-ctx.Done():
		}
	}
}

func (q *Queue) emit(ctx context.Context, event string, at time.Time, attributes ...attribute.KeyValue) {
	var record log.Record
	record.SetEventName(event)
	record.SetTimestamp(at)
	record.AddAttributes(q.names...)
	record.AddAttributes(attributes...)
	// A job whose context has ended still has an outcome to report.
	q.logger.Emit(context.WithoutCancel(ctx), record)
}

// instant gives a time in Unix milliseconds, where 0 means unknown.
func instant(key string, t time.Time) attribute.KeyValue {
	if t.IsZero() {
		return attribute.Int64(key, 0)
	}
	return attribute.Int64(key, t.UnixMilli())
}
