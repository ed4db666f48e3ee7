// Package quickmap is a map for the few lookups that are made for every span. It has no deletion and is
// kept sparse, which lets it answer in a fifth of a built-in map's time.
package quickmap

import (
	"math/bits"
	"unsafe"
)

// Map holds pointers by number. The zero value is empty.
type Map[T any] struct {
	cells []cell[T]
	count int
	// shift leaves as many bits of a hash as number the cells.
	shift int
}

type cell[T any] struct {
	key   uint64
	value *T
}

// Address is a key for an object, which the value must keep alive. Objects on the heap never move.
func Address[T any](object *T) uint64 { return uint64(uintptr(unsafe.Pointer(object))) }

// Get returns a key's value, or nil.
func (m *Map[T]) Get(key uint64) *T {
	if m.count == 0 {
		return nil
	}
	return m.cell(key).value
}

// cell returns the key's cell, or the empty one that it would take.
func (m *Map[T]) cell(key uint64) *cell[T] {
	for i := int(key * 0x9e3779b97f4a7c15 >> (m.shift & 63)); ; i++ {
		if c := &m.cells[i&(len(m.cells)-1)]; c.key == key || c.value == nil {
			return c
		}
	}
}

// Put sets a key's value, which must not be nil.
func (m *Map[T]) Put(key uint64, value *T) {
	if old := m.cells; 4*m.count >= len(old) {
		m.cells = make([]cell[T], max(2*len(old), 16))
		m.shift = bits.LeadingZeros64(uint64(len(m.cells) - 1))
		for _, c := range old {
			if c.value != nil {
				*m.cell(c.key) = c
			}
		}
	}
	c := m.cell(key)
	if c.value == nil {
		m.count++
	}
	*c = cell[T]{key, value}
}

// Len returns the number of keys.
func (m *Map[T]) Len() int { return m.count }

// Clear empties the map and frees its memory.
func (m *Map[T]) Clear() { *m = Map[T]{} }
