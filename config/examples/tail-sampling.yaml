# The ledger reads every span, and the backend gets a sample. Applications must send all their spans
# (OTEL_TRACES_SAMPLER=always_on). A finding has its work id whether or not its trace was kept.
#
#   BACKEND_URL=https://otlp.example.com otelcol-workledger --config config/examples/tail-sampling.yaml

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
  tail_sampling:
    decision_wait: 10s
    policies:
      - {name: errors, type: status_code, status_code: {status_codes: [ERROR]}}
      - {name: the rest, type: probabilistic, probabilistic: {sampling_percentage: 5}}

exporters:
  otlp_http:
    endpoint: ${env:BACKEND_URL}
    sending_queue:
      batch: {}

service:
  extensions: [file_storage, health_check]
  pipelines:
    traces:
      receivers: [otlp]
      # The order matters: after the sampler, a dropped delivery would look like lost work.
      processors: [memory_limiter, work_ledger, tail_sampling]
      exporters: [otlp_http]
    metrics:
      receivers: [otlp]
      processors: [memory_limiter, work_ledger]
      exporters: [otlp_http]
    logs:
      receivers: [otlp]
      processors: [memory_limiter, work_ledger]
      exporters: [otlp_http]
