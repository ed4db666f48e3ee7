package engine_test

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/workledger/workledger/internal/engine/enginetest"
	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/store"
	"github.com/workledger/workledger/internal/store/storetest"
	"github.com/workledger/workledger/internal/wire"
)

const checksumBytes = 4

// reseal gives a changed record its right checksum, so that it gets as far as the decoder.
func reseal(records storetest.Records, key string, record []byte) []byte {
	var stamp uint64
	if strings.Contains(key, "checkpoint") {
		manifest := wire.NewReader(records["manifest"][checksumBytes+1:])
		_, generation, _, journalFrom := manifest.Uint(), manifest.Uint(), manifest.Uint(), manifest.Uint()
		stamp = generation + journalFrom
	}
	covered := append(binary.LittleEndian.AppendUint64([]byte(key), stamp), record[checksumBytes:]...)
	return append(binary.LittleEndian.AppendUint32(nil, crc32.Checksum(covered, crc32.MakeTable(crc32.Castagnoli))), record[checksumBytes:]...)
}

// FuzzStoredState writes over a part of one record of sound state. Whatever then opens must go on working.
func FuzzStoredState(f *testing.F) {
	state := newFixture(f, false)
	delete(state.Records, "bypass")
	// The checkpoint is most of the state, and gets most of the changes.
	keys := slices.Concat(slices.Repeat(keysWith(state.Records, "checkpoint"), 30), keysWith(state.Records, ""))
	w := enginetest.NewWorkload(7, start)
	w.Until(state.Now)
	next := w.Until(state.Now.Add(2 * time.Second))
	for i := range 64 {
		f.Add(uint8(i), uint32(i*7919), []byte{byte(i * 37)}, i%8 == 0)
	}
	f.Fuzz(func(t *testing.T, which uint8, at uint32, patch []byte, cutShort bool) {
		key, records := keys[int(which)%len(keys)], maps.Clone(state.Records)
		record := bytes.Clone(records[key])
		from := checksumBytes + int(at)%(len(record)-checksumBytes)
		if end := from + copy(record[from:], patch); cutShort {
			record = record[:end]
		}
		records[key] = reseal(state.Records, key, record)

		r := &rig{t: t, cfg: quickConfig(), disk: storetest.NewDisk(records), now: state.Now}
		r.forget()
		if err := r.boot(); err != nil {
			require.ErrorIs(t, err, store.ErrNewerFormat)
			return
		}
		r.play(next)
		r.Findings(func(*ledger.Finding) bool { return true }, 10)
		r.Lookup("click-201")
		for _, wait := range []time.Duration{10 * time.Second, time.Minute, 25 * time.Hour} {
			r.now = r.now.Add(wait)
			r.cut()
		}
		r.restart(0)
	})
}
