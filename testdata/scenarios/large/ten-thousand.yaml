# Run with parents and with links, with one and ten messages to a trace, in order and jumbled.
name: ten thousand messages, whose totals on the first queue would pass for healthy
steps:
  - 0s..49.49s/10ms traffic a#
  - 49.5s send lost
  - 49.6s traffic twice
  - 50s..99.47s/10ms traffic b#
  - 60s process twice
  - 70s process stranger
  - 0s..49s/1s traffic r# queue=reports
  - 60s..109s/1s send stalled# queue=reports
expect:
  - at: 10m
    queues: [jobs, reports]
    findings:
      - lost span=lost missing overtaken suspected
      - stranger phantom never_accepted suspected
      - twice span=twice duplicate_state completed_twice confirmed
    queue: jobs
    conservation: missing
    starvation: healthy|uncertain
    accepted: 9900
    settled: {completed: 9900}
    exit: 1
  - {at: 10m, queue: reports, starvation: worker_unreachable, oldest: stalled1, age: 9m, accepted: 100, items: {queued: 50}}
