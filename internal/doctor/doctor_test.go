package doctor_test

import (
	"encoding/binary"
	"os"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/workledger/workledger/internal/doctor"
	"github.com/workledger/workledger/internal/otlpfile"
	"github.com/workledger/workledger/internal/policy"
	"github.com/workledger/workledger/internal/verdict"
)

func newExam(t *testing.T) *doctor.Exam {
	exam, err := doctor.NewExam(doctor.Settings{MaxIDBytes: 512, Defaults: policy.Default()})
	require.NoError(t, err)
	return exam
}

func onlySystem(t *testing.T, exam *doctor.Exam) doctor.System {
	systems := exam.Diagnosis().Systems
	require.Len(t, systems, 1)
	return systems[0]
}

func atBest(s doctor.System) map[verdict.Name]verdict.Confidence {
	all := map[verdict.Name]verdict.Confidence{}
	for _, v := range s.Verdicts {
		all[v.Verdict] = v.AtBest
	}
	return all
}

func TestRecordedLibraries(t *testing.T) {
	for library, want := range map[string]struct {
		joinsBy, change string
		duplicates      verdict.Confidence
	}{
		"amqplib": {"parent", "rabbitmq receiver", verdict.Confirmed},
		"kafkajs": {"parent", "kafka_metrics receiver", verdict.Confirmed},
		"pubsub":  {"parent", "work.heartbeat", verdict.Confirmed},
		"river":   {"link", "preset: river", verdict.Confirmed},
		"sqs":     {"link", "work.settled", "no"},
	} {
		t.Run(library, func(t *testing.T) {
			file, err := os.Open("../../testdata/recordings/" + library + "/faults/traces.jsonl")
			require.NoError(t, err)
			defer file.Close()
			exam := newExam(t)
			require.NoError(t, otlpfile.Read(library, file, exam))

			assert.Empty(t, exam.Diagnosis().Unmatched)
			s := onlySystem(t, exam)
			assert.Equal(t, want.joinsBy, s.JoinsBy)
			assert.Contains(t, s.Change, want.change)
			assert.Equal(t, verdict.Suspected, atBest(s)[verdict.Missing])
			assert.Equal(t, want.duplicates, atBest(s)[verdict.DuplicateState])
		})
	}
}

// traffic makes spans in the current messaging conventions. Message n is sent in span n of trace n.
type traffic struct {
	ptrace.Traces
	spans ptrace.SpanSlice
}

func newTraffic() traffic {
	td := ptrace.NewTraces()
	return traffic{td, td.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans()}
}

func spanID(n int) pcommon.SpanID {
	return pcommon.SpanID(binary.BigEndian.AppendUint64(nil, uint64(n)+1))
}

func (tr traffic) add(operation string, kind ptrace.SpanKind, n int) ptrace.Span {
	span, id := tr.spans.AppendEmpty(), spanID(n)
	span.SetKind(kind)
	span.SetTraceID(pcommon.TraceID(append(id[:], id[:]...)))
	span.SetSpanID(id)
	span.SetEndTimestamp(1.8e18)
	span.Attributes().PutStr("messaging.system", "nats")
	span.Attributes().PutStr("messaging.destination.name", "orders")
	span.Attributes().PutStr("messaging.operation.type", operation)
	return span
}

func (tr traffic) send(n int) { tr.add("send", ptrace.SpanKindProducer, n) }

func (tr traffic) process(n int) ptrace.Span {
	span := tr.add("process", ptrace.SpanKindConsumer, n)
	span.SetSpanID(spanID(n + 1<<30))
	span.SetParentSpanID(spanID(n))
	return span
}

func TestTheFirstChangeIsWhatBlocksTheMost(t *testing.T) {
	for want, c := range map[string]struct {
		message   func(tr traffic, n int)
		auditable bool
	}{
		"Instrument the workers":   {message: func(tr traffic, n int) { tr.send(n) }},
		"Instrument the producers": {message: func(tr traffic, n int) { tr.process(n) }},
		"Carry the trace context": {message: func(tr traffic, n int) {
			tr.send(n)
			tr.process(n).SetParentSpanID(pcommon.SpanID{})
		}},
		"Only 50% of deliveries join": {auditable: true, message: func(tr traffic, n int) {
			tr.send(n - n%2)
			tr.process(n)
		}},
		"Send snapshots": {auditable: true, message: func(tr traffic, n int) {
			tr.process(n)
			tr.send(n)
		}},
	} {
		t.Run(want, func(t *testing.T) {
			exam, tr := newExam(t), newTraffic()
			for n := range 100 {
				c.message(tr, n)
			}
			require.NoError(t, exam.Traces(tr.Traces))
			assert.Contains(t, onlySystem(t, exam).Change, want)
			assert.Equal(t, c.auditable, exam.Diagnosis().Auditable())
		})
	}
}

func TestALongRunIsEstimatedFromASample(t *testing.T) {
	exam := newExam(t)
	for batch := range 100 {
		tr := newTraffic()
		for n := batch * 1000; n < (batch+1)*1000; n++ {
			if tr.process(n); n%10 != 0 {
				tr.send(n)
			}
		}
		require.NoError(t, exam.Traces(tr.Traces))
	}
	join := onlySystem(t, exam).Joins[0]
	assert.True(t, join.Estimated)
	assert.InEpsilon(t, 100_000, join.Delivered, 0.03)
	assert.InEpsilon(t, 90_000, join.Found, 0.03)
}

func TestUnmatchedSpansAreListedWithTheirKeysButNoValues(t *testing.T) {
	exam, tr := newExam(t), newTraffic()
	tr.spans.AppendEmpty().SetKind(ptrace.SpanKindServer)
	for n := range 50 {
		span := tr.spans.AppendEmpty()
		span.SetName("enqueue " + strconv.Itoa(n))
		span.SetKind(ptrace.SpanKindProducer)
		span.Attributes().PutStr("homemade.ticket", "private")
	}
	require.NoError(t, exam.Traces(tr.Traces))
	d := exam.Diagnosis()
	assert.Equal(t, []doctor.Unmatched{{
		Kind: "Producer", Spans: 50, Names: []string{"enqueue 0", "enqueue 1", "enqueue 10"}, Attributes: []string{"homemade.ticket"},
	}}, d.Unmatched)
	assert.Contains(t, d.Change, "profile")
	assert.False(t, d.Auditable())
}

func TestSnapshotsAndHeartbeatsConfirm(t *testing.T) {
	ld := plog.NewLogs()
	records := ld.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
	event := func(name string, attributes map[string]any) plog.LogRecord {
		record := records.AppendEmpty()
		record.SetEventName(name)
		record.SetTimestamp(1.8e18)
		attributes["messaging.destination.name"] = "jobs"
		require.NoError(t, record.Attributes().FromRaw(attributes))
		return record
	}
	event("work.heartbeat", map[string]any{"work.worker.id": "w", "work.worker.slots": 2, "work.worker.active": 0})
	event("work.snapshot", map[string]any{
		"work.snapshot.id": "s", "work.snapshot.page": 1, "work.snapshot.pages": 1, "work.snapshot.terminal_since": 1_700_000_000,
	}).Body().SetStr(`[{"id":"a","state":"leased","lease_expires_at":1800000060}]`)
	exam := newExam(t)
	require.NoError(t, exam.Logs(ld))

	s := onlySystem(t, exam)
	for name, confidence := range atBest(s) {
		assert.Equal(t, name != verdict.PoisonedHead, confidence == verdict.Confirmed, name)
	}
	assert.Contains(t, s.Change, "max_attempts")
}
