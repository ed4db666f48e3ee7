name: unknown work met before coverage is backlog of unknown age
steps:
  - 0s..3m/10s process old#
  - 170s send new
  - 190s process new
  - 4m process stranger
expect:
  - {at: 2m, conservation: "!phantom", starvation: uncertain backlog}
  - {at: 200s, conservation: conserved, starvation: healthy}
  - {at: 5m, findings: [stranger phantom suspected]}
---
name: an orphan was sent by an instrumented producer, and is adopted
steps:
  - 0s traffic first
  - 10s send orphan dropped=true
  - 11s process orphan
expect:
  - {at: 10m, conservation: conserved|unverifiable, settled: {completed: 2}}
---
name: the delivery within which an event accepted work is no creation context, and begins no coverage
steps:
  - 0s send plan queue=plans
  - 1s process plan queue=plans as=run
  - 1.05s accepted step under=run
  - 3s process step under=run omit=context
  - 20s process backlog omit=context
expect:
  - {at: 5m, findings: []}
---
name: without contexts, coverage begins after the first retention
config: {defaults: {retention: 10m}}
steps:
  - 0s..12m/1m job m#
  - 9m completed backlog
  - 11m completed stranger
expect:
  - {at: 12m, findings: [stranger phantom suspected]}
---
name: or after the first snapshot, which is adopted whole
steps:
  - 0s snapshot old{1..3}:queued
  - 10s job m
  - 20s completed old1
  - 30s completed stranger
  - 1m snapshot old{2..3}:queued intruder:queued
expect:
  - {at: 80s, findings: [stranger phantom suspected, intruder phantom confirmed]}
---
name: or at once, when the history is complete
only: audit
complete: true
steps:
  - 0s process stranger
  - 10s traffic m
expect:
  - {at: 1m, findings: [stranger phantom]}
---
name: a queue whose producers are not instrumented has no phantoms, and cannot be verified
config: {defaults: {retention: 10m}}
steps:
  - 0s..30m/20s process m#
expect:
  - {at: 30m, conservation: unverifiable no_queue_evidence, starvation: uncertain backlog}
---
name: grace rises when overtaken work keeps turning up late
steps:
  - 0s..75m/20s traffic m#
  - 5s..2m5s/1m send early#
  - 10m5s..12m5s/1m process early#
  - 20m5s..40m5s/10m send later#
  - 30m5s..50m5s/10m process later#
  - 55m5s send lost
expect:
  - {at: 13m, findings: ["early{1..3} resolved"]}
  - {at: 14m..55m/1m, conservation: conserved, starvation: healthy|waiting}
  - {at: 75m, findings: ["early{1..3} resolved", lost missing]}
---
name: one outlier does not blind a lane
steps:
  - 0s..50m/20s traffic m#
  - 5s send outlier
  - 40m process outlier
  - 41m5s send lost
expect:
  - {at: 47m, findings: [outlier resolved, lost missing]}
---
name: learned grace stays for days
config: {cut_interval: 1m}
only: audit
steps:
  - 0s..20m/1m traffic m#
  - 5s..2m5s/1m send early#
  - 10m5s..12m5s/1m process early#
  - 48h send later
  - 48h10s..48h20m/1m traffic n#
  - 48h10m process later
expect:
  - {at: 48h20m, conservation: conserved, findings: ["early{1..3} resolved"]}
---
name: long jobs beside short ones stop being accused
steps:
  - 0s..60m/20s traffic m#
  - 5s..2m5s/1m send early#
  - 6s..2m6s/1m process early# took=12m
  - 20m5s..40m5s/10m send later#
  - 20m6s..40m6s/10m process later# took=12m
expect:
  - {at: 15m, findings: ["early{1..3} resolved"]}
  - {at: 16m..60m/1m, conservation: conserved, starvation: healthy}
---
name: a failed attempt with a hidden backoff is neither runnable nor missing
steps:
  - 0s send m
  - 1s process m error=boom
  - 10s..50m/30s traffic other#
expect:
  - {at: 50m, conservation: conserved suspected, starvation: waiting suspected, items: {retrying: 1}}
---
name: the last attempt is a dead letter where the broker does that
config: {defaults: {max_attempts: 3}}
with: system=servicebus
steps:
  - 0s send m
  - 1s..21s/10s process m error=boom
expect:
  - {at: 20s, items: {retrying: 1}}
  - {at: 20m, conservation: conserved, starvation: healthy, settled: {dead_lettered: 1}}
---
name: a backlog with contexts, read by concurrent workers, is not span loss
steps:
  - -10m send old{1..40} dropped=true
  - 0s..19s/1s process old#
  - 15s..20m/10s traffic m#
  - 20s process old{21..40}
  - 62s send lost
expect:
  - {at: 8m, findings: [lost missing]}
