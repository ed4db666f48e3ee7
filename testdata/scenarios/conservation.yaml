name: a timeout alone never makes missing
steps:
  - 0s traffic first
  - 10s send last
expect:
  - {at: 1m, conservation: conserved presumed_queued suspected}
  - {at: 6m..56m/10m, conservation: unverifiable no_queue_evidence, starvation: worker_unreachable}
---
name: overtaken work is missing after missing_after, and resolved when it turns up
steps:
  - 0s send slow
  - 9s..9m/10s traffic m#
  - 8m process slow
expect:
  - {at: 5m10s, conservation: "!missing", items: {overtaken: 1, queued: 1}}
  - {at: 5m20s, conservation: missing overtaken suspected, findings: [slow span=slow missing overtaken suspected], exit: 1}
  - {at: 10m, conservation: conserved, starvation: healthy, findings: [slow resolved], exit: 0}
---
name: nothing is overtaken where order is any
config: {defaults: {order: any}}
steps:
  - 0s send passed
  - 10s..10m/10s traffic m#
expect:
  - {at: 10m, conservation: unverifiable no_queue_evidence, starvation: late, oldest: passed}
---
name: events keep no order unless told to
config: {queues: [{match: {queue: ordered}, order: fifo}]}
steps:
  - 0s accepted a
  - 0s accepted b queue=ordered
  - 10s..10m/30s job m#
  - 10s..10m/30s job m# queue=ordered
expect:
  - {at: 10m, queue: jobs, starvation: late, findings: [b ordered missing overtaken]}
---
name: work that a snapshot shows is starving, not overtaken
steps:
  - 0s send passed
  - 10s..10m/10s traffic m#
  - 5s..10m/1m snapshot passed:queued
expect:
  - {at: 10m, conservation: conserved confirmed, starvation: late, oldest: passed}
---
name: delayed and blocked work is not overtaken, until it is due
steps:
  - 0s send delayed eligible=10m
  - 0s send blocked on=approval owner=ops deadline=1h
  - 10s..20m/10s traffic m#
expect:
  - {at: 15m, conservation: "!missing"}
  - {at: 16m, findings: [delayed missing overtaken]}
---
name: a drained broker shows that the last message is gone
with: system=kafka
steps:
  - 0s send m1
  - 1s process m1 group=g
  - 10s send lost
  - 30s..10m/30s metric kafka.consumer_group.lag_sum value=0 .topic=jobs .group=g
expect:
  - {at: 5m, conservation: conserved}
  - {at: 6m, findings: [lost missing drained suspected]}
---
name: a broker that still holds something is not drained
with: system=kafka
steps:
  - 0s send m1
  - 1s process m1 group=g
  - 10s send waiting
  - 30s..10m/30s metric kafka.consumer_group.lag_sum value=1 .topic=jobs .group=g
expect:
  - {at: 10m, conservation: "!missing", starvation: worker_unreachable}
---
name: completed twice is always a finding, and a verdict only with exactly_once
config: {queues: [{match: {queue: payments}, exactly_once: true}]}
steps:
  - 0s traffic a
  - 0s traffic b queue=payments
  - 30s process a worker=w2
  - 30s process b worker=w2 queue=payments
expect:
  - {at: 1m, queue: jobs, conservation: conserved, findings: [a completed_twice confirmed, b completed_twice confirmed]}
  - {at: 1m, queue: payments, conservation: duplicate_state completed_twice confirmed}
---
name: a redelivery alone is normal
config: {defaults: {exactly_once: true, lease: 30s}}
steps:
  - 0s send m
  - 1s receive m
  - 29s receive m worker=w2
  - 30s process m worker=w2
  - 31s ack m worker=w2
expect:
  - {at: 2m, conservation: conserved, settled: {completed: 1}}
---
name: a completion that the application reports twice is one completion
config: {defaults: {exactly_once: true}}
steps:
  - 0s accepted a
  - 1s leased a attempt=1 expires=+1m
  - 2s..3s/1s completed a attempt=1
expect:
  - {at: 2m, conservation: conserved}
---
name: a lease ends at the cut
steps:
  - 0s accepted a
  - 1s leased a expires=1m
expect:
  - {at: 50s, conservation: conserved confirmed}
  - {at: 1m, conservation: expired_lease no_return confirmed, items: {lease_expired: 1}, findings: [a expired_lease confirmed]}
---
name: an expired lease is resolved by any sign of the work
steps:
  - 0s accepted renewed settled retaken requeued listed
  - 1s leased renewed settled retaken requeued listed attempt=1 expires=1m
  - 2m leased renewed attempt=1 expires=10m
  - 2m completed settled attempt=1
  - 2m leased retaken attempt=2 expires=10m
  - 2m queued requeued attempt=1
  - 2m30s snapshot listed:queued renewed:leased,expires=10m retaken:leased,expires=10m requeued:queued
expect:
  - at: 3m
    conservation: conserved
    findings: [renewed resolved, settled resolved, retaken resolved, requeued resolved, listed resolved]
---
name: an expiry that comes from the lease setting is suspected
config: {defaults: {lease: 30s}}
steps:
  - 0s send a b
  - 1s receive a b
  - 2s ack a
expect:
  - {at: 40s, conservation: expired_lease suspected, findings: [b expired_lease no_return suspected]}
---
name: a stranger is suspected from spans, and confirmed by a snapshot
steps:
  - 0s snapshot
  - 10s traffic m
  - 30s receive stranger
  - 1m snapshot stranger:leased
