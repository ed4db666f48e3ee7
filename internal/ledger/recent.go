package ledger

import (
	"math/bits"

	"github.com/workledger/workledger/internal/evidence"
)

// recent remembers a number for each of the latest spans, in fixed memory. It joins spans that are
// tied only as parent and child, which end close together.
type recent struct {
	buckets [][4]recentSlot
	size    uint32
}

type recentSlot struct {
	span  evidence.SpanID
	value uint32
}

func (c *recent) bucket(span evidence.SpanID) *[4]recentSlot {
	i, _ := bits.Mul64(uint64(span)*0x9e3779b97f4a7c15, uint64(len(c.buckets)))
	return &c.buckets[i]
}

// line points into a span's bucket, or elsewhere if there are none.
func (c *recent) line(id evidence.SpanID) *uint32 {
	if c.buckets == nil {
		return &c.size
	}
	return &c.bucket(id)[0].value
}

// put returns the slot of a span, which is new if its value is zero.
func (c *recent) put(span evidence.SpanID) *recentSlot {
	if c.buckets == nil {
		c.buckets = make([][4]recentSlot, c.size)
	}
	b := c.bucket(span)
	switch span {
	case b[0].span:
		return &b[0]
	case b[1].span:
		return &b[1]
	case b[2].span:
		return &b[2]
	case b[3].span:
		return &b[3]
	}
	b[3], b[2], b[1], b[0] = b[2], b[1], b[0], recentSlot{span: span}
	return &b[0]
}

func (c *recent) get(id evidence.SpanID) uint32 {
	if c.buckets == nil {
		return 0
	}
	return c.search(id)
}

func (c *recent) search(id evidence.SpanID) uint32 {
	switch b := c.bucket(id); id {
	case 0:
	case b[0].span:
		return b[0].value
	case b[1].span:
		return b[1].value
	case b[2].span:
		return b[2].value
	case b[3].span:
		return b[3].value
	}
	return 0
}
