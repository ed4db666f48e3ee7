package profile

import (
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

// maxPlans bounds a reader's plans and scopes; when it is reached, they start again.
const maxPlans = 2048

// plan is what follows from one set of facts.
type plan struct {
	facts facts
	// candidates are the rules that may match a span, in order.
	candidates []candidate
	failed     bool
	// bindings serve links, events and metrics, whose rule is already known.
	bindings []*binding
}

type candidate struct {
	*binding
	// rest is nil if the facts are enough.
	rest test
}

// binding is a rule's fields, less the attributes that are absent.
type binding struct {
	*rule
	names, details []boundField
	// sources is the root of its names in the reader's sourceTable.
	sources branch
}

type boundField struct {
	field  field
	places []place
}

func bind(ru *rule, known facts) *binding {
	b := &binding{rule: ru}
	for f := range fieldEnd {
		places := slices.DeleteFunc(slices.Clone(ru.fields[f]), func(p place) bool {
			return p.key != nil && !known.has(p.key.present)
		})
		switch {
		case len(places) == 0:
		case f.namesSource():
			b.names = append(b.names, boundField{f, places})
		default:
			b.details = append(b.details, boundField{f, places})
		}
	}
	return b
}

// plan returns the plan for the reader's present facts.
func (r *Reader) plan() *plan {
	if p := r.plans.Get(r.facts.hash()); p != nil && slices.Equal(p.facts, r.facts) {
		return p
	}
	return r.newPlan()
}

func (r *Reader) newPlan() *plan {
	p := &plan{facts: slices.Clone(r.facts)}
	_, p.failed = r.set.failed(r.facts)
	for _, ru := range r.set.spanRules {
		if rest, possible := ru.when(r.facts); possible {
			if p.candidates = append(p.candidates, candidate{bind(ru, r.facts), rest}); rest == nil {
				break
			}
		}
	}
	if r.plans.Len() >= maxPlans {
		r.plans.Clear()
	}
	r.plans.Put(r.facts.hash(), p)
	return p
}

// binding binds a rule to the reader's present facts.
func (r *Reader) binding(ru *rule) *binding {
	p := r.plan()
	for _, b := range p.bindings {
		if b.rule == ru {
			return b
		}
	}
	p.bindings = append(p.bindings, bind(ru, r.facts))
	return p.bindings[len(p.bindings)-1]
}

// scope is what follows from an instrumentation scope's name.
type scope struct {
	facts facts
	// quiet says that no rule can match a span of this scope that has none of the known attributes.
	quiet bool
}

func (r *Reader) scopeNamed(name string) *scope {
	if s := r.scopes[name]; s != nil {
		return s
	}
	s := &scope{facts: r.set.words.newFacts(), quiet: true}
	for _, candidate := range r.set.words.scopes {
		if _, fits := candidate.pattern.find(name); fits {
			s.facts.add(candidate.fact)
		}
	}
	for kind := range ptrace.SpanKindConsumer + 1 {
		r.facts.assign(s.facts)
		r.facts.add(fact(kind))
		s.quiet = s.quiet && len(r.plan().candidates) == 0
		r.facts.add(factFailed)
		s.quiet = s.quiet && len(r.plan().candidates) == 0
	}
	if len(r.scopes) >= maxPlans {
		clear(r.scopes)
	}
	if len(name) <= r.set.maxIDBytes {
		r.scopes[strings.Clone(name)] = s
	}
	return s
}
