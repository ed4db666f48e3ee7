package ledger

import (
	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/quickmap"
)

// Memory that is not in the processor's cache takes about 100 ns to read, but dozens of such reads
// overlap if none waits for another. So what is about to be needed is read once ahead, and the values
// go into a sum that only keeps the compiler from dropping the reads.

// BlockLength is the most observations that Apply takes at once.
const BlockLength = 64

// expectation is what reading ahead found for one observation. Either part may be absent.
type expectation struct {
	binding *binding
	// likely may be its message, and must be compared whole.
	likely ref
}

// expect readies the ledger for the observations that it applies next. It changes no result.
func (l *Ledger) expect(block []evidence.Observation) {
	// A send searches both indexes, and all else one of them. A search that is not made has the hash zero.
	var hashes [BlockLength]struct{ id, context uint64 }
	for i := range block {
		o, hash := &block[i], &hashes[i]
		b := l.bindings.Get(quickmap.Address(o.Source))
		l.expected[i] = expectation{binding: b}
		switch {
		case b == nil || b.scope == nil || o.ID.IsZero():
		case o.ID.Form == evidence.LongForm:
			hash.id = l.hashLong(o.ID.Long, b.scope.id)
		default:
			hash.id = l.hash(&o.ID.Packed, uint64(b.scope.id))
		}
		switch {
		case o.Kind == evidence.Accepted:
			hash.context = l.hashContext(creationOfSend(o))
		case hash.id != 0:
		case !o.Link.IsZero():
			hash.context = l.hashContext(&o.Link)
		default:
			hash.context = l.hash((*[16]byte)(&o.Self.Trace), spanWord(o.Parent))
		}
	}
	sum := l.readAhead
	for _, hash := range hashes[:len(block)] {
		sum += l.byID.first(hash.id).slots[0] + l.byContext.first(hash.context).slots[0]
	}
	found := make([]ref, 0, BlockLength)
	for i := range block {
		o, hash := &block[i], &hashes[i]
		if o.Kind == evidence.Accepted {
			if !o.Parent.IsZero() {
				sum += l.deliveries.touch(o.Parent) + l.sends.touch(o.Parent)
			}
			continue
		}
		if o.Kind != evidence.Settled {
			sum += l.deliveries.touch(o.Parent) + l.deliveries.touch(o.Self.Span)
		}
		in, key := &l.byID, hash.id
		if key == 0 {
			in, key = &l.byContext, hash.context
		}
		if r := in.guess(key); r != 0 {
			l.expected[i].likely, found = r, append(found, r)
		}
	}
	l.readAhead = sum + l.fetchEntries(found)
}

// fetchEntries reads entries and their progress ahead. It is safe beside other readers.
func (l *Ledger) fetchEntries(refs []ref) (sum uint32) {
	for _, r := range refs {
		e := l.entries.at(r)
		sum += uint32(e.creation.Trace[0]) + uint32(e.flags)
	}
	for _, r := range refs {
		sum += uint32(l.peekProgress(l.entries.at(r)).phase)
	}
	return sum
}

// expectRelease reads ahead what freeing these entries will need.
func (l *Ledger) expectRelease(refs []ref) {
	sum := l.readAhead + l.fetchEntries(refs)
	buckets := make([]*bucket, 0, 2*BlockLength)
	for _, r := range refs {
		e := l.entries.at(r)
		buckets = append(buckets, l.byID.first(l.hashName(&e.name)), l.byContext.first(l.hashContext(&e.creation)))
	}
	for _, b := range buckets {
		sum += b.slots[0]
	}
	l.readAhead = sum
}
