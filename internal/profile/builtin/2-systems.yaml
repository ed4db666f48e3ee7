# The conventions, with what is particular to each broker.
profiles:
  - name: kafka
    extends: messaging
    system: kafka
    advice: >-
      Record messaging.consumer.group.name on consumer spans. Add the kafka_metrics receiver, with its consumers
      scraper, so that a group without lag shows what it skipped.
    traits: [fan_out, log, hides_backoff, names_alike]
    match: {attributes: {messaging.system: kafka}}
    fields:
      offset: [messaging.kafka.offset, messaging.kafka.message.offset]
    metrics:
      - name: kafka.consumer_group.lag_sum
        gives: depth
        fields: {destination: [topic], group: [group]}

  - name: rabbitmq
    extends: messaging
    system: rabbitmq
    advice: >-
      Set a message id when publishing. Add the rabbitmq receiver, so that an empty queue shows what never came.
    match: {attributes: {messaging.system: rabbitmq}}
    fields:
      # The current conventions name a consumer's destination {exchange}:{routing key}:{queue}, less repeats.
      queue: ["messaging.destination.name ~ *:{}", messaging.source.name]
      key: [messaging.rabbitmq.destination.routing_key, messaging.rabbitmq.routing_key]
    rules:
      # The requeue flag is not recorded, so a rejected message may come again.
      - {name: reject, when: {attributes: {messaging.operation.name: reject}}, operation: settle, outcome: retry}
    metrics:
      # One point for ready messages and one for unacknowledged ones.
      - name: rabbitmq.message.current
        gives: depth
        parts: 2
        fields: {destination: [resource:rabbitmq.queue.name], queue: []}

  - name: sqs
    extends: messaging
    system: aws_sqs
    system_aliases: [aws.sqs, AmazonSQS]
    advice: Report work.settled when the application deletes a message, with its message id as work.id.
    traits: [hides_backoff, dead_letters_at_max, names_alike]
    match: {attributes: {messaging.system: [aws_sqs, aws.sqs, AmazonSQS]}}
    rules:
      - name: batch send
        when: {kind: producer, attributes: {rpc.method: [SendMessageBatch, SQS/SendMessageBatch, Sqs/SendMessageBatch]}}
        operation: send
        flags: [hidden_batch]

  - name: sns
    extends: messaging
    system: aws.sns
    system_aliases: [aws_sns]
    match: {attributes: {messaging.system: [aws.sns, aws_sns]}}
    rules:
      - name: batch publish
        when: {kind: producer, attributes: {rpc.method: [PublishBatch, SNS/PublishBatch, Sns/PublishBatch]}}
        operation: send
        flags: [hidden_batch]

  - name: gcp-pubsub
    extends: messaging
    system: gcp_pubsub
    advice: >-
      Give the subscription a dead-letter policy, so that attempts are numbered, and set max_attempts to match it.
    traits: [fan_out, hides_backoff, dead_letters_at_max]
    match: {attributes: {messaging.system: gcp_pubsub}}
    fields:
      attempt: [messaging.gcp_pubsub.message.delivery_attempt]

  - name: jms
    extends: messaging
    system: jms
    advice: >-
      Opt in to the current messaging conventions (otel.semconv-stability.opt-in=messaging in the Java agent), which
      name a topic's subscription. On a queue, set messaging.destination.kind to queue.
    traits: [fan_out, hides_backoff, dead_letters_at_max, names_alike]
    match: {attributes: {messaging.system: jms}}
    rules:
      # The destination may be a topic, and then a second success is another subscriber's, not a duplicate.
      - name: process by an unnamed subscriber
        when:
          attributes: {messaging.operation.type|messaging.operation: process}
          error: false
          none:
            - has: [messaging.destination.subscription.name, messaging.consumer.group.name]
            - attributes: {messaging.destination.kind|messaging.destination_kind: queue}
        operation: process
        outcome: delivered

  - name: servicebus
    extends: messaging
    system: servicebus
    advice: Set lease to the entity's lock duration, and max_attempts to its maximum delivery count.
    traits: [fan_out, hides_backoff, dead_letters_at_max]
    match: {attributes: {messaging.system: servicebus}}
    fields:
      destination: ["messaging.destination.name ~ {}/Subscriptions/*", "messaging.source.name ~ {}/Subscriptions/*",
                    messaging.destination.name, messaging.source.name]
      group: [messaging.destination.subscription.name, messaging.servicebus.destination.subscription_name,
              "messaging.destination.name ~ */Subscriptions/{}", "messaging.source.name ~ */Subscriptions/{}"]
      attempt: [messaging.servicebus.message.delivery_count]
      enqueued_at: [messaging.servicebus.message.enqueued_time]
