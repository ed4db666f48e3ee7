name: a backlog at start-up, behind which new work waits its turn
steps:
  - 0s..4m/2s process old#
  - 0s..10m/2s send m#
  - 4m2s..14m2s/2s process m#
expect:
  - {at: 10s..15m/10s, conservation: conserved|unverifiable, starvation: healthy|uncertain}
  - {at: 15m, conservation: conserved, starvation: healthy}
---
name: workers come back after an outage and take the backlog in no exact order
steps:
  - 0s traffic first
  - 10s..10m/10s send m#
  - 12m process m{31..60}
  - 12m5s process m{1..30}
expect:
  - {at: 11m, starvation: worker_unreachable}
  - {at: 12m10s..20m/1m, conservation: conserved, starvation: healthy}
---
name: a loss does not hide the starvation of the same queue
steps:
  - 0s send lost
  - 10s..1m/10s traffic m#
  - 2m send waiting
expect:
  - {at: 10m, conservation: missing, starvation: worker_unreachable, oldest: waiting, findings: [lost]}
---
name: a failed attempt that never returns is written off after a day
only: audit
steps:
  - 0s send m
  - 1s process m error=boom
  - 10s..30h/10m traffic other#
expect:
  - {at: 30h, settled: {completed: 180, written_off: 1}}
---
name: a record that fails on a log, and that the consumer moves past, starves nothing
with: system=kafka group=g
steps:
  - 0s send bad omit=group
  - 1s process bad error=boom
  - 10s..20m/30s send m# omit=group
  - 11s..20m1s/30s process m#
expect:
  - {at: 20m, conservation: conserved, starvation: healthy|waiting}
---
name: a message that used up its attempts, and that the queue has moved past, may have been dropped
config: {defaults: {max_attempts: 3}}
steps:
  - 0s send bad
  - 1s..21s/10s process bad error=boom
  - 10s..20m/30s traffic m#
expect:
  - {at: 20m, starvation: poisoned_head suspected}
---
name: a replay of a log from an old offset, past the retention, is no phantom
config: {defaults: {retention: 10m}}
with: system=kafka
steps:
  - 0s..30m/30s send m#
  - 1s..30m1s/30s process m# group=g
  - 25m10s process m{1..10} group=g
expect:
  - {at: 31m, conservation: conserved|unverifiable, starvation: healthy}
---
name: work that is read before its send has ended
steps:
  - 0s..5m/10s send m# took=3s
  - 0.5s..5m0.5s/10s process m# omit=context
  - 0s snapshot
expect:
  - {at: 6m, conservation: conserved, accepted: 31, settled: {completed: 31}}
---
name: a queue that has been idle for hours is still judged when work comes
config: {cut_interval: 1m}
steps:
  - 0s traffic first
  - 3h send a
expect:
  - {at: 3h10m, starvation: worker_unreachable, oldest: a}
---
name: two subscriptions that split a topic between them
steps:
  - 0s..15m/10s send eu# queue=topic
  - 5s..15m/10s send us# queue=topic
  - 1s..15m1s/10s process eu# queue=eu
  - 6s..15m1s/10s process us# queue=us
expect:
  - {at: 16m, exit: 0}
---
name: instances of one group that each run every message complete it twice
steps:
  - 0s..10m/10s send m# queue=invalidate
  - 1s..10m1s/10s process m# queue=invalidate worker=w1
  - 1.2s..10m2s/10s process m# queue=invalidate worker=w2
expect:
  - {at: 11m, conservation: conserved, findings: ["m{1..61} completed_twice"]}
---
name: a consumer that runs once an hour by schedule
config: {cut_interval: 1m, defaults: {start_objective: 90m}}
steps:
  - 30s..59m30s/1m send a#
  - 60m..60m59s/1s process a#
  - 60m30s..119m30s/1m send b#
  - 120m..120m59s/1s process b#
expect:
  - {at: 62m..122m/1m, conservation: conserved|unverifiable, starvation: healthy}
---
name: work within a long objective is healthy however long it waits
config: {defaults: {start_objective: 1h}}
steps:
  - 0s..30m/10s send m#
  - 10m..40m/10s process m#
expect:
  - {at: 20m, conservation: conserved|unverifiable, starvation: healthy}
---
name: a burst larger than the workers can take, which then drains
steps:
  - 0s send m{1..100}
  - 1s..991s/10s process m#
expect:
  - {at: 10m, conservation: "!missing", starvation: late}
  - {at: 17m, conservation: conserved, starvation: healthy}
---
name: a batch send that waits its turn member by member
steps:
  - 0s send m{1..40} batch=true
  - 1s..781s/20s process m#
expect:
  - {at: 10m, conservation: "!missing", starvation: late}
  - {at: 14m, conservation: conserved, starvation: healthy}
---
name: a backlog that urgent jobs jump is not missing, and not healthy for certain
steps:
  - 0s..2m/2s send bulk#
  - 130s traffic urgent
  - 10s..20m10s/20s process bulk#
  - 3m..10m/2m traffic vip#
expect:
  - {at: 15m, starvation: suspected}
---
name: a stalled queue in which one new message slips through
steps:
  - 0s traffic first
  - 10s..4m/10s send stuck#
  - 5m traffic lucky
expect:
  - {at: 9m, starvation: "!healthy"}
  - {at: 12m, starvation: "!healthy", findings: ["stuck{1..24} suspected"]}
---
name: all workers die with every message failed once
steps:
  - 0s..1m/10s traffic a#
  - 2m..3m/10s send b#
  - 2m1s..3m1s/10s process b# error=db_down
expect:
  - {at: 50m, conservation: "!confirmed", starvation: "!healthy"}
---
name: every message fails, for ever
steps:
  - 0s..1m/10s traffic a#
  - 2m..30m/10s send b#
  - 2m1s..30m1s/10s process b# error=db_down
expect:
  - {at: 30m, starvation: "!healthy"}
---
name: workers stall while they take messages that were sent together, out of order
steps:
  - 0s..1m/10s traffic a#
  - 1m5s send b{1..3}
  - 1m5s2ms send c
  - 1m5s20ms process c
  - 1m6s..10m6s/1m send d#
  - 13m process b{1..3} d{1..10}
  - 14m send lost
  - 14m10s..22m/10s traffic e#
expect:
  - {at: 12m, conservation: "!missing", starvation: worker_unreachable}
  - {at: 20m, findings: [lost missing overtaken suspected]}
---
name: a message that one sent just after it passed is missing, if only its own burst waits
steps:
  - 0s..1m/10s traffic a#
  - 1m5s send lost
  - 1m5s2ms send c
  - 1m5s4ms send last
  - 1m5s20ms process c
expect:
  - {at: 7m, findings: [lost missing overtaken suspected]}
