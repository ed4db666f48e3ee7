// Package store keeps a journal and checkpoints on the Collector's storage extension. It relies on no
// write being atomic or ordered with another: every record has a checksum, and a checkpoint counts only
// once the manifest names it.
package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"

	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/workledger/workledger/internal/wire"
)

const (
	manifestKey = "manifest"
	// setAsideKey keeps the manifest of the latest damaged state, whose other records stay in place.
	setAsideKey = "set-aside"
	// wholeKey is present while the journal holds all that was given to it. A loss is marked by
	// deleting it, which a full disk still allows.
	wholeKey = "whole"
	// The journal has ended where one read finds none of its records.
	recordsPerRead = 64
	chunksPerRead  = 16
	// deletesPerWrite keeps each clean-up write short, since the journal waits behind it.
	deletesPerWrite = 32
)

// manifest names the current checkpoint and where the journal goes on from it.
type manifest struct {
	// epoch prefixes all other keys. Damaged state is left behind by starting a new one.
	epoch uint64
	// generation counts checkpoints, which alternate between two sets of keys.
	generation, chunks uint64
	// The journal is live from journalFrom. Records from sweptTo up to that may await deletion.
	journalFrom, sweptTo uint64
}

func (m *manifest) fields() []*uint64 {
	return []*uint64{&m.epoch, &m.generation, &m.chunks, &m.journalFrom, &m.sweptTo}
}

// stamp differs between attempts at one generation, so that the chunks of two never pass as one checkpoint.
func (m *manifest) stamp() uint64 { return m.generation + m.journalFrom }

func (m *manifest) journalKey(n uint64) string { return fmt.Sprintf("%d/journal/%016x", m.epoch, n) }

func (m *manifest) chunkKey(n uint64) string {
	return fmt.Sprintf("%d/checkpoint-%d/%08x", m.epoch, m.generation%2, n)
}

// Store is one component's stored state. It needs one caller at a time, except that Checkpoint may run
// together with the journal's methods.
type Store struct {
	client storage.Client
	bypass bypass
	// journal is the manifest as of opening, which is all that Append reads; manifest is Checkpoint's.
	journal, manifest manifest
	// unsure is a manifest whose write failed, and may have taken effect all the same.
	unsure *manifest
	next   uint64
	// appending is held through Append, for giveWay.
	appending sync.Mutex
	watchdog  watchdog
	// whole is what wholeKey says, if knowsMark.
	whole, knowsMark bool
}

// Open reads the manifest. With ErrDamaged it also returns the store, for SetAside.
// epoch is used if the store is empty, and must be higher than any used before.
func Open(ctx context.Context, client storage.Client, epoch uint64) (*Store, error) {
	s := &Store{client: client}
	if both, is := client.(*files); is {
		s.client, s.bypass.second = both.Client, both.bypass
	}
	s.bypass.main = s.client
	data, err := get(ctx, s.client, manifestKey)
	m := manifest{epoch: epoch}
	if data != nil {
		in := wire.NewReader(data)
		for _, field := range m.fields() {
			*field = in.Uint()
		}
		if in.Err() != nil || m.sweptTo > m.journalFrom {
			err = fmt.Errorf("%w: %s is malformed", ErrDamaged, manifestKey)
		}
	}
	s.journal, s.manifest, s.next = m, m, m.journalFrom
	// An empty store has no Replay to look for a token.
	s.bypass.inherited = s.IsEmpty()
	return s, err
}

// IsEmpty reports whether no checkpoint has been written.
func (s *Store) IsEmpty() bool { return s.manifest.generation == 0 }

// ReadCheckpoint returns a function that gives the checkpoint's chunks in turn.
func (s *Store) ReadCheckpoint(ctx context.Context) func() ([]byte, error) {
	m := s.manifest
	var ahead []*storage.Operation
	var n uint64
	return func() (chunk []byte, err error) {
		if n == m.chunks {
			return nil, fmt.Errorf("%w: the checkpoint: %w", ErrDamaged, io.ErrUnexpectedEOF)
		}
		if len(ahead) == 0 {
			if ahead, err = read(ctx, s.client, n, min(n+chunksPerRead, m.chunks), m.chunkKey); err != nil {
				return nil, err
			}
		}
		if chunk, err = contents(ahead[0], m.stamp()); chunk == nil && err == nil {
			err = fmt.Errorf("%w: %s is absent", ErrDamaged, ahead[0].Key)
		}
		ahead, n = ahead[1:], n+1
		return chunk, err
	}
}

