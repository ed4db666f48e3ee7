package main

import (
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/verdict"
)

func perform(t *testing.T, only string, scale float64) (runs []*run, mistakes string) {
	t.Helper()
	var out strings.Builder
	runs, err := performAll(&out, options{seed: 1, scale: scale, only: only, mistakes: 3})
	require.NoError(t, err)
	return runs, out.String()
}

func TestWholeTelemetryShowsEveryFaultAndNothingElse(t *testing.T) {
	runs, mistakes := perform(t, `^(whole|reordered) \S+ 0.3-3/s faulty`, 0.5)
	assert.Empty(t, mistakes)
	s := total(runs, anyRun)
	for f := lostQueued; f < numFaults; f++ {
		assert.Positive(t, s.faults[f].found, f)
	}
}

func TestDamagedTelemetryProvesNothingFalseAndPasses(t *testing.T) {
	runs, _ := perform(t, ` 0.3-3/s faulty`, 0.2)
	s := total(runs, anyRun)
	assert.Zero(t, s.falseConfirmed)
	assert.Zero(t, s.unrecovered)
	assert.Greater(t, s.mustRecover, len(runs)/2)
}

func TestSpanLossFoolsATimeoutAndNotTheLedger(t *testing.T) {
	runs, mistakes := perform(t, `^dropped-0.1% (conventions|kafkajs|bullmq) 10-50/s healthy`, 0.2)
	s := total(runs, anyRun)
	assert.Greater(t, per100k(s.timeout.falseClaims, s), 50.0)
	assert.LessOrEqual(t, per100k(s.falseSuspected, s), 1.0, mistakes)
}

func TestASeedGivesTheSameReportTwice(t *testing.T) {
	reportOf := func(seed uint64) string {
		var out strings.Builder
		runs, err := performAll(&out, options{seed: seed, scale: 0.2, only: `^dropped-5% \S+ 0.3-3/s`})
		require.NoError(t, err)
		report(&out, runs)
		return out.String()
	}
	assert.Equal(t, reportOf(7), reportOf(7))
	assert.NotEqual(t, reportOf(7), reportOf(8))
}

// A ledger that is wrong in every way must miss the targets.
func TestTheJudgeCountsMistakes(t *testing.T) {
	w := workload{rate: 1, busy: time.Hour, taperPace: time.Minute, groups: 1, slots: 5, meanRun: time.Second, faults: faultRates{burst: 3}}
	known := establish(simulate(rand.New(rand.NewPCG(1, 1)), &w), systems[0])
	j := newJudge(known, never, io.Discard)
	j.onCut(time.Minute, &ledger.Cut{At: evidence.At(epoch), Queues: []ledger.Queue{{Starvation: verdict.Verdict{Name: verdict.Late}}}},
		[]ledger.Finding{{
			State: ledger.FindingOpen, Work: ledger.Work{ID: "0"},
			Verdict: verdict.Verdict{Name: verdict.Missing, Confidence: verdict.Confirmed},
		}})
	s := j.finish(wholeTelemetry)
	assert.Equal(t, 1, s.falseConfirmed)
	assert.Equal(t, 1, s.falseStarved)
	assert.Equal(t, 1, s.unrecovered)
	assert.Equal(t, 3, s.faults[lostInBurst].overdue)
	assert.False(t, reportTargets(io.Discard, targets([]*run{{condition: wholeTelemetry, health: faulty, score: s}})))
}

func TestBadOptionsAreNamed(t *testing.T) {
	assert.ErrorContains(t, measure(io.Discard, options{scale: 1, only: "("}), "-only")
	assert.ErrorContains(t, measure(io.Discard, options{scale: 1, only: "nothing"}), "matches no run")
	assert.ErrorContains(t, measure(io.Discard, options{scale: 0}), "-scale")
}
