# The demo's Collector. Its times are seconds where the defaults are minutes, so that nobody has to wait.
receivers:
  otlp:
    protocols:
      http:
        endpoint: ${env:DEMO_OTLP}
  nop:

processors:
  work_ledger:
    cut_interval: 1s
    lateness: 5s
    status:
      endpoint: ${env:DEMO_STATUS}
    defaults:
      missing_after: 6s
      start_objective: 8s
      worker_freshness: 5s

exporters:
  nop:
  prometheus:
    endpoint: ${env:DEMO_PROMETHEUS}
  otlp_http:
    endpoint: http://${env:DEMO_BACKEND}
    compression: none
    sending_queue:
      enabled: false

service:
  telemetry:
    metrics:
      level: none
  pipelines:
    traces:
      receivers: [otlp]
      processors: [work_ledger]
      exporters: [nop]
    metrics:
      receivers: [nop]
      processors: [work_ledger]
      exporters: [prometheus]
    logs:
      receivers: [nop]
      processors: [work_ledger]
      exporters: [otlp_http]
