package engine_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/workledger/workledger/internal/engine"
	"github.com/workledger/workledger/internal/engine/enginetest"
	"github.com/workledger/workledger/internal/store"
	"github.com/workledger/workledger/internal/store/storetest"
	"github.com/workledger/workledger/internal/verdict"
)

func flipped(value []byte) []byte {
	if value = bytes.Clone(value); len(value) > 0 {
		value[len(value)*2/3] ^= 4
	}
	return value
}

// mishap is a way in which a write can go wrong: what is stored in place of the value, and the answer.
type mishap struct {
	// stores is nil if the write has no effect.
	stores func([]byte) []byte
	err    error
}

var mishaps = map[string]mishap{
	"refused":            {nil, syscall.EIO},
	"applied but failed": {bytes.Clone, syscall.EIO},
	"half applied":       {func(value []byte) []byte { return value[:len(value)/2] }, syscall.EIO},
	"silently dropped":   {nil, nil},
	"silently corrupted": {flipped, nil},
}

func (m mishap) befall(records storetest.Records, op *storage.Operation) error {
	if m.stores != nil {
		records.Apply(&storage.Operation{Key: op.Key, Type: op.Type, Value: m.stores(op.Value)})
	}
	return m.err
}

func TestNoBadWriteLeadsToAFalseFinding(t *testing.T) {
	// Every write from second from until second until goes wrong in turn. They include a shutdown's
	// checkpoint and a start. A crash follows, so that what was stored is read.
	const from, restartAt, until = 14, 16, 19
	for name, mishap := range mishaps {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for seed := range uint64(effort(1)) {
				s, before := newScript(seed, 22), newStoredRig(t)
				before.play(s.requests[:from-1]...)
				before.restart(0)
				before.play(s.requests[from-1])
				for victim, struck := 0, "a start"; struck != ""; victim++ {
					r := newRigAt(t, before.now, before.disk.Records())
					writes := 0
					struck = ""
					r.disk.Intercept = func(records storetest.Records, op *storage.Operation) error {
						if op.Type != storage.Get {
							// The store's second try fares no better.
							if writes++; writes == victim+1 || writes == victim+2 && op.Key == struck {
								struck = op.Key
								return mishap.befall(records, op)
							}
						}
						records.Apply(op)
						return nil
					}
					r.play(s.requests[from:restartAt]...)
					_ = r.Close(t.Context(), r.now) // It reports a failed checkpoint.
					r.crash(0)
					r.play(s.requests[restartAt:until]...)

					r.disk.Intercept = nil
					r.play(s.requests[until])
					r.crash(0)
					r.play(s.requests[until+1:]...)
					context := fmt.Sprintf("seed %d, write %d, to %s", seed, victim, struck)
					r.requireNoFalseFinding(s.faults, context)
					require.NoError(t, r.Status().StorageErr, context)
					if !r.sawDowntime() {
						require.ElementsMatch(t, s.faults, r.accused(), "faults were missed with no gap declared: %s", context)
					}
				}
			}
		})
	}
}

// fullDisk refuses to store anything, and still reads and deletes.
func fullDisk(records storetest.Records, op *storage.Operation) error {
	if op.Type == storage.Set {
		return syscall.ENOSPC
	}
	records.Apply(op)
	return nil
}

func TestAFullDiskIsReportedAndLosesNothingIfItClears(t *testing.T) {
	for _, from := range []int{0, 15} {
		t.Run(fmt.Sprint("from second ", from), func(t *testing.T) {
			s, disk := newScript(1, 40), storetest.NewDisk(nil)
			if from == 0 {
				disk.Intercept = fullDisk
			}
			r := newRig(t, quickConfig(), disk)
			r.play(s.requests[:from]...)
			disk.Intercept = fullDisk
			r.play(s.requests[from:30]...)
			require.ErrorIs(t, r.Status().StorageErr, syscall.ENOSPC)
			assert.Contains(t, r.queue("orders").Gaps, verdict.Capacity)

			disk.Intercept = nil
			r.play(s.requests[30])
			require.NoError(t, r.Status().StorageErr)
			r.crash(0)
			r.play(s.requests[31:]...)
			assert.ElementsMatch(t, s.faults, r.accused())
			assert.NotContains(t, r.queue("orders").Gaps, verdict.Capacity)
		})
	}
}

