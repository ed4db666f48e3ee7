package profile

import "math/bits"

// lookup is a fixed map from non-empty text, built for a stream in which most texts are not in it.
type lookup[T any] struct {
	// lengths has, for each first byte, a bit for each length (modulo 64) that some entry has.
	lengths [256]uint64
	// cells use open addressing, with room at the end so that a search never wraps.
	cells []lookupCell[T]
	shift uint8
}

type lookupCell[T any] struct {
	text  string
	value T
}

func newLookup[T any](entries map[string]T) *lookup[T] {
	size := bits.Len(uint(8 * len(entries)))
	l := &lookup[T]{cells: make([]lookupCell[T], 1<<size+len(entries)), shift: uint8(32 - size)}
	for text, value := range entries {
		l.lengths[text[0]] |= 1 << (len(text) & 63)
		at := home(text, l.shift)
		for l.cells[at].text != "" {
			at++
		}
		l.cells[at] = lookupCell[T]{text, value}
	}
	return l
}

// home hashes the length and three bytes. Names share their beginnings, so the bytes are later ones.
func home(text string, shift uint8) uint32 {
	n := uint(len(text))
	mixed := uint32(n) | uint32(text[n-1])<<8 | uint32(text[n/2])<<16 | uint32(text[n*3/4])<<24
	return mixed * 0x9e3779b1 >> (shift & 31)
}

// mayHave turns most absent texts away. It is apart from find so that it is inlined.
func (l *lookup[T]) mayHave(text string) bool {
	return text != "" && l.lengths[text[0]]&(1<<(len(text)&63)) != 0
}

// find returns the value of text that mayHave let through, or zero.
func (l *lookup[T]) find(text string) T {
	for at := home(text, l.shift); ; at++ {
		if cell := &l.cells[at]; cell.text == text || cell.text == "" {
			return cell.value
		}
	}
}
