package ledger

import (
	"iter"
	"math/bits"
)

// index finds slab positions by hash, at four bytes a slot: the position, and in the spare high bits
// a part of the hash. It only proposes candidates; the caller compares whole keys.
type index struct {
	slots      []uint32
	refMask    uint32
	used, live int
	// readAhead is a sum like that of expect.
	readAhead uint32
	// members yields all that is in the index, from the slab, for a rebuild.
	members iter.Seq2[uint64, ref]
}

const (
	emptySlot   = 0
	removedSlot = ^uint32(0)
)

func (x *index) home(hash uint64) int {
	slot, _ := bits.Mul64(hash, uint64(len(x.slots)))
	return int(slot)
}

// touch reads the slots that most searches for a hash stay within.
func (x *index) touch(hash uint64) uint32 {
	if x.live == 0 {
		return 0
	}
	home := x.home(hash)
	return x.slots[home] + x.slots[min(home+8, len(x.slots)-1)]
}

func (x *index) after(slot int) int {
	if slot++; slot == len(x.slots) {
		return 0
	}
	return slot
}

func (x *index) value(hash uint64, r ref) uint32 { return uint32(hash)&^x.refMask | uint32(r) }

func (x *index) candidates(hash uint64) iter.Seq[ref] {
	return func(yield func(ref) bool) {
		if x.live == 0 {
			return
		}
		for i := x.home(hash); x.slots[i] != emptySlot; i = x.after(i) {
			slot := x.slots[i]
			if (slot^uint32(hash))&^x.refMask == 0 && slot != removedSlot && !yield(ref(slot&x.refMask)) {
				return
			}
		}
	}
}

// insert adds a position that members does not yield yet. last is the slab's highest position.
func (x *index) insert(hash uint64, r, last ref) {
	if x.used*5 >= len(x.slots)*4 || uint32(r) >= x.refMask {
		x.rebuild(x.live, last)
	}
	x.place(hash, r)
}

func (x *index) place(hash uint64, r ref) {
	i := x.home(hash)
	for x.slots[i] != emptySlot && x.slots[i] != removedSlot {
		i = x.after(i)
	}
	if x.slots[i] == emptySlot {
		x.used++
	}
	x.slots[i] = x.value(hash, r)
	x.live++
}

// rebuild sizes the table for n members. Its floor keeps the scan of the slab rare for a small index.
func (x *index) rebuild(n int, last ref) {
	x.slots = make([]uint32, max(n*9/4, int(last)/4, 64))
	x.refMask = uint32(1<<min(bits.Len32(uint32(last))+2, 32) - 1)
	x.used, x.live = 0, 0
	type member struct {
		hash uint64
		r    ref
	}
	block := make([]member, 0, 128)
	placeBlock := func() {
		for _, m := range block {
			x.readAhead += x.slots[x.home(m.hash)]
		}
		for _, m := range block {
			x.place(m.hash, m.r)
		}
		block = block[:0]
	}
	for hash, r := range x.members {
		if block = append(block, member{hash, r}); len(block) == cap(block) {
			placeBlock()
		}
	}
	placeBlock()
}

func (x *index) remove(hash uint64, r ref) {
	for i := x.home(hash); x.slots[i] != emptySlot; i = x.after(i) {
		if x.slots[i] != x.value(hash, r) {
			continue
		}
		x.slots[i] = removedSlot
		if x.slots[x.after(i)] == emptySlot {
			x.slots[i] = emptySlot
			x.used--
		}
		x.live--
		return
	}
}
