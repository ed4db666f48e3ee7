package ledger

import "github.com/workledger/workledger/internal/evidence"

// Memory that is not in the processor's cache takes about 100 ns to read, but dozens of such reads
// overlap if none waits for another. So what is about to be needed is read once ahead, and the values
// go into a sum that only keeps the compiler from dropping the reads.

// BlockLength is the most observations that Apply takes at once.
const BlockLength = 128

// expectation is what reading ahead found for one observation.
type expectation struct {
	// binding is nil unless the observation is about a message and its scope is known.
	binding *binding
	// hashes are set for a send that has a binding.
	hashes
	// likely may be a consumer's message, and must be compared whole. It is zero if there is none.
	likely ref
}

// search is one that an observation will make for its message.
type search struct {
	in     *index
	bucket *bucket
	hash   uint64
	number uint
}

// expect readies the ledger for the observations that it applies next. It changes no result.
func (l *Ledger) expect(block []evidence.Observation) {
	manyQueues := l.bindings.Len() > fewBindings
	if manyQueues {
		l.fetchBindings(block)
	}
	expected := l.expected[:len(block)]
	clear(expected)
	for i := range block {
		if b := l.bindings.Get(block[i].Source); b != nil && (*b).scope != nil && isAboutMessage(&block[i]) {
			expected[i].binding = *b
		}
	}
	var room [BlockLength]search
	searches := l.fetchBuckets(block, &room)
	// Slots that were freed may lie scattered.
	sum := l.readAhead
	for _, r := range l.entries.next(len(block) - len(searches)) {
		sum += l.entries.at(r).fetch()
	}
	for _, r := range l.progress.next(len(searches)) {
		sum += uint32(l.progress.at(r).phase)
	}
	found, failed := l.guess(searches, make([]ref, 0, BlockLength))
	found, _ = l.guess(l.searchOn(block, failed), found)
	if l.readAhead += sum + l.fetchEntries(found); manyQueues {
		l.fetchQueues(expected)
	}
}

// fetch reads both ends of an entry, which lies across two cache lines.
func (e *entry) fetch() uint32 { return uint32(e.creation.Trace.Low) + uint32(e.flags) }

// fetchBuckets reads what the indexes and span caches hold for a block, and returns the consumers' searches.
func (l *Ledger) fetchBuckets(block []evidence.Observation, searches *[BlockLength]search) []search {
	// lines are cache lines, up to four for each observation.
	var lines [4*BlockLength + 4]*uint32
	n, searched := uint(0), uint(0)
	var latest *evidence.ID
	var latestScope *scope
	for i := range uint(min(len(block), BlockLength)) {
		o, x, next := &block[i], &l.expected[i], (*[4]*uint32)(lines[n%(4*BlockLength):])
		switch {
		case x.binding == nil:
		case o.Kind == evidence.Accepted:
			x.id, x.context = l.hash(o.ID.Packed, uint64(x.binding.scope.id)), l.hashContext(*creationOfSend(o))
			if o.ID.Form == evidence.LongForm {
				x.id = l.hashLong(o.ID.Long, x.binding.scope.id)
			}
			if next[0], next[1], n = l.byID.line(x.id), l.byContext.line(x.context), n+2; !o.Parent.IsZero() {
				next[2], next[3], n = l.deliveries.line(o.Parent), l.sends.line(o.Parent), n+2
			}
		case o.ID.IsZero():
			hash := l.hashContext(likelyCreation(o))
			searches[searched%BlockLength], searched = search{&l.byContext, l.byContext.first(hash), hash, i}, searched+1
			*next, n = [4]*uint32{l.byContext.line(hash), l.deliveries.line(o.Parent), l.deliveries.line(o.Self.Span), l.deliveries.line(o.Link.Span)}, n+4
		default:
			// The spans of one delivery often follow each other, and then the first finds the message for the rest.
			if latest == nil || o.ID.Packed != latest.Packed || x.binding.scope != latestScope || o.ID.Form == evidence.LongForm {
				hash := l.hash(o.ID.Packed, uint64(x.binding.scope.id))
				if o.ID.Form == evidence.LongForm {
					hash = l.hashLong(o.ID.Long, x.binding.scope.id)
				}
				first := l.byID.first(hash)
				searches[searched%BlockLength], searched = search{&l.byID, first, hash, i}, searched+1
				next[0], n, latest, latestScope = &first.slots[0], n+1, &o.ID, x.binding.scope
			}
			if o.Kind != evidence.Settled {
				lines[n%(4*BlockLength)], n = l.deliveries.line(o.Self.Span), n+1
			}
		}
	}
	// The fewer instructions lie between reads, the more of them overlap.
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

// searchOn takes the searches that failed to the next bucket, or else to the context. Where producers give
// no id, a consumer's is never found.
func (l *Ledger) searchOn(block []evidence.Observation, failed []search) []search {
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
		sum += s.bucket.slots[0] + *l.deliveries.line(block[s.number].Parent) // Unknown work has its parent looked up.
	}
	l.readAhead = sum
	return again
}

// guess notes the likeliest entry for each search and adds it to found. It returns the searches that have none, in their place.
func (l *Ledger) guess(searches []search, found []ref) (_ []ref, failed []search) {
	n := 0
	for i := range searches {
		s := &searches[i]
		if set := s.bucket.having(tagOf(s.hash)); set != 0 {
			if r := s.bucket.slots[firstSlot(set)] ^ s.in.value(s.hash, 0); r <= s.in.refMask {
				l.expected[s.number%BlockLength].likely, found = ref(r), append(found, ref(r))
				continue
			}
		}
		searches[n], n = *s, n+1
	}
	return found, searches[:n]
}

// fetchEntries reads entries and their progress ahead. It is safe beside other readers.
func (l *Ledger) fetchEntries(refs []ref) (sum uint32) {
	var parts ref
	for _, r := range refs {
		e := l.entries.at(r)
		sum, parts = sum+e.fetch(), parts|e.progress
	}
	for i := 0; parts != 0 && i < len(refs); i++ {
		sum += uint32(l.peekProgress(l.entries.at(refs[i])).phase)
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
