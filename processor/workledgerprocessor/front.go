package workledgerprocessor

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor"

	"github.com/workledger/workledger/internal/engine"
	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/forward"
	"github.com/workledger/workledger/internal/profile"
)

var errNoEvidencePipeline = errors.New("the logs pipeline that carries evidence is not running")

// front is the role of mode: forward. A batch passes on only after its evidence has, so a sender that
// is refused and tries again repeats evidence, which is harmless, and never telemetry.
type front struct {
	extractor *engine.Extractor
	packer    *forward.Front
	telemetry *telemetry
	interval  time.Duration

	observations, unreadable atomic.Int64
	// refused says that a sender has been turned away since the last keepalives were due.
	refused atomic.Bool

	// Senders hold mu for reading, so that the pipeline is not shut down under them.
	mu   sync.RWMutex
	next consumer.Logs
	// life ends, and with it all sends, when the pipeline is about to shut down.
	life context.Context
}

func startFront(set processor.Settings, config *Config) (role, error) {
	extractor, err := engine.NewExtractor(&config.Engine, set.TelemetrySettings)
	if err != nil {
		return nil, err
	}
	t, err := newTelemetry(set.TelemetrySettings, set.ID)
	if err != nil {
		return nil, err
	}
	f := &front{extractor: extractor, packer: forward.NewFront(config.Deployment.Route), telemetry: t, interval: config.Engine.CutInterval}
	if err := errors.Join(
		t.RegisterProcessorWorkLedgerObservationsCallback(t.observe(f.observations.Load)),
		t.RegisterProcessorWorkLedgerUnreadableCallback(t.observe(f.unreadable.Load)),
	); err != nil {
		t.Shutdown()
		return nil, err
	}
	return f, nil
}

func (f *front) stop(ctx context.Context) error { return f.telemetry.stop(ctx) }

func (f *front) attach(m *member) stopFunc {
	life, end := context.WithCancel(context.Background())
	f.connect(life, m.nextLogs)
	return spawn(func(ctx context.Context) {
		f.keepAlive(ctx)
		end()
		f.connect(life, nil)
	})
}

func (f *front) connect(life context.Context, next consumer.Logs) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.life, f.next = life, next
}

func (f *front) keepAlive(ctx context.Context) {
	ticker := time.NewTicker(f.interval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			// A keepalive says that silence means idleness, which is untrue while senders are held up.
			if f.refused.Swap(false) {
				continue
			}
			// A failure is counted and logged, and the next tick makes up for it.
			round, cancel := context.WithTimeout(ctx, f.interval)
			_ = f.send(round, f.packer.Keepalives(time.Now(), f.interval))
			cancel()
		case <-ctx.Done():
			return
		}
	}
}

func (f *front) readTraces(ctx context.Context, td ptrace.Traces) error {
	return f.handOn(ctx, f.pack(td, f.extractor.Traces))
}

func (f *front) readMetrics(ctx context.Context, md pmetric.Metrics) error {
	return f.handOn(ctx, f.pack(md, f.extractor.Metrics))
}

func (f *front) readLogs(ctx context.Context, ld plog.Logs, onOutputPipeline bool) (plog.Logs, error) {
	packed := f.pack(forward.Unread(ld), f.extractor.Logs)
	if onOutputPipeline && len(packed.Requests) > 0 {
		ld = forward.MarkRead(ld)
	}
	return ld, f.handOn(ctx, packed)
}

func (f *front) pack[T any](data T, extract func(T, time.Time, evidence.Sink) profile.Stats) forward.Packed {
	now := time.Now()
	return f.packer.Pack(now, func(sink evidence.Sink) {
		stats := extract(data, now, sink)
		f.observations.Add(stats.Observations)
		f.unreadable.Add(stats.Malformed)
	})
}

func (f *front) handOn(ctx context.Context, packed forward.Packed) error {
	err := f.send(ctx, packed)
	if err != nil {
		f.refused.Store(true)
	}
	return err
}

func (f *front) send(ctx context.Context, packed forward.Packed) error {
	if len(packed.Requests) == 0 {
		return nil
	}
	f.mu.RLock()
	defer f.mu.RUnlock()
	if f.next == nil {
		return errNoEvidencePipeline
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(f.life, cancel)()
	for _, request := range packed.Requests {
		if err := f.telemetry.sendLogs(ctx, f.next, request); err != nil {
			return fmt.Errorf("handing evidence on: %w", err)
		}
	}
	f.telemetry.ProcessorWorkLedgerForwarded.Add(ctx, int64(packed.Bytes), f.telemetry.own)
	return nil
}