// Replay passes on the journal's records in order, and nil in place of each stretch that is damaged or absent.
func (s *Store) Replay(ctx context.Context, apply func(record []byte)) error {
	take := func(n uint64, record []byte) {
		if n > s.next {
			apply(nil)
		}
		apply(record)
		s.next = n + 1
	}
	for {
		from := s.next
		gets, err := read(ctx, s.client, from, from+recordsPerRead, s.journal.journalKey)
		if err != nil {
			return err
		}
		for i, op := range gets {
			if op.Value == nil {
				continue
			}
			record, err := contents(op, 0)
			if errors.Is(err, ErrNewerFormat) {
				return err
			}
			take(from+uint64(i), record)
		}
		if s.next == from {
			break
		}
	}
	s.bypass.lacksFrom.Store(s.next)
	whole, err := s.bypass.replay(ctx, func(n uint64, record []byte) {
		if n >= s.next {
			take(n, record)
			s.bypass.owed = append(s.bypass.owed, sealNth(s.journal.journalKey, n, 0, record)...)
		}
	})
	if !whole && err == nil {
		apply(nil)
	}
	return err
}

// Append adds a record made of parts. After a failure, the next record takes its place.
func (s *Store) Append(ctx context.Context, parts ...[]byte) error {
	s.appending.Lock()
	defer s.appending.Unlock()
	if err := s.bypass.write(ctx, s.next, sealNth(s.journal.journalKey, s.next, 0, parts...)); err != nil {
		return err
	}
	s.next++
	return nil
}

// Settle follows the last Append, and leaves the whole state in the main file. If that hangs, the bypass keeps its part.
func (s *Store) Settle(ctx context.Context) error {
	return new(watchdog).run(func() error {
		s.appending.Lock()
		defer s.appending.Unlock()
		return s.bypass.settle(ctx)
	})
}

// step runs one operation of a checkpoint. It lets an Append that waits go first: the extension's own lock is not
// fair, and would keep that waiting through several steps.
func (s *Store) step(operation func() error) error {
	return s.watchdog.run(func() error {
		s.giveWay()
		return operation()
	})
}

func (s *Store) giveWay() {
	s.appending.Lock()
	defer s.appending.Unlock()
}

// Mark tells the next process whether checkpoint and journal hold all that was given to them.
func (s *Store) Mark(ctx context.Context, whole bool) (err error) {
	switch {
	case s.knowsMark && s.whole == whole:
	case whole:
		err = set(ctx, s.client, wholeKey)
	default:
		err = do(ctx, s.client, storage.DeleteOperation(wholeKey))
	}
	s.whole, s.knowsMark = whole, err == nil
	return err
}

// IsWhole returns the last mark. One that cannot be read vouches for nothing.
func (s *Store) IsWhole(ctx context.Context) bool {
	mark, err := get(ctx, s.client, wholeKey)
	s.whole, s.knowsMark = mark != nil, err == nil
	return s.whole
}

// Position returns the number of the next journal record.
func (s *Store) Position() uint64 { return s.next }

// Checkpoint stores what write gives as the state before the journal record at position, then deletes
// what that replaces. It returns the checkpoint's size.
func (s *Store) Checkpoint(ctx context.Context, position uint64, write func(*wire.Codec)) (int64, error) {
	if s.watchdog.isHung() {
		return 0, errHung
	}
	// Until it is certain which checkpoint the manifest names, neither may be written over.
	if s.unsure != nil {
		if err := s.commit(ctx, *s.unsure); err != nil {
			return 0, err
		}
	}
	if s.IsEmpty() {
		if err := s.step(func() error { return s.dropInheritedToken(ctx) }); err != nil {
			return 0, err
		}
	}
	m := s.manifest
	m.generation, m.chunks, m.journalFrom = m.generation+1, 0, position
	var size int64
	out := wire.NewEncoder(func(chunk []byte) error {
		size += int64(len(chunk))
		m.chunks++
		ops := sealNth(m.chunkKey, m.chunks-1, m.stamp(), chunk)
		return errors.Join(ctx.Err(), s.step(func() error { return retry(ctx, s.client, "writing", ops...) }))
	})
	write(out)
	if err := out.Close(); err != nil {
		// On a full disk, the part that was written is only in the way.
		return 0, errors.Join(err, s.deleteChunks(ctx, m))
	}
	return size, s.commit(ctx, m)
}

