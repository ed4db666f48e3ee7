name: a transaction that commits long after its send is not absent
steps:
  - 0s..3m/30s snapshot
  - 5s traffic first
  - 10s send m took=45s
  - 56s process m
expect:
  - {at: 3m, conservation: conserved}
---
name: a job that the broker has let go of, whose long span has not ended
steps:
  - 0s..5m/30s snapshot
  - 5s send m
  - 6s process m took=3m
expect:
  - {at: 5m, conservation: conserved, findings: [m resolved suspected]}
---
name: spans and snapshots together, with a long job that is listed as leased
steps:
  - 0s snapshot terminal_since=-1h
  - 5s send long
  - 6s process long took=20m
  - 30s..20m/30s snapshot long:leased,attempt=1 terminal_since=-1h
  - 10s..22m/30s traffic m#
  - 20m30s..22m/30s snapshot long:completed terminal_since=-1h
expect:
  - {at: 30s..22m/30s, conservation: conserved confirmed, starvation: healthy}
---
name: spans and snapshots together, with a hidden backoff that the rows show
steps:
  - 0s snapshot
  - 5s send m
  - 6s process m error=boom
  - 30s..10m/30s snapshot m:queued,attempt=1,eligible=10m
  - 10m2s process m
  - 10m30s snapshot
expect:
  - {at: 30s..9m30s/30s, conservation: conserved, starvation: waiting}
  - {at: 11m, conservation: conserved, settled: {completed: 1}}
---
name: a failed job that the library discards, and the snapshot no longer lists
steps:
  - 0s..3m/30s snapshot
  - 5s send m
  - 6s process m error=boom
expect:
  - {at: 3m, conservation: "!confirmed", findings: [m missing suspected]}
---
name: a snapshot that names no group is about the only group there is
steps:
  - 0s snapshot terminal_since=-1h
  - 5s accepted a lost
  - 6s leased a group=workers expires=+1m
  - 7s completed a group=workers
  - 1m snapshot terminal_since=-1h
expect:
  - {at: 90s, queues: [jobs], conservation: missing, findings: [lost missing confirmed]}
---
name: heartbeats that name no group are of the only group there is
steps:
  - 0s..8m/30s heartbeat slots=2 active=0
  - 5s accepted a b
  - 6s leased a group=workers expires=+1m
  - 7s completed a group=workers
expect:
  - {at: 8m, queues: [jobs], starvation: dispatcher_stuck}
---
name: a snapshot of one class says nothing of another
steps:
  - 0s accepted a class=x
  - 0s accepted b class=y
  - 1m snapshot a:queued class=x terminal_since=-1h
expect:
  - {at: 2m, queue: class=x, conservation: conserved confirmed}
  - {at: 2m, queue: class=y, conservation: "!confirmed"}
---
name: a snapshot of the whole queue covers each class
steps:
  - 0s accepted a class=x
  - 0s accepted b lost class=y
  - 1m snapshot a:queued b:queued,class=y terminal_since=-1h
expect:
  - {at: 2m, queues: [class=x, class=y], queue: class=x, conservation: conserved confirmed, findings: [lost class=y missing confirmed]}
---
name: a missing finding stays open while snapshots go on lacking the work, and then expires
steps:
  - 0s accepted lost
  - 1m..70m/1m snapshot terminal_since=-1h
expect:
  - {at: 60m, findings: [lost missing confirmed]}
  - {at: 70m, conservation: conserved, findings: [lost expired]}
---
name: an expired lease that a snapshot no longer lists stays an expired lease
steps:
  - 0s accepted a
  - 1s leased a expires=30s
  - 1m..3m/1m snapshot terminal_since=-1h
expect:
  - {at: 3m, conservation: expired_lease, findings: [a expired_lease]}
---
name: work on a valid lease that a snapshot lacks is missing
steps:
  - 0s accepted a
  - 1s leased a expires=1h
  - 1m snapshot terminal_since=-1h
expect:
  - {at: 1m, findings: [a missing confirmed]}
