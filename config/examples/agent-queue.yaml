# A strict ledger for an agent runtime that reports with work.* events (docs/attributes.md). It takes
# nothing on trust: the runtime must say when work may run, whether a result was checked, and what its
# queue holds. Send work.snapshot every 30 s, or add the work_snapshot receiver (docs/snapshots.md).
#
#   otelcol-workledger --config config/examples/agent-queue.yaml

extensions:
  file_storage:
    directory: ${env:WORKLEDGER_DATA:-./workledger-data}
    create_directory: true
    fsync: true
  health_check:
    endpoint: ${env:LISTEN_HOST:-localhost}:13133

receivers:
  otlp:
    protocols:
      grpc:
        endpoint: ${env:LISTEN_HOST:-localhost}:4317
      http:
        endpoint: ${env:LISTEN_HOST:-localhost}:4318
  nop:

processors:
  memory_limiter:
    check_interval: 1s
    limit_mib: 1536
    spike_limit_mib: 256
  work_ledger:
    storage: file_storage
    status:
      # The page shows work ids to anyone who can reach it.
      endpoint: ${env:STATUS_HOST:-localhost}:8899
    output_pipelines: [logs/verdicts]
    defaults:
      # Work with neither work.eligible_at nor an owned dependency makes the queue uncertain.
      eligibility: explicit
      # Busy agents that finish nothing with work.verified are stalled.
      progress: verified
      # Without a fresh snapshot, waiting work makes the queue unverifiable.
      require_snapshot: true
      # An agent's actions are rarely idempotent, so a second completion is a violation.
      exactly_once: true
      # Dead-lettered work stays on the books as held.
      terminal: [completed, cancelled]
      max_attempts: 5
      start_objective: 5m
      objective_version: agents-1
      worker_freshness: 2m
    queues:
      - {match: {class: interactive}, start_objective: 30s}
      - {match: {class: batch}, start_objective: 1h}

exporters:
  prometheus:
    endpoint: ${env:LISTEN_HOST:-localhost}:8889
    enable_open_metrics: true
  debug:
    verbosity: normal
    use_internal_logger: false
  nop:

service:
  extensions: [file_storage, health_check]
  pipelines:
    traces:
      receivers: [otlp]
      processors: [memory_limiter, work_ledger]
      exporters: [nop]
    metrics:
      receivers: [otlp]
      processors: [memory_limiter, work_ledger]
      exporters: [prometheus]
    logs:
      receivers: [otlp]
      processors: [memory_limiter, work_ledger]
      exporters: [nop]
    logs/verdicts:
      receivers: [nop]
      processors: [work_ledger]
      exporters: [debug]
