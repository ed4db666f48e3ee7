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
	// likely may be a consumer's message, and must be compared whole. entry is nil if there is none.
	likely ref
	entry  *entry
}

// search is one that the observation with a number will make for its message.
type search struct {
	in     *index
	bucket *bucket
	hash   uint64
	number int
}

// expect readies the ledger for the observations that it applies next. It changes no result.
func (l *Ledger) expect(block []evidence.Observation, expected *[BlockLength]expectation) {
	manyQueues := l.bindings.Len() > fewBindings
	if manyQueues {
		l.fetchBindings(block)
	}
	var room [BlockLength]search
	searches := l.fetchBuckets(block, expected, &room)
	l.guessAgain(block, l.guess(searches, expected), expected)

	sum, found := l.readAhead, expected[:len(block)]
	for i := range found {
		if e := found[i].entry; e != nil {
			sum += e.fetch()
		}
	}
	for i := range found {
		if e := found[i].entry; e != nil && e.progress != 0 {
			sum += uint32(l.progress.at(e.progress).phase)
		}
	}
	// Slots that were freed may lie scattered.
	for _, r := range l.entries.next(len(block) - len(searches)) {
		sum += l.entries.at(r).fetch()
	}
	for _, r := range l.progress.next(len(searches)) {
		sum += uint32(l.progress.at(r).phase)
	}
	if l.readAhead = sum; manyQueues {
		l.fetchQueues(found)
	}
}

// fetch reads both ends of an entry, which lies across two cache lines.
func (e *entry) fetch() uint32 { return uint32(e.creation.Trace.Low) + uint32(e.flags) }

// fetchBuckets reads what the indexes and span caches hold for a block, and returns the consumers' searches.
func (l *Ledger) fetchBuckets(block []evidence.Observation, expected *[BlockLength]expectation, searches *[BlockLength]search) []search {
	// lines are cache lines, up to four for each observation.
	var lines [4*BlockLength + 4]*uint32
	block = block[:min(len(block), BlockLength)]
	n, searched := uint(0), uint(0)
	for i := range block {
		o := &block[i]
		b := l.bindings.Get(quickmap.Address(o.Source))
		expected[i].binding = b
		in, hash := &l.byID, uint64(0)
		switch {
		case o.ID.IsZero() || b == nil || b.scope == nil:
			in, hash = &l.byContext, l.hashContext(likelyCreation(o))
		case o.ID.Form == evidence.LongForm:
			hash = l.hashLong(o.ID.Long, b.scope.id)
		default:
			hash = l.hash(o.ID.Packed, uint64(b.scope.id))
		}
		next, first := (*[4]*uint32)(lines[n%(4*BlockLength):]), in.first(hash)
		if next[0] = &first.slots[0]; o.Kind == evidence.Accepted {
			next[1], n = &l.byContext.first(l.hashContext(creationOfSend(o))).slots[0], n+2
			if !o.Parent.IsZero() {
				next[2], next[3], n = l.deliveries.line(o.Parent), l.sends.line(o.Parent), n+2
			}
			continue
		}
		searches[searched%BlockLength], searched = search{in, first, hash, i}, searched+1
		switch {
		case o.ID.IsZero():
			next[1], next[2], next[3], n = l.deliveries.line(o.Parent), l.deliveries.line(o.Self.Span), l.deliveries.line(o.Link.Span), n+4
		case o.Kind == evidence.Settled:
			n++
		default:
			next[1], next[2], n = l.deliveries.line(o.Parent), l.deliveries.line(o.Self.Span), n+3
		}
	}
	sum := l.readAhead
	for _, line := range lines[:n] {
		sum += *line
	}
	l.readAhead = sum
	return searches[:searched]
}

func likelyCreation(o *evidence.Observation) evidence.Context {
	if o.Link.IsZero() {
		return o.ParentContext()
	}
	return o.Link
}

// guessAgain takes the searches that failed to the next bucket, or else to the context. Where producers give
// no id, a consumer's is never found.
func (l *Ledger) guessAgain(block []evidence.Observation, failed []search, expected *[BlockLength]expectation) {
	again := failed[:0]
	for _, s := range failed {
		switch {
		case s.bucket.mayHaveBeenPassedBy(s.hash):
			s.bucket = &s.in.buckets[s.in.after(s.in.home(s.hash))]
		case s.in == &l.byID:
			s.in, s.hash = &l.byContext, l.hashContext(likelyCreation(&block[s.number]))
			s.bucket = s.in.first(s.hash)
		default:
			continue
		}
		again = append(again, s)
	}
	sum := l.readAhead
	for _, s := range again {
		sum += s.bucket.slots[0]
	}
	l.readAhead = sum
	l.guess(again, expected)
}

// guess notes the likeliest entry for each search, and returns the searches that have none, in their place.
func (l *Ledger) guess(searches []search, expected *[BlockLength]expectation) (failed []search) {
	n := 0
	for i := range searches {
		s := &searches[i]
		if set := s.bucket.having(tagOf(s.hash)); set != 0 {
			if r := s.bucket.slots[firstSlot(set)] ^ s.in.value(s.hash, 0); r <= s.in.refMask {
				x := &expected[uint(s.number)%BlockLength]
				x.likely, x.entry = ref(r), l.entries.at(ref(r))
				continue
			}
		}
		searches[n], n = *s, n+1
	}
	return searches[:n]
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
		buckets = append(buckets, l.byID.first(l.hashName(&e.name)), l.byContext.first(l.hashContext(e.creation)))
	}
	for _, b := range buckets {
		sum += b.slots[0]
	}
	l.readAhead = sum
}
