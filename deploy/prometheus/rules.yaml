# Alerts for workledger, and the series that they and the dashboard rest on. Needs Prometheus 2.42 or later.
# Send severity="critical" to the pager, and the rest to a ticket or a channel. docs/runbook.md explains each.
#
# An alert is about a queue, whichever ledger reports it. The labels cluster and namespace, where your
# scrape adds them, keep separate installations apart.

groups:
  - name: workledger
    rules:
      # When a queue moves, its old ledger goes on reporting it, with the gap no_telemetry and ever older
      # work. That account is superseded while another ledger hears the queue.
      - record: ledger_queue:work_ledger_superseded:max
        expr: |
          max without (reason) (work_ledger_evidence_gaps{reason="no_telemetry"} == 1)
          and on (cluster, namespace, messaging_system, work_namespace, messaging_destination_name, messaging_consumer_group_name, work_class)
          (work_ledger_runnable_objective_seconds unless ignoring (reason) work_ledger_evidence_gaps{reason="no_telemetry"} == 1)

      - record: queue:work_ledger_conservation_verdict:max
        expr: |
          max by (cluster, namespace, messaging_system, work_namespace, messaging_destination_name, messaging_consumer_group_name, work_class, verdict, confidence)
          (work_ledger_conservation_verdict == 1 unless ignoring (verdict, confidence) ledger_queue:work_ledger_superseded:max)

      - record: queue:work_ledger_starvation_verdict:max
        expr: |
          max by (cluster, namespace, messaging_system, work_namespace, messaging_destination_name, messaging_consumer_group_name, work_class, verdict, confidence)
          (work_ledger_starvation_verdict == 1 unless ignoring (verdict, confidence) ledger_queue:work_ledger_superseded:max)

      - record: queue:work_ledger_evidence_gaps:max
        expr: |
          max by (cluster, namespace, messaging_system, work_namespace, messaging_destination_name, messaging_consumer_group_name, work_class, reason)
          (work_ledger_evidence_gaps == 1 unless ignoring (reason) ledger_queue:work_ledger_superseded:max)

      # Without exactly_once, completed_twice is a finding that sets no verdict. It shows as an open
      # duplicate_state finding beside a verdict that ranks lower.
      - record: ledger_queue:work_ledger_findings_tolerated:open
        expr: |
          work_ledger_findings_open{verdict="duplicate_state"} > 0
          and ignoring (verdict, confidence) work_ledger_conservation_verdict{verdict!~"missing|duplicate_state"} == 1

      # A superseded ledger's findings count: no other ledger knows of them.
      - record: queue:work_ledger_findings_open:sum
        expr: |
          sum by (cluster, namespace, messaging_system, work_namespace, messaging_destination_name, messaging_consumer_group_name, work_class, verdict, confidence)
          (work_ledger_findings_open > 0 unless ledger_queue:work_ledger_findings_tolerated:open)

      - record: installation:work_ledgers:count
        expr: count by (cluster, namespace) (work_ledger_cut_lag_seconds)

      # A ledger and its replacement may both be seen for a few minutes.
      - record: installation:work_ledgers:min10m
        expr: min_over_time(installation:work_ledgers:count[10m])

      - alert: WorkFindingConfirmed
        expr: queue:work_ledger_findings_open:sum{confidence="confirmed"}
        for: 2m
        # Long enough for a ledger to restart without a second page.
        keep_firing_for: 5m
        labels:
          severity: critical
        annotations:
          summary: '{{ $labels.messaging_destination_name }}: {{ $value }} {{ $labels.verdict }}, confirmed'
          description: The status page and the work_ledger.finding logs have the ids. Send nothing again until you know that it did not run.
          runbook_url: https://github.com/workledger/workledger/blob/main/docs/runbook.md#{{ $labels.verdict }}

      # The cause is no label, so that a change of cause neither restarts the wait nor pages again.
      - alert: WorkStarving
        expr: |
          max without (verdict, confidence) (queue:work_ledger_starvation_verdict:max{verdict!~"healthy|waiting|uncertain"})
        for: 2m
        keep_firing_for: 5m
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ $labels.messaging_destination_name }} is starving
            {{- range printf `queue:work_ledger_starvation_verdict:max{verdict!~"healthy|waiting|uncertain", cluster=%q, namespace=%q,
            messaging_system=%q, work_namespace=%q, messaging_destination_name=%q, messaging_consumer_group_name=%q, work_class=%q}`
            $labels.cluster $labels.namespace $labels.messaging_system $labels.work_namespace $labels.messaging_destination_name
            $labels.messaging_consumer_group_name $labels.work_class | query }}: {{ .Labels.verdict }}, {{ .Labels.confidence }}{{ end }}
          description: Runnable work has waited past its objective. The status page and the work_ledger.verdict log name the oldest item.
          runbook_url: https://github.com/workledger/workledger/blob/main/docs/runbook.md#starvation

      - alert: WorkFindingSuspected
        expr: queue:work_ledger_findings_open:sum{confidence="suspected"}
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.messaging_destination_name }}: {{ $value }} {{ $labels.verdict }}, suspected'
          description: This rests on telemetry that did not come. Look the ids up in the broker before you act.
          runbook_url: https://github.com/workledger/workledger/blob/main/docs/runbook.md#{{ $labels.verdict }}

      - alert: WorkCompletedTwice
        expr: |
          sum by (cluster, namespace, messaging_system, work_namespace, messaging_destination_name, messaging_consumer_group_name, work_class)
          (ledger_queue:work_ledger_findings_tolerated:open)
        for: 10m
        labels:
          severity: info
        annotations:
          summary: '{{ $labels.messaging_destination_name }}: {{ $value }} completed twice'
          description: At-least-once delivery allows this. Where it does harm, set exactly_once for the queue, and it will page.
          runbook_url: https://github.com/workledger/workledger/blob/main/docs/runbook.md#duplicate_state

      # One alert for each gap, so that one which you accept can be silenced alone. A queue that lacks
      # its required snapshot is unverifiable with no gap.
      - alert: WorkUnverifiable
        expr: |
          queue:work_ledger_evidence_gaps:max
          or ignoring (reason) label_replace(
            max without (verdict, confidence) (queue:work_ledger_conservation_verdict:max{verdict="unverifiable"}),
            "reason", "no_queue_evidence", "", ""
          )
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.messaging_destination_name }} cannot be verified: {{ $labels.reason }}'
          description: For half an hour, lost work could have gone unnoticed.
          runbook_url: https://github.com/workledger/workledger/blob/main/docs/runbook.md#unverifiable

      - alert: WorkWaitUncertain
        expr: |
          max without (verdict, confidence) (queue:work_ledger_starvation_verdict:max{verdict="uncertain"})
          unless ignoring (reason) queue:work_ledger_evidence_gaps:max
          unless ignoring (verdict, confidence) queue:work_ledger_findings_open:sum{verdict="missing"}
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.messaging_destination_name }}: its wait cannot be judged'
          description: For half an hour, starving work could have gone unnoticed. The status page has the reason.
          runbook_url: https://github.com/workledger/workledger/blob/main/docs/runbook.md#uncertain

      - alert: WorkLedgerAbsent
        expr: absent(work_ledger_cut_lag_seconds)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: No ledger is reporting
          description: No queue is being watched, and no other workledger alert can fire.
          runbook_url: https://github.com/workledger/workledger/blob/main/docs/runbook.md#a-ledger-is-absent

      # Ledgers are counted and not named, since a pod may return under another address.
      - alert: WorkLedgersFewer
        expr: |
          (
            max_over_time(installation:work_ledgers:min10m[6h])
            unless installation:work_ledgers:count >= max_over_time(installation:work_ledgers:min10m[6h])
          )
          and on () installation:work_ledgers:count
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Fewer ledgers are reporting than the usual {{ $value }}
          description: The queues of a ledger that is gone may be unwatched.
          runbook_url: https://github.com/workledger/workledger/blob/main/docs/runbook.md#a-ledger-is-absent

      # The usual lag is lateness plus up to one cut_interval. Raise this bound if you set those in minutes.
      - alert: WorkLedgerLagging
        expr: work_ledger_cut_lag_seconds > 300
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: 'Ledger {{ $labels.instance }} is {{ $value | humanizeDuration }} behind'
          description: Its verdicts and alerts come that much late.
          runbook_url: https://github.com/workledger/workledger/blob/main/docs/runbook.md#a-ledger-lags
