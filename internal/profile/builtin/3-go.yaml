profiles:
  - name: pubsub-go
    extends: gcp-pubsub
    match: {scope: ["cloud.google.com/go/pubsub", "cloud.google.com/go/pubsub/*"]}
    rules:
      # This span lasts until the broker has answered, so it is the whole send.
      - {name: create, when: {kind: producer}, operation: send, flags: [ignore_links]}
      # A delivery is read from its subscribe span, which has the producer as its parent, and the result.
      - name: acked
        when: {attributes: {messaging.gcp_pubsub.result: acked}}
        operation: process
        outcome: completed
        flags: [ignore_links]
        fields: {count: []}
      - name: not acked
        when: {any: [{has: [messaging.gcp_pubsub.result]}, {attributes: {code.function: receive}, error: true}]}
        operation: process
        outcome: retry
        flags: [ignore_links]
        fields: {count: []}
      - name: subscriber
        when: {any: [{kind: consumer}, {attributes: {code.function: [receive, sendAck, sendModAck]}}]}
        operation: sign
      - {name: other, operation: ignore}

  - name: river
    system: river
    advice: >-
      Set EnableTracePropagation in otelriver, without which nothing joins a job to its insert. Add the work_snapshot
      receiver with the river preset: an insert shows no id, queue, count or delay.
    traits: [hides_backoff, dead_letters_at_max, transactional]
    match: {scope: github.com/riverqueue/rivercontrib/otelriver}
    fields:
      namespace: [resource:work.namespace]
      destination: [queue]
      key: [kind, kinds]
      sender: [resource:service.name]
      id: [id]
      attempt: [attempt]
      enqueued_at: [created_at]
      eligible_at: [scheduled_at]
    rules:
      - name: insert with skipped duplicates
        when:
          kind: producer
          has: [unique_skipped_as_duplicate_count]
          none: [{attributes: {unique_skipped_as_duplicate_count: 0}}]
        operation: send
        outcome: unknown
        flags: [hidden_batch]
      - {name: insert, when: {kind: producer}, operation: send, flags: [hidden_batch]}
      - {name: cancelled, when: {kind: consumer, attributes: {cancel: true}}, operation: process, outcome: cancelled}
      - {name: snoozed, when: {kind: consumer, attributes: {snooze: true}}, operation: process, outcome: retry}
      - {name: work, when: {kind: consumer}, operation: process}

  - name: sarama
    extends: kafka
    traits: [fan_out, log, hides_outcome, hides_backoff, names_alike]
    match: {scope: "*/otelsarama"}
    fields:
      # Its message id is the bare offset, which repeats from one partition to the next.
      id: []
      offset: [messaging.message.id, messaging.message_id]
