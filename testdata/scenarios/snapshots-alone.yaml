name: a row with accepted_at is an acceptance, and work that leaves has departed
steps:
  - 0s snapshot a:queued,accepted=-1m
  - 1m snapshot a:leased,accepted=-1m b:queued,accepted=30s
  - 2m snapshot
expect:
  - {at: 0s, conservation: conserved confirmed, age: 1m}
  - {at: 2m, conservation: conserved confirmed, starvation: healthy, accepted: 2, settled: {departed: 2}}
---
name: with terminal rows to check against, work that leaves is missing
with: terminal_since=-1h
steps:
  - 0s snapshot a:queued,accepted=-1m b:queued,accepted=-1m
  - 1m snapshot a:completed,accepted=-1m
expect:
  - {at: 1m, settled: {completed: 1}, findings: [b missing confirmed]}
---
name: rows that give no acceptance are not strangers where nothing ever does
steps:
  - 0s..10m/1m snapshot m#:queued
expect:
  - {at: 10m, conservation: conserved confirmed, starvation: healthy}
---
name: work that has waited since before the ledger began is starved at once
steps:
  - 0s snapshot old:queued,accepted=-1h busy:leased,accepted=-2h,expires=5m
expect:
  - {at: 0s, starvation: late, age: 1h, oldest: old, exit: 1}
---
name: a queue that nobody takes from is not healthy
steps:
  - 0s..10m/1m snapshot a:queued,accepted=0s
expect:
  - {at: 10m, conservation: conserved confirmed, starvation: worker_unreachable|uncertain, age: 10m}
---
name: workers that stop are seen to stop
steps:
  - 0s..2m/1m snapshot m#:leased,accepted=+0s
  - 3m..12m/1m snapshot a:queued,accepted=150s
expect:
  - {at: 12m, starvation: worker_unreachable, oldest: a}
---
name: a lease that is renewed between snapshots never expires
steps:
  - 0s..10m/1m snapshot a:leased,accepted=-1m,attempt=1,expires=+20s
expect:
  - {at: 0s..10m/10s, conservation: conserved confirmed, starvation: healthy}
---
name: a lease that the next snapshot shows unrenewed has expired
steps:
  - 0s..2m/1m snapshot a:leased,accepted=-1m,attempt=1,expires=20s
expect:
  - {at: 1m, findings: [a expired_lease confirmed]}
---
name: rows give delays, dependencies and attempts
config: {defaults: {max_attempts: 3}}
steps:
  - 0s snapshot a:queued,accepted=-1h,eligible=1h b:blocked,accepted=-1h,on=review,owner=ops,deadline=1h
  - 0s snapshot c:queued,accepted=-1h,attempt=3 queue=poisoned
expect:
  - {at: 0s, queue: jobs, starvation: waiting, items: {delayed: 1, blocked: 1}}
  - {at: 0s, queue: poisoned, starvation: poisoned_head, age: 1h}
---
name: a job that fails between snapshots is aged from its return
steps:
  - 0s..20m/1m snapshot a:queued,accepted=-1m,attempt=#
expect:
  - {at: 20m, starvation: healthy}
---
name: a dead job that an operator retries is no duplicate
with: terminal_since=-1h
steps:
  - 0s snapshot a:dead_lettered,accepted=-20m,attempt=3
  - 1m snapshot a:queued,accepted=-20m,attempt=3
  - 2m snapshot a:completed,accepted=-20m,attempt=4
expect:
  - {at: 1m..3m/10s, conservation: conserved, starvation: healthy}
---
name: ended work that stays listed for longer than the retention is counted once
config: {defaults: {retention: 10m}}
with: terminal_since=-1h
steps:
  - 0s snapshot
  - 10s job a
  - 1m..40m/1m snapshot a:completed
  - 5m job b
expect:
  - {at: 40m, conservation: conserved, accepted: 2, settled: {completed: 2}}
---
name: an id with a row for each of its uses, known from snapshots alone
with: terminal_since=-1h
steps:
  - 0s snapshot sync:completed,accepted=-20m sync:completed,accepted=-10m sync:queued,accepted=-10s
  - 1m snapshot sync:leased,accepted=-10s sync:completed,accepted=-10m sync:completed,accepted=-20m
  - 2m..3m/1m snapshot sync:completed,accepted=-20m sync:completed,accepted=-10m sync:completed,accepted=-10s
expect:
  - {at: 10s, conservation: conserved, items: {queued: 1}, age: 20s}
  - {at: 70s, conservation: conserved, items: {leased: 1}}
  - {at: 3m, conservation: conserved, items: {}}
---
name: queued work of a snapshot that has gone stale may have run since
only: processor
steps:
  - 0s..3m/1m snapshot m#:queued,accepted=+0s
expect:
  - {at: 20m, conservation: unverifiable no_queue_evidence, starvation: uncertain no_queue_evidence}
---
name: when snapshots stop, their last word is not taken for starvation
only: processor
steps:
  - 0s..3m/1m snapshot m#:queued,accepted=+0s n#:leased,accepted=+0s,expires=+30s
expect:
  - {at: 20m, conservation: unverifiable, starvation: uncertain}
---
name: snapshots that come less often than missing_after accuse nothing between them
only: processor
steps:
  - 0s..1h/10m snapshot m#:queued,accepted=+0s n#:leased,accepted=+0s,expires=+30s
expect:
  - {at: 11m..59m/1m, conservation: conserved|unverifiable, starvation: healthy|uncertain}
---
name: work that one snapshot lists as completed and a later one as queued is in two places
with: terminal_since=-1h
steps:
  - 0s snapshot a:completed,accepted=-20m
  - 1m snapshot a:queued,accepted=-20m
expect:
  - {at: 70s, conservation: duplicate_state, findings: [a open_and_terminal confirmed]}
---
name: completed work whose row shows that it was scheduled again is no duplicate
with: terminal_since=-1h
steps:
  - 0s snapshot a:completed,accepted=-20m
  - 1m snapshot a:queued,accepted=-20m,eligible=30s
expect:
  - {at: 70s, conservation: conserved, items: {queued: 1}}
---
name: completed work whose row shows a further attempt is no duplicate
with: terminal_since=-1h
steps:
  - 0s snapshot a:completed,accepted=-20m,attempt=1
  - 1m snapshot a:leased,accepted=-20m,attempt=2
expect:
  - {at: 70s, conservation: conserved, items: {leased: 1}}
