package engine

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/workledger/workledger/internal/evidence"
)

// sighting is an observation that its number tells from all others.
type sighting struct {
	at     evidence.Time
	kind   evidence.Kind
	number int64
}

// drained sends sightings in batches of random sizes, and returns what three cuts pass on.
func drained(t *testing.T, random *rand.Rand, sent []sighting, end evidence.Time) (got []sighting) {
	var parcels []*parcel
	var builder evidence.Builder
	source := &evidence.Source{System: "acme"}
	for i, s := range sent {
		if builder.Add(&evidence.Observation{Source: source, At: s.at, Kind: s.kind, Details: &evidence.Details{Count: s.number}}); random.IntN(200) == 0 || i == len(sent)-1 {
			parcels = append(parcels, newParcel(builder.Finish()))
		}
	}
	var s sorter
	for _, cut := range []evidence.Time{end / 3, end / 2, end} {
		s.drain(parcels, cut, func(block []evidence.Observation) {
			for i := range block {
				require.LessOrEqual(t, block[i].At, cut)
				got = append(got, sighting{block[i].At, block[i].Kind, block[i].Detail().Count})
			}
		})
	}
	return got
}

// Scenarios are too small to fill a stretch, so the order is checked here against a plain sort.
func TestEachObservationComesOnceInAnOrderThatArrivalDoesNotChange(t *testing.T) {
	const count, gap = 8 * stretch, 1000
	for name, shape := range map[string]struct{ scatter, tick int64 }{
		"in order": {1, 1}, "scattered": {500 * gap, 1}, "a coarse clock": {50 * gap, 100 * gap}, "one instant": {1, 1 << 40},
	} {
		t.Run(name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(shape.scatter), uint64(shape.tick)))
			var all []sighting
			for n := range int64(count) {
				at := (n*gap + random.Int64N(shape.scatter)) / shape.tick * shape.tick
				all = append(all, sighting{evidence.Time(at + 1), evidence.Accepted + evidence.Kind(random.IntN(6)), n})
			}
			got := drained(t, random, all, 2*count*gap)
			require.True(t, slices.IsSortedFunc(got, func(a, b sighting) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.kind, b.kind)) }))
			require.Equal(t, all, slices.SortedFunc(slices.Values(got), func(a, b sighting) int { return cmp.Compare(a.number, b.number) }))

			repeated := slices.Concat(all, all[:count/2], all[:count/8])
			require.Equal(t, got, drained(t, random, repeated, 2*count*gap))
			random.Shuffle(len(repeated), func(i, j int) { repeated[i], repeated[j] = repeated[j], repeated[i] })
			require.Equal(t, got, drained(t, random, repeated, 2*count*gap))
		})
	}
}