expect:
  - {at: 50s, conservation: phantom suspected, findings: [stranger never_accepted suspected]}
  - {at: 70s, conservation: phantom confirmed, findings: [stranger never_accepted confirmed]}
---
name: a stranger whose acceptance comes late is cleared
only: processor
steps:
  - 0s snapshot
  - 10s job first
  - 20s accepted a delay=3m
  - 21s completed a
expect:
  - {at: 1m, findings: [a phantom suspected]}
  - {at: 4m, conservation: conserved, accepted: 2, findings: [a resolved]}
---
name: delivered although the send was refused
steps:
  - 0s send m error=AccessDenied
  - 1s process m
expect:
  - {at: 30s, conservation: phantom refused_send confirmed, findings: [m refused_send confirmed]}
---
name: a refused send that succeeded at the second try is no phantom
steps:
  - 0s send m error=Throttled
  - 1s send m
  - 2s process m
expect:
  - {at: 1m, conservation: conserved, accepted: 1}
---
name: a send whose connection broke may have arrived
steps:
  - 0s send a error=ECONNRESET
  - 0s send b error=context.DeadlineExceeded
  - 0s send c error=context.Canceled
  - 0s send d error=io.EOF
  - 1s process a b c d
expect:
  - {at: 1m, conservation: conserved, accepted: 4}
---
name: the verdict is the worst finding's
config: {defaults: {exactly_once: true}}
steps:
  - 0s snapshot
  - 10s accepted lapsed twice lost
  - 11s leased lapsed expires=20s
  - 1m completed stranger
  - 90s completed twice attempt=1
  - 2m completed twice attempt=2
  - 3m snapshot
expect:
  - {at: 30s, conservation: expired_lease, findings: [lapsed]}
  - {at: 80s, conservation: phantom, findings: [lapsed, stranger]}
  - {at: 140s, conservation: duplicate_state, findings: [lapsed, stranger, twice]}
  - {at: 200s, conservation: missing, findings: [lapsed expired_lease, stranger, twice, lost]}
---
name: a finding expires after the retention, and its work is written off
steps:
  - 0s send lost
  - 10s..70m/1m traffic m#
expect:
  - {at: 65m, conservation: missing, findings: [lost]}
  - at: 66m
    conservation: conserved
    starvation: healthy
    findings: [lost expired]
    settled: {completed: 66, written_off: 1}
    logs: [written_off count=1]
---
name: a finding that snapshots renew does not expire
config: {defaults: {retention: 10m}}
steps:
  - 0s accepted a
  - 1s leased a expires=30s
  - 1m..30m/1m snapshot a:leased,expires=30s
expect:
  - {at: 30m, conservation: expired_lease confirmed, findings: [a expired_lease]}
---
name: work that nothing vouches for is written off, past its delay
config: {defaults: {write_off_after: 20m}}
steps:
  - 0s accepted plain
  - 0s accepted delayed eligible=15m
  - 0s..40m/1m heartbeat
expect:
  - {at: 19m, items: {queued: 2}, logs: []}
  - {at: 21m, items: {queued: 1}, settled: {written_off: 1}, logs: [written_off count=1]}
  - {at: 36m, items: {}, settled: {written_off: 2}, logs: [written_off, written_off]}
---
name: work that snapshots list is never written off
config: {defaults: {write_off_after: 20m}}
steps:
  - 0s accepted a
  - 0s..40m/1m heartbeat slots=1 active=0
  - 1m..40m/1m snapshot a:queued
expect:
  - {at: 40m, starvation: dispatcher_stuck, age: 40m, settled: {}}
---
name: an outcome left out of terminal is held until it is redriven
config: {defaults: {terminal: [completed, cancelled]}}
steps:
  - 0s accepted a
  - 2s dead_lettered a
  - 20m queued a
  - 21m completed a
expect:
  - {at: 19m, conservation: conserved, starvation: healthy, items: {held: 1}, settled: {}}
  - {at: 22m, items: {}, settled: {completed: 1}}
---
name: a broker's depth that is stale drains nothing
with: system=kafka
steps:
  - 0s send m1
  - 1s process m1 group=g
  - 0s..1m/30s metric kafka.consumer_group.lag_sum value=0 .topic=jobs .group=g
  - 2m send waiting
expect:
  - {at: 20m, conservation: "!missing"}
---
name: a log that is committed ahead of a long run is not drained for good
with: system=kafka
steps:
  - 0s send m1
  - 1s process m1 group=g
  - 10s send long
  - 11s process long group=g took=8m
  - 0s..10m/30s metric kafka.consumer_group.lag_sum value=0 .topic=jobs .group=g
expect:
  - {at: 10m, conservation: conserved, findings: [long resolved]}
---
name: held work that snapshots list is not written off
config: {defaults: {terminal: [completed], write_off_after: 10m}}
steps:
  - 0s accepted a
  - 2s dead_lettered a
  - 1m..20m/1m snapshot a:dead_lettered terminal_since=0s
expect:
  - {at: 20m, conservation: conserved, items: {held: 1}}
---
name: a lease with no expiry ends by the lease setting
config: {defaults: {lease: 1m}}
steps:
  - 0s accepted a b
  - 1s leased a b
  - 50s..3m/50s leased b
expect:
  - {at: 3m, findings: [a expired_lease suspected]}
---
name: written-off work that turns up is settled after all
config: {defaults: {write_off_after: 10m}}
steps:
  - 0s accepted a
  - 20m completed a
expect:
  - {at: 21m, conservation: conserved, items: {}, exit: 0}
