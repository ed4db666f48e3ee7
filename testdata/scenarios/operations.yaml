name: a refused send is not accepted
steps:
  - 0s send refused error=QueueDoesNotExist
  - 10s..1m/10s traffic m#
expect:
  - {at: 10m, conservation: conserved, starvation: healthy, accepted: 6, items: {}}
---
name: a send that timed out is accepted only if it is delivered
steps:
  - 0s send arrived vanished error=timeout
  - 5s process arrived
  - 10s..1m/10s traffic m#
expect:
  - {at: 10m, conservation: conserved, starvation: healthy, accepted: 7, items: {}}
---
name: work is accepted as of the start of its send, and known from its end
steps:
  - 0s send slow took=25s
expect:
  - {at: 20s, queues: [], only: processor}
  - {at: 30s, age: 30s}
---
name: a receive leases, and a settlement ends the lease
config: {defaults: {lease: 1m}}
steps:
  - 0s send a b c d
  - 1s receive a b c d batch=true
  - 15s ack a
  - 15s nack b
  - 15s dead_letter c
  - 55s extend d
  - 105s ack d
expect:
  - {at: 10s, items: {leased: 4}}
  - {at: 100s, conservation: conserved, items: {leased: 1, retrying: 1}, settled: {completed: 1, dead_lettered: 1}}
  - {at: 2m, settled: {completed: 2, dead_lettered: 1}}
---
name: a clean run that is then returned did not complete
steps:
  - 0s send m
  - 1s process m
  - 2s nack m
  - 30s process m
  - 31s ack m
expect:
  - {at: 20s, items: {retrying: 1}, settled: {}}
  - {at: 2m, conservation: conserved, settled: {completed: 1}}
---
name: a settlement inside the run outweighs the run's success
steps:
  - 0s send a b
  - 1s process a took=2s as=a
  - 2s nack a under=a
  - 1s process b took=2s as=b
  - 2s dead_letter b under=b
expect:
  - {at: 1m, items: {retrying: 1}, settled: {dead_lettered: 1}}
---
name: a failed run that is acknowledged is over
steps:
  - 0s send m
  - 1s process m error=boom
  - 2s ack m
expect:
  - {at: 10m, conservation: conserved, starvation: healthy, items: {}}
---
name: an acknowledgement that failed settles nothing
steps:
  - 0s send m
  - 1s receive m
  - 2s ack m error=ReceiptHandleIsInvalid
  - 40s receive m
  - 41s ack m
expect:
  - {at: 30s, settled: {}}
  - {at: 2m, conservation: conserved, settled: {completed: 1}}
---
name: where outcomes are invisible, a delivery ends the work as delivered
steps:
  - 0s..50s/10s send m#
  - 1s..51s/10s receive m#
expect:
  - {at: 10m, conservation: unverifiable outcome_not_visible, starvation: healthy, items: {}, settled: {delivered: 6}}
---
name: work attributes on a span give its delay
steps:
  - 0s send later eligible=20m
  - 10s..21m/30s traffic m#
  - 20m5s process later
expect:
  - {at: 19m, conservation: conserved, starvation: waiting, items: {delayed: 1}}
  - {at: 22m, conservation: conserved, starvation: healthy}
---
name: events default to the system custom
steps:
  - 0s job a omit=system
expect:
  - {at: 1m, queues: [jobs system=custom]}
---
name: a queue can be ignored
config: {queues: [{match: {queue: "*.reply"}, ignore: true}]}
steps:
  - 0s traffic m
  - 0s send answer queue=rpc.reply
expect:
  - {at: 20m, queues: [jobs], exit: 0}
---
name: the first rule that matches overrides the defaults
config:
  defaults: {start_objective: 1m}
  queues:
    - {match: {queue: "reports.*", class: urgent}, start_objective: 10s}
    - {match: {queue: "reports.*"}, start_objective: 1h}
