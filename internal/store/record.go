package store

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
)

// FormatVersion is that of all stored state. In every version, a record begins with a CRC-32C and this
// byte; the checksum is of the key, the checkpoint's generation (or zero) and all that follows it.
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

func checksum(key string, generation uint64, rest []byte) uint32 {
	return crc32.Update(crc32.Checksum(binary.LittleEndian.AppendUint64([]byte(key), generation), castagnoli), castagnoli, rest)
}

func (s *Store) set(ctx context.Context, key string, generation uint64, parts ...[]byte) (err error) {
	size := headerBytes
	for _, part := range parts {
		size += len(part)
	}
	record := append(make([]byte, 4, size), FormatVersion)
	for _, part := range parts {
		record = append(record, part...)
	}
	binary.LittleEndian.PutUint32(record, checksum(key, generation, record[4:]))
	for range tries {
		if err = s.client.Set(ctx, key, record); err == nil {
			return nil
		}
	}
	return fmt.Errorf("writing %s: %w", key, err)
}

// get returns nil for an absent record.
func (s *Store) get(ctx context.Context, key string, generation uint64) (record []byte, err error) {
	for range tries {
		if record, err = s.client.Get(ctx, key); err == nil {
			break
		}
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("reading %s: %w", key, err)
	case record == nil:
		return nil, nil
	case len(record) < headerBytes || binary.LittleEndian.Uint32(record) != checksum(key, generation, record[4:]):
		return nil, fmt.Errorf("%w: %s fails its checksum", ErrDamaged, key)
	case record[4] != FormatVersion:
		return nil, fmt.Errorf("%w: it has format %d, and this build reads format %d; it was left untouched, "+
			"so run that release again or give this one an empty storage directory", ErrNewerFormat, record[4], FormatVersion)
	}
	return record[headerBytes:], nil
}
