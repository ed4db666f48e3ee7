//go:generate mdatagen metadata.yaml

// Package workledgerprocessor is the work_ledger processor. It passes telemetry through, keeps a ledger
// of the work that the telemetry shows, and emits verdicts down its metrics and logs pipelines.
package workledgerprocessor
