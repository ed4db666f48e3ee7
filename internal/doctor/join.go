package doctor

import (
	"maps"
	"math/bits"

	"github.com/cespare/xxhash/v2"

	"github.com/workledger/workledger/internal/evidence"
)

// side is a set of the places where one key was met.
type side uint8

const (
	sent side = 1 << iota
	delivered
	// ofConsumer marks a delivery's own span: a delivery that points at it is nested in it.
	ofConsumer
)

const maxJoinKeys = 1 << 16

// joiner measures how many of the keys on deliveries are also on sends. Past maxJoinKeys it keeps only
// hashes that begin with zeros zero bits, which is the same sample on both sides and in any order.
type joiner struct {
	keys  map[uint64]side
	zeros int
}

func (j *joiner) mark(hash uint64, where side) {
	if bits.LeadingZeros64(hash) < j.zeros {
		return
	}
	if j.keys == nil {
		j.keys = map[uint64]side{}
	}
	for j.keys[hash] |= where; len(j.keys) > maxJoinKeys; {
		j.zeros++
		maps.DeleteFunc(j.keys, func(hash uint64, _ side) bool { return bits.LeadingZeros64(hash) < j.zeros })
	}
}

func (j *joiner) markContext(c evidence.Context, where side) {
	if !c.IsZero() {
		j.mark(xxhash.Sum64(c.Bytes().Append(nil)), where)
	}
}

func (j *joiner) markID(s *evidence.Source, id evidence.ID, where side) {
	if !id.IsZero() {
		j.mark(xxhash.Sum64String(s.Namespace+"\x00"+s.Destination+"\x00"+id.String()), where)
	}
}

// markIDs lets a send be found by any of its ids, and counts a delivery once.
func (j *joiner) markIDs(o *evidence.Observation, where side) {
	j.markID(o.Source, o.ID, where)
	if where == sent {
		for _, alias := range o.Detail().Aliases {
			j.markID(o.Source, alias, where)
		}
	}
}

func (j *joiner) result(by string) Join {
	join := Join{By: by, Estimated: j.zeros > 0}
	for _, sides := range j.keys {
		if sides&delivered != 0 && sides != delivered|ofConsumer {
			join.Delivered += 1 << j.zeros
			if sides&sent != 0 {
				join.Found += 1 << j.zeros
			}
		}
	}
	return join
}
