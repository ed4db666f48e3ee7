# A runtime that reports with work.* events alone.
name: a task that stops for approval, goes on, and is verified
steps:
  - 0s..40m/30s heartbeat slots=2 active=0
  - 0s accepted task
  - 5s leased task attempt=1 expires=+1m
  - 40s blocked task on=approval owner=ops deadline=1h
  - 30m queued task attempt=1
  - 30m5s leased task attempt=1 expires=+1m
  - 30m40s completed task attempt=1 verified=true
expect:
  - {at: 1m..29m/1m, conservation: conserved, starvation: waiting}
  - {at: 32m, conservation: conserved, starvation: healthy, settled: {completed: 1}}
---
name: a task that pauses many times has not used up its attempts
config: {defaults: {max_attempts: 3}}
steps:
  - 0s..20m/30s heartbeat slots=2 active=0
  - 0s accepted task
  - 35s..20m/2m leased task attempt=1 expires=+1m
  - 50s..20m/2m blocked task on=tool owner=sandbox deadline=+10m
  - 2m15s..20m/2m queued task
expect:
  - {at: 1m..20m/10s, conservation: conserved, starvation: healthy|waiting}
---
name: an hour-long task with no lease expiry, whose worker lives
steps:
  - 0s accepted task
  - 1s leased task attempt=1
  - 0s..1h/30s heartbeat slots=2 active=1
  - 1h completed task attempt=1
expect:
  - {at: 1m..61m/1m, conservation: conserved|unverifiable, starvation: healthy}
  - {at: 61m, conservation: conserved}
---
name: renewals that give no expiry vouch for a long task
steps:
  - 0s accepted task
  - 1s..30m/1m leased task attempt=1
expect:
  - {at: 1m..30m/1m, conservation: conserved, starvation: healthy}
---
name: a task with no lease expiry, whose worker died, is not conserved
steps:
  - 0s accepted task
  - 1s leased task attempt=1
  - 0s..1m/30s heartbeat slots=2 active=1
expect:
  - {at: 20m, conservation: unverifiable}
---
name: a runtime that reports only acceptance and the end
steps:
  - 0s..10m/30s accepted m#
  - 20s..10m20s/30s completed m#
expect:
  - {at: 30s..11m/30s, conservation: conserved, starvation: healthy}
---
name: a task that is cancelled while it runs, and finishes anyway
steps:
  - 0s accepted a
  - 1s leased a attempt=1 expires=+1m
  - 10s cancelled a
  - 30s completed a attempt=1
expect:
  - {at: 5m, conservation: conserved, starvation: healthy, items: {}}
---
name: a worker that lost its lease reports a failure after another has taken over
steps:
  - 0s accepted a
  - 1s leased a attempt=1 expires=+30s
  - 32s leased a attempt=2 expires=+20m worker=w2
  - 1m retry a attempt=1
expect:
  - {at: 10m, conservation: conserved, starvation: healthy, items: {leased: 1}}
---
name: a scheduled task that is brought forward, and one that is put off
steps:
  - 0s..10m/30s heartbeat slots=1 active=0
  - 0s accepted sooner eligible=1h
  - 0s accepted later eligible=2m
  - 1m queued later eligible=2h
  - 3m queued sooner eligible=+0s
expect:
  - {at: 4m, items: {queued: 1, delayed: 1}, age: 1m}
  - {at: 10m, starvation: dispatcher_stuck, oldest: sooner}
---
name: only the acceptance names the class
steps:
  - 0s accepted a class=research
  - 1s leased a expires=+1m
  - 2s completed a
  - 10s accepted b class=coding
  - 0s..7m/30s heartbeat slots=1 active=0
expect:
  - {at: 7m, queues: [class=research, class=coding], queue: class=research, starvation: healthy, settled: {completed: 1}}
  - {at: 7m, queue: class=coding, starvation: dispatcher_stuck}
