package profile_test

import "testing"

// These spans are written after each library's source. They cover the libraries that have no recording,
// and the cases that the recordings lack.

func TestJavaScriptLibraries(t *testing.T) {
	bullmq := func(operation string, pairs ...any) attrs {
		return with(attrs{"bullmq.queue.name": "q", "bullmq.queue.operation": operation, "bullmq.job.id": "1"}, pairs...)
	}
	const lostLock = "exception=Missing lock for job 1. moveToFinished"
	checkReadings(t, "", []reading{
		{"BullMQ: succeeded without the lock", span{attrs: bullmq("process"), events: []string{lostLock, lostLock}}, "processed completed bullmq/q id=1"},
		{"BullMQ: failed for the last time without the lock", span{attrs: bullmq("process"), events: []string{lostLock}}, "processed retry bullmq/q id=1"},
		{"BullMQ: put off by its handler", span{attrs: bullmq("process")}, "processed retry bullmq/q id=1"},
		{"BullMQ: a fail that took no effect", span{attrs: bullmq("fail"), events: []string{lostLock}}, ""},
		{"BullMQ: stalled jobs", span{attrs: bullmq("moveStalledJobsToWait", "bullmq.worker.stalled.jobs", []any{"4", "5"})},
			"queued bullmq/q id=4; queued bullmq/q id=5"},
		{"BullMQ: a scheduler's job", span{attrs: bullmq("add", "bullmq.job.scheduler.id", "s")}, "accepted bullmq/q id=1 deferred"},
		{"BullMQ: a flow's node", span{attrs: bullmq("addNode")}, "accepted bullmq/q id=1 create deferred"},
	})
}

func TestGoLibraries(t *testing.T) {
	const river = "github.com/riverqueue/rivercontrib/otelriver"
	job := attrs{"id": 7, "queue": "q", "kind": "mail", "attempt": 1}
	subscribe := attrs{"messaging.system": "gcp_pubsub", destKey: "sub", idKey: "m", "code.function": "receive", countKey: 3}
	checkReadings(t, "", []reading{
		{"River: a skipped duplicate", span{scope: river, kind: producer, attrs: attrs{"kinds": []any{"mail"}, "unique_skipped_as_duplicate_count": 1}},
			"accepted unknown river/ key=mail from billing count=-1"},
		{"River: snoozed", span{scope: river, kind: consumer, attrs: with(job, "snooze", true)}, "processed retry river/q key=mail id=7 attempt=1"},
		{"River: cancelled", span{scope: river, kind: consumer, attrs: with(job, "cancel", true), failure: "x"},
			"processed cancelled river/q key=mail id=7 attempt=1"},
		{"Pub/Sub: expired", span{scope: "cloud.google.com/go/pubsub", attrs: with(subscribe, "messaging.gcp_pubsub.result", "expired")},
			"processed retry gcp_pubsub/sub id=m"},
		{"Pub/Sub: an exactly-once ack failed", span{scope: "cloud.google.com/go/pubsub/v2", attrs: subscribe, failure: "x"}, "processed retry gcp_pubsub/sub id=m"},
		{"Sarama: the id is an offset", span{scope: "github.com/dnwe/otelsarama", kind: consumer, attrs: attrs{
			"messaging.system": "kafka", destKey: "t", oldOp: "receive", idKey: "5", "messaging.kafka.source.partition": 1,
		}}, "processed delivered kafka/t group=billing partition=1 id=1:5 offset=5"},
	})
}

func TestPythonLibraries(t *testing.T) {
	const prefix = "opentelemetry.instrumentation."
	run := attrs{"celery.action": "run", oldDest: "q", "messaging.message_id": "t", "celery.task_name": "mail"}
	kafka := attrs{"messaging.system": "kafka", oldDest: "a.b", "messaging.kafka.partition": 1}
	sqs := attrs{"messaging.system": "aws.sqs", oldDest: "q"}
	checkReadings(t, "", []reading{
		{"Celery: an expected exception is a failure too", span{attrs: with(run, "celery.state", "FAILURE", "celery.retries", 2)},
			"processed dead_lettered celery/q key=mail id=t attempt=3"},
		{"Celery: run in place", span{attrs: with(run, "celery.delivery_info", "{'is_eager': True}")}, ""},
		{"aio-pika: a send is not temporary", span{scope: prefix + "aio_pika", kind: producer, attrs: attrs{
			"messaging.system": "rabbitmq", oldDest: "x,k", "messaging.temp_destination": true,
		}}, "accepted rabbitmq/x,k"},
		{"boto3sqs: a rejected entry", span{scope: prefix + "boto3sqs", kind: producer, attrs: sqs}, "accepted refused aws_sqs/q"},
		{"botocore: the same send again", span{scope: prefix + "botocore", kind: client, attrs: with(sqs, idKey, "m")}, ""},
		{"confluent-kafka: a topic with dots", span{scope: prefix + "confluent_kafka", kind: consumer, attrs: with(kafka, oldOp, "process", idKey, "a.b.1.9")},
			"processed delivered kafka/a.b group=billing partition=1 id=1:9 offset=9"},
		{"confluent-kafka: an error", span{scope: prefix + "confluent_kafka", kind: consumer, attrs: attrs{"messaging.system": "kafka", oldOp: "process"}}, ""},
		{"kafka-python: a guessed partition", span{scope: prefix + "kafka", version: "0.65b0", kind: producer, attrs: kafka}, "accepted kafka/a.b"},
		{"kafka-python: the true partition", span{scope: prefix + "kafka", version: "0.66b0", kind: producer, attrs: kafka}, "accepted kafka/a.b partition=1"},
		{"aiokafka: a guessed partition", span{scope: prefix + "aiokafka", kind: producer, attrs: kafka}, "accepted kafka/a.b"},
	})
}

