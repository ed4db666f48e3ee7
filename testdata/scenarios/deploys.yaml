name: a library upgrade begins to name the group
with: system=kafka
steps:
  - 0s..5m/10s send old#
  - 1s..5m1s/10s process old# service=billing
  - 5m10s..20m/10s send new#
  - 5m11s..20m1s/10s process new# service=billing group=billing-consumers
expect:
  - {at: 21m, exit: 0}
---
name: an upgrade begins to carry contexts while old producers remain
steps:
  - 0s..10m/10s traffic old# omit=context
  - 2m..10m/10s traffic new#
expect:
  - {at: 11m, conservation: conserved, starvation: healthy}
---
name: a rollout of instrumentation reaches the consumers one at a time
steps:
  - 0s..10m/10s traffic seen#
  - 5s..3m/10s send unseen#
expect:
  - {at: 10m, conservation: "!confirmed", findings: ["unseen{1..18} suspected"]}
---
name: a routing key is bound to a new queue
with: system=rabbitmq key=mail
steps:
  - 0s..5m/10s send old# queue=events
  - 1s..5m1s/10s process old# queue=events:mail:v1
  - 5m10s..20m/10s send new# queue=events
  - 5m11s..20m1s/10s process new# queue=events:mail:v2
expect:
  - {at: 6m..21m/1m, queue: v1, conservation: conserved, starvation: healthy}
  - {at: 21m, exit: 0}
---
name: a log that is recreated begins its offsets again
with: system=kafka omit=id
steps:
  - 0s..1m/10s traffic old#
  - 5m send new0 offset=1
  - 5m1s process new0
  - 5m10s..6m/10s traffic new#
expect:
  - {at: 12m, conservation: conserved, accepted: 14}
---
name: a renamed service takes over from the old name
with: system=kafka
steps:
  - 0s..5m/10s send old#
  - 1s..5m1s/10s process old# service=billing
  - 5m10s..20m/10s send new#
  - 5m11s..20m1s/10s process new# service=billing-v2
expect:
  - {at: 6m..21m/1m, queue: group=billing, conservation: conserved, starvation: healthy}
  - {at: 21m, queue: group=billing-v2, conservation: conserved, starvation: healthy, exit: 0}
---
name: a canary under another name shares the partitions of its group
with: system=kafka
steps:
  - 0s..15m/10s send a# partition=0
  - 0s..15m/10s send b# partition=1
  - 1s..15m1s/10s process a# service=billing
  - 1s..15m1s/10s process b# service=billing-canary
expect:
  - {at: 16m, queue: group=billing, conservation: conserved, starvation: healthy}
  - {at: 16m, queue: group=billing-canary, conservation: conserved, starvation: healthy, exit: 0}
---
name: a deploy kills the workers, and the broker hands their work to the next ones
steps:
  - 0s..2m/10s traffic a#
  - 125s send inflight{1..4}
  - 130s..170s/10s send b#
  - 3m process b{1..5} inflight{1..4} worker=w2
  - 3m..10m/10s traffic c# worker=w2
expect:
  - {at: 10s..11m/10s, conservation: conserved, starvation: healthy}
---
name: a queue that is renamed on both sides
steps:
  - 0s..5m/10s traffic a# queue=old
  - 5m..15m/10s traffic b# queue=new
expect:
  - {at: 20m, exit: 0}
---
name: a subscription that is replaced by another after an overlap
steps:
  - 0s..20m/10s send m# queue=topic
  - 1s..5m1s/10s process m# queue=sub-v1
  - 2s..20m2s/10s process m# queue=sub-v2
expect:
  - {at: 21m, queue: sub-v2, conservation: conserved, starvation: healthy}
  - {at: 21m, queue: sub-v1, starvation: suspected}
---
name: a group that a deploy left behind is only suspected to starve
with: system=kafka
steps:
  - 0s..20m/10s send m#
  - 1s..5m1s/10s process m# group=cache-7f9c
  - 1s..20m1s/10s process m# group=main
expect:
  - {at: 21m, queue: group=cache-7f9c, starvation: suspected}
---
name: a renamed service that repeats the last uncommitted records is no second group
with: system=kafka
steps:
  - 0s..5m/10s send old#
  - 1s..5m1s/10s process old# service=billing
  - 5m8s process old30 old31 service=billing-v2
  - 5m10s..20m/10s send new#
  - 5m11s..20m1s/10s process new# service=billing-v2
expect:
  - {at: 21m, queue: group=billing, conservation: conserved, starvation: healthy}
  - {at: 21m, queue: group=billing-v2, conservation: conserved, starvation: healthy, exit: 0}
---
name: a library upgrade begins to name the group of a plain queue
steps:
  - 0s..5m/10s traffic old#
  - 5m10s..20m/10s send new#
  - 5m11s..20m1s/10s process new# group=workers
expect:
  - {at: 21m, exit: 0}
