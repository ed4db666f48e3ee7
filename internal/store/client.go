package store

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/workledger/workledger/internal/wire"
)

// Opener gives the component's client of that name. To file_storage, each name is a file.
type Opener func(name string) (storage.Client, error)

const (
	rosterName = "roster"
	bypassName = "bypass"
	// fatalOpenings in a row are damage. Fewer may be kills that fell within the opening.
	fatalOpenings = 3
	// filesPerStart ends the search on a disk that damages every file.
	filesPerStart = 3
)

// roster says which file holds the state, or the bypass. Both are in a small file of their own, because bbolt, which is
// file_storage's database, ends the process when it opens a file with damaged pages.
type roster struct {
	// stem begins the names of its files, and ends its key.
	stem string
	// setAside counts the damaged files, and openings the tries at the current one that never returned.
	setAside, openings uint64
}

func (r *roster) name() string {
	if r.setAside == 0 {
		return r.stem
	}
	return strings.TrimPrefix(r.stem+"_"+strconv.FormatUint(r.setAside+1, 10), "_")
}

// update applies a change to the stored roster or, if there is none to be had, to r as it is.
func (r *roster) update(ctx context.Context, open Opener, change func()) {
	client, err := openSafely(open, rosterName)
	if err != nil {
		change()
		return
	}
	defer client.Close(ctx)
	key := rosterName + r.stem
	if data, _ := get(ctx, client, key); data != nil {
		in := wire.NewReader(data)
		if stored := (roster{r.stem, in.Uint(), in.Uint()}); stored.setAside >= r.setAside {
			*r = stored
		}
	}
	// After a failure here, the next start at worst tries a damaged file again.
	if change(); *r == (roster{stem: r.stem}) {
		_ = do(ctx, client, storage.DeleteOperation(key))
	} else {
		_ = set(ctx, client, key, wire.AppendUint(wire.AppendUint(nil, r.setAside), r.openings))
	}
}

// Connect opens the file that holds the state, and its bypass. If the first is damaged, it is left where
// it is for a new one, and damage says so.
func Connect(ctx context.Context, open Opener) (client storage.Client, damage, err error) {
	if client, damage, err = openFile(ctx, open, ""); err != nil {
		return nil, damage, err
	}
	// Replay finds out whether anything was lost with a bypass that does not open, or is new.
	bypass, bypassDamage, failure := openFile(ctx, open, bypassName)
	if failure != nil {
		return &files{client, nil, failure}, damage, nil
	}
	return &files{client, bypass, bypassDamage}, damage, nil
}

// BypassTrouble returns what kept the bypass of Connect's client from opening, and whether a new file took its place.
func BypassTrouble(client storage.Client) (replaced bool, cause error) {
	both, is := client.(*files)
	if !is || both.trouble == nil {
		return false, nil
	}
	return both.bypass != nil, both.trouble
}

func openFile(ctx context.Context, open Opener, stem string) (client storage.Client, damage, err error) {
	r := roster{stem: stem}
	for range filesPerStart {
		r.update(ctx, open, func() {
			if r.openings >= fatalOpenings {
				err = fmt.Errorf("%w: %d starts in a row ended while its file was being opened", ErrDamaged, r.openings)
			}
			if err != nil {
				r = roster{stem: stem, setAside: r.setAside + 1}
				damage = fmt.Errorf("%w; the file was set aside for one whose name ends in _%s", err, r.name())
			}
			r.openings++
		})
		client, err = openSafely(open, r.name())
		r.update(ctx, open, func() { r.openings = 0 })
		if !errors.Is(err, ErrDamaged) {
			break
		}
	}
	return client, damage, err
}

// bboltDamage is how bbolt says that a file's header is not sound.
var bboltDamage = []string{"invalid database", "checksum error", "file size too small"}

func openSafely(open Opener, name string) (client storage.Client, err error) {
	err = survive(func() (err error) { client, err = open(name); return err })
	if err != nil && slices.ContainsFunc(bboltDamage, func(text string) bool { return strings.Contains(err.Error(), text) }) {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return client, err
}

// IsDiskTrouble tells a failure of Connect that may pass from a mistake in the set-up.
func IsDiskTrouble(err error) bool {
	return slices.ContainsFunc([]error{ErrDamaged, storage.ErrStorageFull, syscall.ENOSPC, syscall.EDQUOT, syscall.EIO}, func(kind error) bool {
		return errors.Is(err, kind)
	})
}

// survive turns a panic into ErrDamaged. bbolt panics on damaged pages, and faults on a file that was cut short.
func survive(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: the storage extension panicked: %v", ErrDamaged, cause)
		}
	}()
	return work()
}

func do(ctx context.Context, client storage.Client, ops ...*storage.Operation) error {
	return survive(func() error { return client.Batch(ctx, ops...) })
}
