package evidence

import (
	"math/bits"
	"unsafe"
)

// SourceMap maps sources by pointer. It is asked for every observation, and answers in a quarter of
// a built-in map's time. The zero value is empty.
type SourceMap[T any] struct {
	cells []sourceCell[T]
	count int
}

type sourceCell[T any] struct {
	source *Source
	value  *T
}

func (m *SourceMap[T]) cell(s *Source) *sourceCell[T] {
	// The map's own pointer keeps a source on the heap, where its address never changes.
	i, _ := bits.Mul64(uint64(uintptr(unsafe.Pointer(s)))*0x9e3779b97f4a7c15, uint64(len(m.cells)))
	for m.cells[i].source != s && m.cells[i].source != nil {
		i = (i + 1) & uint64(len(m.cells)-1)
	}
	return &m.cells[i]
}

// Get returns a source's value, or nil.
func (m *SourceMap[T]) Get(s *Source) *T {
	if m.count == 0 {
		return nil
	}
	return m.cell(s).value
}

// Put adds a source that the map lacks.
func (m *SourceMap[T]) Put(s *Source, value *T) {
	if m.count++; 4*m.count > len(m.cells) {
		old := m.cells
		m.cells = make([]sourceCell[T], max(2*len(old), 16))
		for _, cell := range old {
			if cell.source != nil {
				*m.cell(cell.source) = cell
			}
		}
	}
	*m.cell(s) = sourceCell[T]{s, value}
}

// Len returns the number of sources.
func (m *SourceMap[T]) Len() int { return m.count }

// Clear empties the map.
func (m *SourceMap[T]) Clear() { *m = SourceMap[T]{} }
