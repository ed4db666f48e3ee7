package store_test

import (
	"errors"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/workledger/workledger/internal/store"
	"github.com/workledger/workledger/internal/store/storetest"
)

type directory storetest.Directory

// start returns the name of the file that Connect chose, or "died" if opening the first ended the process.
func (d directory) start(t *testing.T, openFirst func() error) (chosen string, damage error) {
	chosen = "died"
	var process sync.WaitGroup
	process.Go(func() {
		client, found, err := store.Connect(t.Context(), func(name string) (storage.Client, error) {
			file, err := storetest.Directory(d).Open(name)
			if name == "" {
				err = openFirst()
			}
			return file, err
		})
		assert.NoError(t, errors.Join(err, client.Set(t.Context(), "probe", []byte{1})))
		for name, disk := range d {
			if disk.Records()["probe"] != nil {
				chosen, damage = name, errors.Join(found, disk.Delete(t.Context(), "probe"))
			}
		}
	})
	process.Wait()
	return chosen, damage
}

func opens() error { return nil }

func dies() error {
	runtime.Goexit()
	return nil
}

func TestAFileThatDoesNotOpenIsLeftForGood(t *testing.T) {
	for name, damaged := range map[string]struct {
		open   func() error
		deaths int
	}{
		"an error":       {func() error { return errors.New("invalid database") }, 0},
		"a panic":        {func() error { panic("page 2: invalid type") }, 0},
		"a fatal signal": {dies, 3},
	} {
		d := directory{}
		for range damaged.deaths {
			chosen, _ := d.start(t, damaged.open)
			require.Equal(t, "died", chosen, name)
		}
		chosen, damage := d.start(t, damaged.open)
		assert.Equal(t, "2", chosen, name)
		assert.ErrorIs(t, damage, store.ErrDamaged, name)

		chosen, damage = d.start(t, opens)
		assert.Equal(t, "2", chosen, name)
		assert.NoError(t, damage, name)
	}
}

func TestKillsWithinTheOpeningCondemnNoFileUnlessInARow(t *testing.T) {
	d := directory{}
	for range 3 {
		for range 2 {
			chosen, _ := d.start(t, dies)
			require.Equal(t, "died", chosen)
		}
		chosen, damage := d.start(t, opens)
		assert.Empty(t, chosen)
		assert.NoError(t, damage)
	}
}
