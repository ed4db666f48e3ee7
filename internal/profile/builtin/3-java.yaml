profiles:
  - name: java-kafka
    extends: kafka
    # A process span follows the iterator over the records, and never has an error.
    traits: [fan_out, log, hides_outcome, hides_backoff, names_alike]
    match: {scope: io.opentelemetry.kafka-clients-*}
    rules:
      # Each record has a process span as well, from this library or from a framework's.
      - {name: poll, when: {attributes: {messaging.operation.type|messaging.operation: receive}}, operation: sign}

  - name: java-jms
    extends: jms
    match: {scope: [io.opentelemetry.jms-*, io.opentelemetry.spring-jms-*]}
    rules:
      # No acknowledgement has a span.
      - name: receive
        when: {attributes: {messaging.operation.type|messaging.operation: receive}}
        operation: receive
        outcome: delivered

  - name: java-rabbitmq
    extends: rabbitmq
    advice: >-
      Acknowledge inside the handler, so that the ack has the delivery as its parent. Add the rabbitmq receiver.
    # The handler may only pass the message on to another thread, as Spring's does.
    traits: [fan_out, hides_outcome, hides_backoff]
    match: {scope: io.opentelemetry.rabbitmq-*}
    fields:
      queue: ["span:name ~ {} process", "span:name ~ {} receive", "messaging.destination.name ~ *:{}"]
    rules:
      - {name: basic.ack, when: {name: basic.ack}, operation: settle, outcome: completed}
      - {name: basic.nack, when: {name: [basic.nack, basic.reject]}, operation: settle, outcome: retry}
      - name: other channel call
        when: {kind: client, none: [{has: [messaging.operation, messaging.operation.name]}]}
        operation: ignore

  - name: spring-rabbit
    extends: rabbitmq
    advice: Set otel.semconv-stability.opt-in=messaging, so that a listener's span names its queue.
    match: {scope: io.opentelemetry.spring-rabbit-*}
    rules:
      # By default the destination is the routing key, so a second success may be another queue's.
      - name: process in an unnamed queue
        when: {kind: consumer, error: false, none: [{has: [messaging.operation.name]}]}
        operation: process
        outcome: delivered

  - name: java-sqs
    extends: sqs
    # A process span follows the iterator over the messages, and never has an error.
    traits: [hides_outcome, hides_backoff, dead_letters_at_max, names_alike]
    match: {scope: io.opentelemetry.aws-sdk-*, attributes: {messaging.system: [aws_sqs, AmazonSQS]}}
    rules:
      - {name: poll, when: {attributes: {messaging.operation.type|messaging.operation: receive}}, operation: sign}
      - {name: batch delete, when: {values: ["rpc.method ~ *DeleteMessageBatch"]}, operation: sign}