func TestACrashOnAFullDiskDeclaresTheLoss(t *testing.T) {
	for _, seconds := range []int{1, 3, 12} {
		t.Run(fmt.Sprint("after ", seconds, " seconds"), func(t *testing.T) {
			s, r := newScript(2, 40), newStoredRig(t)
			r.play(s.requests[:15]...)
			r.disk.Intercept = fullDisk
			r.play(s.requests[15 : 15+seconds]...)
			// The disk is still full at the first restart.
			r.crash(0)
			r.disk.Intercept = nil
			r.crash(0)
			require.ErrorContains(t, r.Status().StorageErr, "could not be stored")
			r.play(s.requests[15+seconds:]...)
			r.requireNoFalseFinding(s.faults)
			assert.True(t, r.sawDowntime())
			assert.Contains(t, r.accused(), lastOf(s.faults, verdict.Missing))
		})
	}
}

func lastOf(faults []enginetest.Fault, name verdict.Name) (last enginetest.Fault) {
	for _, f := range faults {
		if f.Verdict == name {
			last = f
		}
	}
	return last
}

// storedState returns a rig that has a checkpoint and a journal, and the requests that are still to come.
func storedState(t testing.TB) (r *rig, rest script) {
	r, rest = newStoredRig(t), newScript(3, 40)
	r.play(rest.requests[:22]...)
	r.restart(0)
	r.play(rest.requests[22:25]...)
	rest.requests = rest.requests[25:]
	return r, rest
}

// keysWith leaves out the empty fences.
func keysWith(records storetest.Records, part string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(records)), func(key string) bool { return !strings.Contains(key, part) || len(records[key]) == 0 })
}

func TestDamagedStateIsSetAsideAndTreatedAsUnknownHistory(t *testing.T) {
	for _, part := range []string{"manifest", "checkpoint"} {
		t.Run(part, func(t *testing.T) {
			before, rest := storedState(t)
			damaged := before.disk.Records()
			key := keysWith(damaged, part)[0]
			damaged[key] = flipped(damaged[key])

			r := newRigAt(t, before.now, damaged)
			require.ErrorIs(t, r.Status().StorageErr, store.ErrDamaged)
			assert.ErrorContains(t, r.Status().StorageErr, "set aside")
			assert.NotEqual(t, before.Writer(), r.Writer(), "counters that start again need a new identity")
			r.play(rest.requests[:3]...)
			r.crash(0)
			r.play(rest.requests[3:]...)

			r.requireNoFalseFinding(rest.faults)
			assert.Contains(t, r.accused(), lastOf(rest.faults, verdict.Missing))
			assert.True(t, r.sawDowntime())
			require.NoError(t, r.Status().StorageErr)
			after := r.disk.Records()
			assert.Equal(t, damaged["manifest"], after["set-aside"])
			for _, key := range keysWith(damaged, "/") {
				assert.Equal(t, damaged[key], after[key], key)
			}
		})
	}
}

func TestANewerFormatIsRefusedAndLeftUntouched(t *testing.T) {
	for _, part := range []string{"manifest", "checkpoint", "journal"} {
		t.Run(part, func(t *testing.T) {
			r, _ := storedState(t)
			newer := r.disk.Records()
			keys := keysWith(newer, part)
			key := keys[len(keys)-1]
			record := bytes.Clone(newer[key])
			record[4] = store.FormatVersion + 1
			newer[key] = reseal(newer, key, record)

			r.disk = storetest.NewDisk(newer)
			err := r.boot()
			require.ErrorIs(t, err, store.ErrNewerFormat)
			assert.ErrorContains(t, err, fmt.Sprintf("it has format %d, and this build reads format %d", store.FormatVersion+1, store.FormatVersion))
			require.NoError(t, r.Close(t.Context(), r.now))
			assert.Equal(t, newer, r.disk.Records())
		})
	}
}

