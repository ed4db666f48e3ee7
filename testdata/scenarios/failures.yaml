# Mechanisms from public bug reports. The sequences are model-labelled reconstructions, not recorded telemetry.
# Each runs with full evidence and with spans only, where the verdict may be weaker but never wrong.
name: celery 4354, a shutdown closed the connection while a task was handed over
steps:
  - 0s..10m/30s snapshot terminal_since=-1h
  - 0s..10m/30s heartbeat slots=4 active=0
  - 5s..9m5s/1m traffic m#
  - 5s..9m5s/1m job m#
  - 70s send lost
  - 70s accepted lost
expect:
  - {at: 80s, conservation: conserved}
  - {at: 90s..10m/30s, conservation: missing confirmed, starvation: healthy, findings: [lost span=lost missing absent_from_snapshot confirmed]}
  - {at: 7m, spans_only: true, conservation: "!missing"}
  - {at: 7m10s, spans_only: true, conservation: missing suspected, findings: [lost missing overtaken suspected]}
---
name: sidekiq 2900, the process died holding six jobs
steps:
  - 0s..10m/30s snapshot terminal_since=-1h
  - 5s..9m5s/1m traffic m#
  - 5s..9m5s/1m job m#
  - 62s send held{1..6}
  - 62s accepted held{1..6}
  - 63s leased held{1..6} attempt=1 expires=+20s
expect:
  - {at: 80s, conservation: conserved, items: {leased: 6}}
  - {at: 90s..10m/30s, conservation: expired_lease confirmed, findings: ["held{1..6} expired_lease no_return confirmed"]}
  - {at: 10m, spans_only: true, conservation: missing suspected, findings: ["held{1..6} missing overtaken suspected"]}
---
name: FluidFramework 9404, consumption resumed too far on after a rebalance
with: system=kafka group=scribe
steps:
  - 0s snapshot terminal_since=-1h
  - 1s..20s/1s send a# omit=group
  - 2s..21s/1s process a#
  - 30s..59s/1s send skipped# omit=group
  - 1m..70s/1s send b# omit=group
  - 71s..81s/1s process b#
  - 2m..10m/1m snapshot terminal_since=-1h
expect:
  - {at: 3m, conservation: missing confirmed, findings: ["skipped{1..30} missing confirmed group=scribe"]}
  - {at: 10m, spans_only: true, conservation: missing suspected, findings: ["skipped{1..30} missing overtaken suspected group=scribe"]}
---
name: celery 2481, a task due far ahead was redelivered, and both copies ran
steps:
  - 0s send eta
  - 0s accepted eta eligible=70m
  - 0s..75m/30s heartbeat slots=4 active=0
  - 70m leased eta attempt=1 expires=+5m
  - 70m0.1s leased eta attempt=2 expires=+5m worker=w2
  - 70m process eta took=2s
  - 70m0.1s process eta took=3s worker=w2
  - 70m2s completed eta attempt=1
  - 70m3.1s completed eta attempt=2 worker=w2
expect:
  - {at: 1m..69m/1m, conservation: conserved, starvation: waiting}
  - {at: 71m, conservation: conserved, starvation: healthy, findings: [eta completed_twice confirmed], settled: {completed: 1}}
  - {at: 1m..69m/1m, spans_only: true, conservation: conserved|unverifiable, starvation: healthy|uncertain}
  - {at: 71m, spans_only: true, findings: [eta completed_twice confirmed]}
---
name: google-cloud-ruby 4103, a 10 s lease was renewed once under a 21 s handler
steps:
  - 0s send m
  - 0s accepted m
  - 1s leased m attempt=1 expires=+10s
  - 1s process m took=21s
  - 9s leased m attempt=1 expires=+10s
  - 21s leased m attempt=2 expires=+30s worker=w2
  - 21s process m took=21s worker=w2
  - 22s ack m
  - 22s completed m attempt=1
  - 42s ack m worker=w2
  - 42s completed m attempt=2 worker=w2
