package profile

import "math/bits"

// lookup is a fixed map from non-empty text, built for a stream in which most texts are not in it.
type lookup[T any] struct {
	sieve
	// cells use open addressing, with room at the end so that a search never wraps.
	cells []lookupCell[T]
	shift uint8
}

// sieve has, for each first byte and for each mix of two later ones, a bit for each length (modulo 64) that some entry has.
type sieve struct{ byFirst, byMix [256]uint64 }

type lookupCell[T any] struct {
	spelling
	value T
}

func newLookup[T any](entries map[string]T) *lookup[T] {
	size := bits.Len(uint(8 * len(entries)))
	l := &lookup[T]{cells: make([]lookupCell[T], 1<<size+len(entries)), shift: uint8(64 - size)}
	for text, value := range entries {
		l.byFirst[text[0]] |= 1 << (len(text) & 63)
		l.byMix[mixBytes(text)] |= 1 << (len(text) & 63)
		spelt := spell(text)
		at := l.home(spelt.tail, len(text))
		for l.cells[at].text != "" {
			at++
		}
		l.cells[at] = lookupCell[T]{spelt, value}
	}
	return l
}

// mixBytes is for text that is not empty.
func mixBytes(text string) byte {
	return *(*byte)(from(text, len(text)>>1)) + *(*byte)(from(text, len(text)-1))<<3
}

// home takes the tail, since names share their beginnings and not their ends.
func (l *lookup[T]) home(tail uint64, length int) uint64 {
	return (tail + uint64(length)) * 0x9e3779b97f4a7c15 >> (l.shift & 63)
}

// mayHave turns most absent texts away, of those that are not empty. It is apart from find so that it is inlined.
func (s *sieve) mayHave(text string) bool { return s.byFirst[text[0]]&(1<<(len(text)&63)) != 0 }

// isLikely turns away nearly all the rest.
func (s *sieve) isLikely(text string) bool { return s.byMix[mixBytes(text)]&(1<<(len(text)&63)) != 0 }

// find returns the value of a text that is not empty, or zero.
func (l *lookup[T]) find(text string) T {
	head, tail := ends(text)
	for at := l.home(tail, len(text)); ; at++ {
		if cell := &l.cells[at]; len(cell.text) == len(text) && cell.unlike(text, head, tail) == 0 || cell.text == "" {
			return cell.value
		}
	}
}