func TestStateThatCannotBeReadIsNotWrittenOver(t *testing.T) {
	for _, part := range []string{"manifest", "checkpoint", "journal"} {
		t.Run(part, func(t *testing.T) {
			r, rest := storedState(t)
			sound, writer := r.disk.Records(), r.Writer()
			r.disk.Intercept = func(records storetest.Records, op *storage.Operation) error {
				if op.Type == storage.Get && strings.Contains(op.Key, part) {
					return syscall.EIO
				}
				records.Apply(op)
				return nil
			}
			r.crash(0)
			r.play(rest.requests[:3]...)
			require.ErrorIs(t, r.Status().StorageErr, syscall.EIO)
			require.NoError(t, r.Close(t.Context(), r.now))
			delete(sound, "whole")
			require.Equal(t, sound, r.disk.Records())

			r.disk.Intercept = nil
			r.crash(0)
			r.play(rest.requests[3:]...)
			assert.Equal(t, writer, r.Writer())
			r.requireNoFalseFinding(rest.faults)
		})
	}
}

func TestWhatAStorageFileThatDoesNotOpenLeadsTo(t *testing.T) {
	files := storetest.Directory{}
	connect := func(first error) (*rig, storage.Client, error) {
		r := newRig(t, quickConfig(), nil)
		client, err := r.Connect(t.Context(), func(name string) (storage.Client, error) {
			if name == "2" || name == "bypass" {
				return files.Open(name)
			}
			return nil, first
		}, r.now)
		return r, client, err
	}

	_, _, err := connect(syscall.EACCES)
	require.ErrorIs(t, err, syscall.EACCES, "a mistake in the set-up stops the start")

	r, client, err := connect(syscall.ENOSPC)
	require.NoError(t, err)
	assert.Nil(t, client)
	assert.ErrorContains(t, r.Status().StorageErr, "runs without storage")

	r, client, err = connect(errors.New("invalid database"))
	require.NoError(t, err)
	assert.NotNil(t, client)
	assert.NotEmpty(t, files["2"].Records())
	assert.ErrorContains(t, r.Status().StorageErr, "unknown history")

	again, _, err := connect(errors.New("invalid database"))
	require.NoError(t, err)
	assert.NoError(t, again.Status().StorageErr, "the second file is sound")
	assert.Equal(t, r.Writer(), again.Writer())
}

func TestABypassFileThatDoesNotOpenIsLoggedWithTheCause(t *testing.T) {
	for name, c := range map[string]struct {
		opening error
		// cause is empty if nothing is logged.
		message, cause string
	}{
		"sound":      {},
		"damaged":    {errors.New("invalid database"), "was replaced", "invalid database; the file was set aside for one whose name ends in _bypass_2"},
		"unreadable": {syscall.EIO, "cannot be opened", syscall.EIO.Error()},
	} {
		t.Run(name, func(t *testing.T) {
			core, logs := observer.New(zap.WarnLevel)
			settings, files := componenttest.NewNopTelemetrySettings(), storetest.Directory{}
			settings.Logger = zap.New(core)
			e, err := engine.New(quickConfig(), settings, start)
			require.NoError(t, err)
			client, err := e.Connect(t.Context(), func(file string) (storage.Client, error) {
				if file == "bypass" && c.opening != nil {
					return nil, c.opening
				}
				return files.Open(file)
			}, start)
			require.NoError(t, err)
			require.NoError(t, errors.Join(e.Status().StorageErr, e.Close(t.Context(), start), client.Close(t.Context())))
			if c.cause == "" {
				assert.Empty(t, logs.All())
				return
			}
			require.Len(t, logs.All(), 1)
			assert.Contains(t, logs.All()[0].Message, c.message)
			assert.Contains(t, logs.All()[0].ContextMap()["error"], c.cause)
		})
	}
}
