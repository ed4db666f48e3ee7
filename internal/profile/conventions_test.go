package profile_test

import (
	"math"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/profile"
)

const (
	idKey    = "messaging.message.id"
	countKey = "messaging.batch.message_count"
	nameKey  = "messaging.operation.name"
	typeKey  = "messaging.operation.type"
	destKey  = "messaging.destination.name"
	oldOp    = "messaging.operation"
	oldDest  = "messaging.destination"
)

func op(operation string, pairs ...any) attrs {
	return with(attrs{"messaging.system": "mq", destKey: "jobs", typeKey: operation}, pairs...)
}

func named(id string, to byte) link { return link{to: to, flags: remote, attrs: attrs{idKey: id}} }

func TestEveryGeneration(t *testing.T) {
	oldest := attrs{"messaging.system": "mq", oldDest: "jobs", "messaging.message_id": "a"}
	checkReadings(t, "", []reading{
		{"a send before 1.17 has no operation", span{kind: producer, attrs: oldest}, "accepted mq/jobs id=a"},
		{"process before 1.17", span{kind: consumer, attrs: with(oldest, oldOp, "process")}, "processed completed mq/jobs id=a"},
		{"publish", span{kind: producer, attrs: with(oldest, oldOp, "publish")}, "accepted mq/jobs id=a"},
		{"deliver", span{kind: consumer, attrs: with(oldest, oldOp, "deliver")}, "processed completed mq/jobs id=a"},
		{"source name", span{kind: consumer, attrs: attrs{oldOp: "receive", "messaging.source.name": "jobs", idKey: "a"}},
			"leased custom/jobs id=a"},
		{"old and new keys at once", span{kind: producer, attrs: with(oldest, oldOp, "publish", typeKey, "send", idKey, "a", destKey, "jobs")},
			"accepted mq/jobs id=a"},
		{"a name and no type", span{kind: client, attrs: with(oldest, nameKey, "poll")}, "leased mq/jobs id=a"},
		{"only the span's name", span{kind: consumer, name: "jobs process", attrs: oldest}, "processed completed mq/jobs id=a"},
		{"only a message's id", span{kind: consumer, name: "onOrder", attrs: oldest}, "processed delivered mq/jobs id=a"},
		{"an unknown operation", span{kind: consumer, attrs: with(oldest, nameKey, "decode")}, "sign mq/jobs"},
		{"an unknown consumer span", span{kind: consumer, name: "rebalance", attrs: attrs{"messaging.system": "mq", oldDest: "jobs"}}, "sign mq/jobs"},
		{"a temporary destination", span{kind: producer, attrs: op("send", "messaging.destination.temporary", "true")}, ""},
		{"not temporary", span{kind: producer, attrs: op("send", "messaging.destination.temporary", false)}, "accepted mq/jobs"},
		{"no messaging span", span{kind: client, attrs: attrs{"http.route": "/", "id": 1, "queue": "q"}, failure: "x"}, ""},
	})
}

func TestSends(t *testing.T) {
	checkReadings(t, "", []reading{
		{"create", span{kind: producer, attrs: op("create", idKey, "a"), links: []link{{to: 1}}}, "accepted mq/jobs id=a create"},
		{"one context for a batch", span{kind: producer, attrs: op("send", countKey, 3)}, "accepted mq/jobs count=3"},
		{"an empty batch", span{kind: producer, attrs: op("send", countKey, 0)}, ""},
		{"links to create spans", span{kind: client, attrs: op("send", countKey, 2), links: []link{named("a", 1), {to: 2}}},
			"accepted mq/jobs id=a link=1; accepted mq/jobs link=2"},
		{"a producer span with a link for each", span{kind: producer, attrs: op("send", countKey, 2), links: []link{{to: 1}, {to: 2}}},
			"accepted mq/jobs link=1; accepted mq/jobs link=2"},
		{"an ambient link", span{kind: producer, attrs: op("send", countKey, 3), links: []link{{to: 1}}}, "accepted mq/jobs count=3"},
		{"a link's destination", span{kind: client, attrs: op("send"), links: []link{{to: 1, attrs: attrs{destKey: "mail"}}, {to: 2}}},
			"accepted mq/mail link=1; accepted mq/jobs link=2"},
		{"no group", span{kind: producer, attrs: op("send", "messaging.consumer.group.name", "g")}, "accepted mq/jobs"},
		{"refused", span{kind: producer, attrs: op("send"), failure: "queue is full"}, "accepted refused mq/jobs"},
		{"refused, by error.type alone", span{kind: producer, attrs: op("send", "error.type", "AccessDenied")}, "accepted refused mq/jobs"},
		{"timed out", span{kind: producer, attrs: op("send"), failure: "context deadline exceeded"}, "accepted unknown mq/jobs"},
		{"timed out, by type", span{kind: producer, attrs: op("send", "error.type", "java.util.concurrent.TimeoutException")},
			"accepted unknown mq/jobs"},
		{"a broken connection, by event", span{kind: producer, attrs: op("send"), failure: "failed", events: []string{"exception=read ECONNRESET"}},
			"accepted unknown mq/jobs"},
		{"an exception and no status", span{kind: producer, attrs: op("send", countKey, 3), events: []string{"exception=Reached the max retries"}},
			"accepted unknown mq/jobs count=3"},
		{"a server's fault", span{kind: producer, attrs: op("send", "error.type", "503")}, "accepted unknown mq/jobs"},
	})
}

