package evidence

import (
	"math/bits"
	"sync"

	"github.com/workledger/workledger/internal/prefault"
)

// buffers holds the memory of released batches, in eight sizes for each doubling up to maxPooledBytes.
var buffers [8 * 23]sync.Pool

const maxPooledBytes = 4 << 20

// sizeClass rounds a size up, and returns its place in buffers.
func sizeClass(size int) (rounded, class int) {
	shift := max(bits.Len(uint(size-1))-4, 4)
	steps := (size-1)>>shift + 1
	return steps << shift, 8*shift + steps - 32
}

// newBuffer returns an empty buffer with room for size bytes, which is more than zero.
func newBuffer(size int) *[]byte {
	if size <= maxPooledBytes {
		var class int
		size, class = sizeClass(size)
		if buffer, found := buffers[class].Get().(*[]byte); found {
			return buffer
		}
	}
	buffer := make([]byte, 0, size)
	prefault.Slice(buffer)
	return &buffer
}

// Release lets a later batch use this one's memory. Nothing may read it, or a snapshot page from it, afterwards.
func (b *Batch) Release() {
	if b.buffer != nil && cap(*b.buffer) <= maxPooledBytes {
		_, class := sizeClass(cap(*b.buffer))
		buffers[class].Put(b.buffer)
	}
	*b = Batch{}
}
