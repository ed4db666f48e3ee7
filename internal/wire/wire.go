// Package wire reads and writes the varints and strings of the binary formats. A Reader never panics:
// after the first damage it yields zeros and keeps the error.
package wire

import (
	"encoding/binary"
	"errors"
	"math/bits"
)

// ErrDamaged is the error of bytes that end early or hold an impossible value.
var ErrDamaged = errors.New("the bytes are cut short or malformed")

// AppendUint writes an unsigned varint.
func AppendUint(b []byte, n uint64) []byte { return binary.AppendUvarint(b, n) }

// AppendInt writes a signed varint.
func AppendInt(b []byte, n int64) []byte { return binary.AppendVarint(b, n) }

// AppendText writes a length and the text.
func AppendText[T string | []byte](b []byte, text T) []byte {
	return append(AppendUint(b, uint64(len(text))), text...)
}

// Reader consumes a byte slice.
type Reader struct {
	data   []byte
	pos    int
	failed bool
}

// NewReader starts at the first byte.
func NewReader(data []byte) Reader { return Reader{data: data} }

// More reports whether bytes remain.
func (r *Reader) More() bool { return r.pos < len(r.data) }

// Pos returns how many bytes have been read.
func (r *Reader) Pos() int { return r.pos }

// Fail marks the input as damaged.
func (r *Reader) Fail() { r.pos, r.failed = len(r.data), true }

// Err returns ErrDamaged after any failed read.
func (r *Reader) Err() error {
	if r.failed {
		return ErrDamaged
	}
	return nil
}

// Byte reads one byte.
func (r *Reader) Byte() byte {
	if r.pos >= len(r.data) {
		r.failed = true
		return 0
	}
	r.pos++
	return r.data[r.pos-1]
}

var zeros [32]byte

// Fixed reads n bytes, at most 32, and always returns that many.
func (r *Reader) Fixed(n int) []byte {
	if len(r.data)-r.pos < n {
		r.Fail()
		return zeros[:n]
	}
	r.pos += n
	return r.data[r.pos-n : r.pos]
}

// ShortUint reads a varint from eight bytes with no branch to mispredict. A size over eight means that it is longer.
func ShortUint(word uint64) (n uint64, size int) {
	stops := ^word & 0x8080808080808080
	n = word & (stops ^ (stops - 1))
	n = n&0x007f007f007f007f | n&0x7f007f007f007f00>>1
	n = n&0x00003fff00003fff | n&0x3fff00003fff0000>>2
	return n&0x0fffffff | n>>32<<28, bits.TrailingZeros64(stops)>>3 + 1
}

// Uint reads an unsigned varint.
func (r *Reader) Uint() uint64 {
	if r.pos < len(r.data) && r.data[r.pos] < 0x80 {
		r.pos++
		return uint64(r.data[r.pos-1])
	}
	if rest := r.data[r.pos:]; len(rest) >= 8 {
		if n, size := ShortUint(binary.LittleEndian.Uint64(rest)); size <= 8 {
			r.pos += size
			return n
		}
	}
	n, size := binary.Uvarint(r.data[r.pos:])
	if size <= 0 {
		r.Fail()
		return 0
	}
	r.pos += size
	return n
}

// Int reads a signed varint.
func (r *Reader) Int() int64 {
	n := r.Uint()
	return int64(n>>1) ^ -int64(n&1)
}

// Count reads a number of elements, each of which takes at least one of the remaining bytes.
func (r *Reader) Count() int {
	n := r.Uint()
	if n > uint64(len(r.data)-r.pos) {
		r.Fail()
		return 0
	}
	return int(n)
}

// Bytes reads a length and that many bytes, without copying them.
func (r *Reader) Bytes() []byte {
	n := r.Count()
	r.pos += n
	return r.data[r.pos-n : r.pos]
}

// Text reads a length and that much text.
func (r *Reader) Text() string { return string(r.Bytes()) }
