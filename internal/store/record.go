package store

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"go.opentelemetry.io/collector/extension/xextension/storage"
)

// FormatVersion is that of all stored state. In every version, a record begins with a CRC-32C and this
// byte; the checksum is of the key, the checkpoint's stamp (or zero) and all that follows it.
// Format 1 has the same records, and no bypass or fences.
const FormatVersion = 2

const headerBytes = 5

var (
	// ErrDamaged marks state that fails its checksum or cannot be decoded.
	ErrDamaged = errors.New("stored state is damaged")
	// ErrNewerFormat marks sound state that a later release wrote.
	ErrNewerFormat = errors.New("stored state is from a newer release")

	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// tries covers a passing fault; a lasting one is reported.
const tries = 2

func checksum(key string, stamp uint64, rest []byte) uint32 {
	return crc32.Update(crc32.Checksum(binary.LittleEndian.AppendUint64([]byte(key), stamp), castagnoli), castagnoli, rest)
}

// seal returns the operation that stores a record made of parts, which it does not keep.
func seal(key string, stamp uint64, parts ...[]byte) *storage.Operation {
	record := bytes.Join(append([][]byte{{4: FormatVersion}}, parts...), nil)
	binary.LittleEndian.PutUint32(record, checksum(key, stamp, record[4:]))
	return storage.SetOperation(key, record)
}

func set(ctx context.Context, client storage.Client, key string, parts ...[]byte) error {
	return retry(ctx, client, "writing", seal(key, 0, parts...))
}

// file_storage rewrites the whole of a page to add a key, and splits only pages with more than four. A run
// of large records would each be written four or five times over, so empty keys are set ahead of them.
const (
	fences = 4
	// A record under fencedBytes is cheaper to write again than to fence.
	fencedBytes = 4 << 10
)

// fenceAfter sorts between a key and the next of its run.
func fenceAfter(key string) string { return key + "+" }

// sealNth is seal for a record of a run, with its fences.
func sealNth(key func(uint64) string, n, stamp uint64, parts ...[]byte) []*storage.Operation {
	ops := []*storage.Operation{seal(key(n), stamp, parts...)}
	for i := uint64(0); i < fences && len(ops[0].Value) >= fencedBytes; i++ {
		ops = append(ops, storage.SetOperation(fenceAfter(key(n+i)), []byte{}))
	}
	return ops
}

func retry(ctx context.Context, client storage.Client, doing string, ops ...*storage.Operation) (err error) {
	for range tries {
		if err = do(ctx, client, ops...); err == nil {
			return nil
		}
	}
	return fmt.Errorf("%s %s: %w", doing, ops[0].Key, err)
}

// read gets a run of records at once, since file_storage pays for a read as for a write, fsync included.
func read(ctx context.Context, client storage.Client, from, to uint64, key func(uint64) string) (gets []*storage.Operation, err error) {
	for n := from; n < to; n++ {
		gets = append(gets, storage.GetOperation(key(n)))
	}
	if err = retry(ctx, client, "reading", gets...); err != nil {
		return nil, err
	}
	return gets, nil
}

func get(ctx context.Context, client storage.Client, key string) ([]byte, error) {
	gets, err := read(ctx, client, 0, 1, func(uint64) string { return key })
	if err != nil {
		return nil, err
	}
	return contents(gets[0], 0)
}

// contents checks a record that was read, and returns nil for an absent one.
func contents(op *storage.Operation, stamp uint64) ([]byte, error) {
	switch record := op.Value; {
	case record == nil:
		return nil, nil
	case len(record) < headerBytes || binary.LittleEndian.Uint32(record) != checksum(op.Key, stamp, record[4:]):
		return nil, fmt.Errorf("%w: %s fails its checksum", ErrDamaged, op.Key)
	case record[4] > FormatVersion:
		return nil, fmt.Errorf("%w: it has format %d, and this build reads format %d; it was left untouched, "+
			"so run that release again or give this one an empty storage directory", ErrNewerFormat, record[4], FormatVersion)
	default:
		return record[headerBytes:], nil
	}
}
