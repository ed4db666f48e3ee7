# Prometheus scrapes the verdicts and your applications' metrics from port 8889, and findings are printed.
# Spans and logs are read and dropped. deploy/prometheus has the scrape config and the alerts.
#
#   otelcol-workledger --config config/examples/prometheus.yaml
#
# LISTEN_HOST=0.0.0.0 opens OTLP, the metrics and the health check to other machines.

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

exporters:
  # The rules and the dashboard expect the default names: set no namespace or translation_strategy.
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
