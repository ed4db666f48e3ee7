package evidence

import "cmp"

// Source is where an observation was made. It is immutable, and producers of observations reuse one
// pointer for equal sources, since consumers cache by pointer.
type Source struct {
	System, Namespace string
	// Destination scopes ids. It is empty where a producer names none.
	Destination string
	// Queue is the consumer's name for its queue, where that differs from Destination.
	Queue string
	// Group is the consumer group. Producer spans have none.
	Group string
	Class string
	// Key is whatever else the producer side shows of where work went: routing key, priority, job kind.
	Key       string
	Partition string
	// Worker is set on heartbeats only.
	Worker string
	// Route is set by a front tier only.
	Route  string
	Traits Traits
}

// QueueName returns the name under which the consumer side is reported.
func (s *Source) QueueName() string {
	if s.Queue != "" {
		return s.Queue
	}
	return s.Destination
}

// Compare orders sources by their contents.
func (s *Source) Compare(other *Source) int {
	theirs := other.texts()
	for i, text := range s.texts() {
		if order := cmp.Compare(*text, *theirs[i]); order != 0 {
			return order
		}
	}
	return cmp.Compare(s.Traits, other.Traits)
}

// Traits say how a system behaves and what its instrumentation cannot show.
type Traits uint16

// The traits.
const (
	// Unordered sources, such as work.* events, do not hand work out first in, first out.
	Unordered Traits = 1 << iota
	// FanOut systems can give one message to several queues or groups. Elsewhere one queue owns it.
	FanOut
	// Log systems keep order per partition only, and a group begins where it chooses.
	Log
	// HidesOutcome sources do not show whether a delivery succeeded.
	HidesOutcome
	// HidesBackoff sources do not show when a failed attempt may run again.
	HidesBackoff
	// DeadLettersAtMax brokers end work by themselves at max_attempts.
	DeadLettersAtMax
	// Transactional sends can be rolled back after their span has ended without error.
	Transactional
	// GroupIsService says that Group is a service name standing in for an absent group.
	GroupIsService
	// NamesAlike says that both sides give the same Destination, so it can serve as the route.
	NamesAlike
)

// Has reports whether any trait of other is set.
func (t Traits) Has(other Traits) bool { return t&other != 0 }
