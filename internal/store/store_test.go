package store_test

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/workledger/workledger/internal/store"
	"github.com/workledger/workledger/internal/store/storetest"
	"github.com/workledger/workledger/internal/wire"
)

// The state of these tests is a run of bytes: each record adds one, and a checkpoint holds all so far,
// each many times over so that it takes several chunks.
const copies = 40_000

func checkpoint(t *testing.T, s *store.Store, state []byte) error {
	blob := bytes.Repeat(state, copies)
	_, err := s.Checkpoint(t.Context(), s.Position(), func(c *wire.Codec) { c.Bytes(&blob) })
	return err
}

// load gives '?' for each stretch of the journal that is unreadable.
func load(t *testing.T, disk storage.Client) (s *store.Store, state []byte, err error) {
	if s, err = store.Open(t.Context(), disk, 1); err != nil || s.IsEmpty() {
		return s, nil, err
	}
	c := wire.NewDecoder(s.ReadCheckpoint(t.Context()))
	var blob []byte
	if c.Bytes(&blob); c.Err() != nil {
		return s, nil, c.Err()
	}
	state = bytes.Clone(blob[:len(blob)/copies])
	require.True(t, bytes.Equal(bytes.Repeat(state, copies), blob), "the checkpoint mixes chunks of two")
	err = s.Replay(t.Context(), func(record []byte) {
		if record == nil {
			record = []byte("?")
		}
		state = append(state, record...)
	})
	return s, state, err
}

func newStore(t *testing.T, checkpointed, journalled string) *storetest.Disk {
	disk := storetest.NewDisk(nil)
	s, _, err := load(t, disk)
	require.NoError(t, err)
	require.NoError(t, checkpoint(t, s, []byte(checkpointed)))
	for _, record := range []byte(journalled) {
		require.NoError(t, s.Append(t.Context(), []byte{record}))
	}
	return disk
}

func TestACrashAtAnyWriteKeepsWhatWasAcknowledgedAndLeaksNothing(t *testing.T) {
	const all = "abcdefghij"
	type crash struct {
		left         storetest.Records
		acknowledged int
	}
	var crashes []crash
	disk, acknowledged := newStore(t, all[:1], ""), 1
	s, _, err := load(t, disk)
	require.NoError(t, err)
	disk.Intercept = func(records storetest.Records, op *storage.Operation) error {
		if records.Apply(op); op.Type != storage.Get {
			crashes = append(crashes, crash{maps.Clone(records), acknowledged})
		}
		return nil
	}
	for acknowledged < len(all) {
		require.NoError(t, s.Append(t.Context(), []byte{all[acknowledged]}))
		if acknowledged++; acknowledged%3 == 1 {
			require.NoError(t, checkpoint(t, s, []byte(all[:acknowledged])))
		}
	}

	tidy := len(newStore(t, "z", "").Records())
	for i, c := range crashes {
		disk := storetest.NewDisk(c.left)
		s, state, err := load(t, disk)
		require.NoError(t, err, "write %d", i)
		require.GreaterOrEqual(t, len(state), c.acknowledged, "write %d", i)
		require.Equal(t, all[:len(state)], string(state), "write %d", i)

		require.NoError(t, checkpoint(t, s, []byte("y")))
		require.NoError(t, checkpoint(t, s, []byte("z")))
		require.Len(t, disk.Records(), tidy, "write %d", i)
	}
}

func TestACheckpointThatTheManifestMayNameIsNotWrittenOver(t *testing.T) {
	disk := newStore(t, "a", "b")
	s, _, err := load(t, disk)
	require.NoError(t, err)
	disk.Intercept = func(records storetest.Records, op *storage.Operation) error {
		if records.Apply(op); op.Type == storage.Set && op.Key == "manifest" {
			return syscall.EIO
		}
		return nil
	}
	require.Error(t, checkpoint(t, s, []byte("ab")))
	require.NoError(t, s.Append(t.Context(), []byte("c")))
	require.Error(t, checkpoint(t, s, []byte("abc")))

	_, state, err := load(t, disk)
	require.NoError(t, err)
	assert.Equal(t, "abc", string(state))
}

func TestDamageInTheJournalIsShownInItsPlace(t *testing.T) {
	key := func(n int) string { return fmt.Sprintf("1/journal/%016x", n) }
	for name, damage := range map[string]func(storetest.Records){
		"absent":    func(r storetest.Records) { delete(r, key(1)) },
		"empty":     func(r storetest.Records) { r[key(1)] = []byte{} },
		"cut short": func(r storetest.Records) { r[key(1)] = r[key(1)][:5] },
		"misplaced": func(r storetest.Records) { r[key(1)] = r[key(0)] },
	} {
		records := newStore(t, "a", "bcd").Records()
		damage(records)
		_, state, err := load(t, storetest.NewDisk(records))
		require.NoError(t, err, name)
		assert.Equal(t, "ab?d", string(state), name)
	}
}

func TestOnlyTheLatestDamagedStateIsKept(t *testing.T) {
	disk := newStore(t, "a", "b")
	for range 3 {
		require.NoError(t, disk.Set(t.Context(), "manifest", []byte("damaged")))
		s, _, err := load(t, disk)
		require.ErrorIs(t, err, store.ErrDamaged)
		require.NoError(t, s.SetAside(t.Context(), 1))
		require.NoError(t, checkpoint(t, s, []byte("c")))
	}
	assert.Equal(t, []string{
		"3/checkpoint-1/00000000", "3/checkpoint-1/00000000+", "3/checkpoint-1/00000001+", "3/checkpoint-1/00000002+", "3/checkpoint-1/00000003+",
		"4/checkpoint-1/00000000", "4/checkpoint-1/00000000+", "4/checkpoint-1/00000001+", "4/checkpoint-1/00000002+", "4/checkpoint-1/00000003+",
		"manifest", "set-aside",
	}, slices.Sorted(maps.Keys(disk.Records())))
}
