package engine

import (
	"math"
	"math/bits"
)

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

// sort reports whether any two tickets have one order.
func (s *ticketSorter) sort(tickets []ticket) (ties bool) {
	s.distribute(tickets)
	latest := int64(math.MinInt64)
	for i, t := range tickets {
		if t.order > latest {
			latest = t.order
			continue
		}
		for ; i > 0 && tickets[i-1].order > t.order; i-- {
			tickets[i] = tickets[i-1]
		}
		tickets[i], ties = t, ties || i > 0 && tickets[i-1].order == t.order
	}
	return ties
}

// distribute brings each ticket within fewTickets of its place.
func (s *ticketSorter) distribute(tickets []ticket) {
	if len(tickets) <= fewTickets {
		return
	}
	least, most := bounds(tickets)
	if least == most {
		return
	}
	shift := max(bits.Len64(uint64(most-least))-bits.Len(uint(len(tickets)/2)), 0)
	depth, buckets := len(s.ends), int(uint64(most-least)>>shift)+1
	s.ends = append(s.ends, make([]uint32, buckets)...)
	s.spare = append(s.spare[:0], tickets...)
	ends := s.ends[depth:]
	crowded := findStarts(tickets, ends, least, uint(shift))
	scatter(tickets, s.spare, ends, least, uint(shift))
	for i, from := 0, uint32(0); crowded > fewTickets && i < len(ends); i++ {
		s.distribute(tickets[from:ends[i]])
		from = ends[i]
	}
	s.ends = s.ends[:depth]
}

// These loops are kept out of line, where their values stay in registers.
//
//go:noinline
func bounds(tickets []ticket) (least, most int64) {
	least, most = math.MaxInt64, math.MinInt64
	for _, t := range tickets {
		least, most = min(least, t.order), max(most, t.order)
	}
	return least, most
}

// findStarts sets where each bucket will begin, and returns the size of the largest.
//
//go:noinline
func findStarts(tickets []ticket, starts []uint32, least int64, shift uint) (crowded uint32) {
	for _, t := range tickets {
		starts[uint64(t.order-least)>>(shift&63)]++
	}
	var sum uint32
	for i, size := range starts {
		starts[i], sum, crowded = sum, sum+size, max(crowded, size)
	}
	return crowded
}

// scatter copies tickets to their buckets, which moves the start of each to its end.
//
//go:noinline
func scatter(to, from []ticket, starts []uint32, least int64, shift uint) {
	for _, t := range from {
		next := &starts[uint64(t.order-least)>>(shift&63)]
		place := *next
		*next = place + 1
		to[place] = t
	}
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
