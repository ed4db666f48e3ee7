package engine_test

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/workledger/workledger/internal/engine"
	"github.com/workledger/workledger/internal/engine/enginetest"
	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/store/storetest"
	"github.com/workledger/workledger/internal/verdict"
)

var start = time.Date(2026, 7, 27, 0, 0, 0, 0, time.UTC)

const lateness = 5 * time.Second

// quickConfig has seconds where the defaults have minutes.
func quickConfig() engine.Config {
	cfg := engine.DefaultConfig()
	cfg.CutInterval, cfg.Lateness, cfg.Limits.MaxMemoryMiB = time.Second, lateness, 16
	cfg.Defaults.MissingAfter, cfg.Defaults.Retention = enginetest.MissingAfter, 40*time.Second
	cfg.Defaults.StartObjective, cfg.Defaults.WorkerFreshness = 10*time.Second, 8*time.Second
	return cfg
}

// effort multiplies a number of runs by WORKLEDGER_EFFORT.
func effort(runs int) int {
	factor, _ := strconv.Atoi(os.Getenv("WORKLEDGER_EFFORT"))
	return runs * max(factor, 1)
}

// script is a workload's requests, one a second, with time at the end for every fault to be found.
type script struct {
	requests []enginetest.Request
	faults   []enginetest.Fault
}

func newScript(seed uint64, faultySeconds int) script {
	const overtaking, settling = 4, 22
	var s script
	w := enginetest.NewWorkload(seed, start)
	for second := range faultySeconds + overtaking + settling {
		switch second {
		case faultySeconds:
			w.FaultRate = 0
		case faultySeconds + overtaking:
			w.JobsPerSecond = 0
		}
		s.requests = append(s.requests, w.Until(start.Add(time.Duration(second)*time.Second)))
	}
	s.faults = w.Faults
	return s
}

// rig is an engine with a disk, a clock and a receiver of notices, all of which outlive it.
type rig struct {
	*engine.Engine
	t    testing.TB
	cfg  engine.Config
	disk *storetest.Disk
	now  time.Time
	// told holds the notices that were delivered, by Seq, and found their findings by id. None are while exporterDown.
	told         map[uint64]engine.Notice
	found        map[string]ledger.Finding
	exporterDown bool
}

// newRig starts an engine on a disk, which may be nil.
func newRig(t testing.TB, cfg engine.Config, disk *storetest.Disk) *rig {
	r := &rig{t: t, cfg: cfg, disk: disk, now: start}
	r.forget()
	require.NoError(t, r.boot())
	return r
}

func newStoredRig(t testing.TB) *rig { return newRig(t, quickConfig(), storetest.NewDisk(nil)) }

// newRigAt starts an engine on a copy of stored state.
func newRigAt(t testing.TB, now time.Time, records storetest.Records) *rig {
	r := &rig{t: t, cfg: quickConfig(), disk: storetest.NewDisk(records), now: now}
	r.forget()
	require.NoError(t, r.boot())
	return r
}

func (r *rig) forget() { r.told, r.found = map[uint64]engine.Notice{}, map[string]ledger.Finding{} }

// boot replaces the engine without warning it.
func (r *rig) boot() (err error) {
	r.Engine, err = engine.New(r.cfg, componenttest.NewNopTelemetrySettings(), r.now)
	if require.NoError(r.t, err); r.disk == nil {
		return nil
	}
	return r.Restore(r.t.Context(), r.disk, r.now)
}

func (r *rig) crash(downtime time.Duration) {
	r.now = r.now.Add(downtime)
	require.NoError(r.t, r.boot())
}

func (r *rig) restart(downtime time.Duration) {
	require.NoError(r.t, r.Close(r.t.Context(), r.now))
	r.crash(downtime)
}

// send gives the engine a request at its time or, if that has passed, now.
func (r *rig) send(request enginetest.Request) {
	if request.At.After(r.now) {
		r.now = request.At
	}
	r.Traces(r.t.Context(), request.Traces, r.now)
	r.Logs(r.t.Context(), request.Logs, r.now)
}

func (r *rig) cut() {
	if r.Cut(r.t.Context(), r.now); r.exporterDown {
		return
	}
	for _, notice := range r.Pending() {
		notice.WriteOffs = inFixedOrder(notice.WriteOffs)
		for _, f := range notice.Findings {
			r.found[f.ID] = f
		}
		r.told[notice.Seq] = notice
		r.Delivered(r.t.Context(), notice.Seq)
	}
}

// inFixedOrder also leaves out the examples: like the order, they depend on where entries lie in memory.
func inFixedOrder(writeOffs []ledger.WriteOff) (sorted []ledger.WriteOff) {
	for _, w := range writeOffs {
		sorted = append(sorted, ledger.WriteOff{Queue: w.Queue, Reason: w.Reason, Count: w.Count})
	}
	slices.SortFunc(sorted, func(a, b ledger.WriteOff) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	return sorted
}

func (r *rig) play(requests ...enginetest.Request) {
	for _, request := range requests {
		r.send(request)
		r.cut()
	}
}

func (r *rig) accused() (faults []enginetest.Fault) {
	for _, f := range r.found {
		work := cmp.Or(f.Work.ID, pcommon.SpanID(f.Work.Context.Span).String())
		faults = append(faults, enginetest.Fault{Verdict: f.Verdict.Name, Queue: f.Queue.Queue, Group: f.Queue.Group, Work: work})
	}
	return faults
}

func (r *rig) queue(name string) ledger.Queue {
	queues := r.Latest().Queues
	i := slices.IndexFunc(queues, func(q ledger.Queue) bool { return q.Key.Queue == name })
	require.GreaterOrEqual(r.t, i, 0, "the cut has no queue %s", name)
	return queues[i]
}

// sawDowntime reports whether a queue's verdict was ever told together with that gap.
func (r *rig) sawDowntime() bool {
	for _, notice := range r.told {
		if slices.ContainsFunc(notice.Changes, func(c engine.Change) bool { return slices.Contains(c.Queue.Gaps, verdict.Downtime) }) {
			return true
		}
	}
	return false
}

// requireNoFalseFinding allows faults to be missed.
func (r *rig) requireNoFalseFinding(faults []enginetest.Fault, context ...any) {
	r.t.Helper()
	require.Empty(r.t, slices.DeleteFunc(r.accused(), func(f enginetest.Fault) bool { return slices.Contains(faults, f) }), context...)
}