func TestRubyAndElixirLibraries(t *testing.T) {
	activeJob := attrs{"messaging.system": "active_job", oldDest: "q", idKey: "j"}
	insert := attrs{"messaging.system": "oban", destKey: "q", typeKey: "create", nameKey: "send"}
	process := attrs{"messaging.system": "oban", destKey: "q", typeKey: "process", "oban.job.job_id": 7, idKey: 7, "oban.job.max_attempts": 3}
	checkReadings(t, "", []reading{
		{"Active Job: discarded", span{name: "q discard", kind: internal, attrs: activeJob, failure: "x"}, "settled cancelled active_job/q id=j"},
		{"Oban: an insert", span{kind: producer, attrs: with(insert, "oban.job.job_id", 7)}, "accepted oban/q id=7"},
		{"Oban: a refused insert", span{kind: producer, attrs: insert}, "accepted refused oban/q"},
		{"Oban: insert_all", span{kind: producer, attrs: attrs{"messaging.system": "oban", typeKey: "create", countKey: 4}}, "accepted oban/ count=4"},
		{"Oban: no error may be a snooze", span{kind: consumer, attrs: with(process, "oban.job.attempt", 1, "oban.job.scheduled_at", "2026-07-27T11:59:00.000000Z")},
			"processed delivered oban/q id=7 attempt=1 eligible=-1m0s"},
		{"Oban: failed", span{kind: consumer, attrs: with(process, "oban.job.attempt", 2), failure: "x"}, "processed retry oban/q id=7 attempt=2"},
		{"Oban: failed for the last time", span{kind: consumer, attrs: with(process, "oban.job.attempt", 3), failure: "x"},
			"processed dead_lettered oban/q id=7 attempt=3"},
	})
}

