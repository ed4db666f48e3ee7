extensions:
  file_storage:
    directory: ${env:DATA}
    fsync: true
    # Zero is no limit.
    max_size: ${env:DISK_BYTES:-0}

receivers:
  otlp:
    protocols:
      http:
        endpoint: ${env:LISTEN}
  nop:

processors:
  work_ledger:
    storage: file_storage
    cut_interval: 1s
    lateness: ${env:LATENESS}
    limits:
      max_memory_mib: ${env:MEMORY_MIB:-512}
    defaults:
      missing_after: 6s
    output_pipelines: [metrics/verdicts, logs/verdicts]

exporters:
  # With no queue of its own, it leaves undelivered findings in the ledger's outbox.
  otlp_http:
    endpoint: ${env:BACKEND}
    compression: none
    sending_queue: {enabled: false}
    retry_on_failure: {enabled: false}
  nop:

service:
  extensions: [file_storage]
  telemetry:
    metrics: {level: none}
  pipelines:
    traces: {receivers: [otlp], processors: [work_ledger], exporters: [otlp_http]}
    logs: {receivers: [otlp], processors: [work_ledger], exporters: [nop]}
    metrics/verdicts: {receivers: [nop], processors: [work_ledger], exporters: [otlp_http]}
    logs/verdicts: {receivers: [nop], processors: [work_ledger], exporters: [otlp_http]}
