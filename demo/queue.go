package main

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// lease is how long a worker may hold a message without answering.
const lease = 5 * time.Second

// queue is a JetStream work queue with ordinary OpenTelemetry instrumentation on both sides.
// Nothing here knows of the ledger, but for one attribute that gives the end of a lease.
type queue struct {
	name             string
	broker           jetstream.JetStream
	stream           jetstream.Stream
	consumer         jetstream.Consumer
	producer, worker trace.Tracer
}

func (q *queue) create(ctx context.Context, maxDeliveries int) (err error) {
	q.stream, err = q.broker.CreateStream(ctx, jetstream.StreamConfig{
		Name: q.name, Retention: jetstream.WorkQueuePolicy, Storage: jetstream.MemoryStorage,
	})
	if err != nil {
		return err
	}
	q.consumer, err = q.stream.CreateConsumer(ctx, jetstream.ConsumerConfig{Durable: "workers", AckWait: lease, MaxDeliver: maxDeliveries})
	return err
}

func (q *queue) operation(kind trace.SpanKind, operationType, name string, more ...attribute.KeyValue) []trace.SpanStartOption {
	return []trace.SpanStartOption{trace.WithSpanKind(kind), trace.WithAttributes(more...), trace.WithAttributes(
		attribute.String("messaging.system", "nats"),
		attribute.String("messaging.destination.name", q.name),
		attribute.String("messaging.operation.type", operationType),
		attribute.String("messaging.operation.name", name),
	)}
}

func messageID(id string) attribute.KeyValue { return attribute.String("messaging.message.id", id) }

func end(span trace.Span, err error) {
	if err != nil {
		span.SetStatus(codes.Error, err.Error())
	}
	span.End()
}

// send returns the broker's sequence number of the message.
func (q *queue) send(ctx context.Context, id string) (sequence uint64, err error) {
	ctx, span := q.producer.Start(ctx, "publish "+q.name, q.operation(trace.SpanKindProducer, "send", "publish", messageID(id))...)
	defer func() { end(span, err) }()
	header := http.Header{}
	propagation.TraceContext{}.Inject(ctx, propagation.HeaderCarrier(header))
	ack, err := q.broker.PublishMsg(ctx, &nats.Msg{Subject: q.name, Header: nats.Header(header)}, jetstream.WithMsgID(id))
	if err != nil {
		return 0, err
	}
	return ack.Sequence, nil
}

// delivery is one message in a worker's hands.
type delivery struct {
	jetstream.Msg
	id       string
	producer trace.Link
}

// receive returns nil if no message came within a second.
func (q *queue) receive(ctx context.Context) (*delivery, error) {
	_, span := q.worker.Start(ctx, "fetch "+q.name, q.operation(trace.SpanKindClient, "receive", "fetch")...)
	msg, err := q.consumer.Next(jetstream.FetchMaxWait(time.Second))
	if errors.Is(err, nats.ErrTimeout) {
		span.SetAttributes(attribute.Int("messaging.batch.message_count", 0))
		span.End()
		return nil, nil
	}
	defer end(span, err)
	if err != nil {
		return nil, err
	}
	creation := propagation.TraceContext{}.Extract(context.Background(), propagation.HeaderCarrier(msg.Headers()))
	d := &delivery{msg, msg.Headers().Get(jetstream.MsgIDHeader), trace.LinkFromContext(creation)}
	span.AddLink(d.producer)
	span.SetAttributes(messageID(d.id), attribute.Int64("work.lease.expires_at", time.Now().Add(lease).UnixMilli()))
	return d, nil
}

// process runs a handler, and then acknowledges the message or, if the handler failed, returns it to the queue.
func (q *queue) process(ctx context.Context, d *delivery, handle func() error) error {
	ctx, span := q.worker.Start(ctx, "process "+q.name,
		append(q.operation(trace.SpanKindConsumer, "process", "process", messageID(d.id)), trace.WithLinks(d.producer))...)
	failure := handle()
	defer end(span, failure)

	name, settle := "ack", func() error { return d.DoubleAck(ctx) }
	if failure != nil {
		name, settle = "nack", d.Nak
	}
	_, settling := q.worker.Start(ctx, name+" "+q.name, q.operation(trace.SpanKindClient, "settle", name, messageID(d.id))...)
	err := settle()
	end(settling, err)
	return err
}
