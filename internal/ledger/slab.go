package ledger

import (
	"math/bits"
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
	// tidied is how many of freed tidy has seen.
	tidied int
	last   ref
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
		s.freed, s.tidied = s.freed[:n-1], min(s.tidied, n-1)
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

// tidy lets the positions freed since its last call be taken in ascending order. Work that comes together
// then lies together, as it does in new pages. It waits until there are enough to pay for the sweep.
func (s *slab[T]) tidy() {
	recent := s.freed[s.tidied:]
	if len(recent) < max(slabPage, int(s.last)/1024) {
		return
	}
	set := make([]uint64, s.last/64+1)
	for _, r := range recent {
		set[r/64] |= 1 << (r % 64)
	}
	for i, word := range set {
		for ; word != 0; word &= word - 1 {
			recent[len(recent)-1] = ref(64*i + bits.TrailingZeros64(word))
			recent = recent[:len(recent)-1]
		}
	}
	s.tidied = len(s.freed)
}

// next returns the freed positions that the next n allocations take.
func (s *slab[T]) next(n int) []ref { return s.freed[max(len(s.freed)-n, 0):] }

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
