type: work_ledger
display_name: Work Ledger Processor
description: Keeps a ledger of queued work by identity, and reports what is lost or starving.
github_project: workledger/workledger

status:
  class: processor
  stability:
    alpha: [traces, metrics, logs]
  warnings: [Statefulness]
  disable_codecov_badge: true

tests:
  # The generated test starts one pipeline alone, which this processor refuses for traces.
  # lifecycle_test.go covers every order of starts and stops.
  skip_lifecycle: true

attributes:
  signal:
    description: The signal of the refused request.
    type: string
    enum: [metrics, logs]

telemetry:
  metrics:
    processor_work_ledger_cut_duration:
      enabled: true
      stability: alpha
      description: Time that one cut took.
      unit: s
      histogram:
        value_type: double
        bucket_boundaries: [0.001, 0.01, 0.05, 0.1, 0.5, 1, 2.5, 5, 10, 30]
    processor_work_ledger_forwarded:
      enabled: true
      stability: alpha
      description: Evidence that a front tier has handed on.
      unit: By
      sum: {value_type: int, monotonic: true}
    processor_work_ledger_items:
      enabled: true
      stability: alpha
      description: Items that the ledger holds.
      unit: "{item}"
      gauge: {value_type: int, async: true}
    processor_work_ledger_late:
      enabled: true
      stability: alpha
      description: Observations that arrived after the cut that they belong to.
      unit: "{observation}"
      sum: {value_type: int, monotonic: true, async: true}
    processor_work_ledger_memory:
      enabled: true
      stability: alpha
      description: Memory that the ledger counts against its limit.
      unit: By
      gauge: {value_type: int, async: true}
    processor_work_ledger_memory_limit:
      enabled: true
      stability: alpha
      description: The value of limits.max_memory_mib.
      unit: By
      gauge: {value_type: int, async: true}
    processor_work_ledger_observations:
      enabled: true
      stability: alpha
      description: Observations read from telemetry.
      unit: "{observation}"
      sum: {value_type: int, monotonic: true, async: true}
    processor_work_ledger_outbox:
      enabled: true
      stability: alpha
      description: Cuts whose logs wait for the logs pipeline to take them.
      unit: "{cut}"
      gauge: {value_type: int, async: true}
    processor_work_ledger_output_failures:
      enabled: true
      stability: alpha
      description: Requests of the processor's own making that the next consumer refused.
      unit: "{request}"
      attributes: [signal]
      sum: {value_type: int, monotonic: true}
    processor_work_ledger_refused:
      enabled: true
      stability: alpha
      description: Observations turned away at a limit.
      unit: "{observation}"
      sum: {value_type: int, monotonic: true, async: true}
    processor_work_ledger_restamped:
      enabled: true
      stability: alpha
      description: Observations whose own time was unusable, and that took the Collector's.
      unit: "{observation}"
      sum: {value_type: int, monotonic: true, async: true}
    processor_work_ledger_storage_failing:
      enabled: true
      stability: alpha
      description: 1 while writes to storage fail, else 0.
      unit: "{state}"
      gauge: {value_type: int, async: true}
    processor_work_ledger_unreadable:
      enabled: true
      stability: alpha
      description: Spans, records and points that looked like evidence and could not be read. They still pass through.
      unit: "{record}"
      sum: {value_type: int, monotonic: true, async: true}
