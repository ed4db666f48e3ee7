type: work_snapshot
display_name: Work Snapshot Receiver
description: Lists the jobs that PostgreSQL or Redis holds, so that the `work_ledger` processor can tell a lost job from one that waits.
github_project: workledger/workledger

status:
  class: receiver
  stability:
    alpha: [logs]
  disable_codecov_badge: true

tests:
  config:
    # A socket that does not exist: the lifecycle must not depend on a server.
    redis:
      transport: unix
      endpoint: testdata/absent.sock
      preset: bullmq
