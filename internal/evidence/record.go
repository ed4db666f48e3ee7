package evidence

import (
	"encoding/binary"
	"math"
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

// window looks onto a record, as if it had a short head, and past it. Any place that at gives has room for a part, so that
// the compiler checks no bounds.
type window [128 + contextBytes]byte

func windowAt(data []byte, start int) *window { return (*window)(data[start : start+len(window{})]) }

func (w *window) at(n int) []byte { return w[n&127:][:contextBytes] }

// putBody encodes, after a short head, all of an observation but its time and source. It returns where
// it stopped, and the parts that are left for appendRest.
func (w *window) putBody(o *Observation) (n int, rest byte) {
	var parts byte
	_ = *w
	if n = shortHead + 2; o.Flags != 0 {
		binary.LittleEndian.PutUint16(w[n:], uint16(o.Flags))
		parts, n = partFlags, n+2
	}
	if !o.Self.IsZero() {
		o.Self.put(w.at(n))
		parts, n = parts|partSelf, n+contextBytes
	}
	if !o.Parent.IsZero() {
		binary.LittleEndian.PutUint64(w.at(n), uint64(o.Parent))
		parts, n = parts|partParent, n+8
	}
	if !o.Link.IsZero() {
		o.Link.put(w.at(n))
		parts, n = parts|partLink, n+contextBytes
	}
	if !o.ID.IsZero() {
		parts, n = parts|partID, n+putID(w.at(n), &o.ID)
	}
	if o.ID.Form == LongForm {
		rest = partID
	}
	if o.Start != 0 && rest == 0 {
		parts, n = parts|partStart, n+binary.PutUvarint(w.at(n), uint64(o.At.Since(o.Start)))
	} else if o.Start != 0 {
		rest |= partStart
	}
	if int64(o.Threshold|o.Attempt)|o.Count|o.Offset != 0 {
		rest |= partNumbers
	}
	if o.EnqueuedAt|o.EligibleAt|o.LeaseExpiresAt|Time(o.Slots|o.Active)|Time(len(o.Aliases)) != 0 || o.Dependency != nil || o.Page != nil {
		rest |= partRare
	}
	w[shortHead], w[shortHead+1] = byte(o.Kind)<<4|byte(o.Outcome), parts|rest
	return n, rest
}

// appendRest encodes the parts that most records lack, and those that follow a long id.
func appendRest(b []byte, parts byte, o *Observation) []byte {
	if parts&partID != 0 {
		b = wire.AppendText(b, o.ID.Long)
	}
	if parts&partStart != 0 {
		b = wire.AppendUint(b, uint64(o.At.Since(o.Start)))
	}
	if parts&partNumbers != 0 {
		b = wire.AppendUint(wire.AppendUint(b, uint64(o.Threshold)), uint64(o.Attempt))
		b = wire.AppendInt(wire.AppendInt(b, o.Count), o.Offset)
	}
	if parts&partRare != 0 {
		b = appendRare(b, o)
	}
	return b
}

// takeBody is the reverse of putBody, for a zeroed observation whose At is set.
func (w *window) takeBody(o *Observation) (n int, rest byte) {
	parts, n := w[shortHead+1], shortHead+2
	o.Kind, o.Outcome = Kind(w[shortHead]>>4), Outcome(w[shortHead]&15)
	if parts&partFlags != 0 {
		o.Flags, n = Flags(binary.LittleEndian.Uint16(w[n:])), n+2
	}
	if parts&partSelf != 0 {
		o.Self, n = contextAt(w.at(n)), n+contextBytes
	}
	if parts&partParent != 0 {
		o.Parent, n = SpanID(binary.LittleEndian.Uint64(w.at(n))), n+8
	}
	if parts&partLink != 0 {
		o.Link, n = contextAt(w.at(n)), n+contextBytes
	}
	if parts&partID != 0 {
		n += takeID(w.at(n), &o.ID)
	}
	if rest = parts & (partStart | partNumbers | partRare); o.ID.Form == LongForm {
		return n, rest | partID
	}
	if took, size := wire.ShortUint(binary.LittleEndian.Uint64(w.at(n))); size <= 8 && parts&partStart != 0 {
		o.Start, rest, n = o.At-Time(took), rest&^partStart, n+size
	}
	return n, rest
}

// isSound reads a record's body into a zeroed observation, and reports whether it is one that Decode can read.
func isSound(data []byte, body, end int, o *Observation) bool {
	if end-body < 2 {
		return false
	}
	n, rest := windowAt(data, body-shortHead).takeBody(o)
	return o.Kind != 0 && o.Kind < kindEnd && o.Outcome < outcomeEnd && n-shortHead <= end-body && readRest(data[body+n-shortHead:end], rest, o)
}

// readRest is the reverse of appendRest.
func readRest(b []byte, parts byte, o *Observation) bool {
	in := wire.NewReader(b)
	if parts&partID != 0 {
		o.ID.Long = in.Text()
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
	return in.Err() == nil && (o.Kind == SnapshotPage) == (o.Page != nil)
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

// An id is a byte for its form and role, then its packed bytes or, if it is long, its text.

// packings give for each form the bytes that an id takes short of its text, and masks that keep just
// those. An unknown form takes more than any record has.
var packings = func() (all [64]struct {
	size      int
	low, high uint64
}) {
	for form := range Form(len(all)) {
		p := &all[form]
		if p.size = math.MaxInt32 - 2*len(window{}); form != NoID && form <= LongForm {
			p.size, p.low, p.high = 1+form.size(), 1<<(8*form.size())-1, 1<<max(8*form.size()-64, 0)-1
		}
	}
	return all
}()

// putID needs 17 bytes of room, and returns how many it used.
func putID(room []byte, id *ID) int {
	room[0] = byte(id.Form)<<2 | byte(id.Role>>1)
	id.Packed.put(room[1:])
	return packings[id.Form&63].size
}

// takeID is the reverse of putID.
func takeID(b []byte, id *ID) int {
	p := &packings[b[0]>>2]
	id.Form, id.Role = Form(b[0]>>2), 1<<min(b[0]&3, 2)
	id.Packed = Wide{binary.LittleEndian.Uint64(b[1:]) & p.low, binary.LittleEndian.Uint64(b[9:]) & p.high}
	return p.size
}

func appendID(b []byte, id *ID) []byte {
	var room [17]byte
	if id.IsZero() {
		return append(b, 0)
	}
	if b = append(b, room[:putID(room[:], id)]...); id.Form == LongForm {
		return wire.AppendText(b, id.Long)
	}
	return b
}

func readID(in *wire.Reader, id *ID) {
	room := [17]byte{in.Byte()}
	size := packings[room[0]>>2].size
	if size > len(room) {
		in.Fail()
		return
	}
	copy(room[1:], in.Fixed(size-1))
	if takeID(room[:], id); id.Form == LongForm {
		id.Long = in.Text()
	}
}

func appendDependency(b []byte, d *Dependency) []byte {
	return wire.AppendInt(wire.AppendText(wire.AppendText(b, d.Kind), d.Owner), int64(d.Deadline))
}

func readDependency(in *wire.Reader) Dependency {
	return Dependency{Kind: in.Text(), Owner: in.Text(), Deadline: Time(in.Int())}
}
