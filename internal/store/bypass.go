package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/workledger/workledger/internal/wire"
)

// file_storage takes one write at a time and, whatever its settings, syncs the whole file each time that
// it grows. So a journal record that the main file keeps waiting is acknowledged from a second, small
// file. The main file still gets every record, in order: the bypass only ever holds the journal's end.

const (
	// tokenKey has the same value in both files while the bypass may hold what the main file lacks.
	tokenKey = "bypass"
	// A write is slow after minPatience, or after slowFactor times the usual wait if that is longer.
	minPatience = 4 * time.Millisecond
	slowFactor  = 4
	// maxDetour bounds the bypass, and lets a write that hangs be noticed.
	maxDetour = time.Second
)

// files is the main file's client, with the bypass for Open to find.
type files struct {
	storage.Client
	// bypass is nil if it did not open. trouble is why not, or why it is a new file.
	bypass  storage.Client
	trouble error
}

// Close gives up on a file that hangs, since file_storage closes one only after the write under way.
func (f *files) Close(ctx context.Context) (err error) {
	for _, file := range []storage.Client{f.Client, f.bypass} {
		if file != nil {
			err = errors.Join(err, new(watchdog).run(func() error { return file.Close(ctx) }))
		}
	}
	return err
}

// bypass needs the store's appending lock.
type bypass struct {
	// second is nil if there is no such file.
	main, second storage.Client
	// token is this process's, once both files have it. inherited says that the main file may have an earlier one.
	token            []byte
	inherited, tried bool
	// unsure says that a write failed, and may have left a record that would hide its successor.
	unsure bool
	usual  time.Duration

	// owed are the writes of records that are acknowledged and may not be in the main file. The detour
	// began at since, and has filled so many of the second file's slots.
	owed  []*storage.Operation
	since time.Time
	slots uint64
	// late gives the result of a write of the first lateWrites of owed, which was not waited for.
	late       chan error
	lateWrites int
	// lacksFrom is the first record that the main file may lack. It needs no lock.
	lacksFrom atomic.Uint64
}

func slotKey(slot uint64) string { return fmt.Sprintf("slot/%08x", slot) }

// write returns once either file has the journal's record n. ops begins with the record.
func (b *bypass) write(ctx context.Context, n uint64, ops []*storage.Operation) (err error) {
	if b.late != nil && len(b.late) == 0 && b.detour(ctx, n, ops) {
		return nil
	}
	if b.awaitLate(); len(b.owed) == 0 {
		b.since, b.slots = time.Now(), 0
		b.lacksFrom.Store(n)
	}
	all := slices.Concat(b.owed, ops, disown(b.inherited))
	began, done := time.Now(), make(chan error, 1)
	go func() { done <- retry(ctx, b.main, "writing", all...) }()
	patience := max(slowFactor*b.usual, minPatience)
	select {
	case err = <-done:
		b.usual += (time.Since(began) - b.usual) / 16
	case <-time.After(patience):
		if b.usual += (patience - b.usual) / 16; b.detour(ctx, n, ops) {
			b.late, b.lateWrites = done, len(all)
			return nil
		}
		err = <-done
	}
	if b.unsure = err != nil; err == nil {
		b.owed, b.inherited = nil, false
		b.lacksFrom.Store(n + 1)
		b.enlist(ctx)
	}
	return err
}

// detour reports whether the second file has taken a record.
func (b *bypass) detour(ctx context.Context, n uint64, ops []*storage.Operation) bool {
	if b.token == nil || b.unsure || time.Since(b.since) > maxDetour {
		return false
	}
	slot := sealNth(slotKey, b.slots, 0, wire.AppendUint(wire.AppendText(nil, b.token), n), ops[0].Value[headerBytes:])
	if retry(ctx, b.second, "writing", slot...) != nil {
		return false
	}
	b.owed, b.slots = append(b.owed, ops...), b.slots+1
	return true
}

func (b *bypass) awaitLate() {
	if b.late != nil && <-b.late == nil {
		b.owed = b.owed[b.lateWrites:]
	}
	b.late = nil
}

func disown(hasToken bool) []*storage.Operation {
	if !hasToken {
		return nil
	}
	return []*storage.Operation{storage.DeleteOperation(tokenKey)}
}

// enlist tries once to put the second file to use. The journal works without it.
func (b *bypass) enlist(ctx context.Context) {
	if b.tried || b.second == nil {
		return
	}
	b.tried = true
	if earlier, err := get(ctx, b.second, tokenKey); earlier == nil && err == nil {
		stretch(ctx, b.second)
	}
	token := wire.AppendUint(nil, rand.Uint64())
	if set(ctx, b.second, tokenKey, token) == nil && set(ctx, b.main, tokenKey, token) == nil {
		b.token = token
	}
}

// stretch makes a new second file grow now. Its sync would otherwise come during a detour, and wait behind
// the main file's. If this fails, the file grows when it must.
func stretch(ctx context.Context, second storage.Client) {
	// file_storage doubles a file, and never shrinks it, so this leaves 8 MiB.
	const key, size = "room", 4 << 20
	_ = retry(ctx, second, "writing", storage.SetOperation(key, make([]byte, size)))
	_ = retry(ctx, second, "writing", storage.DeleteOperation(key))
}

// settle leaves all in the main file, so that the next process does not need the second.
func (b *bypass) settle(ctx context.Context) error {
	b.awaitLate()
	ops := slices.Concat(b.owed, disown(b.inherited || b.tried))
	if b.token = nil; len(ops) == 0 {
		return nil
	}
	return retry(ctx, b.main, "writing", ops...)
}

// replay passes on the records that a crash left in the second file, and reports whether it could be read.
// An error is the main file's.
func (b *bypass) replay(ctx context.Context, take func(n uint64, record []byte)) (whole bool, err error) {
	token, err := get(ctx, b.main, tokenKey)
	if b.inherited = token != nil || err != nil; errors.Is(err, ErrDamaged) {
		return false, nil
	} else if token == nil || b.second == nil {
		return token == nil, err
	}
	twin, _ := get(ctx, b.second, tokenKey) // One that cannot be read does not match.
	return bytes.Equal(token, twin) && b.readSlots(ctx, token, take), nil
}

// readSlots ends at the first slot that is absent or of another run, and reports whether that is the true end.
// A run fills its slots from the first, so one of its own further on shows damage.
func (b *bypass) readSlots(ctx context.Context, token []byte, take func(n uint64, record []byte)) bool {
	ended := false
	for from := uint64(0); ; from += recordsPerRead {
		gets, err := read(ctx, b.second, from, from+recordsPerRead, slotKey)
		if err != nil {
			return false
		}
		for i, slot := range gets {
			data, damage := contents(slot, 0)
			in := wire.NewReader(data)
			switch own := bytes.Equal(in.Bytes(), token); {
			case own && ended, damage != nil && !ended:
				return false
			case own:
				n := in.Uint()
				take(n, data[in.Pos():])
			case ended && i == len(gets)-1:
				return true
			default:
				ended = true
			}
		}
	}
}
