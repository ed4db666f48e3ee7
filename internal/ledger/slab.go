package ledger

import "unsafe"

// ref is a position in a slab. Zero is none.
type ref uint32

// slabPage makes the pages of each type fill whole 8 KiB pages of the heap.
const slabPage = 1024

// slab holds values in pages that never move, so pointers into it stay good, and that the garbage
// collector need not scan when T has no pointers.
type slab[T any] struct {
	// pages are slices, since the check of a pointer for nil would read each page's first bytes.
	pages [][]T
	freed []ref
	last  ref
}

func (s *slab[T]) at(r ref) *T { return &s.pages[r/slabPage][r%slabPage] }

// alloc returns a zeroed value.
func (s *slab[T]) alloc() (ref, *T) {
	if n := len(s.freed); n > 0 {
		r := s.freed[n-1]
		s.freed = s.freed[:n-1]
		return r, s.at(r)
	}
	s.last++
	if int(s.last/slabPage) == len(s.pages) {
		s.pages = append(s.pages, make([]T, slabPage))
	}
	return s.last, s.at(s.last)
}

func (s *slab[T]) free(r ref) {
	var zero T
	*s.at(r) = zero
	s.freed = append(s.freed, r)
}

func (s *slab[T]) live() int64 { return int64(s.last) - int64(len(s.freed)) }

func (s *slab[T]) valueBytes() int64 {
	var zero T
	return int64(unsafe.Sizeof(zero))
}

func (s *slab[T]) heldBytes() int64 {
	return int64(len(s.pages))*slabPage*s.valueBytes() + 4*int64(cap(s.freed))
}
