package wire_test

import (
	"bytes"
	"errors"
	"io"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/workledger/workledger/internal/wire"
)

type sample struct {
	numbers  []int64
	unsigned uint64
	float    float64
	flag     bool
	raw      [16]byte
	text     string
	blob     []byte
	inner    *sample
}

func (s *sample) walk(c *wire.Codec) {
	c.List(&s.numbers, func(n *int64) { c.Number(n) })
	c.Number(&s.unsigned)
	c.Floats(&s.float)
	c.Flags(&s.flag)
	c.Raw(s.raw[:])
	c.Texts(&s.text)
	c.Bytes(&s.blob)
	if c.Optional(&s.inner) {
		s.inner.walk(c)
	}
}

func newSample(blobBytes int) sample {
	return sample{
		[]int64{0, -1, math.MinInt64, math.MaxInt64}, math.MaxUint64, -0.1, true, [16]byte{1, 15: 2}, "päivä\x00\xff",
		bytes.Repeat([]byte{7}, blobBytes), &sample{text: "inner"},
	}
}

func encode(t *testing.T, s sample) (chunks [][]byte) {
	c := wire.NewEncoder(func(chunk []byte) error { chunks = append(chunks, chunk); return nil })
	s.walk(c)
	require.NoError(t, c.Close())
	return chunks
}

func decode(chunks ...[]byte) (s sample, err error) {
	c := wire.NewDecoder(func() (chunk []byte, _ error) {
		if len(chunks) == 0 {
			return nil, io.ErrUnexpectedEOF
		}
		chunk, chunks = chunks[0], chunks[1:]
		return chunk, nil
	})
	s.walk(c)
	return s, c.Err()
}

func TestValuesComeBackWhereverAChunkEnds(t *testing.T) {
	// The blob's size moves the first chunk's end through each value that follows it.
	for blobBytes := 128<<10 - 130; blobBytes < 128<<10+3; blobBytes++ {
		want := newSample(blobBytes)
		got, err := decode(encode(t, want)...)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
}

func TestAPairReadsAsItsBytesWhereverAChunkEnds(t *testing.T) {
	for blobBytes := 128<<10 - 24; blobBytes < 128<<10; blobBytes++ {
		var chunks [][]byte
		out := wire.NewEncoder(func(chunk []byte) error { chunks = append(chunks, chunk); return nil })
		out.Bytes(new(make([]byte, blobBytes)))
		out.Pair(new(uint64(1)), new(uint64(2)))
		require.NoError(t, out.Close())

		in := wire.NewDecoder(func() (chunk []byte, _ error) { chunk, chunks = chunks[0], chunks[1:]; return chunk, nil })
		var raw [16]byte
		in.Bytes(new([]byte))
		in.Raw(raw[:])
		require.Equal(t, [16]byte{1, 8: 2}, raw)
	}
}

func TestBytesThatEndEarlyAreAnError(t *testing.T) {
	whole := encode(t, newSample(3))[0]
	for n := range whole {
		_, err := decode(whole[:n])
		assert.Error(t, err, "%d of %d bytes", n, len(whole))
	}
}

func TestAFailedWriteEndsWriting(t *testing.T) {
	full, writes := errors.New("full"), 0
	c := wire.NewEncoder(func([]byte) error { writes++; return full })
	s := newSample(1 << 20)
	s.walk(c)
	assert.ErrorIs(t, c.Close(), full)
	assert.Equal(t, 1, writes)
}

func TestALengthBeyondTheInputAllocatesNothing(t *testing.T) {
	in := wire.NewReader(wire.AppendUint(nil, math.MaxUint64))
	assert.Empty(t, in.Text())
	assert.ErrorIs(t, in.Err(), wire.ErrDamaged)
}
