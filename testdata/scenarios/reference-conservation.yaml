# Each case has a snapshot at the cut, 2026-07-27T00:00:00Z, and its whole history. An audit is told so with
# --complete; the processor learns it from an earlier, empty snapshot and from terminal_since.
name: one queued, one on an unexpired lease, one completed
complete: true
steps:
  - -3m snapshot terminal_since=-1h
  - -2m accepted a b c
  - -90s leased b c expires=5m
  - -1m completed c
  - 0s snapshot a:queued b:leased,expires=5m c:completed terminal_since=-1h
expect:
  - {at: 0s, conservation: conserved confirmed, accepted: 3, items: {queued: 1, leased: 1}, settled: {completed: 1}, exit: 0}
  - {at: 1m, conservation: conserved confirmed}
---
name: accepted, and in no bucket
complete: true
steps:
  - -3m snapshot terminal_since=-1h
  - -2m accepted a
  - 0s snapshot terminal_since=-1h
expect:
  - {at: 0s, conservation: missing absent_from_snapshot confirmed, findings: [a missing absent_from_snapshot confirmed], exit: 1}
---
name: the same id queued and completed
complete: true
steps:
  - -3m snapshot terminal_since=-1h
  - -2m accepted a
  - -1m completed a
  - 0s snapshot a:queued a:completed terminal_since=-1h
expect:
  - at: 0s
    live_at: 10s
    conservation: duplicate_state open_and_terminal confirmed
    findings: [a duplicate_state open_and_terminal confirmed]
    exit: 1
---
name: a lease that ended before the cut, and no sign of return
complete: true
steps:
  - -3m snapshot terminal_since=-1h
  - -2m accepted a
  - -90s leased a expires=-1m
  - 0s snapshot a:leased,expires=-1m terminal_since=-1h
expect:
  - {at: 0s, conservation: expired_lease no_return confirmed, findings: [a expired_lease no_return confirmed], exit: 1}
---
name: the real id still queued, an unknown id completed
complete: true
steps:
  - -3m snapshot terminal_since=-1h
  - -2m accepted a
  - 0s snapshot a:queued stranger:completed terminal_since=-1h
expect:
  - at: 0s
    live_at: 10s
    conservation: phantom never_accepted confirmed
    items: {queued: 1}
    findings: [stranger phantom never_accepted confirmed]
    exit: 1
---
name: accepted, then durably cancelled
complete: true
steps:
  - -3m snapshot terminal_since=-1h
  - -2m accepted a
  - -1m cancelled a
  - 0s snapshot a:cancelled terminal_since=-1h
expect:
  - {at: 0s, conservation: conserved confirmed, items: {}, settled: {cancelled: 1}, exit: 0}
  - {at: 1m, conservation: conserved confirmed}
