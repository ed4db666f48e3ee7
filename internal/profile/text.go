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
	return binary.LittleEndian.Uint64((*[8]byte)(from(text, offset))[:])
}

// wholeByEnds is the length up to which texts with the same length and ends are equal.
const wholeByEnds = 16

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

// unlike is zero if a text with these ends is the same.
func (s *spelling) unlike(text string, head, tail uint64) uint64 {
	difference := (head ^ s.head) | (tail ^ s.tail) | uint64(len(text)^len(s.text))
	if difference == 0 && len(text) > wholeByEnds && text != s.text {
		return 1
	}
	return difference
}

// unlikeLong is zero if two texts of one length, which is at least eight bytes, are equal.
func unlikeLong(a, b string) uint64 {
	x, y := unsafe.Pointer(unsafe.StringData(a)), unsafe.Pointer(unsafe.StringData(b))
	difference := binary.LittleEndian.Uint64((*[8]byte)(x)[:]) ^ binary.LittleEndian.Uint64((*[8]byte)(y)[:])
	for n := len(a) - 8; n > 0; n -= 8 {
		difference |= binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(x, n))[:]) ^ binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(y, n))[:])
	}
	return difference
}
