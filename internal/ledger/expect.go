package ledger

import (
	"hash/maphash"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/quickmap"
)

// Memory that is not in the processor's cache takes about 100 ns to read, but dozens of such reads
// overlap if none waits for another. So what is about to be needed is read once ahead, and the values
// go into a sum that only keeps the compiler from dropping the reads.

// BlockLength is the most observations that Apply takes at once.
const BlockLength = 128

// expectation is what reading ahead found for one observation. Either part may be absent.
type expectation struct {
	binding *binding
	// likely may be its message, and must be compared whole.
	likely ref
}

// expect readies the ledger for the observations that it applies next. It changes no result.
func (l *Ledger) expect(block []evidence.Observation) {
	// lines are the cache lines that will be searched: up to four for each observation.
	var lines [4 * BlockLength]*uint32
	var searches [BlockLength]struct {
		first *bucket
		hash  uint64
		in    *index
	}
	n, expected := 0, l.expected[:len(block)]
	for i := range expected {
		o := &block[i]
		b := l.bindings.Get(quickmap.Address(o.Source))
		expected[i] = expectation{binding: b}
		in, packed, rest := &l.byContext, (*[16]byte)(&o.Self.Trace), spanWord(o.Parent)
		if b != nil && b.scope != nil && !o.ID.IsZero() {
			in, packed, rest = &l.byID, &o.ID.Packed, uint64(b.scope.id)
			if o.ID.Form == evidence.LongForm {
				rest += maphash.String(l.seed, o.ID.Long)
			}
		} else if !o.Link.IsZero() {
			packed, rest = (*[16]byte)(&o.Link.Trace), spanWord(o.Link.Span)
		}
		hash := l.hash(packed, rest)
		first := in.first(hash)
		next := (*[4]*uint32)(lines[n:])
		next[0] = &first.slots[0]
		switch o.Kind {
		case evidence.Accepted:
			next[1], n = &l.byContext.first(l.hashContext(creationOfSend(o))).slots[0], n+2
			if !o.Parent.IsZero() {
				next[2], next[3], n = l.deliveries.line(o.Parent), l.sends.line(o.Parent), n+2
			}
			continue
		case evidence.Settled:
			n++
		default:
			next[1], next[2], n = l.deliveries.line(o.Parent), l.deliveries.line(o.Self.Span), n+3
		}
		searches[i].first, searches[i].hash, searches[i].in = first, hash, in
	}
	sum := l.readAhead
	for _, line := range lines[:n] {
		sum += *line
	}
	var found [BlockLength]ref
	n = 0
	for i := range expected {
		if s := &searches[i]; s.first != nil {
			if set := s.first.having(tagOf(s.hash)); set != 0 {
				if r := s.first.slots[firstSlot(set)] ^ s.in.value(s.hash, 0); r <= s.in.refMask {
					expected[i].likely, found[n], n = ref(r), ref(r), n+1
				}
			}
		}
	}
	l.readAhead = sum + l.fetchEntries(found[:n])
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
