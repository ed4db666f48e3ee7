profiles:
  - name: bullmq
    system: bullmq
    advice: >-
      Add the work_snapshot receiver with the bullmq preset: spans show neither delays nor the members of addBulk.
    traits: [hides_backoff, names_alike]
    # The application chooses the scope's name.
    match: {has: [bullmq.queue.operation]}
    fields:
      namespace: [resource:work.namespace]
      destination: [bullmq.queue.name]
      id: [bullmq.job.id]
      attempt: [bullmq.job.attempts.made]
    rules:
      - name: scheduled add
        when: {attributes: {bullmq.queue.operation: add}, has: [bullmq.job.scheduler.id]}
        operation: send
        flags: [deferred]
      # A scheduler that made no job gives no id.
      - name: add
        when: {attributes: {bullmq.queue.operation: add}, any: [{has: [bullmq.job.id]}, {error: true}]}
        operation: send
      # A node of a flow may wait for its children, and the span ends before the flow is stored.
      - name: addNode
        when: {attributes: {bullmq.queue.operation: addNode}}
        operation: create
        flags: [deferred]
      - name: addBulk
        when: {attributes: {bullmq.queue.operation: addBulk}}
        operation: send
        fields: {count: [bullmq.job.bulk.count]}
      - name: completed
        when: {attributes: {bullmq.queue.operation: process}, values: [event:job completed]}
        operation: process
        outcome: completed
      # The handler succeeded, and the worker could neither complete the job nor, after that, fail it.
      - name: completed without the lock
        when:
          attributes: {bullmq.queue.operation: process}
          all: [{values: ["exception:1 ~ *moveToFinished*"]}, {values: [exception:2]}]
          none: [{values: [event:job failed]}]
        operation: process
        outcome: completed
      # Failed, rate-limited, or put off by its handler.
      - name: not completed
        when: {attributes: {bullmq.queue.operation: process}}
        operation: process
        outcome: retry
      - name: fail
        when: {attributes: {bullmq.queue.operation: fail}, none: [{values: [event:exception]}]}
        operation: settle
        outcome: dead_lettered
      - name: stalled jobs
        when: {attributes: {bullmq.queue.operation: moveStalledJobsToWait}, has: [bullmq.worker.stalled.jobs]}
        operation: requeue
        fields: {ids: [bullmq.worker.stalled.jobs]}
      - name: extendLocks
        when: {attributes: {bullmq.queue.operation: extendLocks}, has: [bullmq.worker.jobs.to.extend.locks]}
        operation: renew
        fields: {ids: [bullmq.worker.jobs.to.extend.locks]}
      - name: worker timer
        when: {attributes: {bullmq.queue.operation: [moveStalledJobsToWait, startStalledCheckTimer, getNextJob]}}
        operation: poll
      - {name: other, operation: ignore}

  - name: amqplib
    extends: rabbitmq
    match: {scope: "@opentelemetry/instrumentation-amqplib"}
    fields:
      queue: ["span:name ~ {} process"]
    rules:
      - name: rejected for good
        when: {kind: consumer, values: ["span:status ~ * without requeue"]}
        operation: process
        outcome: dead_lettered

  - name: aws-sdk-js
    extends: sqs
    traits: [hides_outcome, hides_backoff, dead_letters_at_max, names_alike]
    match: {scope: "@opentelemetry/instrumentation-aws-sdk", attributes: {messaging.system: [aws_sqs, aws.sqs]}}
    rules:
      # These name no message, and their parent is the whole receive.
      - name: delete
        when: {attributes: {rpc.method: [DeleteMessage, DeleteMessageBatch, ChangeMessageVisibility, ChangeMessageVisibilityBatch]}}
        operation: sign
      - {name: other call, when: {kind: client}, operation: ignore}

  - name: kafkajs
    extends: kafka
    match: {scope: "@opentelemetry/instrumentation-kafkajs"}