func TestDeliveries(t *testing.T) {
	checkReadings(t, "", []reading{
		{"an empty poll", span{kind: client, attrs: op("receive", countKey, 0), parent: 1, flags: remote}, "sign mq/jobs poll"},
		{"a poll under a local span", span{kind: client, attrs: op("receive"), parent: 1, flags: local}, "sign mq/jobs poll"},
		{"a failed poll", span{kind: client, attrs: op("receive"), failure: "down"}, "sign mq/jobs"},
		{"received, by parent", span{kind: consumer, attrs: op("receive"), parent: 1}, "leased mq/jobs"},
		{"received, by links", span{kind: client, attrs: op("receive", countKey, 3), links: []link{named("a", 1), named("b", 2)}},
			"leased mq/jobs id=a link=1; leased mq/jobs id=b link=2"},
		{"a batch that names nothing", span{kind: consumer, attrs: op("process", countKey, 3)}, "sign mq/jobs"},
		{"a zero link still names its message", span{kind: consumer, attrs: op("process", countKey, 2), links: []link{named("a", 0), {}}},
			"processed completed mq/jobs id=a"},
		{"dropped links", span{kind: consumer, attrs: op("process", countKey, 3), links: []link{{to: 1}, {to: 2}}, dropped: 1},
			"processed completed mq/jobs link=1 links_dropped; processed completed mq/jobs link=2 links_dropped"},
		{"a batch's own id is not each member's", span{kind: consumer, attrs: op("process", countKey, 2, idKey, "a"), links: []link{{to: 1}, named("b", 2)}},
			"processed completed mq/jobs link=1; processed completed mq/jobs id=b link=2"},
		{"a batch without a count", span{kind: consumer, attrs: op("process"), parent: 9, flags: local, links: []link{{to: 1}, {to: 2}}},
			"processed completed mq/jobs link=1; processed completed mq/jobs link=2"},
		{"failed", span{kind: consumer, attrs: op("process", idKey, 7), failure: "boom"}, "processed retry mq/jobs id=7"},
		{"a stranger", span{kind: consumer, attrs: op("process")}, "processed completed mq/jobs"},
		{"an id and an ambient link", span{kind: consumer, attrs: op("process", idKey, "a"), links: []link{{to: 1, flags: local}, {to: 2, flags: remote}}},
			"processed completed mq/jobs id=a link=2"},
		{"a parent and ambient links", span{kind: consumer, attrs: op("process"), parent: 9, flags: remote, links: []link{{to: 1, flags: local}, {to: 2, flags: local}}},
			"processed completed mq/jobs"},
		{"a parent that is linked too", span{kind: consumer, attrs: op("process"), parent: 2, links: []link{{to: 1}, {to: 2}}},
			"processed completed mq/jobs link=2"},
		{"a root with an ambient link", span{kind: consumer, attrs: op("process"), links: []link{{to: 1, flags: local}, {to: 2, flags: remote}}},
			"processed completed mq/jobs link=2"},
		{"a subscription", span{kind: consumer, attrs: op("process", "messaging.destination.subscription.name", "s")},
			"processed completed mq/jobs group=s"},
	})
}

