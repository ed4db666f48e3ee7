package profile

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// lookup is a fixed map from non-empty text, built for a stream in which most texts are not in it.
type lookup[T any] struct {
	// These have, for each first byte and for each mix of two later ones, a bit for each length (modulo 64) that some entry has.
	byFirst, byMix [256]uint64
	// cells use open addressing, with room at the end so that a search never wraps.
	cells []lookupCell[T]
	shift uint8
}

type lookupCell[T any] struct {
	text  string
	tail  uint64
	value T
}

func newLookup[T any](entries map[string]T) *lookup[T] {
	size := bits.Len(uint(8 * len(entries)))
	l := &lookup[T]{cells: make([]lookupCell[T], 1<<size+len(entries)), shift: uint8(64 - size)}
	for text, value := range entries {
		l.byFirst[text[0]] |= 1 << (len(text) & 63)
		l.byMix[mixBytes(text)] |= 1 << (len(text) & 63)
		at := l.home(tail(text), len(text))
		for l.cells[at].text != "" {
			at++
		}
		l.cells[at] = lookupCell[T]{text, tail(text), value}
	}
	return l
}

// from points at a byte of a text. The compiler cannot see that these offsets are in range.
func from(text string, offset int) unsafe.Pointer {
	return unsafe.Add(unsafe.Pointer(unsafe.StringData(text)), offset)
}

// mixBytes is for text that is not empty.
func mixBytes(text string) byte {
	return *(*byte)(from(text, len(text)>>1)) + *(*byte)(from(text, len(text)-1))<<3
}

// word returns the eight bytes from an offset, which must lie within the text.
func word(text string, offset int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(from(text, offset))[:])
}

// tail returns the last eight bytes, or all of a shorter text. Names share their beginnings, not their ends.
func tail(text string) (last uint64) {
	if len(text) >= 8 {
		return word(text, len(text)-8)
	}
	for i := range len(text) {
		last = last<<8 | uint64(text[i])
	}
	return last
}

func (l *lookup[T]) home(tail uint64, length int) uint64 {
	return (tail + uint64(length)) * 0x9e3779b97f4a7c15 >> (l.shift & 63)
}

// mayHave turns most absent texts away. It is apart from find so that it is inlined.
func (l *lookup[T]) mayHave(text string) bool {
	return len(text) > 0 && l.byFirst[text[0]]&(1<<(len(text)&63)) != 0
}

// isLikely turns away nearly all the rest.
func (l *lookup[T]) isLikely(text string) bool {
	return l.byMix[mixBytes(text)]&(1<<(len(text)&63)) != 0
}

// find returns the value of text that mayHave let through, or zero.
func (l *lookup[T]) find(text string) T {
	last := tail(text)
	for at := l.home(last, len(text)); ; at++ {
		cell := &l.cells[at]
		if len(cell.text) == len(text) && cell.tail == last {
			same := 0
			for same < len(text)-8 && word(text, same) == word(cell.text, same) {
				same += 8
			}
			if same >= len(text)-8 {
				return cell.value
			}
		} else if cell.text == "" {
			return cell.value
		}
	}
}
