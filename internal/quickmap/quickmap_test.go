package quickmap_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/workledger/workledger/internal/quickmap"
)

func TestAgreesWithABuiltInMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var quick quickmap.Map[int]
	model := map[uint64]*int{}
	for step := range 20_000 {
		key := random.Uint64N(600) << (4 * random.UintN(3))
		require.True(t, model[key] == quick.Get(key), "key %d at step %d", key, step)
		if step%5000 == 4999 {
			quick.Clear()
			clear(model)
		} else if random.IntN(3) == 0 {
			model[key] = &step
			quick.Put(key, &step)
		}
		require.Equal(t, len(model), quick.Len())
	}
}
