// Package prefault asks the kernel for all of a new slice's memory at once, which is cheaper than a page
// fault for each part of it. It is a hint, and changes no value.
package prefault

import (
	"os"
	"unsafe"
)

// minPages are worth a system call.
const minPages = 3

// Slice readies a slice up to its capacity.
func Slice[T any](values []T) {
	var value T
	start, page := unsafe.Pointer(unsafe.SliceData(values)), uintptr(os.Getpagesize())
	size, skip := uintptr(cap(values))*unsafe.Sizeof(value), -uintptr(start)%page
	if size >= skip+minPages*page {
		populate(unsafe.Slice((*byte)(start), size)[skip:])
	}
}
