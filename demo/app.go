package main

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

// sendEvery is the pace of each queue's producer.
const sendEvery = 250 * time.Millisecond

// app is the producers and workers of all queues.
type app struct {
	cancel    context.CancelFunc
	running   sync.WaitGroup
	providers []*sdktrace.TracerProvider
}

func startApp(ctx context.Context, broker jetstream.JetStream, collector string, board *board, fail func(error)) (_ *app, err error) {
	a := &app{}
	ctx, a.cancel = context.WithCancel(ctx)
	defer func() {
		if err != nil {
			a.stop()
		}
	}()
	// A span that is lost would look like a fault that nobody injected.
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { fail(fmt.Errorf("exporting spans: %w", err)) }))

	for _, s := range scripts(board) {
		q := &queue{name: s.queue, broker: broker}
		if q.producer, err = a.tracer(ctx, collector, q.name+"-producer"); err != nil {
			return nil, err
		}
		if q.worker, err = a.tracer(ctx, collector, q.name+"-worker"); err != nil {
			return nil, err
		}
		if err = q.create(ctx, s.maxDeliveries); err != nil {
			return nil, err
		}
		for _, loop := range []func(context.Context, *queue) error{s.produce, s.work} {
			a.running.Go(func() {
				if err := loop(ctx, q); err != nil && ctx.Err() == nil {
					fail(fmt.Errorf("%s: %w", q.name, err))
				}
			})
		}
	}
	return a, nil
}

// tracer gives a service a provider of its own, as a process of its own would have.
func (a *app) tracer(ctx context.Context, collector, service string) (trace.Tracer, error) {
	exporter, err := otlptracehttp.New(ctx, otlptracehttp.WithEndpointURL("http://"+collector+"/v1/traces"))
	if err != nil {
		return nil, err
	}
	provider := sdktrace.NewTracerProvider(
		sdktrace.WithSampler(sdktrace.AlwaysSample()),
		sdktrace.WithBatcher(exporter, sdktrace.WithBatchTimeout(250*time.Millisecond)),
		sdktrace.WithResource(resource.NewSchemaless(attribute.String("service.name", service))))
	a.providers = append(a.providers, provider)
	return provider.Tracer("demo"), nil
}

func (a *app) stop() {
	a.cancel()
	a.running.Wait()
	// After a Ctrl-C the Collector is already gone, and the last spans matter to nobody.
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	for _, provider := range a.providers {
		_ = provider.Shutdown(ctx)
	}
}
