package engine

import (
	"time"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/verdict"
	"github.com/workledger/workledger/internal/wire"
)

// flow watches the arrival of telemetry as a whole, by the wall clock.
type flow struct {
	// A run of input began at runFrom and has so far had input in beats distinct cut intervals.
	runFrom, lastInput evidence.Time
	// The latest outage began at silentFrom and ended at resumed.
	silentFrom, resumed evidence.Time
	beats               int64
	longestPause        time.Duration
	// stale counts the observations since the last timely one, the latest of which came at lastStale.
	stale             int64
	lastStale, newest evidence.Time
	// staleFrom is what newest was after the first of them.
	staleFrom evidence.Time
}

const (
	// Input is steady after this many beats over this long, or twice the lateness.
	steadyBeats = 6
	steadyFor   = 5 * time.Second
	// staleBacklog old observations with no timely one among them are a backlog.
	staleBacklog = 10
	// A sender drops telemetry only when its queue is full, so a backlog smaller than this has lost none.
	fullBacklog = 2000
)

func (f *flow) walk(c *wire.Codec) {
	c.Number(&f.runFrom, &f.lastInput, &f.lastStale, &f.newest, &f.staleFrom, &f.silentFrom, &f.resumed)
	c.Number(&f.beats, &f.stale, (*int64)(&f.longestPause))
}

// silence is the longest pause that is no outage. Input that is new, or has begun to thin out, may well
// pause for much longer than it has so far.
func (f *flow) silence(cfg *Config) time.Duration {
	intervals := time.Duration(3)
	if f.longestPause > cfg.CutInterval*2/3 {
		intervals = 9
	}
	return max(cfg.Lateness, intervals*cfg.CutInterval, 4*f.longestPause+4*steadyBeats*f.longestPause/time.Duration(max(f.beats, steadyBeats)))
}

// isSilent reports whether steady input has stopped.
func (f *flow) isSilent(now evidence.Time, cfg *Config) bool {
	steady := f.beats >= steadyBeats && f.lastInput.Since(f.runFrom) >= max(steadyFor, 2*cfg.Lateness)
	// A few beats far apart may be a cluster in input that is sparser still.
	steady = steady && (f.longestPause <= 2*cfg.CutInterval || f.beats >= 2*steadyBeats)
	return steady && now.Since(f.lastInput) > f.silence(cfg)
}

func (f *flow) noteInput(now evidence.Time, cfg *Config) {
	pause, interval := now.Since(f.lastInput), evidence.Time(cfg.CutInterval)
	if f.isSilent(now, cfg) {
		f.silentFrom, f.resumed = f.lastInput, now
	}
	switch {
	case pause > max(f.silence(cfg), 12*cfg.CutInterval):
		f.runFrom, f.beats, f.longestPause = now, 1, 0
	case now/interval != f.lastInput/interval:
		f.beats++
		f.longestPause = max(pause, f.longestPause-f.longestPause/256)
	}
	f.lastInput = max(f.lastInput, now)
}

// noteEvidence takes the count and the latest time of a batch's live evidence.
func (f *flow) noteEvidence(count int64, newest, now evidence.Time, backlogAge time.Duration) {
	if newest == 0 {
		return
	}
	if f.newest = max(f.newest, newest); now.Since(f.newest) <= backlogAge {
		f.stale = 0
		return
	}
	if f.stale == 0 {
		f.staleFrom = f.newest
	}
	f.stale, f.lastStale = f.stale+count, now
}

// mayHaveOverflowed tells a long backlog from a small one, and from one burst that is slow to arrive.
func (f *flow) mayHaveOverflowed(cfg *Config) bool {
	return f.stale >= fullBacklog && f.newest.Since(f.staleFrom) >= 2*max(cfg.Lateness, cfg.CutInterval)
}

// outage returns the gap that holds at a cut, if one does.
func (f *flow) outage(now, cut evidence.Time, cfg *Config) (ledger.Outage, bool) {
	behind := f.stale >= staleBacklog && (f.lastInput <= f.lastStale || now.Since(f.lastStale) <= cfg.Defaults.MissingAfter)
	switch {
	case behind && f.mayHaveOverflowed(cfg):
		return ledger.Outage{From: f.newest, To: cut, Reason: verdict.NoTelemetry}, true
	case f.isSilent(now, cfg):
		return ledger.Outage{From: f.lastInput, To: now, Reason: verdict.NoTelemetry}, true
	case f.resumed != 0 && now.Since(f.resumed) < cfg.CutInterval:
		// The outage went on past the last cut.
		return ledger.Outage{From: f.silentFrom, To: f.resumed, Reason: verdict.NoTelemetry}, true
	case behind:
		return ledger.Outage{To: cut, Reason: verdict.NoTelemetry}, true
	}
	return ledger.Outage{}, false
}
