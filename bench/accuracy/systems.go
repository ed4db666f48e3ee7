package main

import (
	"strconv"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// system is a broker with its instrumentation.
type system struct {
	name, scope    string
	fansOut, isLog bool
	// hidesPartitions says that a send shows neither partition nor offset.
	hidesPartitions bool
	carries         carrier
	// settles says that a delivery has a receive and a settle span beside its process span.
	settles        bool
	declaresDelays bool
	snapshots      listing
	// describe writes a span's name and attributes.
	describe func(ptrace.Span, *subject)
}

// carrier is how a consumer's span shows the producer's.
type carrier uint8

const (
	byLink carrier = iota
	byParent
	noContext
)

// listing is what a broker's snapshots hold.
type listing uint8

const (
	noSnapshots listing = iota
	// openIDs is the id, state and delay of open work.
	openIDs
	// fullRows adds acceptances, attempts, and the work that has ended.
	fullRows
)

// subject is what one span is about.
type subject struct {
	*job
	role     role
	id       string
	group    int
	delivery *delivery
}

const queueName = "orders"

var systems = []*system{
	{name: "conventions", fansOut: true, declaresDelays: true, describe: describeConventions},
	{name: "ids-only", carries: noContext, describe: describeConventions},
	{name: "amqplib", scope: "@opentelemetry/instrumentation-amqplib", fansOut: true, carries: byParent, describe: describeAMQP},
	{name: "kafka", fansOut: true, isLog: true, describe: describeKafka},
	{name: "kafkajs", scope: "@opentelemetry/instrumentation-kafkajs", fansOut: true, isLog: true, hidesPartitions: true, carries: byParent, describe: describeKafkaJS},
	{name: "servicebus", fansOut: true, settles: true, describe: describeServiceBus},
	{name: "bullmq", carries: byParent, describe: describeBullMQ},
	{name: "bullmq+snapshots", carries: byParent, snapshots: fullRows, describe: describeBullMQ},
	{name: "conventions+open-ids", declaresDelays: true, snapshots: openIDs, describe: describeConventions},
}

var (
	groupNames     = [...]string{"billing", "archive", "search"}
	operationTypes = [...]string{sendSpan: "send", receiveSpan: "receive", processSpan: "process", settleSpan: "settle"}
)

func describeOperation(span ptrace.Span, s *subject, system string) pcommon.Map {
	span.SetName(operationTypes[s.role])
	attributes := span.Attributes()
	attributes.EnsureCapacity(7)
	attributes.PutStr("messaging.system", system)
	attributes.PutStr("messaging.destination.name", queueName)
	attributes.PutStr("messaging.operation.type", operationTypes[s.role])
	return attributes
}

func markFailure(span ptrace.Span, s *subject) {
	if s.role == processSpan && s.delivery.outcome == failed {
		span.Status().SetCode(ptrace.StatusCodeError)
	}
}

func describeConventions(span ptrace.Span, s *subject) {
	attributes := describeOperation(span, s, "custom")
	attributes.PutStr("messaging.message.id", s.id)
	if s.role != sendSpan {
		attributes.PutStr("messaging.consumer.group.name", groupNames[s.group])
	}
	markFailure(span, s)
}

// describeAMQP gives no id, and names the queue in the consumer span's name alone.
func describeAMQP(span ptrace.Span, s *subject) {
	attributes := span.Attributes()
	attributes.PutStr("messaging.system", "rabbitmq")
	attributes.PutStr("messaging.destination", queueName)
	attributes.PutStr("messaging.rabbitmq.routing_key", "placed")
	if span.SetName("publish " + queueName); s.role != sendSpan {
		span.SetName(groupNames[s.group] + " process")
		attributes.PutStr("messaging.operation", "process")
	}
	markFailure(span, s)
}

func describePosition(attributes pcommon.Map, s *subject) {
	attributes.PutStr("messaging.destination.partition.id", strconv.Itoa(s.partition))
	attributes.PutInt("messaging.kafka.offset", s.offset)
}

func describeKafka(span ptrace.Span, s *subject) {
	attributes := describeOperation(span, s, "kafka")
	if describePosition(attributes, s); s.role != sendSpan {
		attributes.PutStr("messaging.consumer.group.name", groupNames[s.group])
	}
	markFailure(span, s)
}

// describeKafkaJS shows no partition on the send, and no group.
func describeKafkaJS(span ptrace.Span, s *subject) {
	if attributes := describeOperation(span, s, "kafka"); s.role != sendSpan {
		describePosition(attributes, s)
	}
	markFailure(span, s)
}

// describeServiceBus is a handler that catches its errors, so that only the settlement shows a failure.
func describeServiceBus(span ptrace.Span, s *subject) {
	attributes := describeOperation(span, s, "servicebus")
	if attributes.PutStr("messaging.message.id", s.id); s.role == sendSpan {
		return
	}
	attributes.PutStr("messaging.destination.subscription.name", groupNames[s.group])
	attributes.PutInt("messaging.servicebus.message.delivery_count", int64(s.delivery.attempt))
	if s.role == settleSpan {
		attributes.PutStr("messaging.operation.name", [...]string{succeeded: "complete", failed: "abandon"}[s.delivery.outcome])
	}
}

func describeBullMQ(span ptrace.Span, s *subject) {
	attributes := span.Attributes()
	attributes.PutStr("bullmq.queue.name", queueName)
	attributes.PutStr("bullmq.job.id", s.id)
	if s.role == sendSpan {
		attributes.PutStr("bullmq.queue.operation", "add")
		return
	}
	attributes.PutStr("bullmq.queue.operation", "process")
	attributes.PutInt("bullmq.job.attempts.made", int64(s.delivery.attempt))
	span.Events().AppendEmpty().SetName([...]string{succeeded: "job completed", failed: "job failed"}[s.delivery.outcome])
}
