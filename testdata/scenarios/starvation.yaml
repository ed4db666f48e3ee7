name: a long queue that moves within its objective is healthy
steps:
  - 0s..10m/2s send m#
  - 4m..14m/2s process m#
expect:
  - {at: 4m10s..15m/10s, conservation: conserved, starvation: healthy}
---
name: the objective is met at its very end
steps:
  - 0s accepted a
  - 0s..6m/30s heartbeat
expect:
  - {at: 5m, starvation: healthy within_objective, age: 5m}
  - {at: 5m10s, starvation: late, oldest: a}
---
name: age runs from eligibility
steps:
  - 0s accepted a eligible=20m
  - 0s..26m/1m heartbeat slots=1 active=0
expect:
  - {at: 19m, conservation: conserved, starvation: waiting delay, age: 0s}
  - {at: 24m, conservation: conserved, starvation: healthy, age: 4m}
  - {at: 26m, starvation: dispatcher_stuck, age: 6m}
---
name: age runs from the unblocking
steps:
  - 0s accepted a
  - 10s blocked a on=approval owner=ops deadline=1h
  - 20m queued a
  - 0s..22m/1m heartbeat slots=1 active=0
expect:
  - {at: 19m, conservation: conserved, starvation: waiting dependency, items: {blocked: 1}}
  - {at: 22m, conservation: conserved, starvation: healthy, age: 2m}
---
name: age runs from the return to the queue, or from the end of the backoff
steps:
  - 0s accepted a
  - 4m leased a attempt=1 expires=+2m
  - 5m retry a attempt=1
  - 7m leased a attempt=2 expires=+2m
  - 8m retry a attempt=2 eligible=20m
expect:
  - {at: 6m, starvation: healthy, age: 1m}
  - {at: 19m, starvation: waiting}
  - {at: 21m, starvation: healthy, age: 1m}
---
name: a deadline that passes makes the work runnable, and names the owner once
steps:
  - 0s accepted a on=approval owner=release-manager deadline=10m
  - 0s..16m/1m heartbeat slots=1 active=0
expect:
  - {at: 9m, starvation: waiting, logs: []}
  - {at: 11m, starvation: healthy, age: 1m, logs: [dependency_overdue work.id=a work.dependency.owner=release-manager]}
  - {at: 16m, starvation: dispatcher_stuck, age: 6m, logs: [dependency_overdue]}
---
name: a deadline is extended only in so many words
steps:
  - 0s accepted a on=approval owner=ops deadline=10m
  - 12m blocked a on=approval owner=ops deadline=30m
  - 0s..20m/1m heartbeat slots=1 active=0
expect:
  - {at: 20m, starvation: waiting, age: 0s}
---
name: a dependency with no owner, or no deadline, stops no clock
steps:
  - 0s accepted a on=approval deadline=1h
  - 0s accepted b on=approval owner=ops queue=other
expect:
  - {at: 10m, queue: jobs, starvation: uncertain no_eligibility}
  - {at: 10m, queue: other, starvation: uncertain no_eligibility}
---
name: blocked work does not hide runnable work
steps:
  - 0s accepted blocked on=approval owner=ops deadline=1h
  - 1m accepted ready
  - 0s..7m/1m heartbeat slots=1 active=0
expect:
  - {at: 7m, starvation: dispatcher_stuck, oldest: ready, age: 6m}
---
name: leased work is not runnable, however long it runs
steps:
  - 0s accepted a
  - 1s..40m/30s leased a attempt=1 expires=+1m
expect:
  - {at: 40m, conservation: conserved confirmed, starvation: healthy, age: 0s}
---
name: overtaken work may be starving rather than lost
steps:
  - 0s send passed
  - 10s..4m/10s traffic m#
expect:
  - {at: 4m, starvation: uncertain overtaken_work}
---
name: concurrent workers that finish out of order raise no doubt
steps:
  - 0s..10m/10s send slow#
  - 0.5s..10m0.5s/10s process slow# took=25s
  - 5s..10m/10s traffic quick#
expect:
  - {at: 10s..11m/10s, conservation: conserved, starvation: healthy}
---
name: without max_attempts, a message that keeps failing poisons nothing
steps:
  - 0s accepted a
  - 1s..10m/20s leased a attempt=# expires=+15s
  - 2s..10m/20s retry a attempt=#
expect:
  - {at: 10m, starvation: "!poisoned_head"}
---
name: empty polls are signs of a worker, and make its silence telling
steps:
  - 0s send a
  - 0s..6m/20s receive
expect:
  - {at: 6m, starvation: late}
  - {at: 9m, starvation: worker_unreachable confirmed}
---
name: without heartbeats or polls, an absent worker is only suspected, and its return clears it
steps:
  - 0s traffic first
  - 10s send a
  - 8m process a
expect:
  - {at: 7m, starvation: worker_unreachable suspected, age: 6m50s}
  - {at: 8m10s, conservation: conserved, starvation: healthy empty}
---
name: leases are not progress
steps:
  - 0s accepted a busy
  - 1s..7m/20s leased busy attempt=1 expires=+1m
  - 0s..7m/20s heartbeat slots=1 active=1
expect:
  - {at: 7m, starvation: workers_stalled}
---
name: failures are not progress
steps:
  - 0s accepted a
  - 0s..7m/20s accepted m#
  - 1s..7m/20s leased m# expires=+1m
  - 19s..7m/20s dead_lettered m#
  - 0s..7m/20s heartbeat slots=1 active=1
expect:
  - {at: 7m, starvation: workers_stalled}
---
name: with progress verified, only a verified result counts
config: {defaults: {progress: verified}}
steps:
  - 0s accepted a
  - 0s..8m/20s job m#
  - 7m10s job proven verified=true
  - 0s..8m/20s heartbeat slots=1 active=1
