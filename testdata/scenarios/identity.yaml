name: the id alone joins the two sides
with: omit=context
steps:
  - 0s..50s/10s traffic m#
expect:
  - {at: 10m, conservation: conserved, starvation: healthy, accepted: 6, settled: {completed: 6}}
---
name: the creation context alone joins them, and names what is lost
with: omit=id
steps:
  - 0s..50s/10s traffic linked#
  - 15s send lost
  - 1m..110s/10s traffic child# join=parent
expect:
  - {at: 10m, accepted: 13, settled: {completed: 12}, findings: [span=lost missing overtaken]}
---
name: only the consumer knows the id
steps:
  - 0s..50s/10s send m# omit=id
  - 1s..51s/10s receive m#
  - 2s..52s/10s ack m# omit=context
expect:
  - {at: 10m, conservation: conserved, accepted: 6, items: {}, settled: {completed: 6}}
---
name: partition and offset alone join them
with: system=kafka omit=id,context
steps:
  - 0s..50s/10s traffic a# partition=0
  - 0s..50s/10s traffic b# partition=1
expect:
  - {at: 10m, conservation: conserved, accepted: 12, settled: {completed: 12}}
---
name: work.id on a span joins it to events that know no message id
steps:
  - 0s send m work.id=order-7
  - 1s leased order-7 expires=+1m
  - 2s completed order-7
expect:
  - {at: 10m, conservation: conserved, accepted: 1, items: {}, settled: {completed: 1}}
---
name: a shared trace does not hide the one message of it that is lost
with: omit=id per_trace=100 join=parent
steps:
  - 0s..50s/10s traffic m#
  - 15s send lost
expect:
  - {at: 10m, findings: [span=lost missing overtaken]}
---
name: one id in two systems, queues and namespaces is four pieces of work
steps:
  - 0s accepted 42
  - 0s accepted 42 system=other
  - 0s accepted 42 queue=mail
  - 0s accepted 42 namespace=staging
  - 5s completed 42
expect:
  - {at: 1m, queue: jobs system=acme namespace=, items: {}, settled: {completed: 1}}
  - {at: 1m, queue: system=other, items: {queued: 1}}
  - {at: 1m, queue: mail, items: {queued: 1}}
  - {at: 1m, queue: namespace=staging, items: {queued: 1}}
---
name: ids are compared whole
steps:
  - 0s accepted 7 07 7.0 0192e4a1-7c3b-7def-8a55-3f0c9d1b2e4f 0192E4A1-7C3B-7DEF-8A55-3F0C9D1B2E4F 0192e4a17c3b7def8a553f0c9d1b2e4f
  - 5s completed 7 0192e4a1-7c3b-7def-8a55-3f0c9d1b2e4f
expect:
  - {at: 1m, accepted: 6, items: {queued: 4}, settled: {completed: 2}}
---
name: create and send are one acceptance
steps:
  - 0s create a b
  - 1s send a b batch=true
  - 2s process a b
expect:
  - {at: 10m, conservation: conserved, accepted: 2, settled: {completed: 2}}
---
name: a retry keeps its id
steps:
  - 0s send m
  - 1s..21s/10s process m error=boom
  - 40s process m
expect:
  - {at: 30s, items: {retrying: 1}}
  - {at: 10m, conservation: conserved, accepted: 1, settled: {completed: 1}}
---
name: a retry that the worker sends again keeps its id too
steps:
  - 0s..9m/20s traffic m#
  - 5s send r
  - 6s process r error=boom as=failed took=1s
  - 6.5s send r under=failed
  - 8m process r
expect:
  - {at: 10m, conservation: conserved, accepted: 29, items: {}, settled: {completed: 29}}
---
name: a producer that sends twice after a timeout has sent one message
steps:
  - 0s send m error=timeout took=5s
  - 6s send m
  - 7s process m
expect:
  - {at: 10m, conservation: conserved, accepted: 1, settled: {completed: 1}}
---
name: an id accepted again long after its end is new work
steps:
  - 0s..10m/2m job nightly
  - 0s..10m/2m traffic sync queue=spans
expect:
  - {at: 12m, queue: jobs, conservation: conserved, accepted: 6, settled: {completed: 6}}
  - {at: 12m, queue: spans, conservation: conserved, accepted: 6, settled: {completed: 6}}
---
name: an id accepted again within the lateness is the same work
steps:
  - 0s job a
  - 20s accepted a
expect:
  - {at: 10m, conservation: conserved, starvation: healthy empty, accepted: 1, settled: {completed: 1}}
---
name: telemetry that arrives three times changes nothing
with: copies=3
steps:
  - 0s traffic a
  - 0s job b
  - 5s send c
  - 6s receive c
  - 7s process c error=boom
  - 9s receive c
  - 10s process c
  - 11s ack c
