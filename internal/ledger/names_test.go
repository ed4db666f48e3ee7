package ledger

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/policy"
)

func TestIdentityNeverRestsOnAHash(t *testing.T) {
	for name, collide := range map[string]bool{"hashes differ": false, "hashes collide": true} {
		t.Run(name, func(t *testing.T) {
			settings := policy.Default()
			settings.Retention = time.Minute
			l := New(Settings{Policies: policy.NewSet(settings, nil), CutInterval: time.Minute, MaxBytes: 1 << 26, MaxQueues: 10})
			if collide {
				// The hash is then zero for every id of up to eight bytes, and for every long one.
				l.salt[1], l.salt[2] = 0, 0
			}
			source := &evidence.Source{System: "acme", Destination: "jobs", Traits: evidence.Unordered}
			random, open := rand.New(rand.NewPCG(3, 4)), map[string]bool{}
			now := evidence.At(time.Date(2026, 7, 27, 0, 0, 0, 0, time.UTC))
			for range 12 {
				l.Begin(now.Add(time.Minute))
				for range 400 {
					now = now.Add(time.Minute / 400)
					id := fmt.Sprint(random.IntN(600), strings.Repeat("-long", 8*random.IntN(2)))
					o := evidence.Observation{Source: source, At: now, Kind: evidence.Accepted, Flags: evidence.Reported, ID: evidence.TextID(id, evidence.WorkID)}
					if open[id] {
						o.Kind, o.Outcome = evidence.Settled, evidence.Completed
						delete(open, id)
					} else {
						open[id] = true
					}
					l.Apply([]evidence.Observation{o})
				}
				require.Empty(t, l.Finish(false).Findings)
				require.EqualValues(t, len(open), l.Assess().Queues[0].Items[StateQueued])
			}
		})
	}
}

// Were two messages in the index under one id, its secret salt would choose between them.
func TestAnIDThatConsumersGiveToSeveralMessagesStaysWithTheFirst(t *testing.T) {
	const messages = 200
	topic := &evidence.Source{System: "acme", Destination: "orders", Traits: evidence.FanOut}
	subscription := &evidence.Source{System: "acme", Destination: "billing", Traits: evidence.FanOut}
	start, id := evidence.At(time.Date(2026, 7, 27, 0, 0, 0, 0, time.UTC)), evidence.TextID("same", evidence.MessageID)
	context := func(n int) evidence.Context {
		return evidence.Context{Trace: evidence.TraceID{Low: 1}, Span: evidence.SpanID(n + 1)}
	}
	l := New(Settings{Policies: policy.NewSet(policy.Default(), nil), CutInterval: time.Minute, Lateness: time.Minute, MaxBytes: 1 << 26, MaxQueues: 10})
	l.Begin(start.Add(time.Minute))
	for n := range messages {
		at := start.Add(time.Duration(n) * time.Millisecond)
		l.Apply([]evidence.Observation{
			{Source: topic, At: at, Kind: evidence.Accepted, Self: context(n)},
			{Source: subscription, At: at + 1, Kind: evidence.Leased, ID: id, Self: context(1000 + n), Link: context(n)},
		})
	}
	l.Apply([]evidence.Observation{{Source: subscription, At: start.Add(time.Second), Kind: evidence.Settled, Outcome: evidence.Completed, ID: id}})
	require.Empty(t, l.Finish(false).Findings)
	for n := range messages {
		head, _ := l.findContext(context(n))
		e := l.entries.at(head)
		require.Equal(t, n == 0, l.peekProgress(e).hasEnded(), n)
		require.Equal(t, "same", l.workOf(e).ID)
		require.Equal(t, head, l.findID(&id, e.name.scope), n)
	}
}