expect:
  - {at: 20s, conservation: expired_lease confirmed, findings: [m expired_lease confirmed]}
  - {at: 1m, conservation: conserved, findings: [m expired_lease resolved, m completed_twice confirmed]}
  - {at: 1m, spans_only: true, findings: [m completed_twice confirmed]}
---
name: asynq 1144, active tasks had no lease entry, so recovery never found them
steps:
  - 0s snapshot terminal_since=-1h
  - 5s..9m5s/1m traffic m#
  - 5s..9m5s/1m job m#
  - 10s send stuck
  - 10s accepted stuck
  - 11s leased stuck attempt=1 expires=+30s
  - 30s..10m/30s snapshot stuck:leased terminal_since=-1h
expect:
  - {at: 1m..10m/1m, conservation: expired_lease confirmed, findings: [stuck expired_lease no_return confirmed]}
  - {at: 10m, spans_only: true, conservation: "!conserved", findings: [stuck missing suspected]}
---
name: WeKnora 3462, handlers hung and kept their slots
steps:
  - 0s..50s/10s traffic m#
  - 0s..50s/10s job m#
  - 1m send hung{1..2}
  - 1m accepted hung{1..2}
  - 61s..10m/30s leased hung{1..2} attempt=1 expires=+1m
  - 70s..10m/30s heartbeat slots=2 active=2
  - 2m..9m/1m send w#
  - 2m..9m/1m accepted w#
expect:
  - {at: 7m, starvation: healthy}
  - {at: 7m10s..10m/10s, starvation: workers_stalled confirmed, oldest: w1}
  - {at: 10m, spans_only: true, starvation: worker_unreachable|late suspected, exit: 1}
---
name: bullmq 4585, the blocking client never reconnected, and health checks passed
steps:
  - 0s..50s/10s traffic m#
  - 0s..50s/10s job m#
  - 0s..12m/30s heartbeat slots=4 active=0
  - 2m..11m/1m send w#
  - 2m..11m/1m accepted w#
expect:
  - {at: 7m10s..12m/10s, starvation: dispatcher_stuck confirmed, oldest: w1}
  - {at: 12m, spans_only: true, conservation: "!missing", starvation: worker_unreachable|late suspected, exit: 1}
---
name: OpenMessage 264, one undecodable message crashed the consumer at each read
config: {defaults: {max_attempts: 5}}
steps:
  - 0s..50s/10s traffic m#
  - 0s..50s/10s job m#
  - 1m send poison
  - 1m accepted poison
  - 61s..10m/20s leased poison attempt=# expires=+15s
  - 61s..10m/20s process poison error=decode
  - 62s..10m/20s retry poison attempt=#
  - 0s..10m/30s heartbeat slots=1 active=0
  - 2m..9m/1m send w#
  - 2m..9m/1m accepted w#
expect:
  - {at: 6m10s..10m/10s, starvation: poisoned_head, oldest: poison}
  - {at: 6m10s..10m/10s, spans_only: true, starvation: "!healthy|waiting"}
---
name: Burrow 38, an idle queue
steps:
  - 0s..50s/10s traffic m#
  - 0s..50s/10s job m#
  - 0s..50m/1m heartbeat slots=4 active=0
  - 0s..50m/1m snapshot
expect:
  - {at: 1m..50m/1m, conservation: conserved confirmed, starvation: healthy empty, exit: 0}
  - {at: 1m..50m/1m, spans_only: true, conservation: conserved, starvation: healthy empty, exit: 0}
---
name: sidekiq 2373, a ten-hour schedule is not latency
config: {cut_interval: 1m}
steps:
  - 0s send scheduled
  - 0s accepted scheduled eligible=10h
  - 10s..10h10m/10m traffic m#
  - 10s..10h10m/10m job m#
  - 10h1s leased scheduled expires=+1m
  - 10h1s process scheduled
  - 10h2s completed scheduled
expect:
  - {at: 1m..9h1m/1h, conservation: conserved, starvation: waiting, age: 0s, exit: 0}
  - {at: 10h5m, conservation: conserved, starvation: healthy}
  - {at: 1h, spans_only: true, starvation: healthy|uncertain, findings: [scheduled missing suspected]}
