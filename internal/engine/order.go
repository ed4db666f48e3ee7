package engine

import (
	"bytes"
	"cmp"
	"math"
	"math/bits"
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

func (p *parcel) isDone() bool {
	_, last := p.batch.Span()
	return p.doneThrough >= last
}

// ticket stands for one observation while they are put in order.
type ticket struct {
	order            int64
	parcel, position uint32
}

// ticketBytes is what sorting needs for each observation: two tickets and a share of a counter.
const ticketBytes = 34

// sorter gives observations in an order that depends on their contents alone, each once, so that the
// order, batching and repetition of their arrival change nothing.
type sorter struct {
	sources        evidence.SourceCache
	parcels        []*parcel
	tickets, spare []ticket
	block          [ledger.BlockLength]evidence.Observation
	// readAhead takes bytes that are read only to have them in the cache.
	readAhead byte
}

// drain passes on the parcels' observations that are timed at or before a cut and were not passed on before.
func (s *sorter) drain(parcels []*parcel, cut evidence.Time, apply func([]evidence.Observation)) {
	s.parcels = parcels
	total := 0
	for _, p := range parcels {
		if first, _ := p.batch.Span(); first <= cut {
			total += p.batch.Len()
		}
	}
	if total > cap(s.tickets) || total < cap(s.tickets)/4 {
		s.tickets, s.spare = make([]ticket, 0, total+total/16), make([]ticket, total+total/16)
	}
	tickets := s.tickets[:0]
	for i, p := range parcels {
		if first, _ := p.batch.Span(); first > cut {
			continue
		}
		if p.sources == nil {
			p.sources = s.sources.Sources(&p.batch)
		}
		s.readAhead += touch(p.batch.Bytes())
		for at, position := range p.batch.Positions() {
			if at > p.doneThrough && at <= cut {
				tickets = append(tickets, ticket{int64(at), uint32(i), position})
			}
		}
		p.doneThrough = max(p.doneThrough, cut)
	}
	for block := range slices.Chunk(s.order(tickets), ledger.BlockLength) {
		for _, t := range block {
			data := parcels[t.parcel].batch.Bytes()
			s.readAhead += data[t.position] + data[min(int(t.position)+cacheLine, len(data)-1)]
		}
		for i, t := range block {
			p := parcels[t.parcel]
			p.batch.Decode(t.position, p.sources, &s.block[i])
		}
		apply(s.block[:len(block)])
	}
	if s.parcels = nil; len(tickets) > 0 {
		clear(s.block[:])
	}
}

const cacheLine = 64

func touch(data []byte) (sum byte) {
	for i := 0; i < len(data); i += cacheLine {
		sum += data[i]
	}
	return sum
}

// order sorts tickets that hold times, and drops repeats.
func (s *sorter) order(tickets []ticket) []ticket {
	sortTickets(tickets, s.spare)
	kept := tickets[:0]
	for len(tickets) > 0 {
		n := 1
		for n < len(tickets) && tickets[n].order == tickets[0].order {
			n++
		}
		if n == 1 {
			kept = append(kept, tickets[0])
		} else {
			kept = append(kept, s.breakTies(tickets[:n])...)
		}
		tickets = tickets[n:]
	}
	return kept
}

func (s *sorter) record(t ticket) (*evidence.Source, []byte) {
	p := s.parcels[t.parcel]
	return p.batch.Record(t.position, p.sources)
}

// breakTies orders the observations of one instant by kind and then by a digest, and drops repeats.
func (s *sorter) breakTies(tickets []ticket) []ticket {
	for i := range tickets {
		_, body := s.record(tickets[i])
		tickets[i].order = int64(body[0])<<55 | int64(xxhash.Sum64(body)>>9)
	}
	sortTickets(tickets, s.spare)
	compare := func(a, b ticket) int {
		if a.order != b.order {
			return cmp.Compare(a.order, b.order)
		}
		aSource, aBody := s.record(a)
		bSource, bBody := s.record(b)
		return cmp.Or(bytes.Compare(aBody, bBody), aSource.Compare(bSource))
	}
	if !slices.IsSortedFunc(tickets, compare) {
		slices.SortFunc(tickets, compare)
	}
	return slices.CompactFunc(tickets, func(a, b ticket) bool { return compare(a, b) == 0 })
}

// sortTickets is a distribution sort. Times are spread evenly enough for it to take a few
// nanoseconds a ticket, where a comparison sort would take longer than the ledger's own work.
func sortTickets(tickets, spare []ticket) {
	if len(tickets) <= 32 {
		for i := 1; i < len(tickets); i++ {
			t, j := tickets[i], i
			for ; j > 0 && tickets[j-1].order > t.order; j-- {
				tickets[j] = tickets[j-1]
			}
			tickets[j] = t
		}
		return
	}
	least, most, sorted := tickets[0].order, tickets[0].order, true
	for _, t := range tickets {
		sorted = sorted && t.order >= most
		least, most = min(least, t.order), max(most, t.order)
	}
	if sorted {
		return
	}
	shift := max(bits.Len64(uint64(most-least))-bits.Len(uint(len(tickets)/4)), 0)
	ends := make([]uint32, uint64(most-least)>>shift+2)
	for _, t := range tickets {
		ends[uint64(t.order-least)>>shift+1]++
	}
	for i := 1; i < len(ends); i++ {
		ends[i] += ends[i-1]
	}
	for _, t := range tickets {
		end := &ends[uint64(t.order-least)>>shift]
		spare[*end] = t
		*end++
	}
	copy(tickets, spare)
	from := uint32(0)
	for _, end := range ends {
		if end-from > 1 {
			sortTickets(tickets[from:end], spare)
		}
		from = end
	}
}