---
name: a class whose own workers are gone, beside one whose workers live
steps:
  - 0s..8m/30s heartbeat slots=2 active=0 class=cpu worker=c1
  - 0s job first class=gpu
  - 0s..1m/30s heartbeat slots=1 active=0 class=gpu worker=g1
  - 2m accepted a class=gpu
expect:
  - {at: 8m, queue: class=gpu, starvation: worker_unreachable confirmed}
---
name: a pool that scales to zero while idle
steps:
  - 0s..1m/30s heartbeat slots=1 active=0
  - 0s job first
  - 30m accepted a
  - 32m..34m/30s heartbeat slots=1 active=0 worker=w2
  - 32m leased a expires=+1m worker=w2
  - 32m30s completed a worker=w2
expect:
  - {at: 1m..40m/1m, conservation: conserved, starvation: healthy}
---
name: a daily job on an otherwise silent queue
only: audit
steps:
  - 0s..72h/24h job report-#
  - 0s..72h/24h traffic report-# queue=spans
expect:
  - {at: 30h, exit: 0}
  - {at: 73h, exit: 0}
---
name: an approval that takes three days is not written off
only: audit
steps:
  - 0s job first
  - 0s accepted a on=approval owner=legal deadline=96h
  - 72h queued a
  - 72h1m completed a
expect:
  - {at: 71h, conservation: conserved, starvation: waiting}
  - {at: 73h, conservation: conserved, settled: {completed: 2}}
---
name: a task whose class changes when it is escalated
steps:
  - 0s accepted a class=small
  - 1s leased a class=small attempt=1 expires=+1m
  - 10s retry a class=small attempt=1
  - 11s queued a class=large attempt=1
  - 12s leased a class=large attempt=2 expires=+1m
  - 30s completed a class=large attempt=2
expect:
  - {at: 10m, exit: 0}
---
name: attempts that are counted from zero
steps:
  - 0s accepted a
  - 1s leased a attempt=0 expires=+1m
  - 2s retry a attempt=0
  - 10s leased a attempt=1 expires=+20m
expect:
  - {at: 10m, conservation: conserved, starvation: healthy, items: {leased: 1}}
---
name: attempts counted from zero, and a late failure
steps:
  - 0s accepted a
  - 1s leased a attempt=0 expires=+1m
  - 2s retry a attempt=0
  - 10s leased a attempt=1 expires=+1m
  - 12s retry a attempt=1 eligible=1h
expect:
  - {at: 10m, conservation: conserved, items: {delayed: 1}}
---
name: an acceptance that an outbox reports again
steps:
  - 0s accepted a
  - 2m accepted a
  - 0s..6m/1m heartbeat
expect:
  - {at: 6m, accepted: 1, age: 6m}
---
name: a heartbeat that names no queue makes no queue
steps:
  - 0s accepted a queue=x
  - 0s job b queue=y
  - 0s..7m/30s heartbeat slots=2 active=0 omit=queue
expect:
  - {at: 7m, queues: [x, y], queue: x, starvation: uncertain no_consumer_seen}
---
name: a consumer's events name the group and the producer's do not
steps:
  - 0s..5m/20s accepted m#
  - 1s..5m1s/20s leased m# group=workers expires=+1m
  - 2s..5m2s/20s completed m# group=workers
  - 30s accepted c
  - 40s cancelled c
  - 50s accepted b
  - 55s blocked b on=approval owner=ops deadline=1h
expect:
  - {at: 12m, queues: [jobs], conservation: conserved, starvation: waiting}
---
name: a runtime that numbers only its leases, resumed many times under one attempt
steps:
  - 0s accepted a
  - 1s..5m/1m leased a expires=+40s
  - 20s..5m/1m queued a
  - 5m1s leased a attempt=1 expires=+20m
expect:
  - {at: 15m, conservation: conserved, starvation: healthy, items: {leased: 1}}
