package evidence_test

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/workledger/workledger/internal/evidence"
)

type kept []evidence.Observation

func (k *kept) Add(o *evidence.Observation) {
	own := *o
	if o.Details != nil {
		own.Details = new(*o.Details)
		own.Details.Aliases = append([]evidence.ID(nil), o.Details.Aliases...)
	}
	*k = append(*k, own)
}

var rows = []evidence.Row{
	{ID: evidence.TextID("7", evidence.WorkID)},
	{
		ID: evidence.TextID(strings.Repeat("long", 50), evidence.WorkID), State: evidence.RowBlocked, Class: "bulk", Attempt: 2,
		AcceptedAt: 1, EligibleAt: 2, LeaseExpiresAt: 3, Dependency: evidence.Dependency{Kind: "approval", Owner: "finance", Deadline: 4},
		Creation: evidence.Context{Trace: evidence.TraceID{Low: 1}, Span: 2},
	},
}

// observations sets every field somewhere.
func observations() kept {
	full := &evidence.Source{
		System: "kafka", Namespace: "eu", Destination: "clicks", Queue: "q", Group: "billing", Class: "bulk", Key: "k", Partition: "3",
		Worker: "w", Route: "r", Traits: evidence.Log | evidence.NamesAlike,
	}
	context := func(n byte) evidence.Context {
		return evidence.Context{Trace: evidence.TraceIDOf([16]byte{n, 15: n}), Span: evidence.SpanIDOf([8]byte{7: n})}
	}
	page := &evidence.Page{Snapshot: "s", Number: 2, Total: 3, Skew: time.Second, TerminalSince: 9, Failed: true}
	for i := range rows {
		page.Rows = evidence.AppendRow(page.Rows, &rows[i])
	}
	return kept{
		{Source: &evidence.Source{}, At: 5, Kind: evidence.Sign},
		{
			Source: full, At: math.MaxInt64, Start: 1, Kind: evidence.Processed, Outcome: evidence.Unknown, Flags: evidence.Restamped | evidence.Reported,
			Threshold: math.MaxUint16, Attempt: 3, ID: evidence.TextID("0a1b2c3d-0000-4000-8000-00000000000f", evidence.MessageID),
			Self: context(1), Parent: 2, Link: context(3), Details: &evidence.Details{
				Aliases: []evidence.ID{evidence.PositionID("3", 99), rows[1].ID},
				Count:   evidence.UnknownCount, Offset: 100, EnqueuedAt: 6, EligibleAt: 7, LeaseExpiresAt: 8, Dependency: &rows[1].Dependency, Slots: 9, Active: 4,
			},
		},
		{Source: full, At: -3, Kind: evidence.SnapshotPage, Details: &evidence.Details{Page: page}},
	}
}

func encode(b *evidence.Builder, list kept) []byte {
	for i := range list {
		b.Add(&list[i])
	}
	batch := b.Finish()
	defer batch.Release()
	return bytes.Clone(batch.Bytes())
}

func TestObservationsComeBackFromTheirBytes(t *testing.T) {
	var builder evidence.Builder
	all := observations()
	// One builder makes batches whose tables differ.
	for _, want := range []kept{all, all[1:], all[:1], all} {
		batch, err := evidence.ParseBatch(encode(&builder, want))
		require.NoError(t, err)
		var got kept
		batch.Replay(&evidence.SourceCache{}, &got)
		assert.Equal(t, want, got)
	}
}

func TestRowsComeBackUpToAnyDamage(t *testing.T) {
	read := func(data []byte) (got []evidence.Row) {
		for row := range evidence.ReadRows(data) {
			got = append(got, *row)
		}
		return got
	}
	data := observations()[2].Details.Page.Rows
	assert.Equal(t, rows, read(data))
	assert.Equal(t, rows[:1], read(data[:len(data)-1]))
}

func TestABatchOfAnotherFormatIsRefusedByName(t *testing.T) {
	data := encode(&evidence.Builder{}, observations())
	data[0]++
	_, err := evidence.ParseBatch(data)
	assert.ErrorContains(t, err, "evidence has format 2")
}

// FuzzParseBatch covers bytes from the journal and from a front tier: what is accepted can be read whole.
func FuzzParseBatch(f *testing.F) {
	whole := encode(&evidence.Builder{}, observations())
	for i := range whole {
		f.Add(slices.Concat(whole[:i], []byte{^whole[i]}, whole[i+1:]))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		batch, err := evidence.ParseBatch(data)
		if err != nil {
			return
		}
		var got kept
		batch.Replay(&evidence.SourceCache{}, &got)
		require.Len(t, got, batch.Len())
		first, last := batch.Span()
		for _, o := range got {
			require.True(t, first <= o.At && o.At <= last)
			require.Equal(t, o.Kind == evidence.SnapshotPage, o.Detail().Page != nil)
		}
	})
}
