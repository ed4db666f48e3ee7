name: no_queue_evidence clears when a snapshot vouches for the work
steps:
  - 0s job first
  - 10s accepted a
  - 7m snapshot a:queued
expect:
  - {at: 6m, conservation: unverifiable no_queue_evidence, gaps: [no_queue_evidence]}
  - {at: 7m, conservation: conserved confirmed, gaps: []}
---
name: no_consumer_seen clears with the first delivery
steps:
  - 0s send a
  - 10m process a
expect:
  - {at: 9m, conservation: unverifiable no_consumer_seen, starvation: uncertain no_consumer_seen, age: 9m, exit: 3}
  - {at: 11m, conservation: conserved, starvation: healthy, exit: 0}
---
name: outcome_not_visible clears when outcomes are reported
steps:
  - 0s send a
  - 1s receive a
  - 10m send b
  - 10m1s receive b
  - 10m2s completed b
expect:
  - {at: 9m, conservation: unverifiable outcome_not_visible}
  - {at: 11m, conservation: conserved}
---
name: a snapshot that lacks a page accuses nothing, and the next one clears the gap
steps:
  - 0s accepted a b
  - 1m snapshot a:queued snapshot=s1 page=1 pages=2 terminal_since=-1h
  - 2m snapshot a:queued b:queued snapshot=s2 terminal_since=-1h
expect:
  - {at: 90s, conservation: unverifiable incomplete_snapshot}
  - {at: 2m, conservation: conserved confirmed}
---
name: sampling that keeps whole traces hides no loss
with: tracestate=ot=th:8 join=parent
steps:
  - 0s..8m/10s traffic m#
  - 5s send lost
expect:
  - {at: 8m, findings: [lost missing]}
---
name: sampling does not withhold what positive evidence shows
with: tracestate=ot=th:8
steps:
  - 0s..1m/10s traffic m#
  - 30s process m1
expect:
  - {at: 2m, findings: [m1 completed_twice confirmed]}
---
name: orphans show enough span loss to explain what was passed over
steps:
  - 0s..40m/5s traffic m#
  - 32s..5m/30s send orphan# dropped=true
  - 33s..5m1s/30s process orphan#
  - 47s..5m/30s send unseen#
  - 30m2s send lost
expect:
  - {at: 10m, conservation: unverifiable telemetry_loss}
  - {at: 40m, findings: [lost missing]}
---
name: one orphan does not explain a mass loss
steps:
  - 0s..10m/5s traffic m#
  - 32s send orphan dropped=true
  - 33s process orphan
  - 61s send lost{1..50}
expect:
  - {at: 10m, findings: ["lost{1..50} missing"]}
---
name: dropped links explain the messages that a batch does not name
steps:
  - 0s..4s/1s send m#
  - 10s process m1 m2 m5 batch=true count=5 dropped_links=2
  - 20s..90m/1m traffic n#
expect:
  - {at: 7m, conservation: unverifiable telemetry_loss}
  - {at: 90m, conservation: conserved, starvation: healthy}
---
name: when all telemetry stops, nothing is accused, and it clears when the backlog has come
only: processor
silent: true
steps:
  - 0s..3m/5s job m#
  - 170s accepted running waiting
  - 171s leased running expires=+1m
  - 185s completed running delay=10m
  - 186s completed waiting delay=10m
  - 185s..13m/5s job held# delay=10m
  - 13m5s..30m/5s job n#
expect:
  - {at: 5m..12m/1m, conservation: unverifiable no_telemetry, starvation: healthy|uncertain}
  - {at: 30m, conservation: conserved, starvation: healthy}
---
name: telemetry that is lost in an outage leaves no accusation behind
only: processor
silent: true
steps:
  - 0s..3m/5s traffic m#
  - 3m2s send inflight
  - 4m process inflight dropped=true
  - 9m send unheard dropped=true
  - 10m1s process unheard
  - 10m..30m/5s traffic n#
expect:
  - {at: 5m..20m/1m, conservation: conserved|unverifiable, starvation: healthy|uncertain}
  - {at: 30m, conservation: conserved, starvation: healthy}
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
name: queues over the limit are reported, and those within it are still judged
config: {limits: {max_queues: 2}}
steps:
  - 0s..10m/20s traffic m#
  - 0s..10m/20s traffic m# queue=mail
  - 5s send lost
  - 1m send x queue=third
expect:
  - {at: 2m, queue: "!jobs|mail", conservation: unverifiable capacity, starvation: uncertain}
  - {at: 10m, queue: mail, conservation: conserved, findings: [lost missing]}
---
name: at the memory limit newcomers are turned away, and tracked work is kept
config: {limits: {max_memory_mib: 1}}
steps:
  - 0s traffic first
  - 10s send kept
  - 20s send flood{1..6000} batch=true
  - 3m process kept
expect:
  - {at: 1m, conservation: unverifiable capacity}
  - {at: 4m, settled: {completed: 2}}
---
name: an id over the limit is not cut short to match another
config: {limits: {max_id_bytes: 8}}
steps:
  - 0s send customer-000000001 customer-000000002
  - 1s process customer-000000001 customer-000000002
expect:
  - {at: 10m, conservation: conserved|unverifiable, starvation: healthy}
---
name: few sampled deliveries do not show a worker gone, until many should have come
with: tracestate=ot=th:e
steps:
  - 0s..20m/2m traffic seen#
  - 5s..20m/15s send unseen#
  - 20m15s..50m/15s send waiting#
expect:
  - {at: 28m, starvation: uncertain sampled}
  - {at: 50m, starvation: worker_unreachable suspected}
---
name: span loss may have hidden that the first of two clean runs was returned
steps:
  - 0s..2m/10s traffic m#
  - 15s..45s/10s send orphan# dropped=true
  - 16s..46s/10s process orphan#
  - 50s send m
  - 51s process m
  - 52s nack m dropped=true
  - 55s process m
  - 56s ack m
expect:
  - {at: 3m, conservation: conserved|unverifiable}
---
name: sides that are sampled independently are not accused, until the sampling ends
config: {defaults: {retention: 10m}}
steps:
  - 0s..8m/10s traffic m# tracestate=ot=th:8
  - 5s..8m/20s send unsampled# tracestate=ot=th:8
  - 8m10s..40m/20s traffic n#
  - 30m5s send lost
expect:
  - {at: 8m, conservation: unverifiable sampled, starvation: healthy|uncertain}
  - {at: 29m, conservation: conserved, starvation: healthy}
  - {at: 37m, findings: [lost missing]}
