package report_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/report"
	"github.com/workledger/workledger/internal/verdict"
)

func TestEveryAccusationGapAndStateHasWords(t *testing.T) {
	check := func(w report.Words, about any) {
		assert.NotEmpty(t, w.Seen, about)
		assert.NotEmpty(t, w.Next, about)
		assert.NotContains(t, w.String(), "%!", about)
	}
	for _, v := range verdict.Accusations {
		q := ledger.Queue{Conservation: v}
		q.OpenFindings.Add(v, 2)
		check(report.ConservationWords(&q, 0), v)
		check(report.FindingWords(&ledger.Finding{State: ledger.FindingOpen, Verdict: v, Work: ledger.Work{ID: "100%s"}}), v)
		assert.NotEmpty(t, report.Title(v))
	}
	for _, gap := range verdict.Gaps {
		q := ledger.Queue{
			Conservation: verdict.Verdict{Name: verdict.Unverifiable, Reason: gap},
			Starvation:   verdict.Verdict{Name: verdict.Uncertain, Reason: gap},
		}
		check(report.ConservationWords(&q, 0), gap)
		check(report.StarvationWords(&q, 0), gap)
	}
	for state := range ledger.NumStates {
		assert.NotEmpty(t, report.ItemWords(&ledger.Item{State: state.String()}).Seen, state)
	}
	for ending := range ledger.NumEndings {
		assert.NotEmpty(t, report.ItemWords(&ledger.Item{State: ending.String()}).Seen, ending)
	}
}

func TestStarvationWordsNameTheOldestItemAndTheWorkers(t *testing.T) {
	at := evidence.Time(time.Hour)
	words := report.StarvationWords(&ledger.Queue{
		Starvation: verdict.Verdict{Name: verdict.DispatcherStuck, Reason: verdict.FreeSlot},
		Oldest:     ledger.Work{ID: "job-7"}, OldestAttempts: 1, OldestAge: 903 * time.Second, Objective: 5 * time.Minute,
		Workers: ledger.Workers{SlotsKnown: true, Slots: 2, LastHeartbeat: at.Add(-20 * time.Second)},
	}, at)
	for _, fact := range []string{`"job-7"`, "15m 3s", "objective of 5m", "1 attempt", "0 of 2 slots busy", "heartbeat 20s ago"} {
		assert.Contains(t, words.Seen, fact)
	}
}

func TestHeavyLossPointsAtPlainReplicas(t *testing.T) {
	assert.Contains(t, report.GapWords(&ledger.Queue{LossRatio: 0.5}, verdict.TelemetryLoss).Seen, "replicas without a front tier")
	assert.NotContains(t, report.GapWords(&ledger.Queue{LossRatio: 0.01}, verdict.TelemetryLoss).String(), "replicas")
}

func TestPrintableSpellsOutOnlyWhatCannotBeSeen(t *testing.T) {
	assert.Equal(t, `é注文 "a\b" \x1b[2J\t\n\u009b\u202e\xff`, report.Printable("é注文 \"a\\b\" \x1b[2J\t\n\u009b\u202e\xff"))
}
