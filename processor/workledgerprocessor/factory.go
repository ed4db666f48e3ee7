package workledgerprocessor

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pipeline"
	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/collector/processor/processorhelper"

	"github.com/workledger/workledger/processor/workledgerprocessor/internal/metadata"
)

// NewFactory returns the factory of the work_ledger processor.
func NewFactory() processor.Factory {
	r := &registry{groups: map[groupKey]*group{}}
	return processor.NewFactory(metadata.Type, createDefaultConfig,
		processor.WithTraces(r.createTraces, metadata.TracesStability),
		processor.WithMetrics(r.createMetrics, metadata.MetricsStability),
		processor.WithLogs(r.createLogs, metadata.LogsStability))
}

func (r *registry) createTraces(ctx context.Context, set processor.Settings, cfg component.Config, next consumer.Traces) (processor.Traces, error) {
	m := r.join(set, cfg.(*Config), &member{signal: pipeline.SignalTraces})
	return processorhelper.NewTraces(ctx, set, cfg, next, func(ctx context.Context, td ptrace.Traces) (ptrace.Traces, error) {
		return td, m.role.readTraces(ctx, td)
	}, m.options()...)
}

func (r *registry) createMetrics(ctx context.Context, set processor.Settings, cfg component.Config, next consumer.Metrics) (processor.Metrics, error) {
	m := r.join(set, cfg.(*Config), &member{signal: pipeline.SignalMetrics, nextMetrics: next})
	return processorhelper.NewMetrics(ctx, set, cfg, next, func(ctx context.Context, md pmetric.Metrics) (pmetric.Metrics, error) {
		return md, m.role.readMetrics(ctx, md)
	}, m.options()...)
}

func (r *registry) createLogs(ctx context.Context, set processor.Settings, cfg component.Config, next consumer.Logs) (processor.Logs, error) {
	m := r.join(set, cfg.(*Config), &member{signal: pipeline.SignalLogs, nextLogs: next})
	return processorhelper.NewLogs(ctx, set, cfg, next, func(ctx context.Context, ld plog.Logs) (plog.Logs, error) {
		return m.role.readLogs(ctx, ld, m.carriesOutput)
	}, m.options()...)
}

func (m *member) options() []processorhelper.Option {
	return []processorhelper.Option{
		processorhelper.WithStart(m.start),
		processorhelper.WithShutdown(m.shutdown),
		processorhelper.WithCapabilities(consumer.Capabilities{MutatesData: false}),
	}
}
