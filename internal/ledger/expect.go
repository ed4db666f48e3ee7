package ledger

import (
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

// search is one that the observation with a number will make for its message.
type search struct {
	in     *index
	hash   uint64
	number int
}

// expect readies the ledger for the observations that it applies next. It changes no result.
func (l *Ledger) expect(block []evidence.Observation, expected *[BlockLength]expectation) {
	var room [BlockLength]search
	searches := l.fetchBuckets(block, expected, &room)
	l.guessByContext(block, l.guess(searches, expected), expected)

	sum, found := l.readAhead, expected[:len(block)]
	for i := range found {
		sum += found[i].entry.fetch()
	}
	for i := range found {
		if r := found[i].entry.progress; r != 0 {
			sum += uint32(l.progress.at(r).phase)
		}
	}
	// Slots that were freed may lie scattered.
	for _, r := range l.entries.next(len(block) - len(searches)) {
		sum += l.entries.at(r).fetch()
	}
	for _, r := range l.progress.next(len(searches)) {
		sum += uint32(l.progress.at(r).phase)
	}
	l.readAhead = sum
}

// fetch reads both ends of an entry, which lies across two cache lines.
func (e *entry) fetch() uint32 { return uint32(e.creation.Trace[0]) + uint32(e.flags) }

// fetchBuckets reads what the indexes and span caches hold for a block, and returns the consumers' searches.
func (l *Ledger) fetchBuckets(block []evidence.Observation, expected *[BlockLength]expectation, searches *[BlockLength]search) []search {
	// lines are cache lines, up to four for each observation.
	var lines [4 * BlockLength]*uint32
	block = block[:min(len(block), BlockLength)]
	n, searched, none := 0, 0, l.entries.at(0)
	for i := range block {
		o := &block[i]
		b := l.bindings.Get(quickmap.Address(o.Source))
		expected[i] = expectation{binding: b, entry: none}
		in, packed, rest := &l.byContext, (*[16]byte)(&o.Self.Trace), spanWord(o.Parent)
		if !o.ID.IsZero() && b != nil && b.scope != nil {
			in, packed, rest = &l.byID, &o.ID.Packed, uint64(b.scope.id)
			if o.ID.Form == evidence.LongForm {
				rest += l.digest(o.ID.Long)
			}
		} else if !o.Link.IsZero() {
			packed, rest = (*[16]byte)(&o.Link.Trace), spanWord(o.Link.Span)
		}
		hash := l.hash(packed, rest)
		next := (*[4]*uint32)(lines[n:])
		next[0] = &in.first(hash).slots[0]
		switch {
		case o.Kind == evidence.Accepted:
			next[1], n = &l.byContext.first(l.hashContext(creationOfSend(o))).slots[0], n+2
			if !o.Parent.IsZero() {
				next[2], next[3], n = l.deliveries.line(o.Parent), l.sends.line(o.Parent), n+2
			}
			continue
		case o.ID.IsZero():
			next[1], next[2], next[3], n = l.deliveries.line(o.Parent), l.deliveries.line(o.Self.Span), l.deliveries.line(o.Link.Span), n+4
		case o.Kind == evidence.Settled:
			n++
		default:
			next[1], next[2], n = l.deliveries.line(o.Parent), l.deliveries.line(o.Self.Span), n+3
		}
		searches[searched], searched = search{in, hash, i}, searched+1
	}
	sum := l.readAhead
	for _, line := range lines[:n] {
		sum += *line
	}
	l.readAhead = sum
	return searches[:searched]
}

// guessByContext takes the searches that failed. Where producers give no id, a consumer's is never found.
func (l *Ledger) guessByContext(block []evidence.Observation, failed []search, expected *[BlockLength]expectation) {
	again := failed[:0]
	for _, s := range failed {
		if o := &block[s.number]; s.in == &l.byID {
			context := o.Link
			if context.IsZero() {
				context = o.ParentContext()
			}
			again = append(again, search{&l.byContext, l.hashContext(&context), s.number})
		}
	}
	sum := l.readAhead
	for _, s := range again {
		sum += s.in.first(s.hash).slots[0]
	}
	l.readAhead = sum
	l.guess(again, expected)
}

// guess notes the likeliest entry for each search, and returns the searches that have none, in their place.
func (l *Ledger) guess(searches []search, expected *[BlockLength]expectation) (failed []search) {
	failed = searches[:0]
	for _, s := range searches {
		first := s.in.first(s.hash)
		if set := first.having(tagOf(s.hash)); set != 0 {
			if r := first.slots[firstSlot(set)] ^ s.in.value(s.hash, 0); r <= s.in.refMask {
				expected[s.number].likely, expected[s.number].entry = ref(r), l.entries.at(ref(r))
				continue
			}
		}
		failed = append(failed, s)
	}
	return failed
}

// fetchEntries reads entries and their progress ahead. It is safe beside other readers.
func (l *Ledger) fetchEntries(refs []ref) (sum uint32) {
	for _, r := range refs {
		sum += l.entries.at(r).fetch()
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
