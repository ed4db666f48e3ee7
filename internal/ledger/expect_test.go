package ledger

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/policy"
)

func TestSteadyWorkAllocatesNothingForEachBlock(t *testing.T) {
	l := New(Settings{Policies: policy.NewSet(policy.Default(), nil), CutInterval: time.Minute, MaxBytes: 1 << 28, MaxQueues: 10})
	source := &evidence.Source{System: "acme", Destination: "jobs"}
	now := evidence.At(time.Date(2026, 7, 27, 0, 0, 0, 0, time.UTC))
	l.Begin(now.Add(time.Minute))
	block := make([]evidence.Observation, BlockLength)
	// The mean is rounded down, which leaves out the rare growth of slabs and indexes.
	assert.Zero(t, testing.AllocsPerRun(1000, func() {
		for i := 0; i < len(block); i += 2 {
			now += 2
			send := evidence.Observation{Source: source, At: now, Kind: evidence.Accepted, ID: evidence.IntID(int64(now%1e9), evidence.MessageID)}
			send.Self.Span = evidence.SpanID(now)
			run := evidence.Observation{Source: source, At: now + 1, Kind: evidence.Processed, Outcome: evidence.Completed, ID: send.ID, Link: send.Self}
			run.Self.Span = evidence.SpanID(now + 1)
			block[i], block[i+1] = send, run
		}
		l.Apply(block)
	}))
	l.Finish(false)
	assert.EqualValues(t, 1001*BlockLength/2, l.Assess().Queues[0].Settled[EndCompleted])
}

// deliverAll sends and runs messages, a block of sends and then one of runs, with the queues in turn.
func deliverAll(l *Ledger, now evidence.Time, queues, messages int, gap time.Duration) {
	sources := make([]evidence.Source, queues)
	for i := range sources {
		sources[i] = evidence.Source{System: "acme", Destination: fmt.Sprint("jobs-", i)}
	}
	var sends, runs [BlockLength]evidence.Observation
	l.Begin(now.Add(2 * time.Duration(messages) * gap))
	for first := 0; first < messages; first += BlockLength {
		for i := range sends {
			now = now.Add(gap)
			send := evidence.Observation{Source: &sources[(first+i)%queues], At: now, Kind: evidence.Accepted, ID: evidence.IntID(int64(now), evidence.MessageID)}
			send.Self.Span = evidence.SpanID(now)
			run := send
			run.Kind, run.Outcome, run.At, run.Link = evidence.Processed, evidence.Completed, now.Add(BlockLength*gap), send.Self
			run.Self.Span++
			sends[i], runs[i] = send, run
		}
		l.Apply(sends[:])
		l.Apply(runs[:])
		now = now.Add(BlockLength * gap)
	}
}

func TestManyQueuesAreEachGivenTheirOwnWork(t *testing.T) {
	const queues, each = 2 * fewBindings, 4
	l := New(Settings{Policies: policy.NewSet(policy.Default(), nil), CutInterval: time.Minute, MaxBytes: 1 << 28, MaxQueues: queues})
	deliverAll(l, evidence.At(time.Date(2026, 7, 27, 0, 0, 0, 0, time.UTC)), queues, queues*each, time.Millisecond)
	assert.Empty(t, l.Finish(false).Findings)
	assessed := l.Assess().Queues
	require.Len(t, assessed, queues)
	for _, q := range assessed {
		require.EqualValues(t, each, q.Settled[EndCompleted], q.Key)
	}
}

func TestIndexesGrowAheadOnlyAsFarAsRetentionWillFillThem(t *testing.T) {
	const messages = 1 << 15
	indexBytes := func(gap time.Duration) int64 {
		l := New(Settings{Policies: policy.NewSet(policy.Default(), nil), CutInterval: time.Minute, MaxBytes: 1 << 29, MaxQueues: 1})
		deliverAll(l, evidence.At(time.Date(2026, 7, 27, 0, 0, 0, 0, time.UTC)), 1, messages, gap)
		return l.byID.heldBytes()
	}
	// With the longer gap, an hour's retention is about this many messages.
	slow, fast := indexBytes(50*time.Millisecond), indexBytes(50*time.Microsecond)
	assert.LessOrEqual(t, slow, int64(32*messages))
	assert.Greater(t, fast, 4*slow)
	assert.LessOrEqual(t, fast, int64(1<<29/32))
}
