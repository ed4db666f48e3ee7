name: a quick restart keeps open work and findings, and opens no gap
only: processor
config: {storage: disk}
steps:
  - 0s send lost
  - 10s..10m/20s traffic m#
  - 3m2s stop
  - 3m8s start
  - 7m2s stop
  - 7m8s start
expect:
  - {at: 3m..5m/10s, gaps: []}
  - {at: 10m, conservation: missing, accepted: 31, findings: [lost missing]}
---
name: downtime withholds what it could explain, and clears
only: processor
config: {storage: disk}
steps:
  - 0s..40m/20s traffic m#
  - 2m2s send unheard
  - 2m2s accepted running
  - 2m3s leased running expires=+2m
  - 2m5s stop
  - 3m process unheard
  - 3m completed running
  - 6m5s start
  - 25m5s send lost
expect:
  - {at: 6m, conservation: unverifiable downtime}
  - {at: 6m..24m/1m, conservation: conserved|unverifiable, starvation: healthy|uncertain}
  - {at: 25m, conservation: conserved, starvation: healthy}
  - {at: 32m, findings: [lost missing]}
---
name: downtime does not withhold the broker's word
only: processor
config: {storage: disk}
steps:
  - 0s accepted lost done
  - 1m stop
  - 5m start
  - 5m10s snapshot done:completed terminal_since=-1h
expect:
  - {at: 5m20s, conservation: missing confirmed, settled: {completed: 1}, findings: [lost missing confirmed]}
---
name: work that was accepted during the downtime is no phantom
only: processor
config: {storage: disk}
steps:
  - 0s snapshot
  - 10s..20m/30s job m#
  - 1m stop
  - 2m accepted unheard waiting
  - 5m start
  - 6m completed unheard
  - 7m snapshot waiting:queued
  - 8m completed waiting
expect:
  - {at: 20m, conservation: conserved}
---
name: a queue that stalls after the downtime is starved
only: processor
config: {storage: disk}
steps:
  - 0s..50s/10s traffic m#
  - 1m stop
  - 5m start
  - 6m..15m/1m send w#
expect:
  - {at: 13m, starvation: worker_unreachable, oldest: w1}
---
name: a queue that was stalled before the downtime is still starved after it
only: processor
config: {storage: disk}
steps:
  - 0s traffic first
  - 1m..25m/1m send w#
  - 10m5s stop
  - 12m5s start
expect:
  - {at: 9m, starvation: worker_unreachable}
  - {at: 20m, starvation: worker_unreachable, oldest: w1}
---
name: without storage, a restart adopts what is under way
only: processor
steps:
  - 0s..20m/10s send m#
  - 2m..22m/10s process m#
  - 5m5s stop
  - 5m8s start
expect:
  - {at: 6m..23m/1m, conservation: conserved|unverifiable, starvation: healthy|uncertain}
  - {at: 23m, conservation: conserved, starvation: healthy}
