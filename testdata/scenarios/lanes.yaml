name: a topic's work is reported under its subscription
steps:
  - 0s..50s/10s send m# queue=topic
  - 15s send lost queue=topic
  - 1s..51s/10s process m# queue=subscription
expect:
  - {at: 10m, queues: [subscription], accepted: 7, findings: [lost subscription missing overtaken]}
---
name: a producer that names no queue
steps:
  - 0s..50s/10s send m# omit=queue
  - 15s send lost omit=queue
  - 1s..51s/10s process m#
expect:
  - {at: 10m, queues: [jobs], findings: [lost jobs missing overtaken]}
---
name: routing keys lead to different queues, and one of them stalls
with: system=rabbitmq
steps:
  - 0s..10m/20s send mail# queue=events key=mail
  - 1s..10m1s/20s process mail# queue=events:mail:mailer key=mail
  - 0s..10m/20s send sms# queue=events key=sms
  - 1s..1m1s/20s process sms# queue=events:sms:texter key=sms
expect:
  - {at: 10m, queues: [mailer, texter], queue: mailer, conservation: conserved, starvation: healthy}
  - {at: 10m, queue: texter, starvation: worker_unreachable, oldest: sms5}
---
name: a slow partition is not overtaken by a fast one
with: system=kafka
steps:
  - 0s..10m/10s traffic fast# partition=0
  - 0s..2m/10s send slow# partition=1
  - 1s..12m1s/1m process slow#
expect:
  - {at: 10m, starvation: late, age: 8m20s}
  - {at: 13m, conservation: conserved, starvation: healthy}
---
name: a low class is starved by a high one, not lost
steps:
  - 0s traffic first class=low
  - 5s send slow class=low
  - 0s..10m/10s traffic m# class=high
expect:
  - {at: 10m, queue: class=low, starvation: late, oldest: slow}
  - {at: 10m, queue: class=high, conservation: conserved, starvation: healthy}
---
name: each group has its own account of each id
steps:
  - 0s..50s/10s send m#
  - 1s..51s/10s process m# group=billing
  - 2s process m1 group=archive
  - 55s process m3 m4 m5 m6 group=archive
expect:
  - {at: 10m, queues: [group=billing, group=archive], findings: [m2 group=archive missing overtaken]}
  - {at: 10m, queue: group=billing, conservation: conserved, accepted: 6, settled: {completed: 6}}
---
name: on a log the service stands in for an absent group
with: system=kafka
steps:
  - 0s..10m/20s send m#
  - 1s..10m1s/20s process m# service=billing
  - 2s..1m2s/20s process m# service=archive
expect:
  - {at: 10m, queue: group=billing, conservation: conserved, starvation: healthy}
  - {at: 10m, queue: group=archive, starvation: worker_unreachable, oldest: m5}
---
name: elsewhere two services on one queue compete for its work
steps:
  - 0s..10m/20s send a# b#
  - 1s..10m1s/20s process a# service=blue
  - 1s..10m1s/20s process b# service=green
expect:
  - {at: 20m, queues: [jobs group=], conservation: conserved, starvation: healthy}
---
name: two subscriptions under their own names each owe every message
steps:
  - 0s..10m/20s send m# queue=topic
  - 1s..10m1s/20s process m# queue=billing
  - 2s..1m2s/20s process m# queue=archive
expect:
  - {at: 10m, queues: [billing, archive], queue: billing, conservation: conserved, starvation: healthy}
  - {at: 10m, queue: archive, starvation: worker_unreachable, oldest: m5}
---
name: a declared group that never comes is starved
config: {queues: [{match: {queue: jobs}, groups: [billing, archive]}]}
steps:
  - 0s..10m/20s send m#
  - 1s..10m1s/20s process m# group=billing
expect:
  - {at: 10m, queue: group=billing, conservation: conserved, starvation: healthy}
  - {at: 10m, queue: group=archive, starvation: worker_unreachable suspected, oldest: m1}
---
name: a group that joins later owes nothing from before
with: system=kafka
steps:
  - 0s..5m/20s send old#
  - 1s..5m1s/20s process old# group=billing
  - 6m..15m/20s send new#
  - 6m1s..15m1s/20s process new# group=billing
  - 6m2s..15m2s/20s process new# group=archive
expect:
  - {at: 16m, queue: group=archive, conservation: conserved, starvation: healthy, accepted: 28}
---
name: a group that joins later and reads from the start is late, not missing anything
with: system=kafka
steps:
  - 0s..10m/20s send m#
  - 1s..10m1s/20s process m# group=billing
  - 10m..15m/10s process m# group=archive
expect:
  - {at: 20m, queue: group=archive, conservation: conserved, starvation: healthy, settled: {completed: 31}}
---
name: a group does not retire while it has open work
config: {defaults: {retention: 10m}}
steps:
  - 0s..40m/1m send m#
  - 1s..40m1s/1m process m# group=billing
  - 2s process m1 group=archive
