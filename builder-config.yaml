# The Collector builder's manifest for otelcol-workledger. `make build` runs it from the repository's root.
dist:
  name: otelcol-workledger
  description: OpenTelemetry Collector with the work_ledger processor
  module: github.com/workledger/workledger/otelcol-workledger
  output_path: ./_build

receivers:
  - gomod: github.com/workledger/workledger v0.0.0
    import: github.com/workledger/workledger/receiver/worksnapshotreceiver
  - gomod: go.opentelemetry.io/collector/receiver/otlpreceiver v1.73.0
  - gomod: go.opentelemetry.io/collector/receiver/nopreceiver v0.167.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/receiver/kafkareceiver v0.165.1

processors:
  - gomod: github.com/workledger/workledger v0.0.0
    import: github.com/workledger/workledger/processor/workledgerprocessor
  - gomod: go.opentelemetry.io/collector/processor/batchprocessor v0.167.0
  - gomod: go.opentelemetry.io/collector/processor/memorylimiterprocessor v0.167.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/processor/tailsamplingprocessor v0.167.0

exporters:
  - gomod: go.opentelemetry.io/collector/exporter/otlpexporter v0.167.0
  - gomod: go.opentelemetry.io/collector/exporter/otlphttpexporter v0.167.0
  - gomod: go.opentelemetry.io/collector/exporter/debugexporter v0.167.0
  - gomod: go.opentelemetry.io/collector/exporter/nopexporter v0.167.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/exporter/prometheusexporter v0.167.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/exporter/fileexporter v0.167.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/exporter/loadbalancingexporter v0.166.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/exporter/kafkaexporter v0.165.1

extensions:
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/storage/filestorage v0.167.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/healthcheckextension v0.167.0

# Relative to output_path.
replaces:
  - github.com/workledger/workledger => ../
