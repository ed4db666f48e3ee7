# Telemetry and verdicts both go to one backend that takes OTLP over HTTP.
#
#   BACKEND_URL=https://otlp.example.com BACKEND_AUTHORIZATION='Bearer ...' \
#     otelcol-workledger --config config/examples/otlp-backend.yaml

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

exporters:
  otlp_http: &backend
    endpoint: ${env:BACKEND_URL}
    headers:
      Authorization: ${env:BACKEND_AUTHORIZATION:-}
    sending_queue:
      batch: {}
  # A finding is logged once for each change, so logs wait on disk for as long as the backend is away.
  otlp_http/logs:
    <<: *backend
    sending_queue:
      storage: file_storage
    retry_on_failure:
      max_elapsed_time: 0s

service:
  extensions: [file_storage, health_check]
  pipelines:
    traces:
      receivers: [otlp]
      processors: [memory_limiter, work_ledger]
      exporters: [otlp_http]
    metrics:
      receivers: [otlp]
      processors: [memory_limiter, work_ledger]
      exporters: [otlp_http]
    logs:
      receivers: [otlp]
      processors: [memory_limiter, work_ledger]
      exporters: [otlp_http/logs]
