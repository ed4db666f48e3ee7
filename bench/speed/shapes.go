package main

import (
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

const (
	producer = ptrace.SpanKindProducer
	consumes = ptrace.SpanKindConsumer
	client   = ptrace.SpanKindClient
)

func conventional(operation, name string, id hole) attrs {
	return attrs{
		"messaging.system", "nats", "messaging.operation.type", operation, "messaging.operation.name", name,
		"messaging.destination.name", queueName, "messaging.message.id", id,
	}
}

// usual is the main case: a send, its child process span, and that one's child settle span.
func usual(id hole, queues int) shape {
	return shape{queues: queues, steps: []step{
		{scope: "app", name: "send", kind: producer, attrs: conventional("send", "send", id)},
		{scope: "app", name: "process", kind: consumes, tie: byParent, attrs: conventional("process", "process", id)},
		{scope: "app", name: "ack", kind: client, tie: underConsumer, attrs: conventional("settle", "ack", id)},
	}}
}

func (s shape) with(change func(*shape)) shape {
	s.steps = slices.Clone(s.steps)
	change(&s)
	return s
}

// pair is a library with one span on each side. both is on each, before its own attributes.
func pair(scope string, joined tie, both, sent, taken attrs) shape {
	return shape{queues: 20, steps: []step{
		{scope: scope, name: "send", kind: producer, attrs: slices.Concat(both, sent)},
		{scope: scope, name: "orders process", kind: consumes, tie: joined, attrs: slices.Concat(both, taken)},
	}}
}

// system is a pair in the older conventions, which most libraries still use.
func system(name, scope string, joined tie, both, taken attrs) shape {
	return pair(scope, joined, slices.Concat(attrs{"messaging.system", name, "messaging.destination.name", queueName}, both),
		attrs{"messaging.operation", "publish"}, slices.Concat(attrs{"messaging.operation", "process"}, taken))
}

const homeMadeProfile = `
profiles:
  - name: tasks
    system: tasks
    match: {scope: shop/tasks}
    rules: [{when: {kind: producer}, operation: send}, {when: {kind: consumer}, operation: process}]
`

type namedShape struct {
	name string
	shape
}

// untuned lists the traffic that is timed beside the main case.
func untuned() []namedShape {
	main := usual(uuidID, 20)
	id := attrs{"messaging.message.id", uuidID}
	partition := attrs{"messaging.destination.partition.id", "3"}
	offset := attrs{"messaging.kafka.message.offset", numberID}
	routingKey := attrs{"messaging.rabbitmq.destination.routing_key", "created"}
	homeMade := pair("shop/tasks", byParent, attrs{"task.queue", queueName, "task.id", uuidID}, nil, nil)
	event := func(name string, more ...any) step {
		return step{event: name, attrs: slices.Concat(attrs{"messaging.destination.name", queueName, "work.id", uuidID}, more)}
	}
	return []namedShape{
		{"links instead of parents", main.with(func(s *shape) { s.steps[1].tie, s.steps = byLink, s.steps[:2] })},
		{"link batches of 128", main.with(func(s *shape) {
			s.steps = s.steps[:2]
			s.steps[1].tie = byLinkBatch
			s.steps[1].attrs = slices.Concat(attrs{"messaging.batch.message_count", messagesPerBatch}, s.steps[1].attrs)
		})},
		{"work.* events", shape{queues: 20, steps: []step{
			event("work.accepted"), event("work.leased", "work.attempt", 1), event("work.settled", "work.attempt", 1, "work.outcome", "completed"),
		}}},
		{"ids of 72 bytes", usual(longID, 20)},
		{"integer ids", usual(numberID, 20)},
		{"times in whole milliseconds", main.with(func(s *shape) { s.tick = time.Millisecond })},
		{"times in whole seconds", main.with(func(s *shape) { s.tick = time.Second })},
		{"scattered times and queues", main.with(func(s *shape) { s.scatter = 500 * time.Millisecond })},
		{"2,000 queues", usual(uuidID, 2000)},
		{"mass loss of 100,000", main.with(func(s *shape) { s.lost = 100_096 })},
		{"lateness of 1s", main.with(func(s *shape) { s.config = "{lateness: 1s, cut_interval: 1s}" })},
		{"user's profile", homeMade.with(func(s *shape) { s.config = homeMadeProfile + "    fields: {destination: task.queue, id: task.id}" })},
		{"user's profile with OTTL", homeMade.with(func(s *shape) {
			s.config = homeMadeProfile + "    fields: {destination: task.queue}\n" +
				`    expressions: {id: 'ToLowerCase(span.attributes["task.id"])'}`
		})},
		{"active-job", system("active_job", "OpenTelemetry::Instrumentation::ActiveJob", byLink, id, nil)},
		{"aiokafka", system("kafka", "opentelemetry.instrumentation.aiokafka", byParent, partition, offset)},
		{"amqplib", system("rabbitmq", "@opentelemetry/instrumentation-amqplib", byParent, routingKey, nil)},
		{"aws-sdk-js", system("aws_sqs", "@opentelemetry/instrumentation-aws-sdk", byLink, id, nil)},
		{"boto3sqs", system("aws.sqs", "opentelemetry.instrumentation.boto3sqs", byLink, id, nil)},
		{"bullmq", pair("bullmq", byParent, attrs{"bullmq.queue.name", queueName, "bullmq.job.id", numberTextID},
			attrs{"bullmq.queue.operation", "add"}, attrs{"bullmq.queue.operation", "process", "bullmq.job.attempts.made", 1},
		).with(func(s *shape) { s.steps[1].spanEvent = "job completed" })},
		{"celery", pair("opentelemetry.instrumentation.celery", byParent,
			slices.Concat(id, attrs{"messaging.destination", queueName, "celery.task_name", "shop.bill"}),
			attrs{"celery.action", "apply_async"}, attrs{"celery.action", "run", "celery.state", "SUCCESS"})},
		{"confluent-kafka", pair("opentelemetry.instrumentation.confluent_kafka", byLink,
			attrs{"messaging.system", "kafka", "messaging.destination", queueName}, nil, attrs{"messaging.operation", "process"})},
		{"java-jms", system("jms", "io.opentelemetry.jms-3.0", byParent, id, nil)},
		{"java-kafka", system("kafka", "io.opentelemetry.kafka-clients-0.11", byParent, slices.Concat(partition, offset),
			attrs{"messaging.kafka.consumer.group", "billing"})},
		{"java-rabbitmq", system("rabbitmq", "io.opentelemetry.rabbitmq-2.7", byParent, routingKey, nil)},
		{"java-sqs", system("aws_sqs", "io.opentelemetry.aws-sdk-2.2", byParent, id, nil)},
		{"kafka-python", system("kafka", "opentelemetry.instrumentation.kafka", byParent, partition, nil)},
		{"kafkajs", system("kafka", "@opentelemetry/instrumentation-kafkajs", byParent, partition, attrs{"messaging.kafka.offset", numberID})},
		{"masstransit", pair("MassTransit", byParent, attrs{"messaging.destination.name", queueName},
			attrs{"messaging.operation", "send", "messaging.masstransit.message_id", uuidID}, attrs{"messaging.operation", "receive"})},
		{"oban", system("oban", "opentelemetry_oban", byLink, attrs{"oban.job.job_id", numberID, "oban.job.worker", "Shop.Bill"},
			attrs{"oban.job.attempt", 1, "oban.job.max_attempts", 20})},
		{"pika", system("rabbitmq", "opentelemetry.instrumentation.pika.pika_instrumentor", byParent, nil, nil)},
		{"pubsub-go", system("gcp_pubsub", "cloud.google.com/go/pubsub/v2", byParent, attrs{"messaging.message.id", numberTextID},
			attrs{"messaging.gcp_pubsub.result", "acked"})},
		{"river", pair("github.com/riverqueue/rivercontrib/otelriver", byLink, attrs{"status", "ok"}, attrs{"kinds", "bill"},
			attrs{"id", numberID, "queue", queueName, "kind", "bill", "attempt", 1})},
		{"sarama", system("kafka", "contrib/otelsarama", byParent, slices.Concat(partition, attrs{"messaging.message.id", numberTextID}), nil)},
		{"servicebus-dotnet", system("servicebus", "Azure.Messaging.ServiceBus.Message", byLink, nil, nil).with(func(s *shape) {
			s.steps[0].name, s.steps[1].name = "Message", "ServiceBusProcessor.ProcessMessage"
		})},
		{"sidekiq", system("sidekiq", "OpenTelemetry::Instrumentation::Sidekiq", byLink, id, nil)},
	}
}

// webTraffic has no messaging span.
func webTraffic() shape {
	return shape{steps: []step{{scope: "net/http", name: "GET /orders", kind: ptrace.SpanKindServer, tie: untied, attrs: attrs{
		"http.request.method", "GET", "http.route", "/orders/{id}", "http.response.status_code", 200, "url.path", "/orders/7",
		"url.scheme", "https", "user_agent.original", "curl/8", "client.address", "192.0.2.9", "network.protocol.version", "1.1",
		"server.address", "shop.internal", "server.port", 443,
	}}}}
}
