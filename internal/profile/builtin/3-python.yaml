profiles:
  - name: celery
    system: celery
    advice: >-
      Put work.eligible_at on the publish span of tasks with a countdown or an eta, which it does not show. Flush
      spans when a pool process exits (worker_process_shutdown), or its last tasks look lost.
    traits: [hides_backoff, names_alike]
    match: {has: [celery.action]}
    fields:
      namespace: [resource:work.namespace]
      destination: [messaging.destination, messaging.destination.name]
      key: [celery.task_name]
      id: [messaging.message.id, messaging.message_id]
      attempts_before: [celery.retries, "text:0"]
      eligible_at: [celery.eta]
    rules:
      - {name: publish, when: {attributes: {celery.action: apply_async}}, operation: send}
      - {name: run in place, when: {values: ["celery.delivery_info ~ *'is_eager': True*"]}, operation: ignore}
      - {name: retry, when: {attributes: {celery.state: [RETRY, REJECTED]}}, operation: process, outcome: retry}
      # A task that is to run again says RETRY, so a failure is final.
      - {name: failure, when: {attributes: {celery.state: FAILURE}}, operation: process, outcome: dead_lettered}
      - {name: ignored, when: {attributes: {celery.state: [IGNORED, REVOKED]}}, operation: process, outcome: cancelled}
      - {name: run, when: {attributes: {celery.action: run}}, operation: process}

  - name: pika
    extends: rabbitmq
    advice: >-
      Set message_id when publishing, and report work.settled beside each ack and nack, which have no spans.
    traits: [fan_out, hides_outcome, hides_backoff]
    match: {scope: [opentelemetry.instrumentation.pika*, opentelemetry.instrumentation.aio_pika*]}
    rules:
      # Every send is marked as temporary, which is not so.
      - {name: send, when: {kind: producer}, operation: send}
      # This span wraps the callback, and is made only for a message.
      - {name: callback, when: {kind: consumer}, operation: process}

  - name: boto3sqs
    extends: sqs
    advice: >-
      Delete messages one at a time: delete_message_batch ends only its first message's span, so the others look lost.
    match: {scope: opentelemetry.instrumentation.boto3sqs}
    rules:
      - name: rejected batch entry
        when: {kind: producer, error: false, none: [{has: [messaging.message.id, messaging.message_id, work.id]}]}
        operation: send
        outcome: refused
      - {name: poll, when: {attributes: {messaging.operation: receive}}, operation: poll}

  - name: botocore-sqs
    extends: sqs
    advice: Add the boto3sqs instrumentation. This one names only the first message of a call, and passes no context on.
    match: {scope: opentelemetry.instrumentation.botocore*, attributes: {messaging.system: [aws.sqs, aws_sqs]}}
    rules:
      - {name: call, operation: ignore}

  - name: confluent-kafka
    extends: kafka
    advice: >-
      Consume with poll(), since consume() shows no offsets. Add the kafka_metrics receiver, with its consumers scraper.
    traits: [fan_out, log, hides_outcome, hides_backoff, names_alike]
    match: {scope: opentelemetry.instrumentation.confluent_kafka}
    fields:
      # The consumer makes up the id {topic}.{partition}.{offset}.
      id: []
      offset: ["messaging.message.id ~ *.{}", "messaging.message_id ~ *.{}"]
    rules:
      - {name: recv, when: {name: recv}, operation: ignore}
      # poll() returns the client's errors as records without a topic.
      - {name: not a record, when: {kind: consumer, none: [{has: [messaging.destination]}]}, operation: ignore}

  - name: kafka-python
    extends: kafka
    advice: >-
      Iterate over the consumer, since poll() has no spans. Use the instrumentation's 0.66b0 or later, which shows a
      send's true partition.
    traits: [fan_out, log, hides_outcome, hides_backoff, names_alike]
    match: {scope: opentelemetry.instrumentation.kafka}
    rules:
      # Before 0.66 the span's partition is worked out apart from the record's: without a key, at random.
      - name: send with a guessed partition
        when:
          kind: producer
          none: [{values: ["span:scope_version ~ 0.66*", "span:scope_version ~ 0.67*", "span:scope_version ~ 0.68*",
                           "span:scope_version ~ 0.69*", "span:scope_version ~ 0.7*", "span:scope_version ~ 0.8*",
                           "span:scope_version ~ 0.9*", "span:scope_version ~ 1.*"]}]
        operation: send
        fields: {partition: []}
      - {name: record, when: {kind: consumer}, operation: process}

  - name: aiokafka
    extends: kafka
    traits: [fan_out, log, hides_outcome, hides_backoff, names_alike]
    match: {scope: opentelemetry.instrumentation.aiokafka}
    fields:
      id: []
    rules:
      # The span's partition is worked out apart from the record's: without a key, at random.
      - name: send without a key
        when: {kind: producer, none: [{has: [messaging.kafka.message.key]}]}
        operation: send
        fields: {partition: []}
      - {name: record, when: {kind: consumer, has: [messaging.kafka.message.offset, messaging.kafka.offset]}, operation: process}
      - {name: partition's batch, when: {kind: consumer, has: [messaging.destination.name]}, operation: sign}
      - {name: whole batch, when: {kind: consumer}, operation: ignore}