---
name: a snapshot shows a renewal that no event reported
steps:
  - 0s accepted a
  - 1s leased a attempt=1 expires=1m
  - 30s..5m/30s snapshot a:leased,attempt=1,expires=+1m
expect:
  - {at: 5m, conservation: conserved}
---
name: a snapshot shows an unblocking that no event reported
steps:
  - 0s accepted a on=approval owner=ops deadline=1h
  - 1m snapshot a:blocked
  - 10m..12m/1m snapshot a:queued
expect:
  - {at: 2m, starvation: waiting}
  - {at: 12m, starvation: healthy, age: 2m}
---
name: a snapshot with no due times does not undo a declared delay
steps:
  - 0s accepted a eligible=1h
  - 0s..20m/1m heartbeat slots=1 active=0
  - 1m..20m/1m snapshot a:queued
expect:
  - {at: 20m, starvation: waiting}
---
name: a snapshot with no due times does not start the clock of a hidden backoff too soon
steps:
  - 0s send a
  - 1s process a error=boom
  - 4m..8m/1m snapshot a:queued
expect:
  - {at: 8m, starvation: healthy|waiting}
---
name: the first snapshot lists ended work from before the ledger began
steps:
  - 0s..3m/1m snapshot old{1..3}:completed terminal_since=-1h
  - 10s job a
expect:
  - {at: 3m, conservation: conserved, starvation: healthy}
---
name: a stranger and a loss that balance the count
steps:
  - 0s snapshot terminal_since=-1h
  - 10s accepted a b
  - 1m snapshot a:queued stranger:queued terminal_since=-1h
expect:
  - {at: 70s, conservation: missing, findings: [b missing confirmed, stranger phantom confirmed]}
---
name: work that is accepted just before it is reported is no stranger to a snapshot
steps:
  - 0s snapshot
  - 10s job first
  - 1m snapshot a:queued
  - 63s accepted a
expect:
  - {at: 2m, conservation: conserved}
---
name: an id that is used again, seen first by a snapshot
steps:
  - 0s snapshot
  - 10s job sync
  - 5m snapshot sync:queued
  - 5m2s job sync
  - 6m snapshot
expect:
  - {at: 7m, conservation: conserved, accepted: 2, settled: {completed: 2}}
---
name: an id that is used again while terminal rows still list its earlier use
with: terminal_since=-1h
steps:
  - 0s snapshot
  - 10s job sync
  - 1m snapshot sync:completed,accepted=10s
  - 5m accepted sync
  - 6m snapshot sync:completed,accepted=10s sync:queued,accepted=5m
expect:
  - {at: 7m, conservation: conserved, items: {queued: 1}}
---
name: one absent from a snapshot with no terminal rows is only suspected
steps:
  - 0s snapshot
  - 10s accepted a
  - 1m snapshot
expect:
  - {at: 70s, conservation: missing suspected, findings: [a missing absent_from_snapshot suspected]}
---
name: with the whole history, absence is confirmed
complete: true
only: audit
steps:
  - 10s accepted a
  - 1m snapshot
expect:
  - {at: 1m, findings: [a missing absent_from_snapshot confirmed]}
---
name: terminal rows that begin too late do not confirm an absence
steps:
  - 10s accepted a
  - 1m snapshot terminal_since=50s
expect:
  - {at: 70s, findings: [a missing absent_from_snapshot suspected]}
---
name: a terminal row accounts for work whose last event was lost
steps:
  - 10s accepted a
  - 11s leased a expires=+5m
  - 1m snapshot a:completed terminal_since=0s
expect:
  - {at: 3m, conservation: conserved confirmed, items: {}, settled: {completed: 1}}
---
name: work that changed within the skew is not judged by a snapshot
steps:
  - 0s snapshot terminal_since=-1h
  - 10s accepted ending
  - 57s accepted fresh
  - 58s completed ending
  - 1m snapshot ending:queued terminal_since=-1h
  - 90s snapshot fresh:queued ending:completed terminal_since=-1h
expect:
  - {at: 1m..2m/10s, conservation: conserved confirmed}
