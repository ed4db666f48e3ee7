# A ledger that reads evidence from Kafka. Each needs a volume of its own. See docs/scaling.md.

extensions:
  file_storage:
    directory: ${env:WORKLEDGER_DATA:-./workledger-data}
    create_directory: true
    fsync: true
  health_check:
    endpoint: ${env:LISTEN_HOST:-localhost}:13133

receivers:
  kafka:
    brokers: ["${env:KAFKA_BROKER:-localhost:9092}"]
    logs:
      topics: [work-ledger-evidence]
    group_id: work-ledger
    # A name that stays with the volume, such as a StatefulSet's pod name. With it, a ledger that is back
    # within session_timeout gets its own partitions again, and reads what it missed.
    group_instance_id: ${env:LEDGER_NAME}
    session_timeout: 10m
    # range depends on the members' names alone. The default remembers its choices in the members, and so
    # moves partitions when several restart together.
    group_rebalance_strategies: [range]
    initial_offset: earliest
    # Records that are in flight together share one write to the journal. One at a time, each waits for the disk.
    partition_processing:
      independent: true
      max_in_flight:
        records: 128
    # An offset is committed only after its evidence is in the journal.
    message_marking:
      after: true
      on_permanent_error: true
    error_backoff:
      enabled: true
      initial_interval: 500ms
      max_interval: 5s
      multiplier: 1.5
      max_elapsed_time: 0s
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
      receivers: [kafka]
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
