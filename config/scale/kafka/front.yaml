# A front Collector that sends evidence to Kafka. It keeps no state, so run as many as you need.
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
  kafka:
    brokers: ["${env:KAFKA_BROKER:-localhost:9092}"]
    logs:
      topic: work-ledger-evidence
    partition_logs_by_resource_attributes: true
    # No queue: a sender hears "accepted" only once Kafka has the evidence, and retries otherwise.
    sending_queue:
      enabled: false
    retry_on_failure:
      enabled: false
    producer:
      required_acks: all
      compression: snappy
      # Create the topic yourself, with more partitions than you will ever have ledgers.
      allow_auto_topic_creation: false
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
      exporters: [kafka]
