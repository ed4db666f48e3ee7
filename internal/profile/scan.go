package profile

import (
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// nextLikely returns the first span from a number on that may have a known attribute, or the number of
// spans. Most spans take only this loop, which makes no call.
func nextLikely(keys *sieve, spans ptrace.SpanSlice, from int) int {
	_ = *keys // This spares a check for nil at each attribute.
	for ; from < spans.Len(); from++ {
		likely := false
		spans.At(from).Attributes().Range(func(name string, _ pcommon.Value) bool {
			if name != "" {
				if keys.mayHave(name) {
					likely = likely || keys.isLikely(name)
				}
			}
			return true
		})
		if likely {
			break
		}
	}
	return from
}

// guess is the known attribute that last followed a plan, and where it led. A library writes its
// attributes in the same order each time, so most guesses are right and spare a search.
type guess struct {
	name string
	stencil
	slot *slot
	to   *plan
	// values is nil unless a rule asks about some. value is the last of those met or else the first
	// of any, unless that was longer than wholeByEnds, and led on to toValue.
	values  *lookup[*askedValue]
	value   spelling
	toValue *plan
}

// scan is the one pass over attributes. It adds their facts to a plan, keeps the values of known keys in
// slots, and returns the plan that has them all. With a second call in the loop, the compiler would save
// its registers at each attribute.
func (r *Reader) scan(p *plan, attributes pcommon.Map) *plan {
	_ = *r // This spares a check for nil at each attribute.
	for name, attribute := range attributes.All() {
		if g := &p.next; len(name) == g.length {
			difference := (word(name, 0) ^ g.words[0]) | (word(name, g.second) ^ g.words[1]) |
				(word(name, g.third) ^ g.words[2]) | (word(name, len(name)-8) ^ g.words[3])
			if len(name) > 32 {
				for n := len(name) - 16; n > 16; n -= 8 {
					difference |= word(name, n) ^ word(g.name, n)
				}
			}
			if difference == 0 {
				if text := attribute.Str(); text == "" {
					if g.slot.text, g.slot.other = "", attribute; g.values == nil {
						p = g.to
						continue
					}
				} else {
					if g.slot.text = text; g.values == nil {
						p = g.to
						continue
					}
					if head, tail := ends(text); head == g.value.head && tail == g.value.tail && len(text) == len(g.value.text) {
						p = g.toValue
						continue
					}
					if g.toValue != nil && !g.values.mayHave(text) {
						p = g.to
						continue
					}
				}
			}
		}
		if name == "" {
			continue
		}
		if r.keys.mayHave(name) {
			if r.keys.isLikely(name) {
				p = r.guessAgain(p, name, attribute)
			}
		}
	}
	return p
}

// wholeByEnds is the length up to which texts with the same length and ends are equal.
const wholeByEnds = 16

// guessAgain returns the plan after an attribute and, if that is a known one, makes it the guess.
func (r *Reader) guessAgain(p *plan, name string, attribute pcommon.Value) *plan {
	g := &p.next
	if name != g.name {
		k := r.set.words.table.find(name)
		if k == nil {
			return p
		}
		*g = guess{name: k.name, stencil: stencilOf(k.name), slot: &r.slots[k.present], to: r.after(p, k.present), values: k.values}
	}
	if *g.slot = slotOf(attribute); g.values == nil {
		return g.to
	}
	text := valueOf(attribute).String()
	if text == "" {
		return g.to
	}
	to, asked := g.to, g.values.find(text)
	if asked != nil {
		to = r.after(to, asked.fact)
	}
	switch {
	case asked != nil && len(text) <= wholeByEnds:
		g.value, g.toValue = spell(asked.text), to
	case g.toValue == nil:
		if g.toValue = g.to; len(text) <= wholeByEnds {
			g.value = spell(strings.Clone(text))
		}
	}
	return to
}
