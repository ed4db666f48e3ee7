package profile

import (
	"encoding/binary"
	"math/bits"
)

// lookup is a fixed map from non-empty text, built for a stream in which most texts are not in it.
type lookup[T any] struct {
	// lengths has, for each first byte, a bit for each length (modulo 64) that some entry has.
	lengths [256]uint64
	// cells use open addressing, with room at the end so that a search never wraps.
	cells []lookupCell[T]
	shift uint8
}

type lookupCell[T any] struct {
	outline outline
	text    string
	value   T
}

// outline is the first and the last 16 bytes of a text, so with its length the whole of a short one.
type outline struct{ first, second, nextToLast, last uint64 }

const outlineBytes = 32

func newLookup[T any](entries map[string]T) *lookup[T] {
	size := bits.Len(uint(4 * len(entries)))
	l := &lookup[T]{cells: make([]lookupCell[T], 1<<size+len(entries)), shift: uint8(64 - size)}
	for text, value := range entries {
		l.lengths[text[0]] |= 1 << (len(text) & 63)
		cell, o := l.cell(text)
		*cell = lookupCell[T]{o, text, value}
	}
	return l
}

// mayHave turns most absent texts away. It is apart from find so that it is inlined.
func (l *lookup[T]) mayHave(text string) bool {
	return text != "" && l.lengths[text[0]]&(1<<(len(text)&63)) != 0
}

// find returns the value of text that mayHave let through, or zero.
func (l *lookup[T]) find(text string) T {
	cell, _ := l.cell(text)
	return cell.value
}

// cell returns a text's cell, or the empty one that it would take.
func (l *lookup[T]) cell(text string) (*lookupCell[T], outline) {
	var o outline
	switch b, n, order := []byte(text), len(text), binary.LittleEndian; {
	case n >= 16:
		o = outline{order.Uint64(b), order.Uint64(b[8:]), order.Uint64(b[n-16:]), order.Uint64(b[n-8:])}
	case n >= 8:
		o.first, o.last = order.Uint64(b), order.Uint64(b[n-8:])
	case n >= 4:
		o.last = uint64(order.Uint32(b)) | uint64(order.Uint32(b[n-4:]))<<32
	default:
		o.last = uint64(b[0]) | uint64(b[n/2])<<8 | uint64(b[n-1])<<16
	}
	for at := (o.last + o.nextToLast>>1 + uint64(len(text))) * 0x9e3779b97f4a7c15 >> (l.shift & 63); ; at++ {
		cell := &l.cells[at]
		if len(cell.text) == len(text) && cell.outline == o && (len(text) <= outlineBytes || cell.text == text) || cell.text == "" {
			return cell, o
		}
	}
}
