package prefault

import "golang.org/x/sys/unix"

// A kernel that refuses gives the pages one by one, as they are used.
func populate(pages []byte) { _ = unix.Madvise(pages, unix.MADV_POPULATE_WRITE) }
