package store_test

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/workledger/workledger/internal/store"
	"github.com/workledger/workledger/internal/store/storetest"
)

// drainingFile closes as file_storage does: once the writes under way have returned.
type drainingFile struct {
	*storetest.Disk
	writes atomic.Int32
	closed atomic.Bool
}

func (f *drainingFile) Batch(ctx context.Context, ops ...*storage.Operation) error {
	f.writes.Add(1)
	defer f.writes.Add(-1)
	return f.Disk.Batch(ctx, ops...)
}

func (f *drainingFile) Close(context.Context) error {
	for f.writes.Load() > 0 {
		time.Sleep(time.Second)
	}
	f.closed.Store(true)
	return nil
}

func TestAWriteThatHangsDoesNotHangTheClosing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		main, bypass := &drainingFile{Disk: newStore(t, "a", "")}, &drainingFile{Disk: storetest.NewDisk(nil)}
		files := map[string]storage.Client{"": main, "bypass": bypass, "roster": storetest.NewDisk(nil)}
		client, _, err := store.Connect(t.Context(), func(name string) (storage.Client, error) { return files[name], nil })
		require.NoError(t, err)
		s, _, err := load(t, client)
		require.NoError(t, err)
		main.Slow("", time.Hour)
		require.Error(t, checkpoint(t, s, []byte("a")))

		began := time.Now()
		assert.ErrorContains(t, client.Close(t.Context()), "has not answered")
		assert.Less(t, time.Since(began), time.Minute)
		assert.True(t, bypass.closed.Load())
		time.Sleep(time.Hour)
		assert.True(t, main.closed.Load(), "the file is let go once it answers")
	})
}

func TestAWriteThatHangsDoesNotHangTheSettling(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		s.main.Slow("", time.Hour)
		s.add("c")
		began := time.Now()
		assert.ErrorContains(t, s.Settle(t.Context()), "has not answered")
		assert.Less(t, time.Since(began), time.Minute)
		for range 3 {
			_, _, state := s.afterACrash()
			assert.Equal(t, "abc", state)
			time.Sleep(time.Hour)
		}
	})
}
