package ledger

import (
	"unsafe"

	"github.com/workledger/workledger/internal/prefault"
)

// ref is a position in a slab. Zero is none.
type ref uint32

// slabPage makes the pages of each type fill whole 8 KiB pages of the heap.
const slabPage = 1024

// slab holds values in pages that never move, so pointers into it stay good, and that the garbage
// collector need not scan when T has no pointers.
type slab[T any] struct {
	pages []*[slabPage]T
	freed []ref
	last  ref
	// Each value in use adds charge to meter.
	meter  *int64
	charge int64
}

// at does its own arithmetic, since the check of a page for nil would read its first bytes.
func (s *slab[T]) at(r ref) *T {
	var value T
	return (*T)(unsafe.Add(unsafe.Pointer(s.pages[r/slabPage]), uintptr(r%slabPage)*unsafe.Sizeof(value)))
}

// alloc returns a zeroed value.
func (s *slab[T]) alloc() (ref, *T) {
	*s.meter += s.charge
	if n := len(s.freed); n > 0 {
		r := s.freed[n-1]
		s.freed = s.freed[:n-1]
		return r, s.at(r)
	}
	s.last++
	if int(s.last/slabPage) == len(s.pages) {
		s.addPage()
	}
	return s.last, s.at(s.last)
}

func (s *slab[T]) addPage() {
	page := new([slabPage]T)
	prefault.Slice(page[:])
	s.pages = append(s.pages, page)
}

func (s *slab[T]) free(r ref) {
	var zero T
	*s.at(r) = zero
	*s.meter -= s.charge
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
