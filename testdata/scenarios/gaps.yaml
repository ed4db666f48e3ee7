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
---
name: a small old backlog holds a loss back until the evidence has caught up, and no longer
only: processor
silent: true
steps:
  - 0s..20s/1s traffic m# delay=20m
  - 5500ms send lost delay=20m
  - 40m..45m/20s traffic n#
expect:
  - {at: 21m..39m/1m, conservation: unverifiable no_telemetry}
  - {at: 43m, conservation: missing, findings: [lost missing overtaken suspected]}
---
name: an old backlog does not explain a wait once it has been read
only: processor
steps:
  - 0s..20s/1s traffic m# delay=20m
  - 30s send waiting delay=20m
expect:
  - {at: 22m, starvation: uncertain no_telemetry}
  - {at: 28m, starvation: worker_unreachable}
---
name: a large burst that comes late hides no loss
only: processor
steps:
  - 0s..6s/5ms traffic m# delay=10m
  - 3001ms send lost delay=10m
expect:
  - {at: 20m, conservation: missing, findings: [lost missing overtaken suspected]}
---
name: a long backlog that ends in a hole excuses the work that was under way
only: processor
silent: true
steps:
  - 0s..2m/100ms traffic m# delay=10m
  - 119s send running delay=10m
  - 125s process running dropped=true
  - 12m10s..30m/10s traffic n#
expect:
  - {at: 30m, conservation: conserved}
