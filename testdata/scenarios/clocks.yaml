name: one worker's clock that is an hour ahead hides no expired lease for an hour
only: processor
steps:
  - 0s..10m/10s job m#
  - 1m accepted a
  - 61s leased a attempt=1 expires=+1m clock=1h worker=w9
expect:
  - {at: 10m, conservation: "!conserved", findings: [a expired_lease]}
---
name: one consumer's clock that is ten minutes behind accuses nothing
only: processor
steps:
  - 0s..30m/10s traffic m#
  - 15m5s..20m/10s send odd#
  - 15m6s..20m1s/10s process odd# clock=-10m worker=w9
expect:
  - {at: 15m..30m/1m, conservation: conserved|unverifiable, starvation: healthy|uncertain}
---
name: one producer's clock that is ten minutes behind, on a queue with a backlog
only: processor
steps:
  - 0s..20m/10s send m#
  - 1m..21m/10s process m#
  - 15m5s..20m/30s send odd# clock=-10m worker=w9
  - 16m5s..21m/30s process odd#
expect:
  - {at: 15m..22m/10s, conservation: conserved|unverifiable, starvation: healthy|uncertain}
---
name: heartbeats from a clock that is behind still show a worker
only: processor
steps:
  - 0s accepted a
  - 0s..8m/20s heartbeat slots=1 active=0 clock=-3m
expect:
  - {at: 8m, starvation: "!worker_unreachable"}
---
name: in silence the cut follows the clock
silent: true
steps:
  - 0s job first
  - 10s accepted a
expect:
  - {at: 10m, starvation: worker_unreachable, age: 9m50s}
---
name: evidence later than the lateness resolves what it disproves
only: processor
steps:
  - 0s accepted a
  - 1s leased a expires=30s
  - 20s completed a delay=2m
expect:
  - {at: 1m, findings: [a expired_lease]}
  - {at: 2m, conservation: conserved, findings: [a resolved]}
---
name: a producer's clock that is a year ahead moves nothing, and the gap clears
only: processor
steps:
  - 0s..20m/10s traffic m#
  - 65s send odd clock=8760h
  - 66s process odd
expect:
  - {at: 2m, conservation: unverifiable clock_skew, starvation: healthy}
  - {at: 20m, conservation: conserved, starvation: healthy}
---
name: a consumer's clock that is a few seconds behind is no matter
steps:
  - 0s..10m/10s send m#
  - 1s..10m1s/10s process m# clock=-8s
expect:
  - {at: 1m..11m/1m, conservation: conserved, starvation: healthy}
---
name: one producer's clock that is ten minutes behind starves nothing
steps:
  - 0s..20m/10s traffic m#
  - 15m5s..20m/10s send odd# clock=-10m worker=w9
  - 15m6s..20m1s/10s process odd#
expect:
  - {at: 15m..21m/10s, only: processor, conservation: conserved|unverifiable, starvation: healthy|uncertain}
---
name: events stamped with the same second keep their natural order
steps:
  - 0s completed a attempt=1
  - 0s leased a attempt=1 expires=+30s
  - 0s accepted a
  - 10s accepted b
  - 11s leased b attempt=1 expires=+30s
  - 12s leased b attempt=2 expires=+10m
  - 12s retry b attempt=1
  - 20s accepted c
  - 21s retry c attempt=1 eligible=1h
  - 21s leased c attempt=1 expires=+30s
  - 30s blocked d on=approval owner=ops deadline=1h
  - 30s accepted d
  - 40s accepted e
  - 41s blocked e on=approval owner=ops deadline=1h
  - 41s leased e attempt=1 expires=+30s
expect:
  - {at: 5m, conservation: conserved, items: {leased: 1, delayed: 1, blocked: 2}, settled: {completed: 1}}
---
name: a worker's clock that is behind the scheduler's
steps:
  - 10s accepted a
  - 11s leased a attempt=1 expires=+30s clock=-3s
  - 12s completed a attempt=1 clock=-3s
  - 20s accepted b on=approval owner=ops deadline=1h
  - 1m queued b
  - 61s..10m/30s leased b attempt=1 expires=+1m clock=-3s
  - 20s accepted c on=approval owner=ops deadline=1h
  - 1m queued c
  - 61s leased c attempt=1 expires=+30s clock=-3s
  - 62s completed c attempt=1 clock=-3s
expect:
  - {at: 10m, conservation: conserved, starvation: healthy, items: {leased: 1}, settled: {completed: 2}}
---
name: a runtime that logs accepted and queued together, ahead of a worker's clock
steps:
  - 10s accepted a
  - 10.01s queued a attempt=0
  - 10.02s leased a attempt=1 expires=+30s clock=-200ms
  - 10.05s completed a attempt=1 clock=-200ms
expect:
  - {at: 10m, conservation: conserved, starvation: healthy, items: {}, settled: {completed: 1}}
---
name: a renewal that races with the end does not reopen the task
steps:
  - 0s accepted a b
  - 1s leased a b attempt=1 expires=+30s
  - 20s completed a attempt=1
  - 20s retry b attempt=1 eligible=1h
  - 20.1s leased a b attempt=1 expires=+30s
expect:
  - {at: 5m, conservation: conserved, items: {delayed: 1}, settled: {completed: 1}}
