package evidence

import (
	"encoding/binary"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/workledger/workledger/internal/quickmap"
	"github.com/workledger/workledger/internal/wire"
)

// FormatVersion is the first byte of a batch. A batch then holds a table of sources and the records;
// a record is 8 bytes of time, its source's index, its body's length, and the body.
const FormatVersion = 1

// Builder is the Sink that encodes observations as one batch. The zero value is ready.
type Builder struct {
	// sources outlives a batch, so that each is encoded once. It holds sourceBytes, of which this batch added newBytes.
	sources               quickmap.Map[Source, tableRow]
	sourceBytes, newBytes int
	// Rows are numbered on from batch to batch. Those in this one's table are after firstRow, through lastRow.
	firstRow, lastRow uint64
	table             []byte
	// records has used bytes in use.
	records     []byte
	used        int
	scratch     []byte
	count       int
	first, last Time
}

// tableRow is an encoded source, with the number that it last had.
type tableRow struct {
	number  uint64
	encoded string
}

// addRest ends a record of which Add wrote n bytes.
func (b *Builder) addRest(source uint64, n int, rest byte, o *Observation) {
	records := appendRest(b.records[:b.used+n], rest, o)
	b.scratch = wire.AppendUint(wire.AppendUint(b.scratch[:0], source), uint64(len(records)-b.used-shortHead))
	if len(b.scratch) == 2 {
		copy(records[b.used+8:], b.scratch)
	} else {
		records = slices.Replace(records, b.used+8, b.used+shortHead, b.scratch...)
	}
	b.records, b.used = records[:cap(records)], len(records)
}

// prepare makes room for an observation, and puts its source in the batch's table. known is its row if it has one.
func (b *Builder) prepare(known *tableRow, o *Observation) *tableRow {
	b.records = slices.Grow(b.records[:b.used], len(window{}))
	if b.records = b.records[:cap(b.records)]; known != nil && known.number > b.firstRow {
		return known
	}
	if known == nil {
		known = b.addSource(o.Source)
	}
	if b.count == 0 {
		b.first, b.last = o.At, o.At
	}
	b.table = append(b.table, known.encoded...)
	b.lastRow++
	known.number = b.lastRow
	return known
}

func (b *Builder) addSource(s *Source) *tableRow {
	b.scratch = wire.AppendUint(b.scratch[:0], uint64(s.Traits))
	for _, text := range s.texts() {
		b.scratch = wire.AppendText(b.scratch, *text)
	}
	encoded := wire.AppendText(nil, b.scratch)
	b.sourceBytes += cachedSourceBytes(encoded)
	b.newBytes += cachedSourceBytes(encoded)
	return b.sources.Put(s, tableRow{encoded: string(encoded)})
}

func (s *Source) texts() [10]*string {
	return [...]*string{
		&s.System, &s.Namespace, &s.Destination, &s.Queue, &s.Group, &s.Class, &s.Key, &s.Partition, &s.Worker, &s.Route,
	}
}

// Len returns the number of observations added since the last Finish.
func (b *Builder) Len() int { return b.count }

// Size returns roughly the bytes that Finish would give.
func (b *Builder) Size() int { return len(b.table) + b.used }

// HeldBytes returns roughly what the builder keeps between batches.
func (b *Builder) HeldBytes() int { return b.sourceBytes + cap(b.table) + cap(b.records) }

// Finish returns the batch, which shares nothing with the builder, and empties the builder.
func (b *Builder) Finish() Batch {
	head := wire.AppendUint(append(b.scratch[:0], FormatVersion), b.lastRow-b.firstRow)
	buffer := newBuffer(len(head) + b.Size() + len(window{}))
	batch := Batch{
		buffer: buffer, data: append(append(append(*buffer, head...), b.table...), b.records[:b.used]...), recordsAt: len(head) + len(b.table),
		count: b.count, first: b.first, last: b.last, newSourceBytes: b.newBytes,
	}
	if b.firstRow = b.lastRow; b.sourceBytes > maxCachedSourceBytes {
		b.sources.Clear()
		b.sourceBytes = 0
	}
	b.table, b.used, b.count, b.newBytes = b.table[:0], 0, 0, 0
	return batch
}

// Batch is a checked, immutable run of encoded observations, in no particular order.
type Batch struct {
	// data has a window's room past its end, which is read but means nothing.
	data []byte
	// buffer is the pooled memory behind data, if it is that.
	buffer      *[]byte
	recordsAt   int
	count       int
	first, last Time
	// newSourceBytes is of the sources that its builder had not met, which no cache is likely to hold either.
	newSourceBytes int
}

// BatchRoom returns bytes to read a batch into, which ParseBatch need not copy.
func BatchRoom(size int) []byte { return make([]byte, size, size+len(window{})) }

