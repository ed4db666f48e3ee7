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

// search is how the observation with a number will look for its message.
type search struct {
	first   *bucket
	hash    uint64
	refMask uint32
	number  uint8
}

// expect readies the ledger for the observations that it applies next. It changes no result.
func (l *Ledger) expect(block []evidence.Observation) {
	// lines are the cache lines that will be searched, and searches the one for each consumer's message.
	lines := make([]*uint32, 0, 4*BlockLength)
	searches := make([]search, 0, BlockLength)
	for i := range block {
		o := &block[i]
		b := l.bindings.Get(quickmap.Address(o.Source))
		l.expected[i] = expectation{binding: b}
		in, hash := &l.byID, uint64(0)
		switch {
		case b != nil && b.scope != nil && o.ID.Form == evidence.LongForm:
			hash = l.hashLong(o.ID.Long, b.scope.id)
		case b != nil && b.scope != nil && !o.ID.IsZero():
			hash = l.hash(&o.ID.Packed, uint64(b.scope.id))
		case !o.Link.IsZero():
			in, hash = &l.byContext, l.hashContext(&o.Link)
		default:
			in, hash = &l.byContext, l.hash((*[16]byte)(&o.Self.Trace), spanWord(o.Parent))
		}
		first := in.first(hash)
		lines = append(lines, &first.slots[0])
		if o.Kind == evidence.Accepted {
			lines = append(lines, &l.byContext.first(l.hashContext(creationOfSend(o))).slots[0])
			if !o.Parent.IsZero() {
				lines = append(lines, l.deliveries.line(o.Parent), l.sends.line(o.Parent))
			}
			continue
		}
		if o.Kind != evidence.Settled {
			lines = append(lines, l.deliveries.line(o.Parent), l.deliveries.line(o.Self.Span))
		}
		searches = append(searches, search{first, hash, in.refMask, uint8(i)})
	}
	sum := l.readAhead
	for _, line := range lines {
		sum += *line
	}
	found := make([]ref, 0, BlockLength)
	for _, s := range searches {
		if set := s.first.having(tagOf(s.hash)); set != 0 {
			r := ref(s.first.slots[firstSlot(set)] & s.refMask)
			l.expected[s.number].likely, found = r, append(found, r)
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
