name: a subscription that filters its topic is not accused, and says that it cannot tell
steps:
  - 0s..30m/10s send eu# queue=topic
  - 5s..30m/10s send us# queue=topic
  - 1s..30m1s/10s process eu# queue=all
  - 6s..30m1s/10s process us# queue=all
  - 2s..30m2s/10s process eu# queue=eu-only
  - 20m3s send lost queue=topic
expect:
  - {at: 6m..25m/1m, queue: eu-only, conservation: unverifiable no_queue_evidence, starvation: uncertain no_queue_evidence}
  - {at: 31m, queue: all, starvation: healthy|uncertain, findings: [lost all missing]}
---
name: a filter that lets little through starves nothing, once it is known
steps:
  - 0s..60m/1m send other#
  - 1s..60m1s/1m process other# group=all
  - 30s..6m30s/1m send rare#
  - 31s..6m31s/1m process rare# group=all
  - 32s..6m32s/1m process rare# group=rare
expect:
  - {at: 10m..60m/10m, queue: group=rare, conservation: unverifiable, starvation: uncertain, items: {}}
---
name: a subscription that once got everything has lost what it now skips
steps:
  - 0s..10m/5s send m#
  - 1s..10m1s/5s process m# group=a
  - 2s..10m2s/5s process m# group=b
  - 8m3s..9m13s/10s send skipped#
  - 8m4s..9m14s/10s process skipped# group=a
expect:
  - {at: 15m, findings: ["skipped{1..8} group=b missing"]}
---
name: a declared group, and a group of a log, owe everything
config: {queues: [{match: {queue: jobs}, groups: [a, b]}]}
steps:
  - 0s..70s/10s send m#
  - 1s..71s/10s process m# group=a
  - 2s..72s/10s process m# group=b
  - 5s..65s/10s send skipped#
  - 6s..66s/10s process skipped# group=a
  - 0s..70s/10s send r# system=kafka queue=log
  - 1s..71s/10s process r# system=kafka queue=log group=a
  - 2s..72s/10s process r# system=kafka queue=log group=b
  - 5s..65s/10s send passed# system=kafka queue=log
  - 6s..66s/10s process passed# system=kafka queue=log group=a
expect:
  - {at: 7m, findings: ["skipped{1..7} group=b missing", "passed{1..7} group=b missing"]}
---
name: a subscription whose filter is removed is judged again
steps:
  - 0s..40m/5s send m#
  - 1s..40m1s/5s process m# group=a
  - 2s..40m2s/5s process m# group=b
  - 3s..2m/10s send skipped#
  - 4s..2m/10s process skipped# group=a
  - 30m3s send lost
  - 30m4s process lost group=a
expect:
  - {at: 6m, queue: group=b, conservation: unverifiable}
  - {at: 20m, queue: group=b, conservation: conserved, starvation: healthy}
  - {at: 36m, findings: [lost group=b missing]}