expect:
  - {at: 7m, starvation: workers_stalled}
  - {at: 8m, starvation: capacity_bound}
---
name: the window for progress stretches to twice the longest run
steps:
  - 0s accepted m{1..3}
  - 1s leased m1 expires=+1h
  - 10m completed m1
  - 10m1s leased m2 expires=+1h
  - 0s..31m/1m heartbeat slots=1 active=1
expect:
  - {at: 29m, starvation: capacity_bound}
  - {at: 31m, starvation: workers_stalled}
---
name: so does the window for a worker that sends no heartbeat
steps:
  - 0s send m{1..3}
  - 1s process m1 took=4m
expect:
  - {at: 11m, starvation: late}
  - {at: 13m, starvation: worker_unreachable suspected}
---
name: only fresh workers have slots
steps:
  - 0s accepted a
  - 0s..3m/30s heartbeat worker=gone slots=4 active=0
  - 0s..7m/30s heartbeat worker=busy slots=1 active=1
  - 0s..7m/30s job m#
expect:
  - {at: 7m, starvation: capacity_bound}
---
name: one free slot among several workers is a stuck dispatcher
steps:
  - 0s accepted a
  - 0s..7m/30s heartbeat worker=busy slots=4 active=4
  - 0s..7m/30s heartbeat worker=idle slots=1 active=0
  - 0s job first
expect:
  - {at: 7m, starvation: dispatcher_stuck confirmed}
---
name: metrics stand in for heartbeats, and a stuck dispatcher is suspected where leases are not reported
steps:
  - 0s traffic first
  - 10s send a
  - 0s..7m/30s metric work.worker.slots value=2
  - 0s..7m/30s metric work.worker.active value=0
expect:
  - {at: 7m, starvation: dispatcher_stuck suspected}
  - {at: 10m, starvation: worker_unreachable confirmed}
---
name: a poisoned item with a declared backoff is found between its attempts
config: {defaults: {max_attempts: 3}}
steps:
  - 0s accepted a
  - 1s..9m/1m leased a attempt=# expires=+30s
  - 2s..9m/1m retry a attempt=# eligible=+58s
  - 0s..10m/30s heartbeat slots=1 active=0
expect:
  - {at: 9m, starvation: poisoned_head}
---
name: a message that crashes each worker that takes it
config: {defaults: {max_attempts: 3}}
steps:
  - 0s accepted a
  - 1s..10m/1m leased a attempt=# expires=+30s
  - 32s..10m/1m queued a attempt=#
  - 0s..10m/30s heartbeat slots=1 active=0
expect:
  - {at: 9m40s, starvation: poisoned_head, oldest: a, findings: []}
---
name: one item without eligibility makes the verdict uncertain, and the age is reported all the same
steps:
  - 0s accepted vague on=approval
  - 0s accepted a
  - 0s..1m/30s heartbeat slots=1 active=0
expect:
  - {at: 10m, starvation: uncertain no_eligibility, age: 10m}
---
name: heartbeats with slots and no active count take it from the leases
steps:
  - 0s accepted a b
  - 1s leased b expires=1h
  - 0s..7m/30s heartbeat slots=1
expect:
  - {at: 7m, starvation: workers_stalled}
---
name: a worker that is paused to no slots is no stuck dispatcher
steps:
  - 0s accepted a
  - 0s..7m/30s heartbeat slots=0 active=0
expect:
  - {at: 7m, starvation: "!healthy|uncertain|dispatcher_stuck"}
---
name: a full pool that has never finished anything is stalled
steps:
  - 0s accepted m{1..3}
  - 1s..8m/30s leased m1 attempt=1 expires=+1m
  - 0s..8m/30s heartbeat slots=1 active=1
expect:
  - {at: 8m, starvation: workers_stalled}
---
name: an idle queue whose heartbeats stop is healthy
steps:
  - 0s..2m/30s heartbeat slots=1 active=0
expect:
  - {at: 20m, conservation: conserved, starvation: healthy}
---
name: once long runs are usual, one that is under way is not starved
steps:
  - 0s..2h/30m send report#
  - 1s..2h1s/30m process report# took=12m
expect:
  - {at: 45m..135m/1m, starvation: healthy|uncertain}
---
name: long jobs that keep a pool busy, with spans only
steps:
  - 0s..1h/2m send m#
  - 1s..1h1s/2m process m# took=9m
  - 62m send left
expect:
  - {at: 20m..1h/1m, conservation: conserved|unverifiable, starvation: healthy|uncertain}
  - {at: 77m, starvation: late, oldest: left}
---
name: an overdue dependency that snapshots repeat is logged once
steps:
  - 0s..8m/1m snapshot a:blocked,accepted=-1m,on=review,owner=ops,deadline=2m
  - 0s..8m/1m heartbeat slots=1 active=0
expect:
  - {at: 8m, age: 6m, logs: [dependency_overdue]}
---
name: with explicit eligibility, an unblocking starts the clock
config: {defaults: {eligibility: explicit}}
steps:
  - 0s accepted a on=approval owner=ops deadline=1h
  - 1m queued a
expect:
  - {at: 3m, starvation: healthy, age: 2m}
---
name: a heartbeat that names no namespace is for each tenant's work
steps:
  - 0s accepted a namespace=acme
  - 0s..15m/20s heartbeat slots=2 active=0
expect:
  - {at: 15m, queue: namespace=acme, starvation: dispatcher_stuck}
---
name: a heartbeat of one namespace says nothing of another
steps:
  - 0s accepted a namespace=acme
  - 0s..15m/20s heartbeat slots=2 active=0 namespace=other
expect:
  - {at: 15m, queue: namespace=acme, starvation: uncertain no_consumer_seen}
