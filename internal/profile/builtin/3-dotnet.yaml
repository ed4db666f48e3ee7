profiles:
  - name: servicebus-dotnet
    extends: servicebus
    advice: >-
      Turn on the switch Azure.Experimental.EnableActivitySource. Set lease to the entity's lock duration, and
      max_attempts to its maximum delivery count.
    match: {scope: Azure.Messaging.ServiceBus*}
    rules:
      # Reading a dead-letter queue is no part of the first queue's work.
      - name: dead-letter queue
        when: {values: ["messaging.destination.name ~ */$*DeadLetterQueue", "messaging.source.name ~ */$*DeadLetterQueue"]}
        operation: ignore
      - {name: message, when: {name: Message}, operation: create}
      - {name: send, when: {name: ServiceBusSender.Send}, operation: send}
      - {name: schedule, when: {name: ServiceBusSender.Schedule}, operation: send, flags: [deferred]}
      - {name: receive, when: {name: [ServiceBusReceiver.Receive, ServiceBusReceiver.ReceiveDeferred]}, operation: receive}
      - {name: process, when: {name: "*Processor.Process*Message"}, operation: process}
      - {name: complete, when: {name: ServiceBusReceiver.Complete}, operation: settle, outcome: completed}
      - {name: abandon, when: {name: [ServiceBusReceiver.Abandon, ServiceBusReceiver.Defer]}, operation: settle, outcome: retry}
      - {name: dead letter, when: {name: ServiceBusReceiver.DeadLetter}, operation: settle, outcome: dead_lettered}
      - {name: renew lock, when: {name: "*Receiver.Renew*Lock"}, operation: renew}
      - {name: other, operation: ignore}

  - name: rabbitmq-dotnet
    extends: rabbitmq
    advice: Set MessageId when publishing, and report work.settled beside each ack and nack, which have no spans.
    traits: [fan_out, hides_outcome, hides_backoff]
    match: {scope: RabbitMQ.Client.*}

  - name: masstransit
    extends: messaging
    # Only a send names the transport.
    system: masstransit
    advice: Watch the _error queues as well. A faulted message that is moved there counts as completed.
    match: {scope: MassTransit}
    fields:
      key: [messaging.rabbitmq.destination.routing_key]
      id: [messaging.masstransit.message_id]
    rules:
      # The outbox sends the message again, with a destination.
      - {name: outbox, when: {name: "outbox *"}, operation: ignore}
      - {name: send, when: {attributes: {messaging.operation: send}}, operation: send}
      # This span encloses every consumer of the message, their retries, and the acknowledgement.
      - {name: receive, when: {attributes: {messaging.operation: receive}}, operation: process}
      - {name: other, operation: ignore}
