name: runnable for less than 300 s
zero: 2026-07-26T04:50:00Z
config: {defaults: {worker_freshness: 120s, start_objective: 300s, max_attempts: 5, eligibility: explicit}}
steps:
  - -10m accepted a eligible=-299s
  - -20s heartbeat slots=2 active=1
expect:
  - {at: 0s, starvation: healthy, age: 299s}
---
name: the oldest of all, but awaiting an approval with an owner and a future deadline
zero: 2026-07-26T04:50:00Z
config: {defaults: {worker_freshness: 120s, start_objective: 300s, max_attempts: 5, eligibility: explicit}}
steps:
  - -50m accepted a on=approval owner=release-manager deadline=1h
  - -20s heartbeat slots=2 active=0
expect:
  - {at: 0s, starvation: waiting, age: 0s, items: {blocked: 1}, exit: 0}
---
name: runnable 900 s, heartbeat 20 s old, both slots free
zero: 2026-07-26T04:50:00Z
config: {defaults: {worker_freshness: 120s, start_objective: 300s, max_attempts: 5, eligibility: explicit}}
steps:
  - -900s accepted a eligible=-900s
  - -20s heartbeat slots=2 active=0
expect:
  - {at: 0s, starvation: dispatcher_stuck, age: 900s, oldest: a, exit: 1}
---
name: runnable 840 s, no free slot, a verified result 80 s ago
zero: 2026-07-26T04:50:00Z
config: {defaults: {worker_freshness: 120s, start_objective: 300s, max_attempts: 5, eligibility: explicit}}
steps:
  - -900s accepted b c d eligible=-900s
  - -840s accepted a eligible=-840s
  - -130s leased b c expires=10m
  - -80s completed b verified=true
  - -79s leased d expires=10m
  - -20s heartbeat slots=2 active=2
expect:
  - {at: 0s, starvation: capacity_bound, age: 840s, exit: 1}
---
name: old runnable work, stale heartbeat
zero: 2026-07-26T04:50:00Z
config: {defaults: {worker_freshness: 120s, start_objective: 300s, max_attempts: 5, eligibility: explicit}}
steps:
  - -900s accepted a eligible=-900s
  - -12m..-10m/30s heartbeat slots=2 active=0
expect:
  - {at: 0s, starvation: worker_unreachable confirmed, age: 900s, oldest: a, exit: 1}
---
name: the oldest has failed its fifth delivery
zero: 2026-07-26T04:50:00Z
config: {defaults: {worker_freshness: 120s, start_objective: 300s, max_attempts: 5, eligibility: explicit}}
steps:
  - -900s accepted a eligible=-900s
  - -5m..-1m/1m leased a attempt=# expires=+30s
  - -290s..-50s/1m retry a attempt=#
  - -20s heartbeat slots=2 active=0
expect:
  - {at: 0s, starvation: poisoned_head, age: 900s, oldest: a, exit: 1}
---
name: neither eligibility nor a dependency
zero: 2026-07-26T04:50:00Z
config: {defaults: {worker_freshness: 120s, start_objective: 300s, max_attempts: 5, eligibility: explicit}}
steps:
  - -900s accepted a
  - -20s heartbeat slots=2 active=0
expect:
  - {at: 0s, starvation: uncertain no_eligibility, exit: 3}
