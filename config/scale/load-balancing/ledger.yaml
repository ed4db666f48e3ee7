# A ledger behind front Collectors. Each needs a volume of its own. See docs/scaling.md.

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
  nop:

processors:
  memory_limiter:
    check_interval: 1s
    limit_mib: 1536
    spike_limit_mib: 256
  work_ledger:
    storage: file_storage
    output_pipelines: [logs/verdicts]
    status:
      endpoint: localhost:8899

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
    logs/evidence:
      receivers: [otlp]
      processors: [memory_limiter, work_ledger]
      exporters: [nop]
    metrics/verdicts:
      receivers: [nop]
      processors: [work_ledger]
      exporters: [prometheus]
    logs/verdicts:
      receivers: [nop]
      processors: [work_ledger]
      exporters: [debug]
