# Files are read in the order of their names. A profile comes after the one that it extends, and is tried
# before it.
profiles:
  # The work.* log events and worker metrics. What each event means is fixed; this says where its queue is.
  - name: work
    traits: [unordered, fan_out]
    fields:
      system: [messaging.system, resource:messaging.system]
      namespace: [resource:work.namespace]
      destination: [messaging.destination.name, resource:messaging.destination.name]
      group: [messaging.consumer.group.name, resource:messaging.consumer.group.name]
      worker: [resource:work.worker.id, service.instance.id, resource:service.instance.id, resource:host.name]
      id: [messaging.message.id]
    metrics:
      - {name: work.worker.slots, gives: slots}
      - {name: work.worker.active, gives: active}

  # Every generation of the messaging conventions.
  - name: messaging
    advice: >-
      Set messaging.message.id or work.id on both sides, and work.eligible_at on the send of delayed work.
    traits: [fan_out, hides_backoff]
    match:
      has: [messaging.system, messaging.operation.type, messaging.operation, messaging.operation.name,
            messaging.destination.name, messaging.destination]
    fields:
      system: [messaging.system]
      namespace: [resource:work.namespace]
      destination: [messaging.destination.name, messaging.destination, messaging.source.name, messaging.destination.template]
      group: [messaging.consumer.group.name, messaging.destination.subscription.name, messaging.kafka.consumer.group,
              messaging.kafka.consumer_group, messaging.rocketmq.client_group, messaging.eventhubs.consumer.group,
              messaging.servicebus.destination.subscription_name, messaging.nats.consumer.group]
      partition: [messaging.destination.partition.id, messaging.kafka.destination.partition,
                  messaging.kafka.source.partition, messaging.kafka.partition]
      id: [messaging.message.id, messaging.message_id]
      count: [messaging.batch.message_count]
    rules:
      - name: temporary destination
        when:
          attributes:
            messaging.destination.temporary|messaging.destination.anonymous|messaging.temp_destination|messaging.source.temporary: true
        operation: ignore
      - name: peek
        when: {attributes: {messaging.operation.name: [peek, browse]}}
        operation: ignore

      # Lease extensions and settlements are told apart by name, whatever their type.
      - name: extend lease
        when:
          attributes:
            messaging.operation.name: [modack, renew, renew_message_lock, extend, extend_lease, in_progress, progress,
                                       touch, change_visibility]
        operation: renew
      - name: return
        when:
          any:
            - attributes: {messaging.operation.name: [nack, nak, abandon, release, requeue, retry, defer, rollback]}
            - attributes: {messaging.servicebus.disposition_status: [abandon, defer]}
        operation: settle
        outcome: retry
      - name: dead letter
        when:
          any:
            - attributes: {messaging.operation.name: [dead_letter, deadletter, dead-letter, reject, term, terminate]}
            - attributes: {messaging.servicebus.disposition_status: dead_letter}
        operation: settle
        outcome: dead_lettered
      - name: acknowledge
        when:
          attributes: {messaging.operation.name: [ack, acknowledge, complete, delete, commit]}
        operation: settle

      - {when: {attributes: {messaging.operation.type|messaging.operation: create}}, operation: create}
      - name: scheduled send
        when: {attributes: {messaging.operation.name: schedule}}
        operation: send
        flags: [deferred]
      - {when: {attributes: {messaging.operation.type|messaging.operation: [send, publish]}}, operation: send}
      - {when: {attributes: {messaging.operation.type|messaging.operation: receive}}, operation: receive}
      - {when: {attributes: {messaging.operation.type|messaging.operation: [process, deliver]}}, operation: process}
      - {when: {attributes: {messaging.operation.type|messaging.operation: settle}}, operation: settle}

      # With no type, the name or the span's kind must do. The oldest conventions gave a send no operation.
      - {name: create by name, when: {attributes: {messaging.operation.name: create}}, operation: create}
      - {name: send by name, when: {attributes: {messaging.operation.name: [send, publish]}}, operation: send}
      - {name: receive by name, when: {attributes: {messaging.operation.name: [receive, poll, fetch]}}, operation: receive}
      - {name: process by name, when: {attributes: {messaging.operation.name: [process, deliver, consume]}}, operation: process}
      - {name: settle by name, when: {attributes: {messaging.operation.name: settle}}, operation: settle}
      - {name: send by kind, when: {kind: producer}, operation: send}
      - {name: receive by span name, when: {kind: consumer, name: ["* receive", "receive *"]}, operation: receive}
      - {name: process by span name, when: {kind: consumer, name: ["* process", "process *"]}, operation: process}
      - name: delivery with no operation
        when:
          kind: consumer
          has: [messaging.message.id, messaging.message_id, work.id]
          none: [{has: [messaging.operation.type, messaging.operation, messaging.operation.name]}]
        operation: process
        outcome: delivered
      - {name: other consumer span, when: {kind: consumer}, operation: sign}
