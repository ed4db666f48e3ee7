//go:build integration

package crash

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/workledger/workledger/internal/store"
)

// pausing is a file whose next batch can be held up.
type pausing struct {
	storage.Client
	pause atomic.Int64
}

func (p *pausing) Batch(ctx context.Context, ops ...*storage.Operation) error {
	time.Sleep(time.Duration(p.pause.Swap(0)))
	return p.Client.Batch(ctx, ops...)
}

// A file that grows is synced, which takes as long as the main file's sync that the bypass is to avoid.
func TestTheBypassDoesNotGrowWhileItIsNeeded(t *testing.T) {
	dir := t.TempDir()
	open, main := opener(t, dir, false), &pausing{}
	client, _, err := store.Connect(t.Context(), func(name string) (file storage.Client, err error) {
		if name != "" {
			return open(name)
		}
		main.Client, err = open(name)
		return main, err
	})
	require.NoError(t, err)
	defer client.Close(t.Context())
	s, err := store.Open(t.Context(), client, 1)
	require.NoError(t, err)
	readBypass := func() []byte {
		data, err := os.ReadFile(filepath.Join(dir, "processor_work_ledger__bypass"))
		require.NoError(t, err)
		return data
	}

	record := make([]byte, 32<<10)
	require.NoError(t, s.Append(t.Context(), record))
	size := len(readBypass())
	main.pause.Store(int64(time.Second))
	const mark = "taken by the bypass"
	copy(record, mark)
	for range 64 {
		require.NoError(t, s.Append(t.Context(), record))
	}
	require.NoError(t, s.Settle(t.Context()))
	assert.True(t, bytes.Contains(readBypass(), []byte(mark)))
	assert.Equal(t, size, len(readBypass()))
}
