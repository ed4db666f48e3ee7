name: a retry loop through a waiting queue brings a rejected message back
with: system=rabbitmq
steps:
  - 0s..20m/20s traffic m#
  - 5s send r
  - 6s..12m6s/6m process r error=boom
  - 7s..12m7s/6m nack r
  - 18m process r
  - 18m1s ack r
expect:
  - {at: 21m, conservation: conserved, starvation: healthy}
---
name: a dead-letter queue that is drained at once after a mass failure
steps:
  - 0s..20m/20s traffic m#
  - 65s send bad{1..200}
  - 66s process bad{1..200} error=boom
  - 5m process bad{1..200} queue=jobs.dlq
expect:
  - {at: 21m, queue: jobs, conservation: conserved, exit: 0}
---
name: a consumer of the dead-letter queue is no second subscriber
steps:
  - 0s..15m/10s traffic m#
  - 65s send bad
  - 66s..86s/10s process bad error=boom
  - 2m process bad queue=jobs.dlq
expect:
  - {at: 16m, queue: jobs.dlq, conservation: conserved, starvation: healthy, items: {}}
  - {at: 16m, queue: jobs, conservation: conserved, starvation: healthy|waiting, exit: 0}
---
name: a message that expired into the dead-letter queue is not missing
steps:
  - 0s..15m/10s traffic m#
  - 65s send stale
  - 2m process stale queue=jobs.dlq
expect:
  - {at: 16m, queue: jobs, conservation: conserved, starvation: healthy, exit: 0}
---
name: a retry topic is a queue of its own
with: system=kafka
steps:
  - 0s..15m/10s send m#
  - 1s..15m1s/10s process m# group=billing
  - 65s send bad
  - 66s process bad error=boom took=1s as=failed group=billing
  - 66.5s send bad under=failed queue=jobs-retry
  - 2m process bad queue=jobs-retry group=billing
expect:
  - {at: 16m, queue: jobs, conservation: conserved, starvation: healthy, exit: 0}
---
name: work.queued redrives a dead letter
steps:
  - 0s accepted a
  - 1s leased a attempt=1 expires=+1m
  - 2s dead_lettered a attempt=1
  - 10m queued a
  - 11m leased a attempt=1 expires=+1m
  - 11m1s completed a attempt=1
expect:
  - {at: 9m, items: {}, settled: {dead_lettered: 1}}
  - {at: 10m30s, items: {queued: 1}, age: 30s}
  - {at: 12m, conservation: conserved, accepted: 1, items: {}, settled: {dead_lettered: 1, completed: 1}}
---
name: completed work that is redriven has not completed twice
steps:
  - 0s job a
  - 1m queued a
  - 70s leased a
  - 71s completed a
expect:
  - {at: 3m, conservation: conserved, items: {}}
---
name: a dead letter that an operator moves back, with spans only
steps:
  - 0s send m
  - 1s process m error=boom
  - 2s dead_letter m
  - 20m process m
  - 20m1s ack m
expect:
  - {at: 21m, conservation: conserved, starvation: healthy, items: {}}
---
name: a dead letter that is redriven with no event, and leased again
steps:
  - 0s accepted a
  - 2s dead_lettered a attempt=3
  - 10m leased a attempt=1 expires=+1m
  - 10m10s completed a attempt=1
expect:
  - {at: 12m, conservation: conserved, items: {}}
---
name: a redrive after the retention is no phantom
config: {defaults: {retention: 10m}}
steps:
  - 0s..30m/1m job m#
  - 5s accepted a
  - 6s dead_lettered a
  - 20m queued a
  - 21m leased a expires=+1m
  - 21m5s completed a
expect:
  - {at: 30m, conservation: conserved, starvation: healthy}
---
name: a send to another queue under a failed delivery is a dead letter
steps:
  - 0s send m
  - 1s process m error=boom took=2s as=failed
  - 2s send m under=failed queue=jobs.dlq
expect:
  - {at: 1m, queue: jobs, items: {}, settled: {dead_lettered: 1}}
  - {at: 20m, queue: jobs.dlq, starvation: uncertain no_consumer_seen}
---
name: a send under a delivery that succeeds is only the next stage
steps:
  - 0s send m
  - 1s process m took=2s as=first
  - 2s send next under=first queue=stage2
  - 4s process next queue=stage2
expect:
  - {at: 10m, queue: jobs, conservation: conserved, settled: {completed: 1}}
  - {at: 10m, queue: stage2, conservation: conserved, settled: {completed: 1}}
---
name: a failed delivery that had sent something on is retried all the same
steps:
  - 0s send m
  - 1s process m error=boom took=2s as=failed
  - 2s send audit under=failed queue=audit
  - 3s process audit queue=audit
  - 1m process m
expect:
  - {at: 10m, queue: jobs, conservation: conserved, items: {}}
  - {at: 10m, queue: jobs, settled: {completed: 1}, only: audit}