func TestJavaAgent(t *testing.T) {
	const kafkaScope, rabbitScope, sqsScope = "io.opentelemetry.kafka-clients-0.11", "io.opentelemetry.rabbitmq-2.7", "io.opentelemetry.aws-sdk-2.2"
	kafka := attrs{"messaging.system": "kafka", destKey: "t", "messaging.destination.partition.id": "0", "messaging.kafka.message.offset": 5}
	jms := attrs{"messaging.system": "jms", destKey: "q", idKey: "ID:1"}
	rabbit := attrs{"messaging.system": "rabbitmq", destKey: "x", "messaging.rabbitmq.destination.routing_key": "k"}
	sqs := attrs{"messaging.system": "aws_sqs", destKey: "q"}
	checkReadings(t, "", []reading{
		{"Kafka: publish", span{scope: kafkaScope, kind: producer, attrs: with(kafka, oldOp, "publish")}, "accepted kafka/t partition=0 id=0:5"},
		{"Kafka: acks=0", span{scope: kafkaScope, kind: producer, attrs: with(kafka, "messaging.kafka.message.offset", -1, "messaging.destination.partition.id", "-1")},
			"accepted kafka/t"},
		{"Kafka: process", span{scope: kafkaScope, kind: consumer, attrs: with(kafka, oldOp, "process", "messaging.kafka.consumer.group", "g")},
			"processed delivered kafka/t group=g partition=0 id=0:5 offset=5"},
		{"Kafka: a poll is no second delivery", span{scope: kafkaScope, kind: client, attrs: with(kafka, typeKey, "receive"), links: []link{{to: 1}}},
			"sign kafka/t group=billing"},
		{"Spring Kafka: a batch shows its outcome", span{
			scope: "io.opentelemetry.spring-kafka-2.7", kind: consumer, failure: "x",
			attrs: attrs{"messaging.system": "kafka", destKey: "t", typeKey: "process", countKey: 1, "messaging.destination.partition.id": "3"},
			links: []link{{to: 1, attrs: attrs{"messaging.kafka.offset": 8}}},
		}, "processed retry kafka/t group=billing partition=3 id=3:8 link=1 offset=8"},
		{"JMS: a listener", span{scope: "io.opentelemetry.jms-3.0", kind: consumer, attrs: with(jms, oldOp, "process")},
			"processed delivered jms/q id=ID:1"},
		{"JMS: a subscription's listener", span{scope: "io.opentelemetry.jms-3.0", kind: consumer, attrs: with(jms, typeKey, "process", "messaging.destination.subscription.name", "s")},
			"processed completed jms/q group=s id=ID:1"},
		{"Spring Rabbit: no queue is named", span{scope: "io.opentelemetry.spring-rabbit-1.0", kind: consumer, attrs: attrs{"messaging.system": "rabbitmq", destKey: "k", oldOp: "process"}},
			"processed delivered rabbitmq/k"},
		{"JMS: receive", span{scope: "io.opentelemetry.jms-1.1", kind: consumer, attrs: with(jms, oldOp, "receive")},
			"processed delivered jms/q id=ID:1"},
		{"RabbitMQ: process", span{scope: rabbitScope, name: "q process", kind: consumer, attrs: with(rabbit, oldOp, "process")},
			"processed delivered rabbitmq/x queue=q key=k"},
		{"RabbitMQ: process, opted in", span{scope: rabbitScope, name: "process x:k:q", kind: consumer, attrs: with(rabbit, typeKey, "process", destKey, "x:k:q")},
			"processed delivered rabbitmq/x:k:q queue=q key=k"},
		{"RabbitMQ: a nack in the handler", span{scope: rabbitScope, name: "basic.nack", kind: client, parent: 1, attrs: attrs{"messaging.system": "rabbitmq"}},
			"settled retry rabbitmq/"},
		{"RabbitMQ: another call", span{scope: rabbitScope, name: "queue.declare", kind: client, attrs: attrs{"messaging.system": "rabbitmq"}}, ""},
		{"SQS: a batch send", span{scope: sqsScope, kind: producer, attrs: with(sqs, oldOp, "publish", "rpc.method", "SendMessageBatch")}, "accepted aws_sqs/q count=-1"},
		{"SQS: a batch send, opted in", span{scope: sqsScope, kind: producer, attrs: with(sqs, typeKey, "send", "rpc.method", "SendMessageBatch", countKey, 4)},
			"accepted aws_sqs/q count=4"},
		{"SQS: process", span{scope: sqsScope, kind: consumer, attrs: with(sqs, oldOp, "process", idKey, "m")}, "processed delivered aws_sqs/q id=m"},
	})
}

func TestDotNetLibraries(t *testing.T) {
	bus := func(name, path string) span {
		return span{
			scope: "Azure.Messaging.ServiceBus.ServiceBusReceiver", name: name, kind: client,
			attrs: attrs{"messaging.system": "servicebus", destKey: path}, links: []link{{to: 1}},
		}
	}
	transit := func(name string, kind attrs) span {
		return span{scope: "MassTransit", name: name, kind: producer, attrs: kind}
	}
	const transitID = "messaging.masstransit.message_id"
	checkReadings(t, "", []reading{
		{"Service Bus: a message", bus("Message", "t"), "accepted servicebus/t create"},
		{"Service Bus: scheduled", bus("ServiceBusSender.Schedule", "t"), "accepted servicebus/t link=1 deferred"},
		{"Service Bus: a subscription", bus("ServiceBusReceiver.Receive", "t/Subscriptions/s"), "leased servicebus/t group=s link=1"},
		{"Service Bus: a peek", bus("ServiceBusReceiver.Peek", "q"), ""},
		{"Service Bus: a session's handler", bus("ServiceBusSessionProcessor.ProcessSessionMessage", "q"), "processed completed servicebus/q link=1"},
		{"Service Bus: abandoned", bus("ServiceBusReceiver.Abandon", "q"), "settled retry servicebus/q link=1"},
		{"Service Bus: dead-lettered", bus("ServiceBusReceiver.DeadLetter", "q"), "settled dead_lettered servicebus/q link=1"},
		{"Service Bus: the dead-letter queue", bus("ServiceBusReceiver.Receive", "q/$DeadLetterQueue"), ""},
		{"RabbitMQ.Client: deliver", span{scope: "RabbitMQ.Client.Subscriber", kind: consumer, attrs: attrs{"messaging.system": "rabbitmq", destKey: "x", typeKey: "process"}},
			"processed delivered rabbitmq/x"},
		{"MassTransit: send", transit("Order send", attrs{oldOp: "send", "messaging.system": "rabbitmq", destKey: "Shop:Order", transitID: "m"}),
			"accepted masstransit/Shop:Order id=m"},
		{"MassTransit: the outbox", transit("outbox send", attrs{oldOp: "send", transitID: "m"}), ""},
		{"MassTransit: receive", transit("orders receive", attrs{oldOp: "receive", destKey: "orders", idKey: "other"}), "processed completed masstransit/orders"},
		{"MassTransit: one of its consumers", transit("orders process", attrs{oldOp: "process", transitID: "m"}), ""},
	})
}
