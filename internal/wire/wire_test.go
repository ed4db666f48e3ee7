package wire_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/workledger/workledger/internal/wire"
)

func TestNumbersOfEverySizeComeBackWhateverFollowsThem(t *testing.T) {
	for bit := range 64 {
		for _, n := range []uint64{1 << bit, 1<<bit - 1, 0xa5a5a5a5a5a5a5a5 >> bit} {
			encoded := wire.AppendUint(nil, n)
			for _, rest := range [][]byte{nil, make([]byte, 9), bytes.Repeat([]byte{0xff}, 9)} {
				in := wire.NewReader(append(bytes.Clone(encoded), rest...))
				require.Equal(t, n, in.Uint())
				require.Equal(t, len(encoded), in.Pos())
			}
			short := wire.NewReader(encoded[:len(encoded)-1])
			short.Uint()
			require.ErrorIs(t, short.Err(), wire.ErrDamaged)
		}
	}
}
