//go:build integration && linux

package crash

import (
	"bytes"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/workledger/workledger/internal/store"
	"github.com/workledger/workledger/internal/wire"
)

// written returns the bytes that this process passes to write calls during some work.
func written(t *testing.T, work func()) int {
	soFar := func() (n int) {
		counts, err := os.ReadFile("/proc/self/io")
		if err != nil {
			t.Skip("this kernel does not count writes")
		}
		_, err = fmt.Sscanf(string(counts), "rchar: %d\nwchar: %d", new(int), &n)
		require.NoError(t, err)
		return n
	}
	before := soFar()
	work()
	return soFar() - before
}

// It is not parallel, since the count is of the whole process.
func TestFileStorageWritesALargeRecordAboutOnce(t *testing.T) {
	t.Run("the main file alone", func(t *testing.T) {
		main, err := opener(t, t.TempDir(), false)("")
		require.NoError(t, err)
		assertWrites(t, main, 2)
	})
	// While the main file grows, a record goes to the bypass as well.
	t.Run("with the bypass", func(t *testing.T) { assertWrites(t, connect(t, t.TempDir(), false), 3) })
}

// assertWrites allows a checkpoint twice its size, and the journal journalFactor times.
func assertWrites(t *testing.T, client storage.Client, journalFactor int) {
	defer client.Close(t.Context())
	s, err := store.Open(t.Context(), client, 1)
	require.NoError(t, err)
	// The first record also pays for the room in the bypass.
	require.NoError(t, s.Append(t.Context(), []byte{1}))
	const records = 100
	record := bytes.Repeat([]byte{1}, 64<<10)
	state := bytes.Repeat(record, records)
	for range 3 {
		assert.Less(t, written(t, func() {
			_, err := s.Checkpoint(t.Context(), s.Position(), func(c *wire.Codec) { c.Bytes(&state) })
			require.NoError(t, err)
		}), 2*len(state))
		assert.Less(t, written(t, func() {
			for range records {
				require.NoError(t, s.Append(t.Context(), record))
			}
		}), journalFactor*len(state))
	}
}
