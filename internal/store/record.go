package store

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"go.opentelemetry.io/collector/extension/xextension/storage"
)

// FormatVersion is that of all stored state. In every version, a record begins with a CRC-32C and this
// byte; the checksum is of the key, the checkpoint's stamp (or zero) and all that follows it.
const FormatVersion = 1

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

func (s *Store) set(ctx context.Context, key string, stamp uint64, parts ...[]byte) (err error) {
	size := headerBytes
	for _, part := range parts {
		size += len(part)
	}
	record := append(make([]byte, 4, size), FormatVersion)
	for _, part := range parts {
		record = append(record, part...)
	}
	binary.LittleEndian.PutUint32(record, checksum(key, stamp, record[4:]))
	for range tries {
		if err = s.do(ctx, storage.SetOperation(key, record)); err == nil {
			return nil
		}
	}
	return fmt.Errorf("writing %s: %w", key, err)
}

// read gets a run of records at once, since file_storage pays for a read as for a write, fsync included.
func (s *Store) read(ctx context.Context, from, to uint64, key func(uint64) string) (gets []*storage.Operation, err error) {
	for n := from; n < to; n++ {
		gets = append(gets, storage.GetOperation(key(n)))
	}
	for range tries {
		if err = s.do(ctx, gets...); err == nil {
			return gets, nil
		}
	}
	return nil, fmt.Errorf("reading %s: %w", key(from), err)
}

func (s *Store) get(ctx context.Context, key string) ([]byte, error) {
	gets, err := s.read(ctx, 0, 1, func(uint64) string { return key })
	if err != nil {
		return nil, err
	}
	return contents(gets[0], 0)
}

// contents checks a record that was read, and returns nil for an absent one.
func contents(get *storage.Operation, stamp uint64) ([]byte, error) {
	switch record := get.Value; {
	case record == nil:
		return nil, nil
	case len(record) < headerBytes || binary.LittleEndian.Uint32(record) != checksum(get.Key, stamp, record[4:]):
		return nil, fmt.Errorf("%w: %s fails its checksum", ErrDamaged, get.Key)
	case record[4] > FormatVersion:
		return nil, fmt.Errorf("%w: it has format %d, and this build reads format %d; it was left untouched, "+
			"so run that release again or give this one an empty storage directory", ErrNewerFormat, record[4], FormatVersion)
	default:
		return record[headerBytes:], nil
	}
}
