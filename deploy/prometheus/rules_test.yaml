# promtool test rules deploy/prometheus/rules_test.yaml
# Series have one value a minute. ALERTS shows every alert at once, so each test also proves that no other fires.

rule_files: [rules.yaml]

tests:
  - name: a confirmed finding pages, even behind a suspected verdict that outranks it
    interval: 1m
    input_series:
      - {series: 'work_ledger_cut_lag_seconds{instance="a"}', values: 35x40}
      - {series: 'work_ledger_conservation_verdict{instance="a", messaging_destination_name="pay", verdict="missing", confidence="suspected"}', values: 1x19 0x20}
      - {series: 'work_ledger_starvation_verdict{instance="a", messaging_destination_name="pay", verdict="uncertain", confidence="suspected"}', values: 1x19 0x20}
      - {series: 'work_ledger_findings_open{instance="a", messaging_destination_name="pay", verdict="missing", confidence="suspected"}', values: 1x19 0x20}
      - {series: 'work_ledger_findings_open{instance="a", messaging_destination_name="pay", verdict="phantom", confidence="confirmed"}', values: 2x19 0x20}
    alert_rule_test:
      - {eval_time: 1m, alertname: WorkFindingConfirmed}
      - eval_time: 2m
        alertname: WorkFindingConfirmed
        exp_alerts:
          - exp_labels: {severity: critical, messaging_destination_name: pay, verdict: phantom, confidence: confirmed}
            exp_annotations:
              summary: 'pay: 2 phantom, confirmed'
              description: The status page and the work_ledger.finding logs have the ids. Send nothing again until you know that it did not run.
              runbook_url: https://github.com/workledger/workledger/blob/main/docs/runbook.md#phantom
      - {eval_time: 9m, alertname: WorkFindingSuspected}
    promql_expr_test:
      - expr: &firing count by (alertname, severity, messaging_destination_name, verdict, reason, cluster) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="WorkFindingConfirmed", severity="critical", messaging_destination_name="pay", verdict="phantom"}', value: 1}
          - {labels: '{alertname="WorkFindingSuspected", severity="warning", messaging_destination_name="pay", verdict="missing"}', value: 1}
      - {expr: *firing, eval_time: 26m}

  - name: a healthy queue, its replaced verdicts and brief trouble fire nothing
    interval: 1m
    input_series:
      - {series: 'work_ledger_cut_lag_seconds{instance="a"}', values: 35x9 400x2 35x50}
      - {series: 'work_ledger_starvation_verdict{instance="a", messaging_destination_name="pay", verdict="healthy", confidence="confirmed"}', values: 1 0 1x30 0x30}
      - {series: 'work_ledger_starvation_verdict{instance="a", messaging_destination_name="pay", verdict="late", confidence="suspected"}', values: 0 1 0x60}
      - {series: 'work_ledger_starvation_verdict{instance="a", messaging_destination_name="pay", verdict="waiting", confidence="confirmed"}', values: 0x32 1x30}
      - {series: 'work_ledger_conservation_verdict{instance="a", messaging_destination_name="pay", verdict="unverifiable", confidence="suspected"}', values: 1x20 0x40}
      - {series: 'work_ledger_evidence_gaps{instance="a", messaging_destination_name="pay", reason="downtime"}', values: 1x20 0x40}
      - {series: 'work_ledger_findings_open{instance="a", messaging_destination_name="pay", verdict="expired_lease", confidence="confirmed"}', values: 0 1 0x60}
      - {series: 'work_ledger_findings_open{instance="a", messaging_destination_name="pay", verdict="missing", confidence="suspected"}', values: 1x7 0x60}
    promql_expr_test:
      - {expr: &ever 'count by (alertname) (count_over_time(ALERTS{alertstate="firing"}[1d]))', eval_time: 60m}

  - name: completing twice pages only where it sets the verdict
    interval: 1m
    input_series:
      - {series: 'work_ledger_cut_lag_seconds{instance="a"}', values: 35x10}
      - {series: 'work_ledger_conservation_verdict{instance="a", messaging_destination_name="mail", verdict="conserved", confidence="confirmed"}', values: 1x10}
      - {series: 'work_ledger_findings_open{instance="a", messaging_destination_name="mail", verdict="duplicate_state", confidence="confirmed"}', values: 1x10}
      - {series: 'work_ledger_conservation_verdict{instance="a", messaging_destination_name="pay", verdict="conserved", confidence="confirmed"}', values: 0x10}
      - {series: 'work_ledger_conservation_verdict{instance="a", messaging_destination_name="pay", verdict="duplicate_state", confidence="confirmed"}', values: 1x10}
      - {series: 'work_ledger_findings_open{instance="a", messaging_destination_name="pay", verdict="duplicate_state", confidence="confirmed"}', values: 1x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="WorkCompletedTwice", severity="info", messaging_destination_name="mail"}', value: 1}
          - {labels: '{alertname="WorkFindingConfirmed", severity="critical", messaging_destination_name="pay", verdict="duplicate_state"}', value: 1}

  - name: starvation is one page through changes of cause and a restart, and names this queue's cause
    interval: 1m
    input_series:
      - {series: 'work_ledger_cut_lag_seconds{instance="a"}', values: 35x3 stale _ 35x20}
      - {series: 'work_ledger_starvation_verdict{instance="a", messaging_destination_name="a\"b\\c", verdict="late", confidence="suspected"}', values: 1 0 1 0 stale _ 0x20}
      - {series: 'work_ledger_starvation_verdict{instance="a", messaging_destination_name="a\"b\\c", verdict="worker_unreachable", confidence="suspected"}', values: 0 1 0 1 stale _ 1x3 0x16}
      - {series: 'work_ledger_starvation_verdict{instance="a", messaging_destination_name="a\"b\\c", work_class="bulk", verdict="capacity_bound", confidence="confirmed"}', values: 0x2 1 stale _ 0x20}
    alert_rule_test:
      - eval_time: 3m
        alertname: WorkStarving
        exp_alerts:
          - exp_labels: {severity: critical, messaging_destination_name: 'a"b\c'}
            exp_annotations:
              summary: 'a"b\c is starving: worker_unreachable, suspected'
              description: Runnable work has waited past its objective. The status page and the work_ledger.verdict log name the oldest item.
              runbook_url: https://github.com/workledger/workledger/blob/main/docs/runbook.md#starvation
      - {eval_time: 16m, alertname: WorkStarving}
    promql_expr_test:
      - expr: sum(count_over_time(ALERTS{alertstate="firing"}[7m30s]))
        eval_time: 9m
        exp_samples: [{labels: '{}', value: 8}]

  - name: a lasting gap, a lacking snapshot and a wait that cannot be judged each warn once
    interval: 1m
    input_series:
      - {series: 'work_ledger_cut_lag_seconds{instance="a"}', values: 35x30}
      - {series: 'work_ledger_conservation_verdict{instance="a", messaging_destination_name="gap", verdict="unverifiable", confidence="suspected"}', values: 1x30}
      - {series: 'work_ledger_starvation_verdict{instance="a", messaging_destination_name="gap", verdict="uncertain", confidence="suspected"}', values: 1x30}
      - {series: 'work_ledger_evidence_gaps{instance="a", messaging_destination_name="gap", reason="sampled"}', values: 1x30}
      - {series: 'work_ledger_conservation_verdict{instance="a", messaging_destination_name="strict", verdict="unverifiable", confidence="suspected"}', values: 1x30}
      - {series: 'work_ledger_starvation_verdict{instance="a", messaging_destination_name="unaged", verdict="uncertain", confidence="suspected"}', values: 1x30}
      - {series: 'work_ledger_starvation_verdict{instance="a", messaging_destination_name="passed", verdict="uncertain", confidence="suspected"}', values: 1x30}
      - {series: 'work_ledger_findings_open{instance="a", messaging_destination_name="passed", verdict="missing", confidence="suspected"}', values: 1x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="WorkUnverifiable", severity="warning", messaging_destination_name="gap", reason="sampled"}', value: 1}
          - {labels: '{alertname="WorkUnverifiable", severity="warning", messaging_destination_name="strict", reason="no_queue_evidence"}', value: 1}
          - {labels: '{alertname="WorkWaitUncertain", severity="warning", messaging_destination_name="unaged"}', value: 1}
          - {labels: '{alertname="WorkFindingSuspected", severity="warning", messaging_destination_name="passed", verdict="missing"}', value: 1}

  - name: of a queue that moved from a to b, only the findings of a count, until b stops hearing it too
    interval: 1m
    input_series:
      - {series: 'work_ledger_cut_lag_seconds{instance="a"}', values: 35x80}
      - {series: 'work_ledger_cut_lag_seconds{instance="b"}', values: 35x80}
      - {series: 'work_ledger_runnable_objective_seconds{instance="a", messaging_destination_name="pay"}', values: 300x80}
      - {series: 'work_ledger_evidence_gaps{instance="a", messaging_destination_name="pay", reason="no_telemetry"}', values: 1x80}
      - {series: 'work_ledger_evidence_gaps{instance="a", messaging_destination_name="pay", reason="no_queue_evidence"}', values: 1x40 0x39}
      - {series: 'work_ledger_starvation_verdict{instance="a", messaging_destination_name="pay", verdict="poisoned_head", confidence="confirmed"}', values: 0x9 1x30 0x39}
      - {series: 'work_ledger_findings_open{instance="a", messaging_destination_name="pay", verdict="missing", confidence="confirmed"}', values: 1x40 0x39}
      - {series: 'work_ledger_runnable_objective_seconds{instance="b", messaging_destination_name="pay"}', values: 300x80}
      - {series: 'work_ledger_evidence_gaps{instance="b", messaging_destination_name="pay", reason="no_telemetry"}', values: 1x4 0x39 1x35}
      - {series: 'work_ledger_findings_open{instance="b", messaging_destination_name="pay", verdict="missing", confidence="confirmed"}', values: 0x19 2x20 0x39}
    promql_expr_test:
      - expr: *ever
        eval_time: 70m
        exp_samples: [{labels: '{alertname="WorkFindingConfirmed"}', value: 1}]
      - expr: sum(queue:work_ledger_findings_open:sum)
        eval_time: 30m
        exp_samples: [{labels: '{}', value: 3}]
      - expr: *firing
        eval_time: 80m
        exp_samples:
          - {labels: '{alertname="WorkUnverifiable", severity="warning", messaging_destination_name="pay", reason="no_telemetry"}', value: 1}

  - name: a queue of the same name in another cluster supersedes nothing
    interval: 1m
    input_series:
      - {series: 'work_ledger_cut_lag_seconds{cluster="eu", instance="a"}', values: 35x30}
      - {series: 'work_ledger_evidence_gaps{cluster="eu", instance="a", messaging_destination_name="pay", reason="no_telemetry"}', values: 1x30}
      - {series: 'work_ledger_runnable_objective_seconds{cluster="us", instance="b", messaging_destination_name="pay"}', values: 300x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="WorkUnverifiable", severity="warning", cluster="eu", messaging_destination_name="pay", reason="no_telemetry"}', value: 1}

  - name: a replaced ledger is no loss, then one goes, then all
    interval: 1m
    input_series:
      - {series: 'work_ledger_cut_lag_seconds{instance="a"}', values: 35x79 stale}
      - {series: 'work_ledger_cut_lag_seconds{instance="b"}', values: 35x24 stale}
      - {series: 'work_ledger_cut_lag_seconds{instance="new b"}', values: _x20 35x39 stale}
    promql_expr_test:
      - {expr: *ever, eval_time: 69m}
      - expr: *firing
        eval_time: 70m
        exp_samples: [{labels: '{alertname="WorkLedgersFewer", severity="warning"}', value: 1}]
      - expr: *firing
        eval_time: 85m
        exp_samples: [{labels: '{alertname="WorkLedgerAbsent", severity="warning"}', value: 1}]

  - name: one cluster's only ledger goes, and another's lags
    interval: 1m
    input_series:
      - {series: 'work_ledger_cut_lag_seconds{cluster="eu", instance="a"}', values: 35x9 stale}
      - {series: 'work_ledger_cut_lag_seconds{cluster="us", instance="b"}', values: 35+30x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="WorkLedgersFewer", severity="warning", cluster="eu"}', value: 1}
          - {labels: '{alertname="WorkLedgerLagging", severity="warning", cluster="us"}', value: 1}
