profiles:
  - name: sidekiq
    extends: messaging
    system: sidekiq
    advice: >-
      Put work.eligible_at on the publish span of scheduled jobs (the job's "at"), in a client middleware: the span
      does not show it.
    traits: [hides_backoff, dead_letters_at_max, names_alike]
    match: {attributes: {messaging.system: sidekiq}}
    fields:
      key: [messaging.sidekiq.job_class]
    rules:
      - name: process
        when: {kind: consumer}
        operation: process
        # A scheduled or retried job is enqueued when it falls due.
        fields: {enqueued_at: [event:created_at], eligible_at: [event:enqueued_at]}

  - name: active-job
    extends: messaging
    system: active_job
    advice: >-
      Put work.eligible_at on the publish span of scheduled jobs. If the backend is instrumented too, each job is
      counted under both systems: set ignore on one of them.
    traits: [hides_backoff, names_alike]
    match: {attributes: {messaging.system: active_job}}
    fields:
      key: [code.namespace]
    rules:
      # These backends give each job that they run their own id. A job without one never was in a queue.
      - name: perform_now
        when:
          kind: consumer
          attributes: {messaging.active_job.adapter.name: [sidekiq, solid_queue, good_job, delayed_job, async]}
          none: [{has: [messaging.active_job.message.provider_job_id]}]
        operation: ignore
      - {name: publish, when: {kind: producer}, operation: send}
      - {name: process, when: {kind: consumer}, operation: process}
      - {name: discard, when: {name: "* discard"}, operation: settle, outcome: cancelled, flags: [ignore_error]}
      - {name: retry_stopped, when: {name: "* retry_stopped"}, operation: settle, outcome: dead_lettered, flags: [ignore_error]}
      - {name: other, operation: ignore}

  - name: oban
    extends: messaging
    system: oban
    advice: >-
      Insert through OpentelemetryOban, and add the work_snapshot receiver with the oban preset: spans show no delay,
      and a snoozed, cancelled or discarded job looks like a completed one.
    traits: [hides_outcome, hides_backoff, dead_letters_at_max, transactional]
    match: {attributes: {messaging.system: oban}}
    fields:
      key: [oban.job.worker]
      id: [oban.job.job_id, messaging.message.id]
      attempt: [oban.job.attempt]
      max_attempts: [oban.job.max_attempts]
      enqueued_at: [oban.job.inserted_at]
      eligible_at: [oban.job.scheduled_at]
    rules:
      # Its type is create, but no send follows.
      - name: insert
        when: {kind: producer, any: [{has: [oban.job.job_id, messaging.batch.message_count]}, {error: true}]}
        operation: send
      - {name: refused insert, when: {kind: producer}, operation: send, outcome: refused}
