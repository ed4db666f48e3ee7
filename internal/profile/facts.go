package profile

import (
	"math/bits"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// A fact is something cheap to learn about a span: its kind, that it failed, that its scope fits a pattern,
// that it has an attribute, or that an attribute has a value which some rule asks about. Spans with the
// same facts are read in the same way, so the rules are searched once for each set of facts.
type fact int

// A span's kind is the fact of the same number.
const (
	factFailed fact = fact(ptrace.SpanKindConsumer) + 1 + iota
	firstFreeFact
)

// facts is a set, in bytes so that it can be a map's key.
type facts []byte

func (s facts) add(f fact)      { s[f>>3] |= 1 << (f & 7) }
func (s facts) remove(f fact)   { s[f>>3] &^= 1 << (f & 7) }
func (s facts) has(f fact) bool { return s[f>>3]&(1<<(f&7)) != 0 }

// key is an attribute that some profile reads.
type key struct {
	name string
	// present is also the index of the attribute's value in a reader's slots.
	present fact
	values  []valueFact
}

type valueFact struct {
	text string
	fact fact
}

type scopeFact struct {
	pattern *pattern
	fact    fact
}

// vocabulary numbers the facts of a set of profiles.
type vocabulary struct {
	count  fact
	keys   map[string]*key
	scopes []scopeFact
	// table is keys with open addressing. It is kept sparse, so that most other attributes meet an empty cell.
	table []*key
	shift uint8
}

func newVocabulary() *vocabulary { return &vocabulary{count: firstFreeFact, keys: map[string]*key{}} }

func (v *vocabulary) newFact() fact {
	v.count++
	return v.count - 1
}

func (v *vocabulary) newFacts() facts { return make(facts, (v.count+7)/8) }

func (v *vocabulary) key(name string) *key {
	if v.keys[name] == nil {
		v.keys[name] = &key{name: name, present: v.newFact()}
	}
	return v.keys[name]
}

func (v *vocabulary) valueFact(name, text string) fact {
	k := v.key(name)
	for _, known := range k.values {
		if known.text == text {
			return known.fact
		}
	}
	k.values = append(k.values, valueFact{text, v.newFact()})
	return v.count - 1
}

func (v *vocabulary) scopeFact(p *pattern) fact {
	v.scopes = append(v.scopes, scopeFact{p, v.newFact()})
	return v.count - 1
}

// seal builds the table, with room at its end so that a search never wraps. No key may be added afterwards.
func (v *vocabulary) seal() {
	size := bits.Len(uint(16 * len(v.keys)))
	v.table, v.shift = make([]*key, 1<<size+len(v.keys)), uint8(32-size)
	for name, k := range v.keys {
		cell := v.home(name)
		for v.table[cell] != nil {
			cell++
		}
		v.table[cell] = k
	}
}

// home hashes a name's length and three bytes. Names share their beginnings, so the bytes are later ones.
func (v *vocabulary) home(name string) int {
	n := uint(len(name))
	mixed := uint32(n) | uint32(name[n-1])<<8 | uint32(name[n/2])<<16 | uint32(name[n*3/4])<<24
	return int(mixed * 0x9e3779b1 >> (v.shift & 31))
}

func (v *vocabulary) find(name string) *key {
	if name == "" {
		return nil
	}
	for cell := v.home(name); ; cell++ {
		if k := v.table[cell]; k == nil || k.name == name {
			return k
		}
	}
}

// scan is the one pass over attributes. It notes their facts, keeps the values of known keys in slots, and
// reports whether there were any.
func (v *vocabulary) scan(attributes pcommon.Map, found facts, slots []pcommon.Value) (known bool) {
	for name, attribute := range attributes.All() {
		if k := v.find(name); k != nil {
			known = true
			found.add(k.present)
			slots[k.present] = attribute
			if k.values != nil {
				k.noteValue(attribute, found)
			}
		}
	}
	return known
}

func (k *key) noteValue(attribute pcommon.Value, found facts) {
	text := attribute.Str()
	if text == "" {
		text = valueOf(attribute).String()
	}
	for i := range k.values {
		if k.values[i].text == text {
			found.add(k.values[i].fact)
			return
		}
	}
}
