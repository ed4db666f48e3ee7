package evidence

import "encoding/binary"

// Ids are held as little-endian words, which the compiler keeps in registers as it does no array.

// Wide is sixteen bytes.
type Wide struct{ Low, High uint64 }

func wideAt(b []byte) Wide {
	return Wide{binary.LittleEndian.Uint64(b), binary.LittleEndian.Uint64(b[8:])}
}

func (w Wide) put(room []byte) {
	binary.LittleEndian.PutUint64(room, w.Low)
	binary.LittleEndian.PutUint64(room[8:], w.High)
}

func (w Wide) bytes() (b [16]byte) {
	w.put(b[:])
	return b
}

// TraceID is a W3C trace id.
type TraceID Wide

// TraceIDOf converts an id as OTLP has it.
func TraceIDOf(b [16]byte) TraceID { return TraceID{wordOf(b[:8]), wordOf(b[8:])} }

// wordOf is for the bytes of an array that was passed by value, which the compiler reads one by one unless they are copied.
func wordOf(b []byte) uint64 {
	var word [8]byte
	copy(word[:], b)
	return binary.LittleEndian.Uint64(word[:])
}

// SpanID is a W3C span id.
type SpanID uint64

// SpanIDOf is the reverse of Bytes.
func SpanIDOf(b [8]byte) SpanID { return SpanID(wordOf(b[:])) }

// Bytes returns the id as OTLP has it.
func (s SpanID) Bytes() (b [8]byte) {
	binary.LittleEndian.PutUint64(b[:], uint64(s))
	return b
}

// IsZero reports whether the id is absent.
func (s SpanID) IsZero() bool { return s == 0 }

// Context names one span. A trace id alone never identifies work.
type Context struct {
	Trace TraceID
	Span  SpanID
}

// IsZero reports whether the context is absent.
func (c Context) IsZero() bool { return c.Span == 0 }

const contextBytes = 24

func (c *Context) take(b []byte) {
	c.Trace = TraceID(wideAt(b))
	c.Span = SpanID(binary.LittleEndian.Uint64(b[16:]))
}

func (c *Context) put(room []byte) {
	Wide(c.Trace).put(room)
	binary.LittleEndian.PutUint64(room[16:], uint64(c.Span))
}

// Bytes converts the context for output.
func (c Context) Bytes() ContextBytes { return ContextBytes{Wide(c.Trace).bytes(), c.Span.Bytes()} }

// ContextBytes is a context as OTLP has it.
type ContextBytes struct {
	Trace [16]byte
	Span  [8]byte
}

// IsZero reports whether the context is absent.
func (c ContextBytes) IsZero() bool { return c.Span == [8]byte{} }

// Append adds the trace id and the span id.
func (c ContextBytes) Append(b []byte) []byte { return append(append(b, c.Trace[:]...), c.Span[:]...) }
