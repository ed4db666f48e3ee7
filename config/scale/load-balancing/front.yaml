# A front Collector that sends evidence straight to the ledgers. It keeps no state, so run as many as you need.
# Give fronts and ledgers the same profiles and limits.max_id_bytes. See docs/scaling.md.

extensions:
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
    limit_mib: 512
    spike_limit_mib: 128
  work_ledger:
    mode: forward
    output_pipelines: [logs/evidence]

exporters:
  load_balancing:
    routing_key: attributes
    routing_attributes: [work_ledger.route]
    resolver:
      # Every front must have the same list. A name keeps its routes while its ledger restarts.
      static:
        hostnames: [ledger-0:4317, ledger-1:4317, ledger-2:4317]
    # No queues: a sender hears "accepted" only once the ledger has journalled the evidence.
    sending_queue:
      enabled: false
    protocol:
      otlp:
        tls:
          insecure: true
        compression: snappy
        sending_queue:
          enabled: false
        # The sender retries instead, so that a front holds nothing that it could lose.
        retry_on_failure:
          enabled: false
  nop:

service:
  extensions: [health_check]
  pipelines:
    # Your telemetry passes through unchanged. Replace nop with your backend's exporter.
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
    logs/evidence:
      receivers: [nop]
      processors: [work_ledger]
      exporters: [load_balancing]