func TestSettlements(t *testing.T) {
	settle := func(name string) span { return span{kind: client, attrs: op("settle", nameKey, name, idKey, "a")} }
	checkReadings(t, "", []reading{
		{"ack", settle("ack"), "settled completed mq/jobs id=a"},
		{"nack", settle("nack"), "settled retry mq/jobs id=a"},
		{"dead_letter", settle("dead_letter"), "settled dead_lettered mq/jobs id=a"},
		{"modack", settle("modack"), "leased mq/jobs id=a renewal"},
		{"failed", span{kind: client, attrs: op("settle", idKey, "a"), failure: "lock lost"}, "sign mq/jobs"},
		{"under its delivery", span{kind: client, attrs: op("settle"), parent: 1, flags: local}, "settled completed mq/jobs"},
		{"anonymous", span{kind: client, attrs: op("settle")}, "sign mq/jobs"},
		{"several", span{kind: client, attrs: op("settle"), parent: 9, links: []link{{to: 1}, {to: 2}}},
			"settled completed mq/jobs link=1; settled completed mq/jobs link=2"},
	})
}

func TestWorkAttributesOnSpans(t *testing.T) {
	kafka := with(op("process"), "messaging.system", "kafka", "messaging.destination.partition.id", "2", "messaging.kafka.offset", 40)
	checkReadings(t, "", []reading{
		{"ids, best first", span{kind: consumer, attrs: with(kafka, "work.id", "w", idKey, "m")},
			"processed completed kafka/jobs group=billing partition=2 id=w aliases=[m 2:40] offset=40"},
		{"one id twice", span{kind: producer, attrs: op("send", "work.id", "7", idKey, 7)}, "accepted mq/jobs id=7"},
		{"a delay", span{kind: producer, attrs: op("send", "work.eligible_at", noon.Add(time.Hour).Unix(), "work.class", "bulk", "work.namespace", "eu")},
			"accepted mq/jobs namespace=eu class=bulk eligible=1h0m0s"},
		{"a dependency", span{kind: producer, attrs: op("send", "work.dependency.kind", "approval", "work.dependency.owner", "ops")},
			"accepted mq/jobs waits=approval@ops"},
		{"an outcome", span{kind: consumer, attrs: op("process", "work.outcome", "cancelled", "work.attempt", "2", "work.verified", true, "work.worker.id", "w1"), failure: "x"},
			"processed cancelled mq/jobs attempt=2 verified"},
		{"on one link only", span{kind: consumer, attrs: op("process", "work.class", "a"), links: []link{
			{to: 1, attrs: attrs{"work.id": "x", "work.outcome": "retry", "work.class": "b"}}, {to: 2, attrs: attrs{"work.id": "y"}}, {to: 3},
		}}, "processed retry mq/jobs class=b id=x link=1; processed completed mq/jobs class=a id=y link=2; processed completed mq/jobs class=a link=3"},
	})
}

func TestSampling(t *testing.T) {
	process := func(flags uint32, l link) span {
		return span{kind: consumer, attrs: op("process"), flags: flags, links: []link{l}}
	}
	const apart, together = "processed completed mq/jobs link=1 unsampled", "processed completed mq/jobs link=1"
	checkReadings(t, "", []reading{
		{"an unsampled link", process(local, link{to: 1, flags: 0x300}), apart},
		{"an encoder that writes no trace flags", process(0x100, link{to: 1, flags: 0x300}), together},
		{"an encoder that writes no flags on links", process(local, link{to: 1}), together},
		{"a link with a threshold", process(local, link{to: 1, flags: remote, state: "ot=th:8"}), apart},
		{"a link that keeps all", process(local, link{to: 1, flags: remote, state: "ot=th:0"}), together},
	})
	for state, want := range map[string]uint16{
		"ot=th:0": 0, "ot=th:8": 0x8000, "a=b, ot=rv:1;th:c": 0xc000, "ot=th:00001": 1, "ot=th:ffffffffffffff": math.MaxUint16,
		"ot=th:zz": 0, "ot=th:": 0, "not=th:8": 0, "ot=th:800000000000000": 0,
	} {
		var got collected
		newReader(t, "").Traces(traces(t, span{kind: producer, attrs: op("send"), state: state}), &got)
		assert.Equal(t, want, got[0].Threshold, state)
	}
}

