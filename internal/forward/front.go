package forward

import (
	"maps"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/workledger/workledger/internal/evidence"
)

const (
	// routeLife is how long a route gets keepalives after its last evidence.
	routeLife = 25 * time.Hour
	// maxRoutes bounds the routes that get keepalives. Known routes are kept, and newcomers go without.
	maxRoutes = 20_000
)

// Front packs evidence for the ledgers. All it remembers is which routes it has seen.
// It is safe for concurrent use.
type Front struct {
	packers sync.Pool

	mu       sync.Mutex
	lastSeen map[string]time.Time
}

// Packed is evidence ready for a logs pipeline.
type Packed struct {
	Requests []plog.Logs
	// Bytes is the size of the records' bodies.
	Bytes int
}

// NewFront returns a front that divides systems as given.
func NewFront(routes Routes) *Front {
	return &Front{packers: sync.Pool{New: func() any { return newPacker(routes) }}, lastSeen: map[string]time.Time{}}
}

// Pack returns the observations that extract gives to its sink, as one record for each route, or more
// where one would be too large.
func (f *Front) Pack(now time.Time, extract func(evidence.Sink)) Packed {
	return f.pack(extract, func(route string) {
		f.mu.Lock()
		defer f.mu.Unlock()
		if _, known := f.lastSeen[route]; known || len(f.lastSeen) < maxRoutes {
			f.lastSeen[route] = now
		}
	})
}

// Keepalives returns a record for each route seen lately. It takes the same way as the route's evidence,
// so a ledger can tell a route that is idle from one that has moved to another ledger.
func (f *Front) Keepalives(now time.Time, interval time.Duration) Packed {
	f.mu.Lock()
	maps.DeleteFunc(f.lastSeen, func(_ string, seen time.Time) bool { return now.Sub(seen) > routeLife })
	routes := slices.Sorted(maps.Keys(f.lastSeen))
	f.mu.Unlock()
	return f.pack(func(sink evidence.Sink) {
		for _, route := range routes {
			sink.Add(&evidence.Observation{
				Source: &evidence.Source{Route: route}, At: evidence.At(now), Kind: evidence.Keepalive, Details: &evidence.Details{Count: int64(interval)},
			})
		}
	}, func(string) {})
}

func (f *Front) pack(extract func(evidence.Sink), seen func(route string)) Packed {
	p := f.packers.Get().(*packer)
	defer f.packers.Put(p)
	extract(p)
	return p.finish(seen)
}
