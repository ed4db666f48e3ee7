name: a quiet queue remembers its span loss between two lost spans
steps:
  - 0s..9h/5m traffic m#
  - 1h1m..3h1m/1h send unseen# dropped=true
  - 1h1m1s..3h1m1s/1h process unseen#
  - 6h1m send fine
  - 6h1m1s process fine dropped=true
expect:
  - {at: 6h20m, conservation: unverifiable telemetry_loss}
  - {at: 8h, conservation: conserved, starvation: healthy}
---
name: delayed backlog is no span loss, and hides no real loss
steps:
  - 0s send old{1..4} dropped=true
  - 1s..12m/5s traffic m#
  - 2s send delayed
  - 20s send lost
  - 20s..80s/20s process old#
  - 100s process delayed
expect:
  - {at: 8m, conservation: missing, findings: [lost missing overtaken suspected]}
---
name: delayed work that waits through a stall is not missing, and teaches no grace
steps:
  - 0s..5m/5s traffic m#
  - 2s send early
  - 92s process early
  - 4m send held{1..3}
  - 5m10s..16m/10s send waiting#
  - 17m process held{1..3} waiting{1..66}
  - 17m10s..30m/5s traffic n#
  - 20m2s send lost
expect:
  - {at: 15m, starvation: worker_unreachable}
  - {at: 26m, findings: [lost missing overtaken suspected]}
---
name: a retry whose span was lost does not keep the queue waiting for a day
steps:
  - 0s..2h/1m traffic m#
  - 1m10s..9m10s/2m send unseen# dropped=true
  - 1m11s..9m11s/2m process unseen#
  - 5m20s send retried
  - 5m21s process retried error=boom
  - 5m30s process retried dropped=true
expect:
  - {at: 30m30s, starvation: waiting}
  - {at: 1h30m30s, conservation: conserved, starvation: healthy}
---
name: a producer's clock that is ahead makes no phantoms of a backlog with ids alone
with: omit=context
steps:
  - 0s..1m/5s send m# clock=2s
  - 1s..61s/5s process m#
  - 20s..1m/10s process old#
expect:
  - {at: 5m, conservation: conserved}
---
name: span loss in a short run is not backlog because it began with the first message
steps:
  - 0s send first orphan{1..9} dropped=true
  - 0s process first
  - 1s..20s/100ms traffic m#
  - 3s..19s/2s process orphan#
  - 2550ms..19s/2s send unseen#
expect:
  - {at: 15m, conservation: unverifiable telemetry_loss}