---
name: a runtime that numbers only its settlements
steps:
  - 0s accepted a
  - 1s leased a expires=+1m
  - 10s blocked a on=tool owner=sandbox deadline=+10m
  - 20s leased a expires=+1m
  - 30s retry a attempt=1 eligible=1h
expect:
  - {at: 10m, conservation: conserved, items: {delayed: 1}}
---
name: a task that is blocked on another agent, and never says that it was unblocked
steps:
  - 0s accepted a
  - 1s leased a attempt=1 expires=+1m
  - 10s blocked a on=subtask owner=planner deadline=5m
  - 2m completed a attempt=1
expect:
  - {at: 10m, conservation: conserved, starvation: healthy, logs: []}
---
name: a task that keeps its lease while it waits for approval
steps:
  - 0s accepted a
  - 1s..20m/30s leased a attempt=1 expires=+1m
  - 40s blocked a on=approval owner=ops deadline=10m
expect:
  - {at: 20m, conservation: conserved, starvation: healthy|waiting}
---
name: a task that resumes from a tool call and yields at once
steps:
  - 0s accepted a
  - 1s leased a expires=+1m
  - 10s blocked a on=tool owner=sandbox deadline=+10m
  - 20s leased a expires=+1m
  - 22s queued a
  - 3m leased a expires=+1m
  - 3m5s completed a
expect:
  - {at: 4m, conservation: conserved}
---
name: a runtime whose every attempt is numbered one
steps:
  - 0s accepted a
  - 1s leased a attempt=1 expires=+1m
  - 2s retry a attempt=1
  - 3s..10m/30s leased a attempt=1 expires=+1m
expect:
  - {at: 10m, conservation: conserved, items: {leased: 1}}
---
name: a runtime whose retry names the attempt to come
steps:
  - 0s accepted a
  - 1s leased a attempt=1 expires=+1m
  - 2s retry a attempt=2
  - 3s leased a attempt=2 expires=+20m
expect:
  - {at: 10m, conservation: conserved, items: {leased: 1}}
---
name: a crashed task starts again from attempt one after a restore
steps:
  - 0s accepted a
  - 1s leased a attempt=3 expires=+1m
  - 50s queued a attempt=0
  - 1m..10m/30s leased a attempt=1 expires=+1m
expect:
  - {at: 10m, conservation: conserved, starvation: healthy, items: {leased: 1}}
---
name: an operator resets the attempts of a poisoned job
config: {defaults: {max_attempts: 3}}
steps:
  - 0s accepted a
  - 1s..21s/10s leased a attempt=# expires=+5s
  - 2s..22s/10s retry a attempt=#
  - 10m queued a
  - 10m10s leased a attempt=1 expires=+1m
  - 10m20s retry a attempt=1 eligible=+1h
expect:
  - {at: 20m, starvation: waiting}
---
name: a retry that is reported as a settlement and as queued has one backoff
steps:
  - 0s accepted a
  - 1s leased a attempt=1 expires=+1m
  - 2s retry a attempt=1 eligible=20m
  - 2.1s queued a attempt=1
expect:
  - {at: 15m, starvation: waiting}
---
name: a delayed job that is logged as queued at once keeps its delay
steps:
  - 0s accepted a eligible=20m
  - 0.1s queued a
  - 0s accepted b on=approval owner=ops deadline=1h
expect:
  - {at: 15m, starvation: waiting, items: {delayed: 1, blocked: 1}}
---
name: a dependency that is reported again without its terms keeps them
steps:
  - 0s accepted a on=approval owner=ops deadline=1h
  - 0.1s blocked a
expect:
  - {at: 15m, starvation: waiting}
---
name: work that is due after its approval waits for both
steps:
  - 0s accepted a eligible=30m on=approval owner=ops deadline=1h
  - 1m queued a
  - 0s..15m/1m heartbeat slots=1 active=0
expect:
  - {at: 15m, starvation: waiting}
