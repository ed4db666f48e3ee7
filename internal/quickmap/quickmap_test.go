package quickmap_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/workledger/workledger/internal/quickmap"
)

func TestAgreesWithABuiltInMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var quick quickmap.Map[byte, int]
	model, objects := map[*byte]int{}, make([]byte, 600<<8)
	for step := range 20_000 {
		key := &objects[random.Uint64N(600)<<(4*random.UintN(3))]
		if want, found := model[key]; found {
			require.Equal(t, &want, quick.Get(key), "step %d", step)
		} else {
			require.Nil(t, quick.Get(key), "step %d", step)
		}
		if step%5000 == 4999 {
			quick.Clear()
			clear(model)
		} else if random.IntN(3) == 0 {
			model[key] = step
			require.Same(t, quick.Put(key, step), quick.Get(key))
		}
		require.Equal(t, len(model), quick.Len())
	}
}