steps:
  - 0s accepted a
  - 0s accepted b queue=reports.daily class=urgent
  - 0s accepted c queue=reports.daily class=bulk
  - 0s..2m/30s heartbeat slots=1 active=0
  - 0s..2m/30s heartbeat slots=1 active=0 queue=reports.daily
expect:
  - {at: 30s, queue: class=urgent, starvation: dispatcher_stuck}
  - {at: 30s, queue: jobs, starvation: healthy}
  - {at: 2m, queue: jobs, starvation: dispatcher_stuck}
  - {at: 2m, queue: class=bulk, starvation: healthy}
---
name: a prefetching consumer with a lease, whose receive names a batch
config: {defaults: {lease: 5m}}
steps:
  - 0s send m{1..10}
  - 1s receive m{1..10} batch=true as=poll
  - 2s..3m2s/20s process m# under=poll took=19s
expect:
  - {at: 10m, conservation: conserved, settled: {completed: 10}}
---
name: an acknowledgement that knows only the delivery it belongs to
steps:
  - 0s send m
  - 1s receive m as=delivery
  - 5s ack m under=delivery omit=id,context
expect:
  - {at: 10m, conservation: conserved, settled: {completed: 1}}
---
name: a commit that names no message settles nothing and harms nothing
with: system=kafka
steps:
  - 0s..1m/10s traffic m#
  - 5s..65s/10s ack
expect:
  - {at: 10m, conservation: conserved, starvation: healthy, accepted: 7}
---
name: a message that was created and never sent
steps:
  - 0s create unsent
  - 10s..10m/10s traffic m#
expect:
  - {at: 10m, findings: [unsent missing suspected]}
---
name: a created message whose batch send was refused
steps:
  - 0s create a b
  - 1s send a b batch=true error=AccessDenied
  - 10s..10m/10s traffic m#
expect:
  - {at: 11m, conservation: conserved, accepted: 60}
---
name: a receive-only consumer that stops
steps:
  - 0s..10m/10s send m#
  - 1s..2m1s/10s receive m#
expect:
  - {at: 10m, starvation: worker_unreachable}
---
name: a consumer that receives and never settles what it used to
steps:
  - 0s..20m/10s send m#
  - 1s..20m1s/10s receive m#
  - 2s..2m2s/10s ack m#
expect:
  - {at: 20m, conservation: unverifiable}
---
name: polls that fail do not hide starvation
steps:
  - 0s traffic first
  - 10s send a
  - 0s..10m/20s receive error=AccessDenied
expect:
  - {at: 10m, starvation: late|worker_unreachable}
---
name: a long poll that began before the message was sent
steps:
  - 0s..5m/30s receive m# took=20s omit=context
  - 19s..5m19s/30s send m#
  - 21s..5m21s/30s ack m# omit=context
expect:
  - {at: 6m, conservation: conserved, starvation: healthy, accepted: 11}
---
name: a run that outlasts the lease setting is only suspected, until it ends
config: {defaults: {lease: 30s}}
steps:
  - 0s send a b
  - 1s receive a b
  - 2s ack a
  - 1.5s process b took=2m
  - 122s ack b
expect:
  - {at: 3m, conservation: conserved, findings: [b resolved suspected]}
---
name: a returned run that is exported again much later is no second success
steps:
  - 0s send m
  - 1s process m again=3m
  - 2s nack m
  - 30s process m
  - 31s ack m
expect:
  - {at: 5m, conservation: conserved, settled: {completed: 1}}
---
name: an outbox sends what was created minutes before
steps:
  - 0s..10m/20s create m#
  - 2m..12m/20s send m#
  - 2m1s..12m1s/20s process m#
expect:
  - {at: 13m, conservation: conserved, starvation: healthy, accepted: 31}
---
name: a scheduled send is neither late nor overtaken
steps:
  - 0s send later messaging.operation.name=schedule
  - 10s..20m/30s traffic m#
  - 20m process later
expect:
  - {at: 19m, conservation: conserved, starvation: waiting}
  - {at: 21m, starvation: healthy}
