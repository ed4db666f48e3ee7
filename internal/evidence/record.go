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

// Add encodes one observation.
func (b *Builder) Add(o *Observation) {
	row := b.sources.Get(o.Source)
	if row == nil || row.number <= b.firstRow || len(b.records)-b.used < len(window{}) {
		row = b.prepare(row, o)
	}
	b.count++
	b.first, b.last = min(b.first, o.At), max(b.last, o.At)
	w := windowAt(b.records, b.used)
	binary.LittleEndian.PutUint64(w[:], uint64(o.At))
	w[shortHead] = byte(o.Kind)<<4 | byte(o.Outcome)

	// rest are the parts that are left for appendRest.
	var parts, rest byte
	n := shortHead + 2
	if o.Flags != 0 {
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
		parts, n = parts|partID, n+putID((*idRoom)(w.at(n)), &o.ID)
	}
	switch {
	case o.ID.Form == LongForm:
		if rest = partID; o.Start != 0 {
			rest |= partStart
		}
	case o.Start != 0:
		parts, n = parts|partStart, n+binary.PutUvarint(w.at(n), uint64(o.At.Since(o.Start)))
	}
	if o.Threshold|o.Attempt != 0 {
		rest |= partNumbers
	}
	if o.Details != nil {
		rest |= o.Details.parts()
	}
	w[shortHead+1] = parts | rest
	if source := row.number - b.firstRow - 1; rest == 0 && source < 0x80 {
		w[8], w[9] = byte(source), byte(n-shortHead)
		b.used += n
	} else {
		b.addRest(source, n, rest, o)
	}
}

func (d *Details) parts() (parts byte) {
	if d.Count|d.Offset != 0 {
		parts = partNumbers
	}
	if d.EnqueuedAt|d.EligibleAt|d.LeaseExpiresAt|Time(d.Slots|d.Active)|Time(len(d.Aliases)) != 0 || d.Dependency != nil || d.Page != nil {
		parts |= partRare
	}
	return parts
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
		b = wire.AppendInt(wire.AppendInt(b, o.Detail().Count), o.Detail().Offset)
	}
	if parts&partRare != 0 {
		b = appendRare(b, o.Details)
	}
	return b
}

// Decode overwrites o with the record at a position, and room with any details. sources is what Sources
// gave for this batch. It returns where it stopped, which is past the record's end if its parts do not fit in it.
func (b *Batch) Decode(position uint32, sources []*Source, o *Observation, room *Details) (stop int) {
	start := int(position)
	w := windowAt(b.data, start)
	source := uint64(w[8])
	*o = Observation{}
	if o.At = Time(binary.LittleEndian.Uint64(w[:])); w[8]|w[9] >= 0x80 {
		_, source, start, _ = readRecord(b.data, start)
		start -= shortHead
		w = windowAt(b.data, start)
	}
	o.Source, o.Kind, o.Outcome = sources[source], Kind(w[shortHead]>>4), Outcome(w[shortHead]&15)

	parts, n := w[shortHead+1], shortHead+2
	if parts&partFlags != 0 {
		o.Flags, n = Flags(binary.LittleEndian.Uint16(w[n:])), n+2
	}
	if parts&partSelf != 0 {
		o.Self.take(w.at(n))
		n += contextBytes
	}
	if parts&partParent != 0 {
		o.Parent, n = SpanID(binary.LittleEndian.Uint64(w.at(n))), n+8
	}
	if parts&partLink != 0 {
		o.Link.take(w.at(n))
		n += contextBytes
	}
	if parts&partID != 0 {
		if n += takeID((*idRoom)(w.at(n)), &o.ID); !o.ID.Form.isPacked() {
			return readRest(b.data, start+n, parts, o, room)
		}
	}
	if took, size := wire.ShortUint(binary.LittleEndian.Uint64(w.at(n))); size <= 8 && parts&partStart != 0 {
		o.Start, parts, n = o.At-Time(took), parts&^partStart, n+size
	}
	if rest := parts & (partStart | partNumbers | partRare); rest != 0 {
		return readRest(b.data, start+n, rest, o, room)
	}
	return start + n
}