func TestTimesAndContexts(t *testing.T) {
	td := traces(t, span{kind: consumer, attrs: op("process"), parent: 1, flags: local},
		span{kind: consumer, attrs: op("process"), parent: 1, flags: remote}, span{kind: consumer, attrs: op("process"), parent: 1})
	spans := td.ResourceSpans().At(0).ScopeSpans().At(0).Spans()
	spans.At(1).SetStartTimestamp(pcommon.NewTimestampFromTime(noon.Add(time.Hour)))
	spans.At(2).SetEndTimestamp(math.MaxUint64)
	var got collected
	newReader(t, "").Traces(td, &got)

	assert.Equal(t, evidence.Observation{
		Source: got[0].Source, At: evidence.At(noon), Start: evidence.At(noon.Add(-time.Second)),
		Kind: evidence.Processed, Outcome: evidence.Completed, Flags: evidence.ParentIsLocal,
		Self: evidence.Context{Trace: evidence.TraceID{Low: 1}, Span: 0xee}, Parent: 1,
	}, got[0])
	assert.Equal(t, got[1].At, got[1].Start, "a span cannot start after its end")
	assert.Equal(t, evidence.Time(math.MaxInt64), got[2].At)
	assert.Zero(t, got[1].Flags|got[2].Flags, "only flags make a parent local")
	assert.Same(t, got[0].Source, got[2].Source)
}

func TestMalformedSpans(t *testing.T) {
	for _, r := range []reading{
		{"a long id, with a context to stand in", span{kind: producer, attrs: op("send", idKey, tooLong)}, "accepted mq/jobs"},
		{"a long id, with another", span{kind: consumer, attrs: op("process", "work.id", tooLong, idKey, "a")}, "processed completed mq/jobs id=a"},
		{"a long id makes no stranger", span{kind: consumer, attrs: op("process", idKey, tooLong)}, "sign mq/jobs"},
		{"a long name", span{kind: producer, attrs: op("send", destKey, tooLong)}, ""},
		{"two bad values count once", span{kind: producer, attrs: op("send", countKey, -1, "work.eligible_at", "soon")}, "accepted mq/jobs"},
		{"an unknown outcome", span{kind: consumer, attrs: op("process", idKey, "a", "work.outcome", "fine"), failure: "x"}, "processed retry mq/jobs id=a"},
	} {
		var got collected
		stats := newReader(t, "").Traces(traces(t, r.span), &got)
		assert.Equal(t, profile.Stats{Items: 1, Observations: int64(len(got)), Malformed: 1}, stats, r.about)
		assert.Equal(t, r.want, got.String(), r.about)
	}
}

func TestNamesAreValidText(t *testing.T) {
	checkReadings(t, "", []reading{{"bad UTF-8", span{kind: producer, attrs: op("send", destKey, "a\xffb")}, "accepted mq/a\uFFFDb"}})
}

func TestChurningNamesStayRight(t *testing.T) {
	reader := newReader(t, "")
	td := traces(t, span{kind: producer, attrs: op("send")})
	scope := td.ResourceSpans().At(0).ScopeSpans().At(0)
	for i := range 20_000 {
		name := strconv.Itoa(i)
		scope.Scope().SetName(name)
		scope.Spans().At(0).Attributes().PutStr(destKey, name)
		var got collected
		reader.Traces(td, &got)
		require.Equal(t, name, got[0].Source.Destination)
	}
}

func TestOnSpanTellsWhatMatched(t *testing.T) {
	reader := newReader(t, "")
	var told []string
	reader.OnSpan = func(m profile.Match) {
		if m.Profile == nil {
			told = append(told, m.Span.Name()+": none")
		} else {
			told = append(told, m.Span.Name()+": "+m.Profile.Name+", "+m.Rule+", "+m.Operation)
		}
	}
	reader.Traces(traces(t,
		span{name: "ack", kind: client, attrs: op("settle", nameKey, "ack")},
		span{name: "home-made", kind: producer},
		span{name: "odd", kind: client, attrs: attrs{"messaging.batch.size": 1}},
		span{name: "GET /", kind: client},
	), &collected{})
	assert.Equal(t, []string{"ack: messaging, acknowledge, settle", "home-made: none", "odd: none"}, told)
}
