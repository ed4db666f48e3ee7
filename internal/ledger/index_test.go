package ledger

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// Scenarios are too small to fill a bucket, so the index is checked here against a map.
func TestIndexAgreesWithAMap(t *testing.T) {
	for name, varying := range map[string]uint64{
		"hashes differ": ^uint64(0), "four homes": 1<<34 - 1, "one tag": ^uint64(0xffff), "one hash": 0,
	} {
		t.Run(name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, varying))
			hashes, last := map[ref]uint64{}, ref(0)
			x := index{spareBytes: 2048, leap: func() int64 { return 8 }, members: func(list []member, from, through ref) []member {
				for r := from; r <= through; r++ {
					if hash, in := hashes[r]; in {
						list = append(list, member{hash, r})
					}
				}
				return list
			}}
			x.rebuild(0, 0)
			proposes := func(hash uint64, r ref) bool {
				return !x.first(hash).lacks(hash) && slices.Contains(slices.Collect(x.candidates(hash)), r)
			}
			for step := range 6000 {
				r := ref(1 + random.IntN(10+step/8))
				last = max(last, r)
				if hash, in := hashes[r]; in {
					x.remove(hash, r)
					delete(hashes, r)
					require.False(t, proposes(hash, r))
				} else {
					hash = random.Uint64() & varying
					x.remove(hash, r)
					x.insert(hash, r, last)
					hashes[r] = hash
				}
				require.Len(t, hashes, x.live)
				for r, hash := range hashes {
					require.True(t, step%200 != 0 || proposes(hash, r), "step %d", step)
				}
			}
		})
	}
}

func TestASlabReusesEachFreedPositionOnceAndInOrder(t *testing.T) {
	var used int64
	s := slab[int]{meter: &used, charge: 1}
	for range 4 * slabPage {
		s.alloc()
	}
	var freed, taken []ref
	for _, n := range rand.New(rand.NewPCG(1, 2)).Perm(4 * slabPage)[:2*slabPage] {
		freed = append(freed, ref(n+1))
		s.free(ref(n + 1))
	}
	s.tidy()
	for range freed {
		r, _ := s.alloc()
		taken = append(taken, r)
	}
	slices.Sort(freed)
	require.Equal(t, freed, taken)
	require.EqualValues(t, 4*slabPage, used)
}
