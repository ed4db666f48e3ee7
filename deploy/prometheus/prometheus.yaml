# A Prometheus for one Collector on the same machine:
#
#   prometheus --config.file deploy/prometheus/prometheus.yaml --web.listen-address localhost:9090

global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [rules.yaml]

scrape_configs:
  - job_name: workledger
    # Keeps the ledger's own identity as `instance`, which outlives its address.
    honor_labels: true
    static_configs:
      # List every ledger. Never scrape several through one load-balanced address.
      - targets: [localhost:8889]