// dropInheritedToken comes before an epoch's first checkpoint. Slots do not name their epoch, so those of
// earlier state would be replayed into it.
func (s *Store) dropInheritedToken(ctx context.Context) error {
	s.appending.Lock()
	defer s.appending.Unlock()
	if !s.bypass.inherited {
		return nil
	}
	return retry(ctx, s.client, "deleting", storage.DeleteOperation(tokenKey))
}

func (s *Store) commit(ctx context.Context, m manifest) error {
	var encoded []byte
	for _, field := range m.fields() {
		encoded = wire.AppendUint(encoded, *field)
	}
	s.unsure = &m
	if err := s.step(func() error { return set(ctx, s.client, manifestKey, encoded) }); err != nil {
		return err
	}
	old := s.manifest
	s.manifest, s.unsure = m, nil
	// A record that has yet to reach the main file is swept next time.
	sweptTo := max(min(m.journalFrom, s.bypass.lacksFrom.Load()), m.sweptTo)
	err := s.deleteRange(ctx, m.sweptTo, m.journalFrom, m.journalKey)
	if err == nil {
		s.manifest.sweptTo = sweptTo
	}
	return errors.Join(err, s.deleteChunks(ctx, old))
}

// deleteChunks also deletes any further ones that a checkpoint cut short by a crash left behind. It goes
// from the last to the first, so that a crash here leaves none where the next call would not look.
func (s *Store) deleteChunks(ctx context.Context, m manifest) error {
	for ; ; m.chunks++ {
		extra := storage.GetOperation(m.chunkKey(m.chunks))
		if err := s.step(func() error { return do(ctx, s.client, extra) }); err != nil || extra.Value == nil {
			end := m.chunks + fences - 1
			return errors.Join(err, s.deleteRange(ctx, 0, end, func(n uint64) string { return m.chunkKey(end - 1 - n) }))
		}
	}
}

// deleteRange deletes records and their fences.
func (s *Store) deleteRange(ctx context.Context, from, to uint64, key func(uint64) string) error {
	for ; from < to; from += deletesPerWrite {
		var deletes []*storage.Operation
		for n := from; n < min(to, from+deletesPerWrite); n++ {
			deletes = append(deletes, storage.DeleteOperation(fenceAfter(key(n))), storage.DeleteOperation(key(n)))
		}
		if err := errors.Join(ctx.Err(), s.step(func() error { return do(ctx, s.client, deletes...) })); err != nil {
			return fmt.Errorf("deleting old state: %w", err)
		}
	}
	return nil
}

// SetAside leaves damaged state where it is and starts an empty store under a new epoch. State that
// was set aside earlier is deleted, where the extension can list keys.
func (s *Store) SetAside(ctx context.Context, epoch uint64) error {
	s.manifest = manifest{epoch: max(epoch, s.manifest.epoch+1)}
	s.journal, s.next = s.manifest, 0
	s.bypass.owed, s.bypass.inherited, s.knowsMark = nil, true, false
	s.bypass.lacksFrom.Store(0)
	damaged := storage.GetOperation(manifestKey)
	// Until a checkpoint replaces it, the old state may open again, and without its bypass.
	err := do(ctx, s.client, storage.DeleteOperation(wholeKey), damaged)
	if err == nil {
		err = do(ctx, s.client, storage.SetOperation(setAsideKey, damaged.Value))
	}
	walker, lists := s.client.(storage.Walker)
	if !lists {
		return err
	}
	byEpoch := map[uint64][]string{}
	var latest uint64
	visit := storage.WalkFunc(func(key string, _ []byte) ([]*storage.Operation, error) {
		prefix, _, _ := strings.Cut(key, "/")
		if n, notEpoch := strconv.ParseUint(prefix, 10, 64); notEpoch == nil {
			byEpoch[n], latest = append(byEpoch[n], key), max(latest, n)
		}
		return nil, nil
	})
	err = errors.Join(err, survive(func() error { return walker.Walk(ctx, visit) }))
	delete(byEpoch, latest)
	for _, keys := range byEpoch {
		err = errors.Join(err, s.deleteRange(ctx, 0, uint64(len(keys)), func(n uint64) string { return keys[n] }))
	}
	s.manifest.epoch = max(s.manifest.epoch, latest+1)
	s.journal = s.manifest
	return err
}
