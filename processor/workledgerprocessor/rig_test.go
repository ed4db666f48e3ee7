package workledgerprocessor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pipeline"
	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/collector/processor/processortest"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/workledger/workledger/internal/store/storetest"
)

// inBubble runs a test on a clock that moves only when all its goroutines wait, and fails it if any is left over.
func inBubble(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		synctest.Test(t, test)
	})
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func parseConfig(text string) (*Config, error) {
	retrieved, err := confmap.NewRetrievedFromYAML([]byte(text))
	if err != nil {
		return nil, err
	}
	conf, err := retrieved.AsConf()
	if err != nil {
		return nil, err
	}
	config := NewFactory().CreateDefaultConfig().(*Config)
	if err := conf.Unmarshal(config); err != nil {
		return nil, err
	}
	return config, confmap.Validate(config)
}

// rig is one work_ledger in some pipelines, as a Collector would build it.
type rig struct {
	t         *testing.T
	host      *testHost
	telemetry *componenttest.Telemetry
	pipes     map[string]*pipe
}

// pipe is one pipeline: the processor, and what it passed on.
type pipe struct {
	component.Component
	traces  consumertest.TracesSink
	metrics consumertest.MetricsSink
	logs    consumertest.LogsSink

	mu sync.Mutex
	// gate decides the fate of each request before a sink sees it.
	gate func(context.Context) error
}

func newRig(t *testing.T, configText string, pipelines ...string) *rig {
	config, err := parseConfig(configText)
	require.NoError(t, err)
	r := &rig{t: t, host: &testHost{}, telemetry: componenttest.NewTelemetry(), pipes: map[string]*pipe{}}
	factory := NewFactory()
	for _, name := range pipelines {
		settings := processortest.NewNopSettings(factory.Type())
		settings.ID, settings.TelemetrySettings = component.NewID(factory.Type()), r.telemetry.NewTelemetrySettings()
		require.NoError(t, settings.PipelineID.UnmarshalText([]byte(name)))
		p := &pipe{}
		p.Component, err = p.create(factory, settings, config)
		require.NoError(t, err)
		r.pipes[name] = p
	}
	t.Cleanup(func() {
		r.stop()
		assert.NoError(t, r.telemetry.Shutdown(context.Background()))
	})
	return r
}

func (p *pipe) create(factory processor.Factory, settings processor.Settings, config *Config) (component.Component, error) {
	switch settings.PipelineID.Signal() {
	case pipeline.SignalTraces:
		next, _ := consumer.NewTraces(p.gated(p.traces.ConsumeTraces))
		return factory.CreateTraces(context.Background(), settings, config, next)
	case pipeline.SignalMetrics:
		next, _ := consumer.NewMetrics(p.gated(p.metrics.ConsumeMetrics))
		return factory.CreateMetrics(context.Background(), settings, config, next)
	}
	next, _ := consumer.NewLogs(p.gated(p.logs.ConsumeLogs))
	return factory.CreateLogs(context.Background(), settings, config, next)
}

func (p *pipe) gated[T any](sink func(context.Context, T) error) func(context.Context, T) error {
	return func(ctx context.Context, data T) error {
		p.mu.Lock()
		gate := p.gate
		p.mu.Unlock()
		if gate != nil {
			if err := gate(ctx); err != nil {
				return err
			}
		}
		return sink(ctx, data)
	}
}

func (p *pipe) setGate(gate func(context.Context) error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.gate = gate
}

func (p *pipe) refuse(err error) { p.setGate(func(context.Context) error { return err }) }

func (p *pipe) block() {
	p.setGate(func(ctx context.Context) error {
		<-ctx.Done()
		return ctx.Err()
	})
}

func (r *rig) tryStart() error {
	for _, name := range slices.Sorted(maps.Keys(r.pipes)) {
		if err := r.pipes[name].Start(context.Background(), r.host); err != nil {
			return err
		}
	}
	return nil
}

func (r *rig) start() *rig {
	require.NoError(r.t, r.tryStart())
	return r
}

func (r *rig) stop() {
	for _, p := range r.pipes {
		assert.NoError(r.t, p.Shutdown(context.Background()))
	}
}

func (r *rig) withDisk(d *disk) *rig {
	r.host.extensions = map[component.ID]component.Component{component.MustNewID("disk"): d}
	return r
}

// own returns the value of one of the processor's own metrics, summed over its points.
func (r *rig) own(name string) (total int64) {
	metric, err := r.telemetry.GetMetric("otelcol_processor_work_ledger_" + name)
	require.NoError(r.t, err)
	var points []metricdata.DataPoint[int64]
	switch data := metric.Data.(type) {
	case metricdata.Sum[int64]:
		points = data.DataPoints
	case metricdata.Gauge[int64]:
		points = data.DataPoints
	}
	for _, point := range points {
		total += point.Value
	}
	return total
}

func (p *pipe) takeLogs(logs plog.Logs) error {
	return p.Component.(consumer.Logs).ConsumeLogs(context.Background(), logs)
}

