name: a send span and an event agree on a delay, whichever comes first
steps:
  - 0s accepted a eligible=30m
  - 0s send a
  - 0s send b
  - 1s accepted b eligible=30m
  - 10s..15m/1m traffic m#
expect:
  - {at: 15m, conservation: conserved, starvation: waiting}
---
name: a span ends without error, and the application says that the attempt failed
config: {defaults: {exactly_once: true}}
steps:
  - 0s send a
  - 1s leased a attempt=1 expires=+1m
  - 1s process a took=2s
  - 2.9s retry a attempt=1 eligible=1m
  - 1m leased a attempt=2 expires=+1m
  - 1m process a took=2s
  - 61.9s completed a attempt=2
expect:
  - {at: 30s, items: {delayed: 1}}
  - {at: 3m, conservation: conserved, settled: {completed: 1}}
---
name: a span ends without error, and the application parks the task
steps:
  - 0s send a
  - 1s leased a attempt=1 expires=+1m
  - 1s process a took=2s
  - 2.9s blocked a on=approval owner=ops deadline=1h
  - 10m queued a
  - 10m1s process a
expect:
  - {at: 5m, items: {blocked: 1}}
  - {at: 11m, conservation: conserved, settled: {completed: 1}}
---
name: a span ends without error, and the application has put the task back
steps:
  - 0s send a
  - 1s process a took=2s
  - 2.9s queued a eligible=5m
  - 5m1s process a
expect:
  - {at: 3m, items: {delayed: 1}}
  - {at: 6m, conservation: conserved, settled: {completed: 1}}
---
name: a span fails, and the application says that the work is done
steps:
  - 0s send a
  - 1s process a took=2s error=cleanup
  - 2s completed a
expect:
  - {at: 10m, conservation: conserved, starvation: healthy, settled: {completed: 1}}
---
name: events beside spans do not hide a loss that the spans' order shows
with: system=rabbitmq
steps:
  - 0s..10m/20s accepted m# class=mail
  - 0s..10m/20s send m# key=welcome
  - 1s..10m1s/20s leased m# expires=+1m
  - 1s..10m1s/20s process m# key=welcome
  - 2s..10m2s/20s completed m#
  - 25s accepted lost class=mail
  - 25s send lost key=welcome
expect:
  - {at: 11m, queues: [class=mail], accepted: 32, findings: [lost class=mail missing overtaken]}
---
name: a record that an event accepted is in the partition that its send shows
with: system=kafka
steps:
  - 0s..10m/20s accepted m#
  - 0s..10m/20s traffic m# partition=0 omit=offset
  - 25s accepted lost slow
  - 25s send lost partition=0 omit=offset
  - 25s send slow partition=1 omit=offset
expect:
  - {at: 10m, oldest: slow, findings: [lost missing overtaken]}
---
name: a receive span, a process span and events count one attempt
config: {defaults: {max_attempts: 3}}
steps:
  - 0s send a
  - 1s receive a
  - 1.2s leased a expires=+1m
  - 1.3s process a error=boom took=1s
  - 2.2s retry a
  - 2.4s nack a
  - 10s receive a
  - 10.2s leased a expires=+1m
  - 10.3s process a error=boom took=1s
  - 11.2s retry a
  - 11.4s nack a
  - 0s..10m/1m heartbeat
expect:
  - {at: 10m, starvation: "!poisoned_head"}
---
name: a span, an acknowledgement and an event of one delivery are one completion
config: {defaults: {exactly_once: true}}
steps:
  - 0s send a
  - 1s receive a
  - 1.5s leased a expires=+1m
  - 2s process a took=1s
  - 3.1s completed a
  - 3.2s ack a
expect:
  - {at: 2m, conservation: conserved, settled: {completed: 1}}
