package store_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/workledger/workledger/internal/store"
	"github.com/workledger/workledger/internal/store/storetest"
)

// site is a store that holds "ab", and whose main file can be slowed down.
type site struct {
	*store.Store
	t     *testing.T
	files storetest.Directory
	main  *storetest.Disk
}

func newSite(t *testing.T) *site {
	s := &site{t: t, files: storetest.Directory{"": newStore(t, "a", "")}}
	s.main = s.files[""]
	client, _, err := store.Connect(t.Context(), s.files.Open)
	require.NoError(t, err)
	s.Store, _, err = load(t, client)
	require.NoError(t, err)
	s.add("b")
	t.Cleanup(func() { time.Sleep(24 * time.Hour) })
	return s
}

// add appends a record for each byte, and returns the longest wait.
func (s *site) add(records string) (longest time.Duration) {
	for _, record := range []byte(records) {
		began := time.Now()
		require.NoError(s.t, s.Append(s.t.Context(), []byte{record}))
		longest = max(longest, time.Since(began))
	}
	return longest
}

func (s *site) afterACrash() (*store.Store, storetest.Directory, string) {
	left := s.files.Crash()
	client, _, err := store.Connect(s.t.Context(), left.Open)
	require.NoError(s.t, err)
	restarted, state, err := load(s.t, client)
	require.NoError(s.t, err)
	return restarted, left, string(state)
}

func TestAFileThatPausesKeepsNoRecordWaitingAndLosesNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		s.main.Slow("", 300*time.Millisecond)
		many := strings.Repeat("c", 200)
		assert.LessOrEqual(t, s.add(many), 5*time.Millisecond)
		restarted, left, state := s.afterACrash()
		assert.Equal(t, "ab"+many, state)

		require.NoError(t, restarted.Append(t.Context(), []byte("d")))
		require.NoError(t, restarted.Settle(t.Context()))
		require.NoError(t, s.Settle(t.Context()))
		for want, main := range map[string]*storetest.Disk{"ab" + many + "d": left[""], "ab" + many: s.files[""]} {
			_, alone, err := load(t, main)
			require.NoError(t, err)
			assert.Equal(t, want, string(alone), "after a clean stop the main file needs no other")
		}
	})
}

func TestADiskThatIsAlwaysSlowIsSoonWrittenOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		s.main.Slow("", 20*time.Millisecond)
		for range 50 {
			s.add("c")
			time.Sleep(50 * time.Millisecond)
		}
		early := s.files["bypass"].Records()
		s.add(strings.Repeat("d", 50))
		assert.Equal(t, early, s.files["bypass"].Records())
	})
}

func TestAFileThatHangsIsNotHiddenByTheBypass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		s.main.Slow("", time.Hour)
		s.add("c")
		time.Sleep(2 * time.Second)
		assert.Greater(t, s.add("d"), time.Minute)
	})
}

func TestABypassThatIsLostInACrashIsShownAndNeverReplayedLater(t *testing.T) {
	for name, mishap := range map[string]struct {
		opening error
		read    func(storetest.Records, *storage.Operation) error
	}{
		"damaged":          {opening: errors.New("invalid database")},
		"does not open":    {opening: syscall.EIO},
		"deleted":          {read: func(storetest.Records, *storage.Operation) error { return nil }},
		"panics when read": {read: func(storetest.Records, *storage.Operation) error { panic("page 2: invalid type") }},
		"a slot has changed": {read: func(records storetest.Records, op *storage.Operation) error {
			records["slot/00000000"] = []byte("changed")
			records.Apply(op)
			return nil
		}},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := newSite(t)
			s.main.Slow("", 300*time.Millisecond)
			s.add("123456")
			left := s.files.Crash()
			client, damage, err := store.Connect(t.Context(), func(file string) (storage.Client, error) {
				if file == "bypass" {
					left[file].Intercept = mishap.read
					return left[file], mishap.opening
				}
				return left.Open(file)
			})
			require.NoError(t, errors.Join(damage, err), name)
			restarted, state, err := load(t, client)
			require.NoError(t, err, name)
			assert.Equal(t, "ab?", string(state), name)

			require.NoError(t, restarted.Append(t.Context(), []byte("c")), name)
			require.NoError(t, checkpoint(t, restarted, []byte("abc")), name)
			require.NoError(t, restarted.Settle(t.Context()), name)
			left["bypass"], s.files = s.files["bypass"], left
			_, _, later := s.afterACrash()
			assert.Equal(t, "abc", later, name)
		})
	}
}

