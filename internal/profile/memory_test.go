package profile_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/workledger/workledger/internal/profile"
)

// A reader remembers the names and values that it has met. These tests show that this changes nothing.

func readAfresh(t *testing.T, spans ...span) (seen collected) {
	newReader(t, "").Traces(traces(t, spans...), &seen)
	return seen
}

// nearMisses returns a text, and between repeats of it each text that differs from it in one byte.
func nearMisses(text string) (all []string) {
	for i := range len(text) {
		all = append(all, text, text[:i]+"#"+text[i+1:])
	}
	return all
}

func TestNamesThatDifferInOneByteAreDifferentQueues(t *testing.T) {
	for length := 1; length <= 41; length++ {
		names := nearMisses(strings.Repeat("q", length))
		var spans []span
		for _, name := range names {
			spans = append(spans, span{kind: producer, attrs: attrs{"messaging.system": "acme", "messaging.destination.name": name}})
		}
		seen := readAfresh(t, spans...)
		require.Len(t, seen, len(names))
		for i, name := range names {
			require.Equal(t, name, seen[i].Source.Destination)
		}
	}
}

func TestManyNamesWithTheSameEndsAreDifferentQueuesEachTime(t *testing.T) {
	var spans []span
	var want, got []string
	for _, n := range rand.New(rand.NewPCG(1, 2)).Perm(6000) {
		n %= 2000
		name := []string{strings.Repeat("q", 1+n/3%40), fmt.Sprintf("tenant.eu.%d.incoming", n), fmt.Sprint(n)}[n%3]
		want = append(want, name)
		spans = append(spans, span{kind: producer, attrs: attrs{"messaging.system": "acme", "messaging.destination.name": name}})
	}
	for _, o := range readAfresh(t, spans...) {
		got = append(got, o.Source.Destination)
	}
	require.Equal(t, want, got)
}

func TestKeysAndValuesThatDifferInOneByteAreNotTakenForKnownOnes(t *testing.T) {
	var spans []span
	for _, key := range []string{"work.id", "work.class", "messaging.message.id", "messaging.destination.partition.id", "messaging.rabbitmq.destination.routing_key"} {
		for _, text := range nearMisses(key) {
			spans = append(spans, span{kind: producer, attrs: attrs{"messaging.system": "acme", text: "7"}})
		}
	}
	for _, name := range []string{"ack", "nack", "dead_letter", "renew_message_lock"} {
		for _, text := range nearMisses(name) {
			spans = append(spans, span{kind: client, attrs: attrs{"messaging.operation.name": text, "messaging.message.id": "7"}})
		}
	}
	var oneByOne collected
	for _, s := range spans {
		oneByOne = append(oneByOne, readAfresh(t, s)...)
	}
	require.Equal(t, oneByOne, readAfresh(t, spans...))
}

func TestASpanReadsAsItWouldAloneWhateverCameBefore(t *testing.T) {
	choices := []struct {
		key    string
		values []any
	}{
		{"", []any{"x"}},
		{"app.tenant", []any{"acme"}},
		{"messaging.system", []any{"kafka", "rabbitmq", "acme", "acne", ""}},
		{"messaging.operation.type", []any{"send", "process", "settle", "receive", "other", 3}},
		{"messaging.operation.name", []any{"ack", "nack", "send"}},
		{"messaging.destination.name", []any{"jobs", "mail", 12, "12", tooLong}},
		{"messaging.destination.partition.id", []any{0, 1, "1"}},
		{"messaging.destination.temporary", []any{false, "false", true}},
		{"messaging.message.id", []any{"m-1", 2, tooLong}},
		{"work.dependency.kind", []any{"approval"}},
		{"work.dependency.owner", []any{"finance"}},
	}
	random, veteran := rand.New(rand.NewPCG(5, 6)), newReader(t, "")
	observations := 0
	for range 300 {
		var got, want collected
		all := ptrace.NewTraces()
		for range 4 {
			s := span{kind: ptrace.SpanKind(random.IntN(6)), attrs: attrs{}}
			for _, c := range choices {
				if random.IntN(4) > 0 {
					s.attrs[c.key] = c.values[random.IntN(len(c.values))]
				}
			}
			alone := traces(t, s)
			resource := alone.ResourceSpans().At(0).Resource().Attributes()
			resource.PutStr("service.name", fmt.Sprint("service-", random.IntN(2)))
			resource.PutStr("work.namespace", []string{"", "eu", "us", tooLong}[random.IntN(4)])
			newReader(t, "").Traces(alone, &want)
			alone.ResourceSpans().MoveAndAppendTo(all.ResourceSpans())
		}
		veteran.Traces(all, &got)
		require.Equal(t, want, got)
		observations += len(got)
	}
	require.Greater(t, observations, 300)
}

func TestTextOverTheLimitIsRefusedEvenAfterTheSameNumber(t *testing.T) {
	set, err := profile.NewSet(nil, 8, componenttest.NewNopTelemetrySettings())
	require.NoError(t, err)
	sentTo := func(queue any) span {
		return span{kind: producer, attrs: attrs{"messaging.system": "acme", "messaging.destination.name": queue}}
	}
	stats := set.NewReader().Traces(traces(t, sentTo(123456789), sentTo("123456789")), &collected{})
	require.Equal(t, profile.Stats{Items: 2, Observations: 1, Malformed: 1}, stats)
}

func TestNumberedNamesAreEachRememberedOnce(t *testing.T) {
	for _, pattern := range []string{"jobs-%d", "notifications.%d.in", "orders_%d_in", "emails.shard-%04d-in", "%d.tenant.incoming.orders"} {
		var spans []span
		for n := range 1000 {
			spans = append(spans, span{kind: producer, attrs: attrs{"messaging.system": "acme", "messaging.destination.name": fmt.Sprintf(pattern, n)}})
		}
		reader, td := newReader(t, ""), traces(t, spans...)
		reader.Traces(td, &collected{})
		held := reader.HeldBytes()
		reader.Traces(td, &collected{})
		require.Equal(t, held, reader.HeldBytes(), pattern)
	}
}
