package profile

import (
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"strings"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/quickmap"
)

// maxSourceBytes bounds a reader's sources under churning names; when it is reached, they start again.
const maxSourceBytes = 4 << 20

// sourceTable gives equal sources one pointer.
type sourceTable struct {
	// byNames is keyed by a hash of a rule and the raw names that it read, so that they are cleaned only once.
	byNames quickmap.Map[namedSource]
	seed    maphash.Seed
	byValue map[evidence.Source]*evidence.Source
	bytes   int
	key     []byte
}

type namedSource struct {
	names  string
	source *evidence.Source
}

func (t *sourceTable) reset() {
	*t = sourceTable{seed: maphash.MakeSeed(), byValue: map[evidence.Source]*evidence.Source{}, key: t.key}
}

// source returns where the item was seen, or nil if a name is too long.
func (r *Reader) source(b *binding) *evidence.Source {
	t := &r.sources
	key := binary.LittleEndian.AppendUint32(t.key[:0], uint32(b.index))
	for i := range b.names {
		name := &b.names[i]
		switch v := r.first(name.places); {
		case v.isNumber:
			key = binary.LittleEndian.AppendUint64(append(key, byte(name.field+fieldEnd)), uint64(v.number))
		case len(v.text) > r.set.maxIDBytes:
			r.malformed = true
			return nil
		default:
			key = append(binary.LittleEndian.AppendUint32(append(key, byte(name.field)), uint32(len(v.text))), v.text...)
		}
	}
	t.key = key
	if known := t.byNames.Get(maphash.Bytes(t.seed, key)); known != nil && known.names == string(key) {
		return known.source
	}
	return r.addSource(b, string(key))
}

func (r *Reader) addSource(b *binding, names string) *evidence.Source {
	t := &r.sources
	if t.bytes > maxSourceBytes {
		t.reset()
	}
	source := r.newSource(b)
	if t.byValue[*source] == nil {
		t.byValue[*source] = source
	}
	t.byNames.Put(maphash.String(t.seed, names), &namedSource{names, t.byValue[*source]})
	t.bytes += 2*len(names) + 640
	return t.byValue[*source]
}

func (r *Reader) newSource(b *binding) *evidence.Source {
	var names [fieldWorkID]string
	for _, name := range b.names {
		names[name.field] = cleanText(r.first(name.places).String())
	}
	s := &evidence.Source{
		System: cmp.Or(b.system, names[fieldSystem], defaultSystem), Namespace: names[fieldNamespace],
		Destination: names[fieldDestination], Queue: names[fieldQueue], Group: names[fieldGroup], Class: names[fieldClass],
		Key: names[fieldKey], Partition: names[fieldPartition], Worker: names[fieldWorker], Traits: b.profile.Traits,
	}
	s.System = cmp.Or(r.set.spellings[s.System], s.System)
	s.Traits &^= evidence.NamesAlike | evidence.GroupIsService
	if r.set.namesAlike[s.System] {
		s.Traits |= evidence.NamesAlike
	}
	if s.Queue == s.Destination {
		s.Queue = ""
	}
	if s.Partition == "-1" {
		s.Partition = ""
	}
	if s.Group == "" && names[fieldService] != "" {
		s.Group = names[fieldService]
		s.Traits |= evidence.GroupIsService
	}
	return s
}

// cleanText returns valid UTF-8 that does not keep the telemetry's memory alive.
func cleanText(text string) string { return strings.Clone(validText(text)) }

func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
