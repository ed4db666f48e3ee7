package evidence

import (
	"encoding/binary"
	"time"

	"github.com/workledger/workledger/internal/wire"
)

// A record's body is its kind and outcome, a byte that says which of these parts follow, and the parts.
// The first four have fixed sizes.
const (
	partFlags = 1 << iota
	partSelf
	partParent
	partLink
	partID
	partStart
	partNumbers
	partRare
)

// fixedBytes gives the size of the head and of the fixed parts that are present.
func fixedBytes(parts byte) int {
	return int(2 + 2*(parts&1) + contextBytes*(parts>>1&1) + 8*(parts>>2&1) + contextBytes*(parts>>3&1))
}

// appendBody encodes all of an observation but its time and source.
func appendBody(b []byte, o *Observation) []byte {
	b = append(b, byte(o.Kind)<<4|byte(o.Outcome), 0)
	partsAt := len(b) - 1
	var parts byte
	if o.Flags != 0 {
		parts |= partFlags
		b = binary.LittleEndian.AppendUint16(b, uint16(o.Flags))
	}
	if !o.Self.IsZero() {
		parts |= partSelf
		b = appendContext(b, &o.Self)
	}
	if !o.Parent.IsZero() {
		parts |= partParent
		b = appendWord(b, o.Parent[:])
	}
	if !o.Link.IsZero() {
		parts |= partLink
		b = appendContext(b, &o.Link)
	}
	if !o.ID.IsZero() {
		parts |= partID
		b = appendID(b, &o.ID)
	}
	if o.Start != 0 {
		parts |= partStart
		b = wire.AppendUint(b, uint64(o.At.Since(o.Start)))
	}
	if o.Threshold|o.Attempt != 0 || o.Count|o.Offset != 0 {
		parts |= partNumbers
		b = wire.AppendUint(wire.AppendUint(b, uint64(o.Threshold)), uint64(o.Attempt))
		b = wire.AppendInt(wire.AppendInt(b, o.Count), o.Offset)
	}
	if o.EnqueuedAt|o.EligibleAt|o.LeaseExpiresAt != 0 || o.Slots|o.Active != 0 ||
		len(o.Aliases) != 0 || o.Dependency != nil || o.Page != nil {
		parts |= partRare
		b = appendRare(b, o)
	}
	b[partsAt] = parts
	return b
}

// readBody fills a zeroed observation whose At is set, and reports whether the body is sound.
func readBody(b []byte, o *Observation) bool {
	if len(b) < 2 || len(b) < fixedBytes(b[1]) {
		return false
	}
	parts := b[1]
	o.Kind, o.Outcome, b = Kind(b[0]>>4), Outcome(b[0]&15), b[2:]
	if parts&partFlags != 0 {
		o.Flags, b = Flags(binary.LittleEndian.Uint16(b)), b[2:]
	}
	if parts&partSelf != 0 {
		b = readContext(b, &o.Self)
	}
	if parts&partParent != 0 {
		o.Parent, b = SpanID(b), b[8:]
	}
	if parts&partLink != 0 {
		b = readContext(b, &o.Link)
	}
	in := wire.NewReader(b)
	if parts&partID != 0 {
		readID(&in, &o.ID)
	}
	if parts&partStart != 0 {
		o.Start = o.At - Time(in.Uint())
	}
	if parts&partNumbers != 0 {
		o.Threshold, o.Attempt = uint16(in.Uint()), uint16(in.Uint())
		o.Count, o.Offset = in.Int(), in.Int()
	}
	if parts&partRare != 0 {
		readRare(&in, o)
	}
	return in.Err() == nil && o.Kind != 0 && o.Kind < kindEnd && o.Outcome < outcomeEnd && (o.Kind == SnapshotPage) == (o.Page != nil)
}

func appendRare(b []byte, o *Observation) []byte {
	for _, t := range [...]Time{o.EnqueuedAt, o.EligibleAt, o.LeaseExpiresAt} {
		b = wire.AppendInt(b, int64(t))
	}
	b = wire.AppendUint(wire.AppendUint(b, uint64(o.Slots)), uint64(o.Active))
	b = wire.AppendUint(b, uint64(len(o.Aliases)))
	for i := range o.Aliases {
		b = appendID(b, &o.Aliases[i])
	}
	if b = appendBool(b, o.Dependency != nil); o.Dependency != nil {
		b = appendDependency(b, o.Dependency)
	}
	if b = appendBool(b, o.Page != nil); o.Page != nil {
		p := o.Page
		b = wire.AppendText(b, p.Snapshot)
		for _, n := range [...]int64{int64(p.Number), int64(p.Total), int64(p.Skew), int64(p.TerminalSince)} {
			b = wire.AppendInt(b, n)
		}
		b = wire.AppendText(appendBool(b, p.Failed), p.Rows)
	}
	return b
}

func readRare(in *wire.Reader, o *Observation) {
	o.EnqueuedAt, o.EligibleAt, o.LeaseExpiresAt = Time(in.Int()), Time(in.Int()), Time(in.Int())
	o.Slots, o.Active = uint32(in.Uint()), uint32(in.Uint())
	for range in.Count() {
		var id ID
		if readID(in, &id); in.Err() != nil {
			return
		}
		o.Aliases = append(o.Aliases, id)
	}
	if in.Byte() != 0 {
		dependency := readDependency(in)
		o.Dependency = &dependency
	}
	if in.Byte() != 0 {
		o.Page = &Page{
			Snapshot: in.Text(), Number: int(in.Int()), Total: int(in.Int()), Skew: time.Duration(in.Int()),
			TerminalSince: Time(in.Int()), Failed: in.Byte() != 0, Rows: in.Bytes(),
		}
	}
}

func appendBool(b []byte, set bool) []byte {
	if set {
		return append(b, 1)
	}
	return append(b, 0)
}

func appendID(b []byte, id *ID) []byte {
	b = append(b, byte(id.Form)<<2|byte(id.Role>>1))
	if id.Form == LongForm {
		return wire.AppendText(b, id.Long)
	}
	return appendWords(b, &id.Packed)[:len(b)+id.Form.size()]
}

func readID(in *wire.Reader, id *ID) {
	head := in.Byte()
	id.Form, id.Role = Form(head>>2), 1<<min(head&3, 2)
	switch {
	case id.Form == LongForm:
		id.Long = in.Text()
	case id.Form == NoID || id.Form > LongForm:
		in.Fail()
	case id.Form >= formUUID:
		id.Packed = [16]byte(in.Fixed(16))
	default:
		copy(id.Packed[:], in.Fixed(id.Form.size()))
	}
}

// appendWord appends eight bytes without the call that append would make.
func appendWord(b, word []byte) []byte {
	return binary.LittleEndian.AppendUint64(b, binary.LittleEndian.Uint64(word))
}

func appendWords(b []byte, words *[16]byte) []byte {
	return appendWord(appendWord(b, words[:]), words[8:])
}

const contextBytes = 24

func appendContext(b []byte, c *Context) []byte {
	return appendWord(appendWords(b, (*[16]byte)(&c.Trace)), c.Span[:])
}

func readContext(b []byte, c *Context) (rest []byte) {
	c.Trace = TraceID(b)
	c.Span = SpanID(b[16:])
	return b[contextBytes:]
}

func appendDependency(b []byte, d *Dependency) []byte {
	return wire.AppendInt(wire.AppendText(wire.AppendText(b, d.Kind), d.Owner), int64(d.Deadline))
}

func readDependency(in *wire.Reader) Dependency {
	return Dependency{Kind: in.Text(), Owner: in.Text(), Deadline: Time(in.Int())}
}
