package wire

import (
	"encoding/binary"
	"math"
)

// Codec writes values or reads them back through the same calls, so that a format is described once.
// It streams in chunks that end between values. Writing never changes a value.
type Codec struct {
	// A writing codec fills out and hands it to flush; a reading one drains in and asks next for more.
	out   []byte
	flush func([]byte) error
	in    Reader
	next  func() ([]byte, error)
	err   error
}

// chunkBytes keeps each write to storage short, since the journal waits behind it.
const chunkBytes = 128 << 10

// NewEncoder returns a codec that writes. flush may keep the chunk.
func NewEncoder(flush func([]byte) error) *Codec { return &Codec{flush: flush} }

// NewDecoder returns a codec that reads the chunks that next gives.
func NewDecoder(next func() ([]byte, error)) *Codec { return &Codec{next: next} }

// Reading reports the direction.
func (c *Codec) Reading() bool { return c.next != nil }

// Err returns the first failure. After it, reads give zeros.
func (c *Codec) Err() error {
	if c.err != nil {
		return c.err
	}
	return c.in.Err()
}

// Check fails a read whose values are impossible, and reports whether all is well.
func (c *Codec) Check(ok bool) bool {
	if !ok && c.err == nil {
		c.err = ErrDamaged
		c.in.Fail()
	}
	return c.Err() == nil
}

// Close writes the last chunk.
func (c *Codec) Close() error {
	if len(c.out) > 0 && c.err == nil {
		c.err = c.flush(c.out)
	}
	c.out = nil
	return c.Err()
}

func (c *Codec) reader() *Reader {
	if !c.in.More() {
		c.refill()
	}
	return &c.in
}

func (c *Codec) refill() {
	if c.Err() == nil {
		var chunk []byte
		chunk, c.err = c.next()
		c.in = NewReader(chunk)
	}
}

func (c *Codec) wrote(out []byte) {
	if c.out = out; len(out) >= chunkBytes {
		_ = c.Close() // The error stays in c.err.
		c.out = make([]byte, 0, chunkBytes+1024)
	}
}

// Integer is any type that Number can carry.
type Integer interface {
	~int | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// Number carries integers as varints.
func (c *Codec) Number[T Integer](values ...*T) {
	for _, v := range values {
		if c.Reading() {
			*v = T(c.reader().Int())
		} else {
			c.wrote(AppendInt(c.out, int64(*v)))
		}
	}
}

// Numbers carries an array, whose length is part of the format.
func (c *Codec) Numbers[T Integer](values []T) {
	for i := range values {
		c.Number(&values[i])
	}
}

// Fixed carries a large integer in eight bytes.
func (c *Codec) Fixed[T ~int64 | ~uint64](v *T) {
	if c.Reading() {
		*v = T(binary.LittleEndian.Uint64(c.reader().Fixed(8)))
	} else {
		c.wrote(binary.LittleEndian.AppendUint64(c.out, uint64(*v)))
	}
}

// Pair carries two words as Raw does their sixteen bytes: no chunk ends between them.
func (c *Codec) Pair(low, high *uint64) {
	if c.Reading() {
		c.Fixed(low)
		c.Fixed(high)
	} else {
		c.wrote(binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(c.out, *low), *high))
	}
}

// Floats carries floating-point numbers exactly.
func (c *Codec) Floats(values ...*float64) {
	for _, v := range values {
		bits := math.Float64bits(*v)
		if c.Fixed(&bits); c.Reading() {
			*v = math.Float64frombits(bits)
		}
	}
}

// More writes a condition, or reads one, and returns it.
func (c *Codec) More(condition bool) bool {
	switch {
	case c.Reading():
		return c.reader().Byte() != 0
	case condition:
		c.wrote(append(c.out, 1))
	default:
		c.wrote(append(c.out, 0))
	}
	return condition
}

// Flags carries booleans.
func (c *Codec) Flags(values ...*bool) {
	for _, v := range values {
		if set := c.More(*v); c.Reading() {
			*v = set
		}
	}
}

// Raw carries an array of at most 32 bytes.
func (c *Codec) Raw(array []byte) {
	if c.Reading() {
		copy(array, c.reader().Fixed(len(array)))
	} else {
		c.wrote(append(c.out, array...))
	}
}

// Texts carries strings.
func (c *Codec) Texts(values ...*string) {
	for _, v := range values {
		if c.Reading() {
			*v = c.reader().Text()
		} else {
			c.wrote(AppendText(c.out, *v))
		}
	}
}

// Bytes carries a byte slice of any length.
func (c *Codec) Bytes(v *[]byte) {
	if c.Reading() {
		for *v = nil; c.More(false); {
			*v = append(*v, c.reader().Bytes()...)
		}
		return
	}
	for rest := *v; c.More(len(rest) > 0); {
		n := min(len(rest), chunkBytes)
		c.wrote(AppendText(c.out, rest[:n]))
		rest = rest[n:]
	}
}

// List carries a slice, each element through a function.
func (c *Codec) List[T any](list *[]T, element func(*T)) {
	if !c.Reading() {
		for i := 0; c.More(i < len(*list)); i++ {
			element(&(*list)[i])
		}
		return
	}
	for *list = nil; c.More(false); {
		var item T
		if element(&item); c.Err() != nil {
			return
		}
		*list = append(*list, item)
	}
}

// Optional carries whether a pointer is set, and when reading sets it to a new value.
func (c *Codec) Optional[T any](pointer **T) bool {
	present := c.More(*pointer != nil)
	if present && c.Reading() {
		*pointer = new(T)
	}
	return present
}
