// Package operate tests what an operator installs: the alerts, the dashboard, the configs, the ways to build, and
// the recipes. Run `make build`, then `go test -tags integration ./...` here.
//
// It needs git, make, prometheus, promtool and redis-server, and a Python with celery, redis, opentelemetry-sdk and
// opentelemetry-exporter-otlp-proto-http. WORKLEDGER_PYTHON names that Python, and WORKLEDGER_BIN_DIR another
// directory of binaries.
package operate