expect:
  - {at: 40m10s, queue: group=archive, starvation: worker_unreachable, items: {queued: 40}}
---
name: a one-off reader of a topic does not starve for ever
with: system=kafka
steps:
  - 0s..20m/10s send m#
  - 1s..20m1s/10s process m# group=billing
  - 62s process m7 group=console-consumer-4711
expect:
  - {at: 20m10s, queue: group=billing, conservation: conserved, starvation: healthy}
  - {at: 20m10s, queue: group=console-consumer-4711, starvation: "!confirmed"}
---
name: where sends hide the partition, a slow partition is not lost
with: system=kafka
steps:
  - 0s..10m/10s send fast# partition=0 omit=partition,offset
  - 1s..10m1s/10s process fast# group=g
  - 5s..25s/10s send slow# partition=1 omit=partition,offset
  - 6s process slow1 group=g
  - 9m process slow2 slow3 group=g
expect:
  - {at: 8m, starvation: late}
  - {at: 11m, conservation: conserved, starvation: healthy}
---
name: where sends hide the partition, a gap in the offsets names the lost record
with: system=kafka
steps:
  - 0s..2m/10s send m# omit=partition,offset
  - 35s send lost omit=partition,offset
  - 1s..2m1s/10s process m# group=g
expect:
  - {at: 10m, findings: [lost missing overtaken suspected]}
---
name: a cancellation with no group ends the work in each group
config: {queues: [{match: {queue: jobs}, groups: [a, b]}]}
steps:
  - 0s accepted m
  - 10s cancelled m
expect:
  - {at: 10m, queue: group=a, settled: {cancelled: 1}, exit: 0}
  - {at: 10m, queue: group=b, settled: {cancelled: 1}}
---
name: a declared group on a log whose consumers name only their service
config: {queues: [{match: {queue: jobs}, groups: [billing]}]}
with: system=kafka
steps:
  - 0s..10m/20s send m#
  - 1s..10m1s/20s process m# service=billing
expect:
  - {at: 11m, queues: [group=billing], conservation: conserved, starvation: healthy}
---
name: one declared group whose consumer names none
config: {queues: [{match: {queue: jobs}, groups: [workers]}]}
steps:
  - 0s..10m/20s traffic m#
expect:
  - {at: 11m, exit: 0}
---
name: an ignored group is owed nothing
config: {queues: [{match: {group: "debug-*"}, ignore: true}]}
steps:
  - 0s..10m/20s send m#
  - 1s..10m1s/20s process m# group=main
  - 2s process m1 group=debug-1
expect:
  - {at: 11m, queues: [group=main], exit: 0}
---
name: a routing key that nobody consumes, beside one that works
with: system=rabbitmq
steps:
  - 0s..10m/20s send mail# queue=events key=mail
  - 1s..10m1s/20s process mail# queue=events:mail:mailer key=mail
  - 0s..10m/20s send void# queue=events key=nobody
expect:
  - {at: 10m, queue: mailer, starvation: healthy}
  - {at: 10m, queue: events, starvation: uncertain no_consumer_seen}
---
name: declared subscriptions that go by their own queue names
config: {queues: [{match: {queue: topic}, groups: [billing, archive]}]}
steps:
  - 0s..10m/20s send m# queue=topic
  - 1s..10m1s/20s process m# queue=billing
  - 3m2s..13m2s/20s process m# queue=archive
expect:
  - {at: 2m, queues: [billing, topic group=archive], queue: group=archive, items: {queued: 6}}
  - {at: 14m, queues: [billing, archive], queue: archive, accepted: 31, settled: {completed: 31}, exit: 0}
---
name: a second service that reads the log from its start is a second group
with: system=kafka
steps:
  - 0s..4s/1s send m#
  - 10s..14s/1s process m# service=billing
  - 1m process m1 m2 m4 m5 service=archive
expect:
  - {at: 7m, findings: [m3 group=archive missing]}
---
name: a topic of one system feeds queues of another, under new ids
steps:
  - 0s..10m/20s send m# system=aws.sns queue=topic
  - 25s send lost system=aws.sns queue=topic
  - 26s process lost system=aws_sqs queue=a id=a-lost
  - 1s..10m1s/20s process m# system=aws_sqs queue=a id=a-#
  - 2s..10m2s/20s process m# system=aws_sqs queue=b id=b-#
expect:
  - {at: 11m, queues: [a, b], queue: a, conservation: conserved, accepted: 32, findings: [lost b missing]}
---
name: a topic of one system feeds one queue of another, under new ids
steps:
  - 0s..10m/20s send m# system=aws.sns queue=topic
  - 1s..10m1s/20s process m# system=aws_sqs id=sqs-#
expect:
  - {at: 11m, queues: [jobs], conservation: conserved, accepted: 31}
