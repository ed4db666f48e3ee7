package main

import (
	"slices"
	"time"
)

// Until a queue has shown that it loses spans, or that its work can be very late, either looks just like lost work.

// warnings is how many times it must have shown that.
const warnings = 4

// warnedAt returns when that many deliveries of one group have arrived with no send, or after a long hidden wait.
func warnedAt(seen *telemetry, t *truth) time.Duration {
	sent, met := make([]bool, len(t.jobs)), make([]bool, len(t.jobs))
	for _, r := range seen.records {
		if r.role == sendSpan {
			sent[r.of] = true
		}
	}
	count := 0
	i := slices.IndexFunc(seen.records, func(r record) bool {
		if r.role != processSpan || met[seen.jobIndex(r)] {
			return false
		}
		index := seen.jobIndex(r)
		j := &t.jobs[index]
		if met[index] = true; j.sent >= 0 && (!sent[index] || j.long+j.eligible-t.dueAt(j) > settings.Defaults.MissingAfter) {
			count++
		}
		return count == warnings
	})
	if i < 0 {
		return never
	}
	return seen.records[i].arrives + settings.Lateness + 2*settings.CutInterval
}
