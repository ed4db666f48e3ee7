package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/open-telemetry/opentelemetry-collector-contrib/connector/servicegraphconnector"
	"github.com/open-telemetry/opentelemetry-collector-contrib/connector/spanmetricsconnector"
	"github.com/open-telemetry/opentelemetry-collector-contrib/processor/tailsamplingprocessor"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/connector/connectortest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor/processortest"

	"github.com/workledger/workledger/processor/workledgerprocessor"
)

// subject is a started component, with the sums of its latest metrics.
type subject struct {
	traces consumer.Traces
	logs   consumer.Logs
	parts  []component.Component
	// spansOut counts what a processor or a floor has handled.
	spansOut atomic.Int64
	mu       sync.Mutex
	sums     map[string]int64
	// summedAt tells the requests of one report from those of the next, since the clock stands still during each.
	summedAt time.Time
}

// The subjects. The first three are floors, whose cost is taken off the others.
const (
	passThrough    = "pass-through"
	copyOnly       = "copy"
	readAttributes = "read attributes"
	workLedger     = "work_ledger"
	spanMetrics    = "span_metrics"
	serviceGraph   = "service_graph"
	tailSampling   = "tail_sampling"
)

func startSubject(name, config string) (*subject, error) {
	ctx := context.Background()
	s := &subject{logs: consumertest.NewNop()}
	counted, _ := consumer.NewTraces(func(_ context.Context, td ptrace.Traces) error {
		s.spansOut.Add(int64(td.SpanCount()))
		return nil
	})
	metrics, _ := consumer.NewMetrics(s.keepSums)
	var err error
	switch name {
	case passThrough:
		s.traces = counted
	case copyOnly:
		s.traces = copying(counted)
	case readAttributes:
		s.traces, err = consumer.NewTraces(func(ctx context.Context, td ptrace.Traces) error {
			if attributeBytes(td) == 0 {
				return errors.New("no attributes were read")
			}
			return counted.ConsumeTraces(ctx, td)
		})
	case workLedger:
		factory := workledgerprocessor.NewFactory()
		set := processortest.NewNopSettings(factory.Type())
		cfg := configure(factory, config, &err)
		traces, tracesErr := factory.CreateTraces(ctx, set, cfg, counted)
		logs, logsErr := factory.CreateLogs(ctx, set, cfg, consumertest.NewNop())
		output, metricsErr := factory.CreateMetrics(ctx, set, cfg, metrics)
		s.traces, s.logs, s.parts = traces, logs, []component.Component{output, logs, traces}
		err = errors.Join(err, tracesErr, logsErr, metricsErr)
	case spanMetrics:
		err = s.connect(spanmetricsconnector.NewFactory(), metrics,
			"{metrics_flush_interval: 10s, dimensions: [{name: messaging.destination.name}, {name: messaging.operation.type}]}")
	case serviceGraph:
		err = s.connect(servicegraphconnector.NewFactory(), metrics,
			"{metrics_flush_interval: 10s, store: {ttl: 1h, max_items: 20000000}}")
	case tailSampling:
		factory := tailsamplingprocessor.NewFactory()
		cfg := configure(factory, "{decision_wait: 3s, num_traces: 1000000, "+
			"policies: [{name: whole, type: span_count, span_count: {min_spans: 3}}]}", &err)
		sampler, createErr := factory.CreateTraces(ctx, processortest.NewNopSettings(factory.Type()), cfg, counted)
		s.traces, s.parts, err = copying(sampler), []component.Component{sampler}, errors.Join(err, createErr)
	default:
		err = fmt.Errorf("no subject is called %q", name)
	}
	for _, part := range s.parts {
		if err == nil {
			err = part.Start(ctx, componenttest.NewNopHost())
		}
	}
	return s, err
}

func configure(factory component.Factory, yaml string, err *error) component.Config {
	cfg := factory.CreateDefaultConfig()
	retrieved, parseErr := confmap.NewRetrievedFromYAML([]byte(yaml))
	if *err = parseErr; parseErr != nil {
		return cfg
	}
	conf, confErr := retrieved.AsConf()
	if *err = confErr; confErr == nil {
		*err = conf.Unmarshal(cfg)
	}
	return cfg
}

func (s *subject) connect(factory connector.Factory, next consumer.Metrics, yaml string) (err error) {
	cfg := configure(factory, yaml, &err)
	part, createErr := factory.CreateTracesToMetrics(context.Background(), connectortest.NewNopSettings(factory.Type()), cfg, next)
	s.traces, s.parts = part, []component.Component{part}
	return errors.Join(err, createErr)
}

// copying is for a subject that keeps the data that it is given.
func copying(next consumer.Traces) consumer.Traces {
	copier, _ := consumer.NewTraces(func(ctx context.Context, td ptrace.Traces) error {
		own := ptrace.NewTraces()
		td.CopyTo(own)
		return next.ConsumeTraces(ctx, own)
	})
	return copier
}

// attributeBytes looks at every key and value once.
func attributeBytes(td ptrace.Traces) (total int) {
	for _, resource := range td.ResourceSpans().All() {
		for _, scope := range resource.ScopeSpans().All() {
			for _, span := range scope.Spans().All() {
				for key, value := range span.Attributes().All() {
					total += len(key) + len(value.Str())
				}
			}
		}
	}
	return total
}

func (s *subject) keepSums(_ context.Context, md pmetric.Metrics) error {
	sums := map[string]int64{}
	for _, resource := range md.ResourceMetrics().All() {
		for _, scope := range resource.ScopeMetrics().All() {
			for _, metric := range scope.Metrics().All() {
				var points pmetric.NumberDataPointSlice
				switch metric.Type() {
				case pmetric.MetricTypeSum:
					points = metric.Sum().DataPoints()
				case pmetric.MetricTypeGauge:
					points = metric.Gauge().DataPoints()
				default:
					continue
				}
				var sum int64
				for _, point := range points.All() {
					sum += point.IntValue()
				}
				sums[metric.Name()] += sum
			}
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(sums) > 0 && !time.Now().Equal(s.summedAt) {
		s.sums, s.summedAt = map[string]int64{}, time.Now()
	}
	for name, sum := range sums {
		s.sums[name] += sum
	}
	return nil
}

// expect fails unless the metric whose name ends in this way adds up to want.
func (s *subject) expect(suffix string, want int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var got int64
	for name, sum := range s.sums {
		if strings.HasSuffix(name, suffix) {
			got += sum
		}
	}
	if got != int64(want) {
		return fmt.Errorf("%s is %d, not %d", suffix, got, want)
	}
	return nil
}

func (s *subject) stop() (err error) {
	for _, part := range s.parts {
		err = errors.Join(err, part.Shutdown(context.Background()))
	}
	return err
}
