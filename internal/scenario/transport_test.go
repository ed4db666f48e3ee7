package scenario

import (
	"maps"
	"math/rand/v2"
	"slices"
	"time"
)

// longestHoldUp leaves room within the default lateness for the wait until a batch is sent.
const longestHoldUp = 28 * time.Second

// isPunctual reports whether all telemetry of the story has the default lateness to spare.
func (s *story) isPunctual() bool {
	return !s.Silent && s.Config["lateness"] == nil && !slices.ContainsFunc(s.timeline(), func(s step) bool {
		return s.options["delay"]+s.options["clock"] != "" || s.verb == "stop"
	})
}

// batched returns the recording as one request a second.
func (r *recording) batched() *recording {
	batches := map[time.Duration]export{}
	for _, e := range r.exports {
		at := e.arrives.Truncate(time.Second) + time.Second
		if _, begun := batches[at]; !begun {
			batches[at] = newExport(at)
		}
		batches[at].add(e)
	}
	sent := *r
	sent.exports = slices.Collect(maps.Values(batches))
	sent.sort()
	return &sent
}

// jumbled returns the recording held up at random, shuffled, batched and partly repeated.
func (r *recording) jumbled(seed uint64) *recording {
	random := rand.New(rand.NewPCG(seed, 0))
	sent := *r
	sent.exports = nil
	for _, e := range r.exports {
		for again := true; again; again = random.IntN(5) == 0 {
			held := e
			held.arrives += time.Duration(random.Int64N(int64(longestHoldUp)))
			sent.exports = append(sent.exports, held)
		}
	}
	random.Shuffle(len(sent.exports), func(i, j int) { sent.exports[i], sent.exports[j] = sent.exports[j], sent.exports[i] })
	return sent.batched()
}
