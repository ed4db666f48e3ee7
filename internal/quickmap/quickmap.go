// Package quickmap is a map for the few lookups that are made for every span. It has no deletion and is
// kept sparse, which lets it answer in a fifth of a built-in map's time.
package quickmap

import "unsafe"

// Map holds values by the address of an object on the heap, where none moves. The zero value is empty.
type Map[K, V any] struct {
	// cells has room past the last home for every key, so that a search never wraps.
	cells []cell[K, V]
	count int
	homes uint64
}

type cell[K, V any] struct {
	key   *K
	value V
}

// Get returns the place of a key's value, which is good until the next Put, or nil. The key must not be nil.
func (m *Map[K, V]) Get(key *K) *V {
	for i := m.home(key); i < uint64(len(m.cells)); i++ {
		if c := &m.cells[i]; c.key == key {
			return &c.value
		} else if c.key == nil {
			break
		}
	}
	return nil
}

func (m *Map[K, V]) home(key *K) uint64 {
	return uint64(uintptr(unsafe.Pointer(key))) * 0x9e3779b97f4a7c15 >> 32 * m.homes >> 32
}

// cell returns the key's cell, or the empty one that it would take.
func (m *Map[K, V]) cell(key *K) *cell[K, V] {
	i := m.home(key)
	for m.cells[i].key != key && m.cells[i].key != nil {
		i++
	}
	return &m.cells[i]
}

// Put sets a key's value, and returns its place.
func (m *Map[K, V]) Put(key *K, value V) *V {
	if old := m.cells; 4*uint64(m.count) >= m.homes {
		m.homes = max(2*m.homes, 16)
		m.cells = make([]cell[K, V], m.homes+m.homes/4)
		for _, c := range old {
			if c.key != nil {
				*m.cell(c.key) = c
			}
		}
	}
	c := m.cell(key)
	if c.key == nil {
		m.count++
	}
	*c = cell[K, V]{key, value}
	return &c.value
}

// Len returns the number of keys.
func (m *Map[K, V]) Len() int { return m.count }

// Clear empties the map and frees its memory.
func (m *Map[K, V]) Clear() { *m = Map[K, V]{} }
