package profile

import (
	"encoding/binary"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

// A fact is something cheap to learn about a span: its kind, that it failed, that its scope fits a pattern,
// that it has an attribute, or that an attribute has a value which some rule asks about. Spans with the
// same facts are read in the same way, so the rules are searched once for each set of facts.
type fact uint32

// A span's kind is the fact of the same number.
const (
	factFailed fact = fact(ptrace.SpanKindConsumer) + 1 + iota
	// noFact is in no set.
	noFact
	firstFreeFact
)

// facts is a set.
type facts []uint64

func (s facts) add(f fact)      { s[f>>6] |= 1 << (f & 63) }
func (s facts) remove(f fact)   { s[f>>6] &^= 1 << (f & 63) }
func (s facts) has(f fact) bool { return s[f>>6]&(1<<(f&63)) != 0 }

// String is for use as a map's key.
func (s facts) String() string {
	text, _ := binary.Append(nil, binary.LittleEndian, []uint64(s)) // It fails only for other types.
	return string(text)
}

// key is an attribute that some profile reads.
type key struct {
	name string
	// present is also the index of the attribute's value in a reader's slots.
	present fact
	// values is nil unless a rule asks about some. It is made from asked.
	values *lookup[*askedValue]
	asked  map[string]*askedValue
}

type askedValue struct {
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
	table  *lookup[*key]
}

func newVocabulary() *vocabulary { return &vocabulary{count: firstFreeFact, keys: map[string]*key{}} }

func (v *vocabulary) newFact() fact {
	v.count++
	return v.count - 1
}

func (v *vocabulary) newFacts() facts { return make(facts, (v.count+63)/64) }

func (v *vocabulary) key(name string) *key {
	if v.keys[name] == nil {
		v.keys[name] = &key{name: name, present: v.newFact(), asked: map[string]*askedValue{}}
	}
	return v.keys[name]
}

func (v *vocabulary) valueFact(name, text string) fact {
	k := v.key(name)
	if k.asked[text] == nil {
		k.asked[text] = &askedValue{text, v.newFact()}
	}
	return k.asked[text].fact
}

func (v *vocabulary) scopeFact(p *pattern) fact {
	v.scopes = append(v.scopes, scopeFact{p, v.newFact()})
	return v.count - 1
}

// seal builds the lookups. Nothing may be added afterwards.
func (v *vocabulary) seal() {
	v.table = newLookup(v.keys)
	for _, k := range v.keys {
		if len(k.asked) > 0 {
			k.values = newLookup(k.asked)
		}
	}
}
