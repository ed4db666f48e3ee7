package report_test

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/report"
	"github.com/workledger/workledger/internal/verdict"
)

func onlyRecord(t *testing.T, add func(*report.Logs)) plog.LogRecord {
	t.Helper()
	logs := report.NewLogs("w", evidence.At(metricsEpoch), metricsEpoch.Add(30*time.Second))
	add(logs)
	require.Len(t, logs.Requests(), 1)
	require.Equal(t, 1, logs.Requests()[0].LogRecordCount())
	return logs.Requests()[0].ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().At(0)
}

func findingRecord(t *testing.T, f ledger.Finding) plog.LogRecord {
	t.Helper()
	return onlyRecord(t, func(l *report.Logs) { l.Events(&ledger.Events{Findings: []ledger.Finding{f}}) })
}

func TestAFindingsLogNamesTheWorkAndLinksToItsProducer(t *testing.T) {
	producer := evidence.ContextBytes{Trace: [16]byte{1}, Span: [8]byte{2}}
	record := findingRecord(t, ledger.Finding{
		ID: "f1", State: ledger.FindingOpen, Verdict: lostWork, AcceptedAt: evidence.At(metricsEpoch.Add(-time.Hour)),
		Queue: ledger.QueueKey{System: "kafka", Queue: "orders", Group: "billing"}, Work: ledger.Work{ID: "order-7", Context: producer},
	})

	assert.Equal(t, "work_ledger.finding", record.EventName())
	assert.Equal(t, metricsEpoch, record.Timestamp().AsTime())
	assert.EqualValues(t, producer.Trace, record.TraceID())
	assert.EqualValues(t, producer.Span, record.SpanID())
	assert.Contains(t, record.Body().Str(), "order-7")
	assert.Equal(t, map[string]any{
		"event.name": "work_ledger.finding", "messaging.system": "kafka", "messaging.destination.name": "orders",
		"messaging.consumer.group.name": "billing", "work.id": "order-7", "work.attempt": int64(0),
		"work.accepted_at": "2026-07-26T23:00:00Z", "finding.id": "f1", "finding.state": "open",
		"verdict": "missing", "reason": "overtaken", "confidence": "suspected",
	}, record.Attributes().AsRaw())
}

func TestOnlyOpenConfirmedFindingsAreErrors(t *testing.T) {
	confirmed := verdict.Accusations[0]
	for want, f := range map[plog.SeverityNumber]ledger.Finding{
		plog.SeverityNumberError: {State: ledger.FindingOpen, Verdict: confirmed},
		plog.SeverityNumberWarn:  {State: ledger.FindingOpen, Verdict: lostWork},
		plog.SeverityNumberInfo:  {State: ledger.FindingResolved, Verdict: confirmed},
	} {
		assert.Equal(t, want, findingRecord(t, f).SeverityNumber())
	}
}

func TestAStarvationLogGivesTheFactsBehindIt(t *testing.T) {
	record := onlyRecord(t, func(l *report.Logs) {
		l.Starvation(&ledger.Queue{
			Key:        ledger.QueueKey{Queue: "reports"},
			Starvation: verdict.Verdict{Name: verdict.DispatcherStuck, Reason: verdict.FreeSlot, Confidence: verdict.Confirmed},
			Objective:  5 * time.Minute, ObjectiveVersion: "v3", OldestAge: 15 * time.Minute, Oldest: ledger.Work{ID: "r-1"}, OldestAttempts: 2,
			Workers: ledger.Workers{SlotsKnown: true, Slots: 2, LastHeartbeat: evidence.At(metricsEpoch.Add(-20 * time.Second))},
		})
	})
	assert.Equal(t, map[string]any{
		"event.name": "work_ledger.verdict", "messaging.destination.name": "reports", "question": "starvation",
		"verdict": "dispatcher_stuck", "reason": "free_slot", "confidence": "confirmed", "objective_version": "v3",
		"runnable.objective": 300.0, "runnable.oldest_age": 900.0, "work.id": "r-1", "work.attempt": int64(2),
		"work.worker.slots": int64(2), "work.worker.active": int64(0), "work.worker.heartbeat_age": 20.0,
	}, record.Attributes().AsRaw())
}

func TestOverdueWrittenOffAndOmittedWorkIsLogged(t *testing.T) {
	overdue := onlyRecord(t, func(l *report.Logs) {
		l.Events(&ledger.Events{Overdue: []ledger.Overdue{{Work: ledger.Work{ID: "a"}, Dependency: evidence.Dependency{Owner: "legal"}}}})
	})
	assert.Equal(t, "work_ledger.dependency_overdue", overdue.EventName())
	assert.Equal(t, "legal", overdue.Attributes().AsRaw()["work.dependency.owner"])

	written := onlyRecord(t, func(l *report.Logs) {
		l.Events(&ledger.Events{WriteOffs: []ledger.WriteOff{{Reason: verdict.Downtime, Count: 40, Examples: []ledger.Work{{ID: "a"}}}}})
	})
	assert.Subset(t, written.Attributes().AsRaw(), map[string]any{"count": int64(40), "reason": "downtime", "examples": []any{"a"}})

	omitted := onlyRecord(t, func(l *report.Logs) { l.Omitted(ledger.QueueKey{}, 900) })
	assert.Contains(t, omitted.Body().Str(), "900 further changes")
}

func TestBrokenTextNeverReachesABackend(t *testing.T) {
	record := findingRecord(t, ledger.Finding{Verdict: lostWork, Queue: ledger.QueueKey{Queue: "q\xff"}, Work: ledger.Work{ID: "\xc3("}})
	assert.True(t, utf8.ValidString(record.Body().Str()))
	for key, value := range record.Attributes().All() {
		assert.True(t, utf8.ValidString(value.Str()), key)
	}
}

func TestManyLogsComeInRequestsThatKafkaAccepts(t *testing.T) {
	events := &ledger.Events{}
	for range 3000 {
		events.Findings = append(events.Findings, ledger.Finding{Verdict: lostWork, Work: ledger.Work{ID: strings.Repeat("x", 512)}})
	}
	logs := report.NewLogs("w", 1, metricsEpoch)
	logs.Events(events)
	records := 0
	for _, request := range logs.Requests() {
		assert.Less(t, new(plog.ProtoMarshaler).LogsSize(request), 1_000_000)
		records += request.LogRecordCount()
	}
	assert.Equal(t, 3000, records)
}