expect:
  - {at: 2m, conservation: conserved, accepted: 3, settled: {completed: 3}}
---
name: nested spans of one delivery are one delivery
config: {defaults: {exactly_once: true}}
steps:
  - 0s send a b
  - 1s process a took=3s as=library
  - 2s process a took=1s under=library
  - 1s process b took=3s as=framework
  - 2s process b took=1s under=framework omit=context,id
expect:
  - {at: 2m, conservation: conserved, accepted: 2, settled: {completed: 2}}
---
name: a batch is reconciled by its count
steps:
  - 0s send whole{1..5} batch=true
  - 1s process whole{1..5}
  - 10s send short{1..5} batch=true as=short
  - 11s process short{1..4}
  - 20s traffic later
expect:
  - {at: 1m, accepted: 11, settled: {completed: 10}}
  - {at: 6m, conservation: missing, findings: [span=short missing overtaken suspected]}
---
name: a batch short of its count is missing a member, though nothing follows it
steps:
  - 0s send m{1..5} batch=true as=batch
  - 1s process m{1..4}
expect:
  - {at: 4m, conservation: conserved}
  - {at: 6m, conservation: missing, findings: [span=batch missing overtaken suspected]}
---
name: workers that stop early in a batch have lost nothing
steps:
  - 0s send m{1..50} batch=true
  - 1s process m{1..4}
expect:
  - {at: 20m, starvation: worker_unreachable}
---
name: workers that stop late in a batch, with more work behind it, have lost nothing
steps:
  - 0s send m{1..5} batch=true
  - 1s process m{1..4}
  - 1m send next
expect:
  - {at: 20m, starvation: worker_unreachable}
---
name: a batch whose members have no ids is reconciled by its count
with: omit=id
steps:
  - 0s send m{1..5} batch=true
  - 1s process m{1..5}
  - 20s traffic later
expect:
  - {at: 10m, conservation: conserved, accepted: 6, settled: {completed: 6}}
---
name: several ids behind a context with no count are a batch, not duplicates
steps:
  - 0s send m{1..5} batch=true omit=count
  - 1s process m{1..5}
expect:
  - {at: 10m, conservation: conserved, settled: {completed: 5}}
---
name: one span that processes a batch completes each member
steps:
  - 0s..4s/1s send m#
  - 10s process m1 m2 m4 m5 batch=true
expect:
  - {at: 6m, settled: {completed: 4}, findings: [m3 missing overtaken]}
---
name: a batch that fails is retried as a whole
steps:
  - 0s send m{1..3}
  - 10s process m{1..3} batch=true error=boom
  - 1m process m{1..3} batch=true
expect:
  - {at: 30s, items: {retrying: 3}}
  - {at: 10m, conservation: conserved, settled: {completed: 3}}
---
name: one id that is sent twice in a moment, and runs twice, completed twice
steps:
  - 0s..5s/5s traffic order-7
expect:
  - {at: 1m, accepted: 1, findings: [order-7 completed_twice]}
---
name: an id that is cancelled and submitted again at once
steps:
  - 0s accepted a
  - 10s cancelled a
  - 15s accepted a
  - 20s leased a attempt=1 expires=+5m
  - 1m snapshot a:leased,attempt=1,expires=5m20s
  - 2m completed a attempt=1
  - 3m snapshot
expect:
  - {at: 4m, conservation: conserved, starvation: healthy}
---
name: a task that is handed to another queue under the same id
steps:
  - 0s job task queue=plan
  - 3s job task queue=build
  - 6s job task queue=review
expect:
  - {at: 10m, queue: review, conservation: conserved, settled: {completed: 1}, exit: 0}
---
name: a job's own child job with the same trace is another job
with: join=parent omit=id
steps:
  - 0s send parent
  - 1s process parent took=5s as=run
  - 2s send child{1..3} under=run
  - 3s process child{1..3} took=1s
expect:
  - {at: 10m, conservation: conserved, accepted: 4, settled: {completed: 4}}
---
name: a periodic job that enqueues itself under the same id
steps:
  - 0s send tick
  - 1s..10m1s/1m process tick took=2s as=run
  - 2s..10m2s/1m send tick under=run eligible=+59s
expect:
  - {at: 10m30s, conservation: conserved, starvation: waiting|healthy}
---
name: a job that snoozes itself is not completed twice
steps:
  - 0s send poll
  - 1s..3m1s/1m process poll outcome=retry eligible=+1m
  - 4m1s process poll
expect:
  - {at: 3m30s, starvation: waiting}
  - {at: 5m, conservation: conserved, settled: {completed: 1}}
---
name: a duplicate that the broker suppressed is not lost
steps:
  - 0s..10m/20s traffic m#
  - 5s..25s/10s send unique
  - 6s process unique
expect:
  - {at: 11m, conservation: conserved}
