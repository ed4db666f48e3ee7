// Package storetest gives tests a storage client in memory, whose reads and writes can be made to go wrong.
package storetest

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/collector/extension/xextension/storage"
)

// Records is a disk's contents by key. Values are replaced, never changed.
type Records map[string][]byte

// Apply carries out one operation.
func (r Records) Apply(op *storage.Operation) {
	switch op.Type {
	case storage.Get:
		op.Value = bytes.Clone(r[op.Key])
	case storage.Set:
		r[op.Key] = append([]byte{}, op.Value...)
	case storage.Delete:
		delete(r, op.Key)
	}
}

// Size returns the bytes of all keys and values.
func (r Records) Size() (size int) {
	for key, value := range r {
		size += len(key) + len(value)
	}
	return size
}

// Disk is a storage.Client and a storage.Walker. Unlike file_storage's, its batches are not atomic.
type Disk struct {
	// Intercept, if set, carries out each operation in place of Records.Apply.
	Intercept func(Records, *storage.Operation) error

	mu       sync.Mutex
	records  Records
	slowPart string
	delay    time.Duration
}

// NewDisk returns a disk with a copy of the records.
func NewDisk(records Records) *Disk {
	d := &Disk{records: Records{}}
	maps.Copy(d.records, records)
	return d
}

// Records returns what a crash now would leave.
func (d *Disk) Records() Records {
	d.mu.Lock()
	defer d.mu.Unlock()
	return maps.Clone(d.records)
}

// Slow delays each later batch whose first key has the part. Other batches go on meanwhile.
func (d *Disk) Slow(part string, delay time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.slowPart, d.delay = part, delay
}

// Batch stops at the first operation that fails.
func (d *Disk) Batch(_ context.Context, ops ...*storage.Operation) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if delay := d.delay; delay > 0 && strings.Contains(ops[0].Key, d.slowPart) {
		d.mu.Unlock()
		time.Sleep(delay)
		d.mu.Lock()
	}
	for _, op := range ops {
		if d.Intercept == nil {
			d.records.Apply(op)
		} else if err := d.Intercept(d.records, op); err != nil {
			return err
		}
	}
	return nil
}

// Get reads one record.
func (d *Disk) Get(ctx context.Context, key string) ([]byte, error) {
	op := storage.GetOperation(key)
	err := d.Batch(ctx, op)
	return op.Value, err
}

// Set writes one record.
func (d *Disk) Set(ctx context.Context, key string, value []byte) error {
	return d.Batch(ctx, storage.SetOperation(key, value))
}

// Delete removes one record.
func (d *Disk) Delete(ctx context.Context, key string) error {
	return d.Batch(ctx, storage.DeleteOperation(key))
}

// Walk shows each record, and ignores the operations that visit returns.
func (d *Disk) Walk(_ context.Context, visit storage.WalkFunc) error {
	records := d.Records()
	for _, key := range slices.Sorted(maps.Keys(records)) {
		if _, err := visit(key, records[key]); err != nil {
			return err
		}
	}
	return nil
}

// Close keeps the records.
func (*Disk) Close(context.Context) error { return nil }

// Directory is a storage extension's files by name.
type Directory map[string]*Disk

// Open returns a file, which it makes if there is none.
func (d Directory) Open(name string) (storage.Client, error) {
	if d[name] == nil {
		d[name] = NewDisk(nil)
	}
	return d[name], nil
}

// Crash returns what a crash now would leave.
func (d Directory) Crash() Directory {
	left := Directory{}
	for name, disk := range d {
		left[name] = NewDisk(disk.Records())
	}
	return left
}
