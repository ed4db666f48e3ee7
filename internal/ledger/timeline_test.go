package ledger

import (
	"math/rand/v2"
	"slices"
	"sort"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/workledger/workledger/internal/evidence"
)

// Scenarios are too small to split a timeline's runs, so it is checked here against a sorted list.
func TestTimelineAgreesWithASortedList(t *testing.T) {
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 1))
		var line timeline
		var model []stamp
		times := []evidence.Time{0}
		key := func(r ref) evidence.Time { return times[r] }
		// The seeds range from a queue's order to none at all.
		disorder := int64(1) << (5 * seed)
		for step := range 12_000 {
			if growing := step%6000 < 4000; len(model) == 0 || random.IntN(4) > 0 == growing {
				s := stamp{evidence.Time(1<<16 + int64(step/3) - random.Int64N(disorder)), ref(len(times))}
				times = append(times, s.at)
				line.add(s, key)
				model = slices.Insert(model, sort.Search(len(model), func(i int) bool { return s.before(model[i]) }), s)
			} else {
				i := random.IntN(min(len(model), int(disorder)))
				line.remove(model[i])
				model = slices.Delete(model, i, i+1)
			}
			if step%97 != 0 || len(model) == 0 {
				continue
			}
			var refs []ref
			for _, s := range model {
				refs = append(refs, s.r)
			}
			n := random.IntN(len(model))
			at := model[n].at
			require.Equal(t, refs, line.appendTo(nil))
			require.Equal(t, []ref{refs[0], refs[n]}, []ref{line.first(), line.nth(n)})
			require.Equal(t, sort.Search(len(model), func(i int) bool { return model[i].at > at }), line.rank(at, key))
			require.Equal(t, refs[:line.rank(at, key)], line.appendUpTo(nil, at, key))
			require.Equal(t, refs, line.appendUpTo(nil, never, key))
			require.Equal(t, refs[sort.Search(len(model), func(i int) bool { return model[i].at >= at }):], slices.Collect(line.from(at, key)))
		}
	}
}
