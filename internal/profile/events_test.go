package profile_test

import (
	"fmt"
	"math"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/profile"
)

// event is one record about the queue "jobs", from the instance "pod-1".
func event(t testing.TB, name string, attributes attrs) (plog.Logs, plog.LogRecord) {
	ld := plog.NewLogs()
	resource := ld.ResourceLogs().AppendEmpty()
	resource.Resource().Attributes().PutStr("service.instance.id", "pod-1")
	record := resource.ScopeLogs().AppendEmpty().LogRecords().AppendEmpty()
	record.SetEventName(name)
	record.SetTimestamp(pcommon.NewTimestampFromTime(noon))
	require.NoError(t, record.Attributes().FromRaw(with(attributes, destKey, "jobs")))
	return ld, record
}

func TestEvents(t *testing.T) {
	a, soon := attrs{"work.id": "a"}, "2026-07-27T14:01:00+02:00"
	reader := newReader(t, "")
	for _, c := range []struct {
		name      string
		attrs     attrs
		want      string
		malformed int64
	}{
		{"work.accepted", with(a, "work.eligible_at", soon, "messaging.consumer.group.name", "g"), "accepted custom/jobs group=g id=a eligible=1m0s", 0},
		{"work.accepted", with(a, "messaging.system", "aws.sqs", idKey, "m"), "accepted aws_sqs/jobs id=a aliases=[m]", 0},
		{"work.blocked", with(a, "work.dependency.kind", "approval", "work.dependency.owner", "ops", "work.dependency.deadline", soon),
			"blocked custom/jobs id=a waits=approval@ops deadline=1m0s", 0},
		{"work.accepted", with(a, "work.eligible_at", "2026-07-27T14:01:00.000+0200"), "accepted custom/jobs id=a eligible=1m0s", 0},
		{"work.accepted", with(a, "work.eligible_at", "2026-07-27 10:01:00-0200"), "accepted custom/jobs id=a eligible=1m0s", 0},
		{"work.blocked", a, "blocked custom/jobs id=a waits=@", 0},
		{"work.queued", with(a, "work.attempt", 2.0), "queued custom/jobs id=a attempt=2", 0},
		{"work.leased", with(a, "work.attempt", 1<<40, "work.lease.expires_at", soon), "leased custom/jobs id=a attempt=65534 expires=1m0s", 0},
		{"work.settled", with(a, "work.outcome", "completed", "work.verified", "true"), "settled completed custom/jobs id=a verified", 0},
		{"work.settled", with(a, "work.outcome", "retry", "work.eligible_at", soon), "settled retry custom/jobs id=a eligible=1m0s", 0},
		{"work.heartbeat", attrs{"work.worker.slots": "4", "work.worker.active": 0}, "heartbeat custom/jobs worker=pod-1 slots=4 active=0", 0},
		{"work.heartbeat", attrs{"work.worker.id": "w"}, "heartbeat custom/jobs worker=w", 0},
		{"", with(a, "event.name", "work.accepted"), "accepted custom/jobs id=a", 0},
		{"work_ledger.finding", a, "", 0},
		{"work.other", a, "", 0},
		{"work.settled", a, "", 1},
		{"work.accepted", nil, "", 1},
		{"work.accepted", attrs{"work.id": tooLong}, "", 1},
		{"work.heartbeat", attrs{"work.worker.slots": -1}, "heartbeat custom/jobs worker=pod-1", 1},
	} {
		ld, _ := event(t, c.name, c.attrs)
		ld.MarkReadOnly()
		var got collected
		stats := reader.Logs(ld, &got)
		assert.Equal(t, c.want, got.String(), c)
		assert.Equal(t, profile.Stats{Items: 1, Observations: int64(len(got)), Malformed: c.malformed}, stats, c)
	}
}

func TestEventTimeAndContext(t *testing.T) {
	ld, record := event(t, "work.accepted", attrs{"work.id": "a"})
	record.SetTimestamp(0)
	record.SetObservedTimestamp(5)
	record.SetTraceID(pcommon.TraceID{1})
	record.SetSpanID(pcommon.SpanID{2})
	var got collected
	newReader(t, "").Logs(ld, &got)
	assert.Equal(t, collected{{
		Source: &evidence.Source{System: "custom", Destination: "jobs", Traits: evidence.Unordered | evidence.FanOut | evidence.NamesAlike},
		At:     5, Kind: evidence.Accepted, Flags: evidence.Reported, ID: evidence.TextID("a", evidence.WorkID),
		Self: evidence.Context{Trace: evidence.TraceID{Low: 1}, Span: 2},
	}}, got)
}

func TestWaysToWriteATime(t *testing.T) {
	reader := newReader(t, "")
	read := func(written any) (evidence.Time, bool) {
		ld, _ := event(t, "work.accepted", attrs{"work.id": "a", "work.eligible_at": written})
		var got collected
		stats := reader.Logs(ld, &got)
		return got[0].Detail().EligibleAt, stats.Malformed == 0
	}
	half := noon.Add(time.Second / 2)
	for _, written := range []any{
		"2026-07-27T12:00:00.5Z", "2026-07-27 08:00:00.500-04:00", half.UnixMilli(), half.UnixMicro(), half.UnixNano(),
		float64(noon.Unix()) + 0.5, fmt.Sprint(noon.Unix(), ".5"), float64(half.UnixMilli()), strconv.FormatInt(half.UnixNano(), 10),
	} {
		got, ok := read(written)
		assert.True(t, ok, written)
		assert.Equal(t, half, got.UTC(), written)
	}
	for _, unset := range []any{0, -1, "", "0001-01-01T00:00:00Z"} {
		got, ok := read(unset)
		assert.True(t, ok && got == 0, unset)
	}
	for _, far := range []any{"9999-12-31T23:59:59Z", int64(math.MaxInt64), 1e300, int64(99_999_999_999)} {
		got, ok := read(far)
		assert.True(t, ok && got.UTC().Year() == 2116, far)
	}
	for _, bad := range []any{"tomorrow", "2026-07-27T12:00:00", "2026-13-27T12:00:00Z", math.NaN(), true} {
		got, ok := read(bad)
		assert.True(t, !ok && got == 0, bad)
	}
}
