package workledgerprocessor

import (
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pipeline"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/workledger/workledger/internal/engine"
	"github.com/workledger/workledger/processor/workledgerprocessor/internal/metadata"
)

// telemetry is what the processor says about itself, as opposed to its verdicts.
type telemetry struct {
	*metadata.TelemetryBuilder
	// quiet logs each message at most once a minute.
	quiet *zap.Logger
	// own tells the series of two component ids apart.
	own metric.MeasurementOption
}

func newTelemetry(settings component.TelemetrySettings, id component.ID) (*telemetry, error) {
	builder, err := metadata.NewTelemetryBuilder(settings)
	quiet := settings.Logger.WithOptions(zap.WrapCore(func(core zapcore.Core) zapcore.Core {
		return zapcore.NewSamplerWithOptions(core, time.Minute, 1, 0)
	}))
	return &telemetry{builder, quiet, metric.WithAttributes(attribute.String("processor", id.String()))}, err
}

func (t *telemetry) stop(context.Context) error {
	t.Shutdown()
	return nil
}

func (t *telemetry) observe(read func() int64) metric.Int64Callback {
	return func(_ context.Context, observer metric.Int64Observer) error {
		observer.Observe(read(), t.own)
		return nil
	}
}

func (t *telemetry) watchLedger(e *engine.Engine, config *engine.Config) error {
	return errors.Join(
		t.RegisterProcessorWorkLedgerItemsCallback(t.observe(func() int64 { return e.Status().Items })),
		t.RegisterProcessorWorkLedgerMemoryCallback(t.observe(func() int64 { return e.Status().Bytes })),
		t.RegisterProcessorWorkLedgerMemoryLimitCallback(t.observe(func() int64 { return int64(config.Limits.MaxMemoryMiB) << 20 })),
		t.RegisterProcessorWorkLedgerObservationsCallback(t.observe(func() int64 { return e.Status().Observations })),
		t.RegisterProcessorWorkLedgerRefusedCallback(t.observe(func() int64 { return e.Status().Refused })),
		t.RegisterProcessorWorkLedgerUnreadableCallback(t.observe(func() int64 { return e.Status().Unreadable })),
		t.RegisterProcessorWorkLedgerLateCallback(t.observe(func() int64 { return e.Status().Late })),
		t.RegisterProcessorWorkLedgerRestampedCallback(t.observe(func() int64 { return e.Status().Restamped })),
		t.RegisterProcessorWorkLedgerOutboxCallback(t.observe(func() int64 { return int64(len(e.Pending())) })),
		t.RegisterProcessorWorkLedgerStorageFailingCallback(t.observe(func() int64 {
			if e.Status().StorageErr != nil {
				return 1
			}
			return 0
		})),
	)
}

// sent records the outcome of one request of the processor's own making.
func (t *telemetry) sent(ctx context.Context, signal pipeline.Signal, err error) {
	if err == nil {
		return
	}
	t.ProcessorWorkLedgerOutputFailures.Add(ctx, 1, t.own, metric.WithAttributes(attribute.String("signal", signal.String())))
	if consumererror.IsPermanent(err) {
		t.quiet.Error("The "+signal.String()+" pipeline refused output for good, and it is dropped", zap.Error(err))
	} else {
		t.quiet.Warn("The "+signal.String()+" pipeline refused output for now", zap.Error(err))
	}
}

// withoutPipeline takes the first member's pipeline off the logs and metrics of what all members share.
// The Collector offers this through a method only, since its own helper is internal.
func withoutPipeline(settings component.TelemetrySettings) component.TelemetrySettings {
	keys := []string{"otelcol.pipeline.id", "otelcol.signal"}
	settings.Logger = settings.Logger.WithOptions(zap.WrapCore(func(core zapcore.Core) zapcore.Core {
		return dropAttributes(core, keys)
	}))
	settings.MeterProvider = dropAttributes(settings.MeterProvider, keys)
	return settings
}

func dropAttributes[T any](from T, keys []string) T {
	if injected, ok := any(from).(interface{ DropInjectedAttributes(...string) T }); ok {
		return injected.DropInjectedAttributes(keys...)
	}
	return from
}