func (p *pipe) takeTraces(traces ptrace.Traces) error {
	return p.Component.(consumer.Traces).ConsumeTraces(context.Background(), traces)
}

func (p *pipe) takeMetrics(metrics pmetric.Metrics) error {
	return p.Component.(consumer.Metrics).ConsumeMetrics(context.Background(), metrics)
}

// logged returns one attribute of each record with the given event name that the pipeline passed on.
func (p *pipe) logged(event, attribute string) (values []string) {
	for _, logs := range p.logs.AllLogs() {
		for _, resource := range logs.ResourceLogs().All() {
			for _, scope := range resource.ScopeLogs().All() {
				for _, record := range scope.LogRecords().All() {
					if record.EventName() == event {
						values = append(values, fmt.Sprint(record.Attributes().AsRaw()[attribute]))
					}
				}
			}
		}
	}
	return values
}

func (p *pipe) accused() []string { return p.logged("work_ledger.finding", "work.id") }

func (p *pipe) accepted() []int64 { return p.counted("work_ledger.accepted", nil) }

// counted returns every value that a counter has had, for one outcome or for none.
func (p *pipe) counted(name string, outcome any) (values []int64) {
	for _, metrics := range p.metrics.AllMetrics() {
		for _, metric := range metrics.ResourceMetrics().At(0).ScopeMetrics().At(0).Metrics().All() {
			if metric.Name() == name {
				for _, point := range metric.Sum().DataPoints().All() {
					if point.Attributes().AsRaw()["outcome"] == outcome {
						values = append(values, point.IntValue())
					}
				}
			}
		}
	}
	return slices.Compact(values)
}

// abandon gives the events of jobs whose worker takes them now, on a lease of a second, and never answers.
func abandon(ids ...string) plog.Logs {
	logs := plog.NewLogs()
	records := logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
	for _, id := range ids {
		for _, event := range []string{"work.accepted", "work.leased"} {
			record := records.AppendEmpty()
			record.SetEventName(event)
			record.SetTimestamp(pcommon.NewTimestampFromTime(time.Now()))
			record.Attributes().PutStr("messaging.destination.name", "jobs")
			record.Attributes().PutStr("work.id", id)
		}
		records.At(records.Len()-1).Attributes().PutStr("work.lease.expires_at", time.Now().Add(time.Second).Format(time.RFC3339Nano))
	}
	logs.MarkReadOnly()
	return logs
}

// send gives the span of a message sent now.
func send(system, queue, id string) ptrace.Traces {
	traces := ptrace.NewTraces()
	span := traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans().AppendEmpty()
	var spanID pcommon.SpanID
	copy(spanID[:], id)
	span.SetTraceID(pcommon.TraceID{1})
	span.SetSpanID(spanID)
	span.SetKind(ptrace.SpanKindProducer)
	span.SetStartTimestamp(pcommon.NewTimestampFromTime(time.Now()))
	span.SetEndTimestamp(span.StartTimestamp())
	span.Attributes().PutStr("messaging.system", system)
	span.Attributes().PutStr("messaging.destination.name", queue)
	span.Attributes().PutStr("messaging.operation.type", "send")
	span.Attributes().PutStr("messaging.message.id", id)
	traces.MarkReadOnly()
	return traces
}

type testHost struct {
	extensions map[component.ID]component.Component

	mu       sync.Mutex
	reported []componentstatus.Status
}

func (h *testHost) GetExtensions() map[component.ID]component.Component { return h.extensions }

func (h *testHost) Report(event *componentstatus.Event) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.reported = append(h.reported, event.Status())
}

func (h *testHost) statuses() []componentstatus.Status {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.reported)
}

// disk is a storage extension in memory, and its own client.
type disk struct {
	component.StartFunc
	component.ShutdownFunc
	storage.Client
	records func() storetest.Records

	mu   sync.Mutex
	open int
	full bool
}

func newDisk() *disk { return diskWith(nil) }

func diskWith(records storetest.Records) *disk {
	memory := storetest.NewDisk(records)
	d := &disk{Client: memory, records: memory.Records}
	memory.Intercept = d.apply
	return d
}

func (d *disk) locked(change func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	change()
}

func (d *disk) GetClient(_ context.Context, _ component.Kind, _ component.ID, name string) (storage.Client, error) {
	if name != "" {
		return nil, errors.New("this disk has room for one file")
	}
	d.locked(func() { d.open++ })
	return d, nil
}

func (d *disk) Close(context.Context) error {
	d.locked(func() { d.open-- })
	return nil
}

func (d *disk) apply(records storetest.Records, op *storage.Operation) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.open != 1 {
		panic(fmt.Sprintf("storage is used with %d clients open", d.open))
	}
	if d.full && op.Type != storage.Get {
		return errors.New("no space left on device")
	}
	records.Apply(op)
	return nil
}

// crashed returns what a process killed now would leave behind.
func (d *disk) crashed() *disk { return diskWith(d.records()) }
