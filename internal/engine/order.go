package engine

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/ledger"
)

// parcel is a batch that waits for its cuts.
type parcel struct {
	batch evidence.Batch
	// doneThrough is the last cut that took observations from it.
	doneThrough evidence.Time
	sources     []*evidence.Source
}

func newParcel(batch evidence.Batch) *parcel {
	return &parcel{batch: batch, doneThrough: math.MinInt64}
}

func (p *parcel) begins() evidence.Time {
	first, _ := p.batch.Span()
	return first
}

func (p *parcel) isDone() bool {
	_, last := p.batch.Span()
	return p.doneThrough >= last
}

// ticketBytes is about what sorting needs for each observation if all parcels overlap: two tickets and a counter.
const ticketBytes = 34

// sorter gives observations in an order that depends on their contents alone, each once, so that the
// order, batching and repetition of their arrival change nothing.
type sorter struct {
	sources evidence.SourceCache
	// due holds the parcels of this drain, in order of their earliest time.
	due     []*parcel
	tickets []ticket
	ticketSorter
	block   [ledger.BlockLength]evidence.Observation
	details [ledger.BlockLength]evidence.Details
	// readAhead takes bytes that are read only to have them in the cache.
	readAhead byte
}

const (
	// stretch is the fewest observations that are sorted at once. Few stay in the processor's cache until applied.
	stretch = 256
	// maxWarm is the most whose records are likely to stay there.
	maxWarm = 8192
)

// drain passes on the parcels' observations that are timed at or before a cut and were not passed on before.
func (s *sorter) drain(parcels []*parcel, cut evidence.Time, apply func([]evidence.Observation)) {
	for _, p := range parcels {
		if p.begins() <= cut {
			s.due = append(s.due, p)
		}
	}
	if len(s.due) == 0 {
		return
	}
	slices.SortFunc(s.due, func(a, b *parcel) int { return cmp.Compare(a.begins(), b.begins()) })
	most := 0
	for next := 0; next < len(s.due); {
		// Where parcels overlap, tickets are left over. Taking several times as many keeps the work linear.
		for enough := 4*len(s.tickets) + stretch; next < len(s.due) && len(s.tickets) < enough; next++ {
			s.open(next, cut)
		}
		ties := s.sort(s.tickets)
		ready := len(s.tickets)
		if most = max(most, ready); next < len(s.due) {
			ready, _ = slices.BinarySearchFunc(s.tickets, s.due[next].begins(), func(t ticket, at evidence.Time) int {
				return cmp.Compare(t.order, int64(at))
			})
		}
		inOrder := s.tickets[:ready]
		if ties {
			inOrder = settleTies(inOrder, s.byDigest)
		}
		s.pass(inOrder, most > maxWarm, apply)
		s.tickets = slices.Delete(s.tickets, 0, ready)
	}
	if cap(s.tickets) > 4*most+maxWarm {
		s.tickets, s.ticketSorter = nil, ticketSorter{}
	}
	s.due = slices.Delete(s.due, 0, len(s.due))
	clear(s.block[:])
	clear(s.details[:])
}

// open adds the tickets of a due parcel.
func (s *sorter) open(number int, cut evidence.Time) {
	p := s.due[number]
	if p.sources == nil {
		p.sources = s.sources.Sources(&p.batch)
	}
	tickets, after := s.tickets, p.doneThrough
	for at, position := range p.batch.Positions() {
		if at > after && at <= cut {
			tickets = append(tickets, ticket{int64(at), uint32(number), position})
		}
	}
	s.tickets, p.doneThrough = tickets, max(after, cut)
}

// pass decodes tickets and applies them. cold says that their records may have left the cache.
func (s *sorter) pass(tickets []ticket, cold bool, apply func([]evidence.Observation)) {
	for block := range slices.Chunk(tickets, ledger.BlockLength) {
		if cold {
			s.readAhead += s.touchRecords(block)
		}
		s.decode(block)
		apply(s.block[:len(block)])
	}
}

func (s *sorter) decode(block []ticket) {
	for i := range min(len(block), len(s.block)) {
		p := s.due[block[i].parcel]
		p.batch.Decode(block[i].position, p.sources, &s.block[i], &s.details[i])
	}
}

const cacheLine = 64

func (s *sorter) touchRecords(block []ticket) (sum byte) {
	for _, t := range block {
		data := s.due[t.parcel].batch.Bytes()
		sum += data[t.position] + data[min(int(t.position)+cacheLine, len(data)-1)]
	}
	return sum
}

func (s *sorter) record(t ticket) (*evidence.Source, []byte) {
	p := s.due[t.parcel]
	return p.batch.Record(t.position, p.sources)
}

// byDigest orders the observations of one instant by kind and then by a digest, and drops repeats.
func (s *sorter) byDigest(tickets []ticket) []ticket {
	for i, t := range tickets {
		_, body := s.record(t)
		tickets[i].order = int64(body[0])<<55 | int64(xxhash.Sum64(body)>>9)
	}
	if !s.sort(tickets) {
		return tickets
	}
	return settleTies(tickets, s.byContents)
}

func (s *sorter) byContents(tickets []ticket) []ticket {
	compare := func(a, b ticket) int {
		aSource, aBody := s.record(a)
		bSource, bBody := s.record(b)
		if order := bytes.Compare(aBody, bBody); order != 0 || aSource == bSource {
			return order
		}
		return aSource.Compare(bSource)
	}
	slices.SortFunc(tickets, compare)
	return slices.CompactFunc(tickets, func(a, b ticket) bool { return compare(a, b) == 0 })
}