// ParseBatch checks bytes that came from storage or another process, and may keep them.
func ParseBatch(data []byte) (Batch, error) {
	in := wire.NewReader(data)
	if version := in.Byte(); version != FormatVersion {
		return Batch{}, fmt.Errorf("evidence has format %d, and this build reads format %d", version, FormatVersion)
	}
	rows := in.Count()
	for range rows {
		in.Bytes()
	}
	if in.Err() != nil {
		return Batch{}, fmt.Errorf("evidence: %w", in.Err())
	}
	if cap(data)-len(data) < len(window{}) {
		data = append(BatchRoom(len(data))[:0], data...)
	}
	batch := Batch{data: data, recordsAt: in.Pos(), first: math.MaxInt64, last: math.MinInt64}
	var o Observation
	var room Details
	sources := make([]*Source, rows)
	sound := uint64(len(data)) <= math.MaxUint32
	for position := batch.recordsAt; sound && position < len(data); {
		at, source, body, end := readRecord(data, position)
		sound = source < uint64(len(sources)) && body < end && batch.Decode(uint32(position), sources, &o, &room) <= end && o.isSound()
		position, batch.count = end, batch.count+1
		batch.first, batch.last = min(batch.first, at), max(batch.last, at)
	}
	if !sound {
		return Batch{}, fmt.Errorf("evidence: %w", wire.ErrDamaged)
	}
	return batch, nil
}

// readRecord returns a record's head, and where its body begins and ends. A damaged one has no body.
func readRecord(data []byte, position int) (at Time, source uint64, body, end int) {
	in := wire.NewReader(data[position:])
	at, source = Time(binary.LittleEndian.Uint64(in.Fixed(8))), in.Uint()
	size := len(in.Bytes())
	return at, source, position + in.Pos() - size, position + in.Pos()
}

// shortHead is the size of a head whose two numbers take a byte each, as nearly all do.
const shortHead = 10

// Bytes returns the encoding, which the caller must not change.
func (b *Batch) Bytes() []byte { return b.data }

// HeldBytes returns roughly the memory that the batch needs while it is decoded.
func (b *Batch) HeldBytes() int { return cap(b.data) + b.newSourceBytes }

// Len returns the number of observations.
func (b *Batch) Len() int { return b.count }

// Span returns the earliest and the latest time in the batch.
func (b *Batch) Span() (first, last Time) { return b.first, b.last }

// Positions yields the time of each record and its position, for Decode.
func (b *Batch) Positions() iter.Seq2[Time, uint32] {
	return func(yield func(Time, uint32) bool) {
		for position := b.recordsAt; position < len(b.data); {
			head := (*[shortHead]byte)(b.data[position:])
			at, end := Time(binary.LittleEndian.Uint64(head[:])), position+shortHead+int(head[9])
			if head[8]|head[9] >= 0x80 {
				_, _, _, end = readRecord(b.data, position)
			}
			if !yield(at, uint32(position)) {
				return
			}
			position = end
		}
	}
}

// Record returns a record's source and its body, whose first byte orders by kind. Together with the
// time they are the same for a repeated observation, whichever batch it is in.
func (b *Batch) Record(position uint32, sources []*Source) (*Source, []byte) {
	if record := b.data[position:]; record[8]|record[9] < 0x80 {
		return sources[record[8]], record[shortHead:][:record[9]]
	}
	_, source, body, end := readRecord(b.data, int(position))
	return sources[source], b.data[body:end]
}

// Replay sends every observation to a sink, in the batch's order.
func (b *Batch) Replay(cache *SourceCache, sink Sink) {
	sources := cache.Sources(b)
	var o Observation
	var room Details
	for _, position := range b.Positions() {
		b.Decode(position, sources, &o, &room)
		sink.Add(&o)
	}
}

// SourceCache gives equal sources of different batches one pointer. The zero value is ready.
type SourceCache struct {
	known map[string]*Source
	bytes int
}

// maxCachedSourceBytes bounds a cache under churning names; when reached, it starts again.
const maxCachedSourceBytes = 4 << 20

func cachedSourceBytes(encoded []byte) int { return 2*len(encoded) + 320 }

// HeldBytes returns roughly the cache's size.
func (c *SourceCache) HeldBytes() int { return c.bytes }

// Sources decodes a batch's table.
func (c *SourceCache) Sources(b *Batch) []*Source {
	if c.known == nil || c.bytes > maxCachedSourceBytes {
		*c = SourceCache{known: map[string]*Source{}}
	}
	in := wire.NewReader(b.data[1:b.recordsAt])
	sources := make([]*Source, in.Count())
	for i := range sources {
		raw := in.Bytes()
		s := c.known[string(raw)]
		if s == nil {
			fields := wire.NewReader(raw)
			s = &Source{Traits: Traits(fields.Uint())}
			for _, text := range s.texts() {
				*text = fields.Text()
			}
			c.known[string(raw)] = s
			c.bytes += cachedSourceBytes(raw)
		}
		sources[i] = s
	}
	return sources
}
