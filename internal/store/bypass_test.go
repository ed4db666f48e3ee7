package store_test

import (
	"context"
	"errors"
	"strings"
	"sync"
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

// busyFile takes its time over each write, on synctest's clock.
type busyFile struct {
	*storetest.Disk
	mu    sync.Mutex
	takes time.Duration
}

func (f *busyFile) slowTo(takes time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.takes = takes
}

func (f *busyFile) Batch(ctx context.Context, ops ...*storage.Operation) error {
	f.mu.Lock()
	takes := f.takes
	f.mu.Unlock()
	time.Sleep(takes)
	return f.Disk.Batch(ctx, ops...)
}

// site is a store that holds "a", and whose main file can be slowed down.
type site struct {
	*store.Store
	t     *testing.T
	files storetest.Directory
	main  *busyFile
}

func newSite(t *testing.T) *site {
	s := &site{t: t, files: storetest.Directory{"": newStore(t, "a", "")}}
	s.main = &busyFile{Disk: s.files[""]}
	client, _, err := store.Connect(t.Context(), func(name string) (storage.Client, error) {
		if name == "" {
			return s.main, nil
		}
		return s.files.Open(name)
	})
	require.NoError(t, err)
	s.Store, _, err = load(t, client)
	require.NoError(t, err)
	require.NoError(t, s.Mark(t.Context(), true))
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
		s.add("b")
		s.main.slowTo(300 * time.Millisecond)
		many := strings.Repeat("c", 200)
		assert.LessOrEqual(t, s.add(many), 5*time.Millisecond)
		_, _, state := s.afterACrash()
		assert.Equal(t, "ab"+many, state, "while it pauses")

		s.main.slowTo(0)
		time.Sleep(time.Second)
		s.add("d")
		restarted, left, state := s.afterACrash()
		assert.Equal(t, "ab"+many+"d", state, "afterwards")

		require.NoError(t, checkpoint(t, restarted, []byte("e")))
		assert.Empty(t, left["bypass"].Records(), "a checkpoint after a restart empties the bypass")
		require.NoError(t, checkpoint(t, s.Store, []byte("e")))
		assert.Empty(t, s.files["bypass"].Records(), "and so does one without")
	})
}

func TestADiskThatIsAlwaysSlowIsSoonWrittenOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		s.main.slowTo(20 * time.Millisecond)
		for range 50 {
			s.add("b")
			time.Sleep(50 * time.Millisecond)
		}
		early := len(s.files["bypass"].Records())
		s.add(strings.Repeat("c", 50))
		assert.Len(t, s.files["bypass"].Records(), early)
	})
}

func TestAFileThatHangsIsNotHiddenByTheBypass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		s.main.slowTo(time.Hour)
		s.add("b")
		time.Sleep(2 * time.Second)
		assert.Greater(t, s.add("c"), time.Minute)
	})
}

func TestARecordThatTheBypassRefusesWaitsForTheMainFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		s.main.slowTo(100 * time.Millisecond)
		s.add("b")
		s.files["bypass"].Intercept = func(storetest.Records, *storage.Operation) error { return syscall.ENOSPC }
		assert.GreaterOrEqual(t, s.add("cd"), 100*time.Millisecond)
		_, _, state := s.afterACrash()
		assert.Equal(t, "abcd", state)
	})
}

func TestABypassThatDoesNotOpenCostsTheMarkAndNotTheState(t *testing.T) {
	for _, trouble := range []error{nil, errors.New("invalid database"), syscall.EIO} {
		synctest.Test(t, func(t *testing.T) {
			s := newSite(t)
			s.add("b")
			client, damage, err := store.Connect(t.Context(), func(name string) (storage.Client, error) {
				if name == "bypass" && trouble != nil {
					return nil, trouble
				}
				return s.files.Open(name)
			})
			require.NoError(t, errors.Join(damage, err))
			restarted, state, err := load(t, client)
			require.NoError(t, err)
			assert.Equal(t, "ab", string(state))
			assert.Equal(t, trouble == nil, restarted.IsWhole(t.Context()), trouble)
		})
	}
}