func TestASlotThatIsAbsentDoesNotPassForTheEndOfTheBypass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, many := newSite(t), strings.Repeat("c", 100)
		s.main.Slow("", 300*time.Millisecond)
		s.add(many)
		sound := s.files.Crash()
		for slot := range len(many) - 1 {
			s.files = sound.Crash()
			require.NoError(t, s.files["bypass"].Delete(t.Context(), fmt.Sprintf("slot/%08x", slot)))
			_, _, state := s.afterACrash()
			require.Equal(t, "ab"+many[:slot]+"?", state)
		}
	})
}

func TestTheBypassOfEarlierStateIsNeverReplayedIntoNewState(t *testing.T) {
	for name, begin := range map[string]func(*testing.T, storetest.Directory) *store.Store{
		"the earlier state has no checkpoint": func(t *testing.T, files storetest.Directory) *store.Store {
			require.NoError(t, files[""].Delete(t.Context(), "manifest"))
			s, err := store.Open(t.Context(), files[""], 2)
			require.NoError(t, err)
			return s
		},
		"it was set aside while the disk failed": func(t *testing.T, files storetest.Directory) *store.Store {
			s, _, err := load(t, files[""])
			require.NoError(t, err)
			files[""].Intercept = func(storetest.Records, *storage.Operation) error { return syscall.EIO }
			require.Error(t, s.SetAside(t.Context(), 2))
			files[""].Intercept = nil
			return s
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := newSite(t)
			s.main.Slow("", 300*time.Millisecond)
			s.add("123")
			s.files = s.files.Crash()
			fresh := begin(t, s.files)
			require.NoError(t, checkpoint(t, fresh, []byte("x")), name)
			_, _, state := s.afterACrash()
			assert.Equal(t, "x", state, name)

			require.NoError(t, fresh.Append(t.Context(), []byte("y")), name)
			_, _, state = s.afterACrash()
			assert.Equal(t, "xy", state, name)
		})
	}
}

// State that was set aside for a wrong clock opens again, if the clock is put right before it is replaced.
func TestStateThatOpensAgainWithoutItsBypassIsNotWhole(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		require.NoError(t, s.Mark(t.Context(), true))
		s.main.Slow("", 300*time.Millisecond)
		s.add("123")
		restarted, left, _ := s.afterACrash()
		require.NoError(t, restarted.SetAside(t.Context(), 2))
		left[""].Intercept = func(records storetest.Records, op *storage.Operation) error {
			if op.Type == storage.Set {
				return syscall.ENOSPC
			}
			records.Apply(op)
			return nil
		}
		require.Error(t, checkpoint(t, restarted, []byte("x")))

		s.files = left
		again, _, state := s.afterACrash()
		assert.Equal(t, state == "ab123", again.IsWhole(t.Context()), "it holds %s", state)
	})
}

// Both files fail now and then, before or after a write takes effect, and the main one pauses.
func TestNoMixOfPausesFailuresAndCrashesLosesAnAcknowledgedRecord(t *testing.T) {
	for seed := range uint64(20) {
		synctest.Test(t, func(t *testing.T) {
			random, s := rand.New(rand.NewPCG(seed, 3)), newSite(t)
			var faults [2]atomic.Int32
			for i, name := range []string{"", "bypass"} {
				s.files[name].Intercept = func(records storetest.Records, op *storage.Operation) error {
					fault := faults[i].Load()
					if op.Type != storage.Set || fault != 1 {
						records.Apply(op)
					}
					if op.Type == storage.Set && fault != 0 {
						return syscall.EIO
					}
					return nil
				}
			}
			acknowledged := "ab"
			for step := range 60 {
				s.main.Slow("", []time.Duration{0, 0, 30 * time.Millisecond, 700 * time.Millisecond}[random.IntN(4)])
				for i := range faults {
					faults[i].Store(max(random.Int32N(10)-7, 0))
				}
				record := string(rune('A' + step))
				if random.IntN(12) == 0 {
					_ = checkpoint(t, s.Store, []byte(acknowledged)) // It may fail.
				} else if s.Append(t.Context(), []byte(record)) == nil {
					acknowledged += record
				}
				time.Sleep([]time.Duration{0, 0, 10 * time.Millisecond, time.Second}[random.IntN(4)])
				_, _, state := s.afterACrash()
				// A write that failed may have taken effect.
				require.Equal(t, acknowledged, state[:min(len(state), len(acknowledged))], "seed %d, step %d", seed, step)
				require.LessOrEqual(t, len(state), len(acknowledged)+1, "seed %d, step %d", seed, step)
			}

			faults[0].Store(0)
			s.add("z")
			require.NoError(t, s.Settle(t.Context()))
			require.NoError(t, checkpoint(t, s.Store, []byte("z")))
			require.NoError(t, checkpoint(t, s.Store, []byte("z")))
			assert.Len(t, s.files[""].Records(), len(newStore(t, "z", "").Records()), "seed %d leaks keys", seed)
		})
	}
}