---
name: work that ended just after the read, by another clock, is not missing
steps:
  - 0s snapshot
  - 10s accepted a
  - 20s leased a expires=+5m
  - 59s snapshot
  - 62s completed a
expect:
  - {at: 70s..2m/10s, conservation: conserved}
---
name: a snapshot is compared with the ledger as of its own time
steps:
  - 0s snapshot terminal_since=-1h
  - 10s accepted a
  - 20s snapshot a:queued terminal_since=-1h delay=2m
  - 40s completed a
  - 50s accepted b
expect:
  - {at: 4m, conservation: conserved, items: {queued: 1}, settled: {completed: 1}}
---
name: a snapshot in pages, as JSON text
with: snapshot=s1 pages=3 body=json
steps:
  - 0s accepted a b c lost
  - 1m snapshot a:queued page=1 terminal_since=-1h
  - 1m snapshot b:queued page=3 terminal_since=-1h
  - 1m snapshot c:queued page=2 terminal_since=-1h
expect:
  - {at: 70s, findings: [lost missing confirmed]}
---
name: a snapshot is fresh for missing_after
steps:
  - 0s job first
  - 10s accepted a eligible=1h
  - 1m snapshot a:queued,eligible=1h
expect:
  - {at: 6m, conservation: conserved confirmed}
  - {at: 6m10s, conservation: conserved suspected}
---
name: require_snapshot does not presume
config: {defaults: {require_snapshot: true}}
steps:
  - 0s job first
  - 10s accepted a
  - 1m snapshot a:queued
expect:
  - {at: 30s, conservation: unverifiable, exit: 3}
  - {at: 1m, conservation: conserved confirmed, exit: 0}
---
name: a missing item that the next snapshot lists is found
steps:
  - 0s accepted a
  - 1m snapshot terminal_since=-1h
  - 2m snapshot a:queued terminal_since=-1h
expect:
  - {at: 1m, findings: [a missing confirmed]}
  - {at: 2m, conservation: conserved, age: 2m, findings: [a resolved]}
---
name: work that ended and is listed as open, until it is not
steps:
  - 0s job a
  - 1m snapshot a:queued
  - 2m snapshot
expect:
  - {at: 70s, conservation: duplicate_state, findings: [a open_and_terminal confirmed]}
  - {at: 130s, conservation: conserved, findings: [a resolved]}
---
name: one snapshot lists an id twice
steps:
  - 0s accepted a
  - 1m snapshot a:queued a:leased,expires=5m
expect:
  - {at: 70s, conservation: duplicate_state, findings: [a open_and_terminal confirmed]}
---
name: a row whose producer span is held up is not a confirmed stranger
only: processor
steps:
  - 0s snapshot
  - 5s traffic first
  - 20s send held delay=5m
  - 1m..3m/1m snapshot held:queued
expect:
  - {at: 3m, findings: [held phantom suspected]}
  - {at: 6m, conservation: "!phantom", findings: [held resolved]}
---
name: work that moved while the pages were read may be on two of them
steps:
  - 0s accepted a b
  - 61s leased a expires=+5m
  - 59s completed b
  - 1m snapshot a:queued b:queued snapshot=s page=1 pages=2
  - 62s snapshot a:leased,expires=361s b:completed snapshot=s page=2 pages=2
expect:
  - {at: 2m, conservation: conserved, items: {leased: 1}}
---
name: two readers take snapshots of one queue in turn
steps:
  - 0s accepted a b
  - 30s..3m/30s snapshot a:queued snapshot=x# page=1 pages=2 terminal_since=0s
  - 31s..3m1s/30s snapshot a:queued snapshot=y# page=1 pages=2 terminal_since=0s
  - 32s..3m2s/30s snapshot b:queued snapshot=x# page=2 pages=2 terminal_since=0s
  - 33s..3m3s/30s snapshot b:queued snapshot=y# page=2 pages=2 terminal_since=0s
expect:
  - {at: 40s..3m10s/10s, conservation: conserved confirmed}
