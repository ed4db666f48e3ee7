package store

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.opentelemetry.io/collector/extension/xextension/storage"
)

// file_storage takes one write at a time and, whatever its settings, syncs the whole file each time that
// it grows. So a journal record that the main file keeps waiting goes to a second, small one instead.

const (
	// A write is slow after minPatience, or after slowFactor times the usual wait if that is longer.
	minPatience = 4 * time.Millisecond
	slowFactor  = 4
	// maxDetour ends the use of the bypass for a write that hangs, so that the hang is noticed.
	maxDetour = time.Second
)

// bypass is the second file. Append alone changes it.
type bypass struct {
	// client is nil if there is no such file.
	client storage.Client
	usual  time.Duration
	// writes are those to the main file that are under way.
	writes sync.WaitGroup
	// late gives the result of a write to the main file that began at lateSince, and was not waited for.
	late      chan error
	lateSince time.Time
}

// write returns once either file has the record, and reports whether the bypass may.
func (b *bypass) write(main storage.Client, record func(storage.Client) error) (used bool, err error) {
	if b.client == nil {
		return false, record(main)
	}
	if b.late != nil {
		if used = len(b.late) == 0 && time.Since(b.lateSince) < maxDetour; used && record(b.client) == nil {
			return true, nil
		}
		<-b.late
		b.late = nil
	}
	began, done := time.Now(), make(chan error, 1)
	b.writes.Go(func() { done <- record(main) })
	patience := max(slowFactor*b.usual, minPatience)
	select {
	case err = <-done:
	case <-time.After(patience):
		if used = true; record(b.client) == nil {
			b.late, b.lateSince = done, began
		} else {
			err = <-done
		}
	}
	b.usual += (min(time.Since(began), patience) - b.usual) / 16
	return used, err
}

// fillIn looks in the bypass for the records that the main file lacks.
func (b *bypass) fillIn(ctx context.Context, gets []*storage.Operation) error {
	var absent []*storage.Operation
	for _, get := range gets {
		if get.Value == nil {
			absent = append(absent, get)
		}
	}
	if b.client == nil || len(absent) == 0 {
		return nil
	}
	return retry(ctx, b.client, "reading", absent...)
}

// files is the main file's client, with the bypass for Open to find.
type files struct {
	storage.Client
	bypass bypass
}

func (f *files) Close(ctx context.Context) error {
	f.bypass.writes.Wait()
	return errors.Join(f.Client.Close(ctx), f.bypass.client.Close(ctx))
}
