# One Collector with one ledger. Run it with:
#
#   bin/otelcol-workledger --config config/collector.yaml
#
# Point applications at localhost:4317 (gRPC) or localhost:4318 (HTTP). Verdict metrics are at
# http://localhost:8889/metrics, findings are printed, and the status page is at http://localhost:8899.
# Everything listens on localhost only.

extensions:
  file_storage:
    directory: ${env:WORKLEDGER_DATA:-./workledger-data}
    create_directory: true
    # Without fsync, a power cut loses evidence that senders were told is safe.
    fsync: true
  health_check:
    endpoint: localhost:13133

receivers:
  otlp:
    protocols:
      grpc:
        endpoint: localhost:4317
      http:
        endpoint: localhost:4318
  nop:

processors:
  # Twice the ledger's own limit of 512 MiB, since Go's heap grows to twice what is live, and room for batches.
  memory_limiter:
    check_interval: 1s
    limit_mib: 1536
    spike_limit_mib: 256
  work_ledger:
    storage: file_storage
    status:
      endpoint: localhost:8899
    output_pipelines: [metrics/verdicts, logs/verdicts]

exporters:
  prometheus:
    endpoint: localhost:8889
    # Exemplars need OpenMetrics.
    enable_open_metrics: true
  debug:
    verbosity: normal
    use_internal_logger: false
  nop:

service:
  extensions: [file_storage, health_check]
  pipelines:
    # Your telemetry passes through unchanged. Replace nop with your backend's exporter, and put any
    # sampling or batching after work_ledger.
    traces:
      receivers: [otlp]
      processors: [memory_limiter, work_ledger]
      exporters: [nop]
    metrics:
      receivers: [otlp]
      processors: [memory_limiter, work_ledger]
      exporters: [nop]
    logs:
      receivers: [otlp]
      processors: [memory_limiter, work_ledger]
      exporters: [nop]
    # What the ledger has to say.
    metrics/verdicts:
      receivers: [nop]
      processors: [work_ledger]
      exporters: [prometheus]
    logs/verdicts:
      receivers: [nop]
      processors: [work_ledger]
      exporters: [debug]
