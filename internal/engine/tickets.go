package engine

import "math/bits"

// ticket stands for one observation while they are put in order.
type ticket struct {
	order            int64
	parcel, position uint32
}

// ticketSorter is a distribution sort. Times are spread evenly enough for it to take a few
// nanoseconds a ticket, where a comparison sort would take longer than the ledger's own work.
type ticketSorter struct {
	spare []ticket
	// ends is a stack, with each depth's ends of buckets.
	ends []uint32
}

// fewTickets are quickest sorted by insertion.
const fewTickets = 24

func (s *ticketSorter) sort(tickets []ticket) {
	s.distribute(tickets)
	for i := 1; i < len(tickets); i++ {
		if t := tickets[i]; t.order < tickets[i-1].order {
			j := i
			for ; j > 0 && tickets[j-1].order > t.order; j-- {
				tickets[j] = tickets[j-1]
			}
			tickets[j] = t
		}
	}
}

// distribute brings each ticket within fewTickets of its place.
func (s *ticketSorter) distribute(tickets []ticket) {
	if len(tickets) <= fewTickets {
		return
	}
	least, most := tickets[0].order, tickets[0].order
	for i := range tickets {
		least, most = min(least, tickets[i].order), max(most, tickets[i].order)
	}
	if least == most {
		return
	}
	shift := max(bits.Len64(uint64(most-least))-bits.Len(uint(len(tickets)/2)), 0) & 63
	depth, buckets := len(s.ends), int(uint64(most-least)>>shift)+1
	s.ends = append(s.ends, make([]uint32, buckets)...)
	s.spare = append(s.spare[:0], tickets...)
	ends, crowded := s.ends[depth:], uint32(0)
	for i := range tickets {
		ends[uint64(tickets[i].order-least)>>shift]++
	}
	for i, sum := 0, uint32(0); i < len(ends); i++ {
		crowded = max(crowded, ends[i])
		ends[i], sum = sum, sum+ends[i]
	}
	for _, t := range s.spare {
		end := &ends[uint64(t.order-least)>>shift]
		tickets[*end] = t
		*end++
	}
	for i, from := 0, uint32(0); crowded > fewTickets && i < len(ends); i++ {
		s.distribute(tickets[from:ends[i]])
		from = ends[i]
	}
	s.ends = s.ends[:depth]
}

// settleTies replaces each run of sorted tickets that have one order with the start of it that breakTie leaves.
func settleTies(tickets []ticket, breakTie func([]ticket) []ticket) []ticket {
	// The tickets from settled on have yet to be moved down to kept.
	kept, settled := 0, 0
	keep := func(end int) {
		if kept < settled {
			copy(tickets[kept:], tickets[settled:end])
		}
		kept += end - settled
	}
	for i := 1; i < len(tickets); i++ {
		if tickets[i].order != tickets[i-1].order {
			continue
		}
		from := i - 1
		for i < len(tickets) && tickets[i].order == tickets[from].order {
			i++
		}
		keep(from + len(breakTie(tickets[from:i])))
		settled = i
	}
	keep(len(tickets))
	return tickets[:kept]
}
