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

// expectation is what reading ahead found for one observation.
type expectation struct {
	// binding is nil if there was none.
	binding *binding
	// likely may be a consumer's message, and must be compared whole. If it is zero, so is its entry.
	likely ref
	entry  *entry
}

// expect readies the ledger for the observations that it applies next. It changes no result.
func (l *Ledger) expect(block []evidence.Observation, expected *[BlockLength]expectation) {
	// lines are the cache lines that will be searched: up to four for each observation.
	var lines [4 * BlockLength]*uint32
	var searches [BlockLength]struct {
		in   *index
		hash uint64
	}
	block, n, none := block[:min(len(block), BlockLength)], 0, l.entries.at(0)
	for i := range block {
		o := &block[i]
		b := l.bindings.Get(quickmap.Address(o.Source))
		expected[i] = expectation{binding: b, entry: none}
		in, packed, rest := &l.byContext, (*[16]byte)(&o.Self.Trace), spanWord(o.Parent)
		if !o.ID.IsZero() && b != nil && b.scope != nil {
			in, packed, rest = &l.byID, &o.ID.Packed, uint64(b.scope.id)
			if o.ID.Form == evidence.LongForm {
				rest += maphash.String(l.seed, o.ID.Long)
			}
		} else if !o.Link.IsZero() {
			packed, rest = (*[16]byte)(&o.Link.Trace), spanWord(o.Link.Span)
		}
		hash := l.hash(packed, rest)
		next := (*[4]*uint32)(lines[n:])
		next[0] = &in.first(hash).slots[0]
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
		searches[i].in, searches[i].hash = in, hash
	}
	sum := l.readAhead
	for _, line := range lines[:n] {
		sum += *line
	}
	for i := range block {
		in, hash := searches[i].in, searches[i].hash
		if in == nil {
			continue
		}
		first := in.first(hash)
		if set := first.having(tagOf(hash)); set != 0 {
			if r := first.slots[firstSlot(set)] ^ in.value(hash, 0); r <= in.refMask {
				expected[i].likely, expected[i].entry = ref(r), l.entries.at(ref(r))
			}
		}
	}
	for i := range block {
		sum += uint32(expected[i].entry.creation.Trace[0]) + uint32(expected[i].entry.flags)
	}
	for i := range block {
		if r := expected[i].entry.progress; r != 0 {
			sum += uint32(l.progress.at(r).phase)
		}
	}
	l.readAhead = sum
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
