//go:generate mdatagen metadata.yaml

// Package worksnapshotreceiver lists the jobs that a broker holds, as
// work.snapshot log records for the work_ledger processor. It only ever reads.
package worksnapshotreceiver