---
name: each group's snapshot is its own
steps:
  - 0s accepted m
  - 1s completed m group=a
  - 1m snapshot group=a terminal_since=0s
  - 1m snapshot m:queued group=b terminal_since=0s
expect:
  - {at: 2m, queue: group=a, conservation: conserved, settled: {completed: 1}}
  - {at: 2m, queue: group=b, conservation: conserved, items: {queued: 1}}
---
name: lost work whose acceptance comes very late is not starved while it awaits a snapshot
only: processor
steps:
  - 0s..12m/2m snapshot terminal_since=-1h
  - 0s..12m/30s heartbeat
  - 1m accepted lost delay=10m
expect:
  - {at: 11m, starvation: uncertain no_queue_evidence}
  - {at: 12m, starvation: healthy, findings: [lost missing confirmed]}
---
name: work that snapshots showed passed over is not accused when they pause
steps:
  - 0s send low
  - 10s..25m/10s traffic m#
  - 35s..5m/1m snapshot low:queued
expect:
  - {at: 24m, conservation: unverifiable no_queue_evidence, findings: []}
---
name: once snapshots of a queue that kept its order have stopped, spans name a loss
steps:
  - 10s..25m/10s traffic m#
  - 35s..5m/1m snapshot
  - 6m5s send lost
expect:
  - {at: 24m, findings: [lost missing overtaken]}
---
name: a row that carries its retry's context is counted once, though the spans of its batch come late
only: processor
steps:
  - 0s send a b batch=true omit=id delay=2m
  - 1s process a attempt=1 error=Boom delay=90s
  - 1s receive as=retry dropped=true
  - 2s process b attempt=1 delay=90s
  - 20s snapshot a:queued,attempt=1,accepted=0s,context=retry
expect:
  - {at: 3m, accepted: 2}
---
name: a whole history is remembered past the retention
complete: true
only: audit
steps:
  - 0s accepted gone twice
  - 1m cancelled gone
  - 1m completed twice
  - 3h snapshot gone:cancelled twice:queued stranger:completed
expect:
  - {at: 3h, accepted: 2, findings: [twice open_and_terminal confirmed, stranger never_accepted confirmed]}
---
name: work that was forgotten in a long pause between snapshots is no stranger
steps:
  - 0s snapshot
  - 1m job old
  - 2m..3h/2m job m#
  - 3h1m snapshot old:completed
  - 3h2m snapshot old:completed stranger:queued
expect:
  - {at: 3h1m30s, conservation: conserved}
  - {at: 3h3m, findings: [stranger never_accepted confirmed]}
---
name: a send that was held up while the broker was read is not absent from it
steps:
  - 0s snapshot terminal_since=-1h
  - 1s send slow took=22s
  - 21s snapshot terminal_since=-1h
  - 81s snapshot slow:queued terminal_since=-1h
expect:
  - {at: 90s, conservation: conserved confirmed, findings: []}
---
name: with a small skew, a send of under a second is held up too
steps:
  - 0s snapshot terminal_since=-1h skew=0.2
  - 20s send slow took=900ms
  - 20.5s snapshot terminal_since=-1h skew=0.2
  - 81s snapshot slow:queued terminal_since=-1h skew=0.2
expect:
  - {at: 90s, conservation: conserved confirmed, findings: []}
---
name: the small skew is remembered over a restart, for a snapshot that comes after the send
only: processor
config: {storage: disk}
steps:
  - 0s snapshot terminal_since=-1h skew=0.2
  - 2m2s stop
  - 2m3s start
  - 4m send slow took=900ms
  - 4m0.5s snapshot terminal_since=-1h skew=0.2 delay=50s
  - 6m1s snapshot slow:queued terminal_since=-1h skew=0.2
expect:
  - {at: 6m10s, conservation: conserved confirmed, findings: []}
---
name: a send that was held up is missing from the snapshot after it ended
steps:
  - 0s snapshot terminal_since=-1h
  - 1s send slow took=22s
  - 31s snapshot terminal_since=-1h
expect:
  - {at: 40s, findings: [slow missing absent_from_snapshot confirmed]}
