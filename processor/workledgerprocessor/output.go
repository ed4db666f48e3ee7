package workledgerprocessor

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pipeline"

	"github.com/workledger/workledger/internal/engine"
	"github.com/workledger/workledger/internal/report"
)

const (
	// sendTimeout ends the retries of an exporter that has no queue.
	sendTimeout = 30 * time.Second
	// lastSendTimeout leaves most of a shutdown's grace period to the checkpoint.
	lastSendTimeout = 5 * time.Second
)

func (k *keeper) attach(m *member) stopFunc {
	if m.signal == pipeline.SignalMetrics {
		renderer := report.NewMetrics(k.engine.Writer(), k.resumed)
		return spawn(func(ctx context.Context) {
			k.metricsDue.answer(ctx, func(ctx context.Context) { k.sendMetrics(ctx, renderer, m.nextMetrics) })
		})
	}
	stop := spawn(func(ctx context.Context) {
		k.logsDue.answer(ctx, func(ctx context.Context) { k.sendOutbox(ctx, m.nextLogs) })
	})
	return func(ctx context.Context) error {
		if err := stop(ctx); err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(ctx, lastSendTimeout)
		defer cancel()
		k.sendOutbox(ctx, m.nextLogs)
		return nil
	}
}

// sendMetrics does not retry: the series are cumulative, so the next cut says it all again.
func (k *keeper) sendMetrics(ctx context.Context, renderer *report.Metrics, next consumer.Metrics) {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	for request := range renderer.Render(k.engine.Latest(), time.Now()) {
		k.telemetry.sent(ctx, pipeline.SignalMetrics, next.ConsumeMetrics(ctx, request))
	}
}

// sendOutbox sends notices in order, and stops at the first that is worth another try at the next cut.
func (k *keeper) sendOutbox(ctx context.Context, next consumer.Logs) {
	for _, notice := range k.engine.Pending() {
		for _, request := range k.render(&notice) {
			// Once ctx has ended, the engine may be closed.
			if k.telemetry.sendLogs(ctx, next, request) != nil || ctx.Err() != nil {
				return
			}
		}
		k.engine.Delivered(ctx, notice.Seq)
	}
}

func (k *keeper) render(notice *engine.Notice) []plog.Logs {
	logs := report.NewLogs(k.engine.Writer(), notice.At, time.Now())
	logs.Events(&notice.Events)
	for _, change := range notice.Changes {
		if change.Conservation {
			logs.Conservation(&change.Queue)
		}
		if change.Starvation {
			logs.Starvation(&change.Queue)
		}
	}
	for _, omission := range notice.Omitted {
		logs.Omitted(omission.Queue, omission.Count)
	}
	return logs.Requests()
}

// sendLogs returns an error only if sending again could help. A permanent refusal is counted and logged.
func (t *telemetry) sendLogs(ctx context.Context, next consumer.Logs, request plog.Logs) error {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	err := next.ConsumeLogs(ctx, request)
	if t.sent(ctx, pipeline.SignalLogs, err); consumererror.IsPermanent(err) {
		return nil
	}
	return err
}