// readRest is the reverse of appendRest.
func readRest(data []byte, start int, parts byte, o *Observation, room *Details) (stop int) {
	in := wire.NewReader(data[min(start, len(data)):])
	if parts&partID != 0 {
		if o.ID.Long = in.Text(); o.ID.Form != LongForm {
			in.Fail()
		}
	}
	if parts&partStart != 0 {
		o.Start = o.At - Time(in.Uint())
	}
	var count, offset int64
	if parts&partNumbers != 0 {
		o.Threshold, o.Attempt = uint16(in.Uint()), uint16(in.Uint())
		count, offset = in.Int(), in.Int()
	}
	if count|offset != 0 || parts&partRare != 0 {
		room.Clear()
		o.Details, room.Count, room.Offset = room, count, offset
	}
	if parts&partRare != 0 {
		readRare(&in, room)
	}
	if in.Err() != nil {
		return math.MaxInt
	}
	return start + in.Pos()
}

func appendRare(b []byte, d *Details) []byte {
	for _, t := range [...]Time{d.EnqueuedAt, d.EligibleAt, d.LeaseExpiresAt} {
		b = wire.AppendInt(b, int64(t))
	}
	b = wire.AppendUint(wire.AppendUint(b, uint64(d.Slots)), uint64(d.Active))
	b = wire.AppendUint(b, uint64(len(d.Aliases)))
	for i := range d.Aliases {
		b = appendID(b, &d.Aliases[i])
	}
	if b = appendBool(b, d.Dependency != nil); d.Dependency != nil {
		b = appendDependency(b, d.Dependency)
	}
	if b = appendBool(b, d.Page != nil); d.Page != nil {
		p := d.Page
		b = wire.AppendText(b, p.Snapshot)
		for _, n := range [...]int64{int64(p.Number), int64(p.Total), int64(p.Skew), int64(p.TerminalSince)} {
			b = wire.AppendInt(b, n)
		}
		b = wire.AppendText(appendBool(b, p.Failed), p.Rows)
	}
	return b
}

func readRare(in *wire.Reader, d *Details) {
	d.EnqueuedAt, d.EligibleAt, d.LeaseExpiresAt = Time(in.Int()), Time(in.Int()), Time(in.Int())
	d.Slots, d.Active = uint32(in.Uint()), uint32(in.Uint())
	for range in.Count() {
		var id ID
		if readID(in, &id); in.Err() != nil {
			return
		}
		d.Aliases = append(d.Aliases, id)
	}
	if in.Byte() != 0 {
		dependency := readDependency(in)
		d.Dependency = &dependency
	}
	if in.Byte() != 0 {
		d.Page = &Page{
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

// idRoom holds any id short of its text.
type idRoom [17]byte

// packings give for the first byte of an id its form and role, how many bytes it takes short of
// any text, and masks that keep just those.
var packings = func() (all [256]packing) {
	for first := range all {
		p := &all[first]
		if p.form, p.role, p.size = Form(first>>2), 1<<min(first&3, 2), 1; p.form <= LongForm {
			size := p.form.size()
			p.size, p.mask = uint32(1+size), Wide{1<<(8*size) - 1, 1<<max(8*size-64, 0) - 1}
		}
	}
	return all
}()

type packing struct {
	mask Wide
	form Form
	role Role
	size uint32
}

// putID returns how many bytes it used.
func putID(room *idRoom, id *ID) int {
	first := byte(id.Form)<<2 | byte(id.Role>>1)
	room[0] = first
	id.Packed.put(room[1:])
	return int(packings[first].size)
}

// takeID is the reverse of putID. The form may be one that does not exist.
func takeID(room *idRoom, id *ID) int {
	p := &packings[room[0]]
	id.Form, id.Role = p.form, p.role
	id.Packed = Wide{binary.LittleEndian.Uint64(room[1:]) & p.mask.Low, binary.LittleEndian.Uint64(room[9:]) & p.mask.High}
	return int(p.size)
}

func appendID(b []byte, id *ID) []byte {
	var room idRoom
	if id.IsZero() {
		return append(b, 0)
	}
	if b = append(b, room[:putID(&room, id)]...); id.Form == LongForm {
		return wire.AppendText(b, id.Long)
	}
	return b
}

func readID(in *wire.Reader, id *ID) {
	room := idRoom{in.Byte()}
	copy(room[1:], in.Fixed(int(packings[room[0]].size)-1))
	switch takeID(&room, id); {
	case id.Form == LongForm:
		id.Long = in.Text()
	case !id.Form.isPacked():
		in.Fail()
	}
}

func appendDependency(b []byte, d *Dependency) []byte {
	return wire.AppendInt(wire.AppendText(wire.AppendText(b, d.Kind), d.Owner), int64(d.Deadline))
}

func readDependency(in *wire.Reader) Dependency {
	return Dependency{Kind: in.Text(), Owner: in.Text(), Deadline: Time(in.Int())}
}
