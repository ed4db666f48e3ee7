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
