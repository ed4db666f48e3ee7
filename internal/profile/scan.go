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
	// length is that of the name, or -1 if that is too short for unlikeLong.
	length int
	slot   *pcommon.Value
	to     *plan
	// values is nil unless a rule asks about some. value is the last of those met or else the first
	// of any, and led on to toValue.
	values  *lookup[*askedValue]
	value   spelling
	toValue *plan
}

// scan is the one pass over attributes. It adds their facts to a plan, keeps the values of known keys in
// slots, and returns the plan that has them all.
func (r *Reader) scan(p *plan, attributes pcommon.Map) *plan {
	for name, attribute := range attributes.All() {
		if len(name) != p.next.length || unlikeLong(name, p.next.name) != 0 {
			if name == "" {
				continue
			}
			if !r.keys.mayHave(name) {
				continue
			}
			if !r.keys.isLikely(name) {
				continue
			}
			if !r.guessAgain(p, name) {
				continue
			}
		}
		g := &p.next
		*g.slot = attribute
		if p = g.to; g.values == nil {
			continue
		}
		text := attribute.Str()
		if text == "" {
			if text = valueOf(attribute).String(); text == "" {
				continue
			}
		}
		if len(text) == len(g.value.text) {
			if head, tail := ends(text); g.value.unlike(text, head, tail) == 0 {
				p = g.toValue
				continue
			}
		}
		if g.toValue == nil || g.values.mayHave(text) {
			p = r.afterValue(g, text)
		}
	}
	return p
}

// guessAgain makes an attribute the plan's guess, if it is a known one.
func (r *Reader) guessAgain(p *plan, name string) (known bool) {
	if name == p.next.name {
		return true
	}
	k := r.set.words.table.find(name)
	if k == nil {
		return false
	}
	p.next = guess{name: k.name, length: len(name), slot: &r.slots[k.present], to: r.after(p, k.present), values: k.values}
	if len(name) < 8 {
		p.next.length = -1
	}
	return true
}

func (r *Reader) afterValue(g *guess, text string) *plan {
	switch asked := g.values.find(text); {
	case asked != nil:
		g.value, g.toValue = spell(asked.text), r.after(g.to, asked.fact)
		return g.toValue
	case g.toValue == nil:
		if g.toValue = g.to; len(text) <= wholeByEnds {
			g.value = spell(strings.Clone(text))
		}
	}
	return g.to
}
