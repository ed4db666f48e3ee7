package ledger

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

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
