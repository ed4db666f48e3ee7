package main

import (
	"context"
	"math"
	"time"

	"go.opentelemetry.io/collector/component"

	"github.com/workledger/workledger/internal/engine"
	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/ledger"
)

// maxExport is the most records in one call, as in the SDKs' batch processors.
const maxExport = 512

// replay gives the telemetry to an engine with default settings, and calls back after each cut with
// the time on the clock and the findings that changed.
func replay(t *telemetry, onCut func(clock time.Duration, cut *ledger.Cut, changed []ledger.Finding)) error {
	e, err := engine.New(settings, component.TelemetrySettings{}, epoch)
	if err != nil {
		return err
	}
	ctx, records := context.Background(), t.records
	for clock := settings.CutInterval; clock <= t.end(); clock += settings.CutInterval {
		for len(records) > 0 && records[0].arrives < clock {
			first, n := records[0], 1
			for n < min(len(records), maxExport) && records[n].arrives == first.arrives && records[n].host == first.host {
				n++
			}
			if now := epoch.Add(first.arrives); first.host == brokerHost {
				e.Logs(ctx, t.logs(records[:n]), now)
			} else {
				e.Traces(ctx, t.traces(records[:n]), now)
			}
			records = records[n:]
		}
		if cut := e.Cut(ctx, epoch.Add(clock)); cut != nil {
			onCut(clock, cut, changedFindings(ctx, e))
		}
	}
	return nil
}

func changedFindings(ctx context.Context, e *engine.Engine) (changed []ledger.Finding) {
	for _, n := range e.Pending() {
		// A notice names only a part of a mass incident.
		if changed = n.Findings; len(n.Omitted) > 0 {
			changed, _ = e.Findings(func(f *ledger.Finding) bool { return f.ChangedAt == n.At }, math.MaxInt)
		}
		e.Delivered(ctx, n.Seq)
	}
	return changed
}

func sinceEpoch(at evidence.Time) time.Duration { return time.Duration(at - evidence.At(epoch)) }
