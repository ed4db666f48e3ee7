package ledger

import (
	"encoding/binary"
	"iter"
	"math"
	"math/bits"
	"unsafe"

	"github.com/workledger/workledger/internal/prefault"
)

// index finds slab positions by hash, nearly always within one cache line. It only proposes
// candidates; the caller compares whole keys.
type index struct {
	// The high half of a hash picks its bucket. Their number is a power of two, and the last lies at lastOffset.
	buckets    []bucket
	lastOffset uint64
	// refMask leaves the spare high bits of a slot to a part of the hash.
	refMask uint32
	live    int
	// Up to spareBytes, a table grows by the factor that leap gives, which spares most of the work of rebuilding.
	spareBytes int64
	leap       func() int64
	// readAhead is a sum like that of expect.
	readAhead uint32
	// members appends those among a stretch of the slab's positions, for a rebuild.
	members func(list []member, from, through ref) []member
}

type member struct {
	hash uint64
	r    ref
}

// bucket fills a cache line.
type bucket struct {
	// tags hold a byte of each slot's hash, or zero for a free slot.
	tags [bucketSlots]uint8
	// The first used slots are taken. passed counts the members that found the bucket full and went on,
	// and passers has a bit for each of them, or of others that came while there were any.
	used, passed uint8
	passers      uint16
	slots        [bucketSlots]uint32
}

const (
	bucketSlots = 12
	// bucketShift is the logarithm of a bucket's size.
	bucketShift = 6
	// bucketLoad is the mean number of members at which the table grows.
	bucketLoad = 10
	// stuck is a count in passed that has overflowed, and stays until a rebuild.
	stuck = math.MaxUint8
)

// The arithmetic in first relies on this size.
var _ [1 << bucketShift]byte = [unsafe.Sizeof(bucket{})]byte{}

// tagOf avoids 1 as well as 0, since having may take a tag for the one that differs in its lowest bit.
func tagOf(hash uint64) uint64 { return max(hash&0xff, 2) }

func passerBit(hash uint64) uint16 { return 1 << (hash >> 8 & 15) }

func (b *bucket) mayHaveBeenPassedBy(hash uint64) bool { return b.passers&passerBit(hash) != 0 }

// having returns a set of the slots with a tag, and perhaps others after the first. firstSlot reads it.
func (b *bucket) having(tag uint64) uint64 {
	const ones = 0x0101010101010101
	low, high := binary.LittleEndian.Uint64(b.tags[:])^tag*ones, binary.LittleEndian.Uint32(b.tags[8:])^uint32(tag*ones)
	return (low-ones)&^low&(ones<<7)>>4 | uint64((high-ones>>32)&^high&0x80808080)
}

func firstSlot(set uint64) int {
	bit := bits.TrailingZeros64(set)
	return bit>>3 | bit&4<<1
}

func (x *index) home(hash uint64) int { return int(hash>>32) & (len(x.buckets) - 1) }

func (x *index) after(i int) int { return (i + 1) & (len(x.buckets) - 1) }

// first returns the bucket at home. It does its own arithmetic, since the compiler cannot see that this is in range.
func (x *index) first(hash uint64) *bucket {
	return (*bucket)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(x.buckets)), hash>>(32-bucketShift)&x.lastOffset))
}

func (x *index) line(hash uint64) *uint32 { return &x.first(hash).slots[0] }

func (x *index) value(hash uint64, r ref) uint32 { return uint32(hash)&^x.refMask | uint32(r) }

// lacks reports whether a search that begins here has certainly no candidate.
func (b *bucket) lacks(hash uint64) bool {
	return b.having(tagOf(hash))|uint64(b.passers&passerBit(hash)) == 0
}

func (x *index) candidates(hash uint64) iter.Seq[ref] {
	return func(yield func(ref) bool) {
		home := x.home(hash)
		for i := home; ; {
			b := &x.buckets[i]
			for set := b.having(tagOf(hash)); set != 0; set &= set - 1 {
				if r := b.slots[firstSlot(set)] ^ x.value(hash, 0); r <= x.refMask && !yield(ref(r)) {
					return
				}
			}
			if i = x.after(i); !b.mayHaveBeenPassedBy(hash) || i == home {
				return
			}
		}
	}
}

// insert adds a position that members does not give yet. last is the slab's highest position.
func (x *index) insert(hash uint64, r, last ref) {
	b := x.first(hash)
	if b.used >= bucketSlots || x.isFull() || uint32(r) > x.refMask {
		b = x.findRoom(hash, r, last)
	}
	x.live++
	slot := b.used
	b.tags[slot], b.slots[slot], b.used = uint8(tagOf(hash)), x.value(hash, r), slot+1
}

// findRoom returns a bucket with a free slot.
func (x *index) findRoom(hash uint64, r, last ref) *bucket {
	if x.isFull() || uint32(r) > x.refMask {
		x.grow(last)
	}
	for i := x.home(hash); ; i = x.after(i) {
		b := &x.buckets[i]
		if b.used < bucketSlots {
			return b
		}
		if b.passers |= passerBit(hash); b.passed != stuck {
			b.passed++
		}
	}
}

func (x *index) isFull() bool { return x.live >= len(x.buckets)*bucketLoad }

func (x *index) grow(last ref) {
	n := x.live + 1
	if x.isFull() {
		for size, most := 4*x.heldBytes(), min(x.spareBytes, x.leap()*x.heldBytes()); size <= most; size *= 2 {
			n *= 2
		}
	}
	x.rebuild(n, last)
}

// rebuild sizes the table for n members, and fills it from the slab.
func (x *index) rebuild(n int, last ref) {
	size := max(bits.Len(uint(n/bucketLoad)), 1)
	x.buckets, x.lastOffset = make([]bucket, 1<<size), (1<<size-1)<<bucketShift
	prefault.Slice(x.buckets)
	x.refMask = uint32(1<<min(max(bits.Len32(uint32(last))+2, size+4), 32) - 1)
	x.live = 0
	const stretch = 128
	block := make([]member, 0, stretch)
	for from := ref(1); from <= last; from += stretch {
		block = x.members(block[:0], from, min(from+stretch-1, last))
		sum := x.readAhead
		for _, m := range block {
			sum += x.first(m.hash).slots[0]
		}
		x.readAhead = sum
		for _, m := range block {
			x.insert(m.hash, m.r, last)
		}
	}
}

func (x *index) remove(hash uint64, r ref) {
	home := x.home(hash)
	for i := home; ; {
		b := &x.buckets[i]
		for set := b.having(tagOf(hash)); set != 0; set &= set - 1 {
			if slot := firstSlot(set); b.slots[slot] == x.value(hash, r) {
				b.used--
				b.tags[slot], b.slots[slot] = b.tags[b.used], b.slots[b.used]
				b.tags[b.used] = 0
				x.live--
				for ; home != i; home = x.after(home) {
					x.buckets[home].forgetPasser()
				}
				return
			}
		}
		if i = x.after(i); !b.mayHaveBeenPassedBy(hash) || i == home {
			return
		}
	}
}

func (b *bucket) forgetPasser() {
	if b.passed != stuck {
		b.passed--
	}
	if b.passed == 0 {
		b.passers = 0
	}
}

func (x *index) heldBytes() int64 { return int64(len(x.buckets)) * int64(unsafe.Sizeof(bucket{})) }
