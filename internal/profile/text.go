package profile

import (
	"encoding/binary"
	"unsafe"
)

// These read the short texts that every span has. They are inlined, which == is not, and give numbers
// because the compiler makes poor code of inlined conditions.

// from points at a byte of a text. The compiler cannot see that these offsets are in range.
func from(text string, offset int) unsafe.Pointer {
	return unsafe.Add(unsafe.Pointer(unsafe.StringData(text)), offset)
}

// word returns the eight bytes from an offset, which must lie within the text.
func word(text string, offset int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(unsafe.Pointer(unsafe.StringData(text)), offset))[:])
}

// ends returns up to eight bytes from each end of a text that is not empty.
func ends(text string) (head, tail uint64) {
	x, n := unsafe.Pointer(unsafe.StringData(text)), len(text)
	if n >= 8 {
		return binary.LittleEndian.Uint64((*[8]byte)(x)[:]), binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(x, n-8))[:])
	}
	if n >= 4 {
		return uint64(binary.LittleEndian.Uint32((*[4]byte)(x)[:])), uint64(binary.LittleEndian.Uint32((*[4]byte)(unsafe.Add(x, n-4))[:]))
	}
	return uint64(text[0]), uint64(text[n>>1])<<8 | uint64(text[n-1])
}

// spelling is a text with its ends.
type spelling struct {
	text       string
	head, tail uint64
}

func spell(text string) (s spelling) {
	if s.text = text; text != "" {
		s.head, s.tail = ends(text)
	}
	return s
}

// unlike is zero if a text of the same length, with these ends, is the same.
func (s *spelling) unlike(text string, head, tail uint64) uint64 {
	difference := (head ^ s.head) | (tail ^ s.tail)
	for n := len(text) - 16; n > 0; n -= 8 {
		difference |= word(text, n) ^ word(s.text, n)
	}
	return difference
}

// stencil is four words of a text, which may overlap. They cover up to 32 bytes, and are compared with no loop.
type stencil struct {
	// length is -1 for a text of under eight bytes.
	length, second, third int
	words                 [4]uint64
}

func stencilOf(text string) stencil {
	n := len(text)
	if n < 8 {
		return stencil{length: -1}
	}
	second, third := min(8, n-8), min(16, n-8)
	return stencil{n, second, third, [4]uint64{word(text, 0), word(text, second), word(text, third), word(text, n-8)}}
}
