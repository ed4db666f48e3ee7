package profile

import (
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/workledger/workledger/internal/evidence"
)

// maxPlans bounds a reader's plans and scopes; when it is reached, they start again.
const maxPlans = 4096

// plan is what follows from one set of facts. The reader moves from plan to plan as it learns them.
type plan struct {
	facts facts
	// steps lead to the plans that differ in one fact. latest is the one last taken.
	steps  []step
	latest step
	next   guess

	// candidates are the rules that may match a span, in order. They are set once searched is.
	candidates []*candidate
	searched   bool
	// certain is the first of them, if that needs no test and does not ignore the span.
	certain *candidate
	// bindings serve links, events and metrics, whose rule is already known.
	bindings []*binding
}

type step struct {
	fact fact
	to   *plan
}

// withdrawn marks a step that takes its fact away.
const withdrawn fact = 1 << 31

type candidate struct {
	binding
	// rest is nil if the facts are enough.
	rest   test
	failed bool
	// implied is the outcome that the facts give. That of a send is for its span to say, if it is None.
	implied evidence.Outcome
}

// binding is a rule's fields, less the attributes that are absent.
type binding struct {
	*rule
	// operation is the rule's, where it takes one read fewer.
	operation
	// shared are the names that are the same for all of a resource's items.
	shared, names, details []boundField
	// plainID is the first detail's plain text if that is an id, else empty.
	plainID   *string
	plainRole evidence.Role
	// sources is the root of its names in the reader's sourceTable. The shared ones lead to
	// resourceBranch while the reader is at that resource.
	sources        branch
	resourceBranch *branch
	resource       uint64
}

type boundField struct {
	field field
	// role is set if the field is a single id.
	role   evidence.Role
	places []place
	// plain is the text in the slot of the first place if that is a plain attribute, else empty. Any text
	// there is what a search of the places would give.
	plain *string
}

// noText is never written.
var noText string

func (r *Reader) bind(ru *rule, known facts) *binding {
	b := &binding{rule: ru, operation: ru.operation, plainID: &noText}
	for f := range fieldEnd {
		places := slices.DeleteFunc(slices.Clone(ru.fields[f]), func(p place) bool {
			return p.key != nil && !known.has(p.key.present)
		})
		if len(places) == 0 {
			continue
		}
		bound := boundField{f, idRoles[f], places, &noText}
		// follow trusts any name that has a branch, and a number has one even if it is over the limit for text.
		if first := places[0]; first.key != nil && first.pattern == nil && r.set.maxIDBytes >= len(r.digits) {
			bound.plain = &r.slots[first.key.present].text
		}
		switch {
		case !f.namesSource():
			b.details = append(b.details, bound)
		case slices.ContainsFunc(places, func(p place) bool { return !p.shared }):
			b.names = append(b.names, bound)
		default:
			b.shared = append(b.shared, bound)
		}
	}
	if len(b.details) > 0 && b.details[0].role != 0 {
		b.plainID, b.plainRole = b.details[0].plain, b.details[0].role
	}
	return b
}

// after returns the plan that has a further fact.
func (r *Reader) after(p *plan, f fact) *plan {
	if p.latest.fact != f {
		r.findStep(p, f)
	}
	return p.latest.to
}

func (r *Reader) findStep(p *plan, f fact) {
	for _, p.latest = range p.steps {
		if p.latest.fact == f {
			return
		}
	}
	next := slices.Clone(p.facts)
	if f&withdrawn != 0 {
		next.remove(f &^ withdrawn)
	} else {
		next.add(f)
	}
	p.latest = step{f, r.planFor(next)}
	p.steps = append(p.steps, p.latest)
}

func (r *Reader) planFor(known facts) *plan {
	if len(r.plans) >= maxPlans {
		r.forgetPlans()
	}
	name := known.String()
	if r.plans[name] == nil {
		r.plans[name] = &plan{facts: known, latest: step{fact: noFact}, next: guess{stencil: stencilOf("")}}
	}
	return r.plans[name]
}

func (r *Reader) forgetPlans() {
	r.plans, r.scopes = map[string]*plan{}, map[string]*scope{}
	r.blank = r.planFor(r.set.words.newFacts())
}

// candidatesOf returns the rules that may match a span with the plan's facts.
func (r *Reader) candidatesOf(p *plan) []*candidate {
	if !p.searched {
		r.searchRules(p)
	}
	return p.candidates
}

func (r *Reader) searchRules(p *plan) {
	p.searched = true
	_, hasError := r.set.failed(p.facts)
	for _, ru := range r.set.spanRules {
		if rest, possible := ru.when(p.facts); possible {
			failed := hasError && ru.options&ignoreError == 0
			if p.candidates = append(p.candidates, &candidate{*r.bind(ru, p.facts), rest, failed, ru.impliedOutcome(failed)}); rest == nil {
				break
			}
		}
	}
	if len(p.candidates) > 0 && p.candidates[0].rest == nil && p.candidates[0].kind != 0 {
		p.certain = p.candidates[0]
	}
}

// binding binds a rule to the reader's present facts.
func (r *Reader) binding(ru *rule) *binding {
	p := r.plan
	for _, b := range p.bindings {
		if b.rule == ru {
			return b
		}
	}
	p.bindings = append(p.bindings, r.bind(ru, p.facts))
	return p.bindings[len(p.bindings)-1]
}

// scope is what follows from an instrumentation scope's name.
type scope struct {
	plan *plan
	// quiet says that no rule can match a span of this scope that has none of the known attributes.
	quiet bool
}

func (r *Reader) scopeNamed(name string) *scope {
	if s := r.scopes[name]; s != nil {
		return s
	}
	s := &scope{plan: r.blank, quiet: true}
	for _, candidate := range r.set.words.scopes {
		if _, fits := candidate.pattern.find(name); fits {
			s.plan = r.after(s.plan, candidate.fact)
		}
	}
	for kind := range ptrace.SpanKindConsumer + 1 {
		p := r.after(s.plan, fact(kind))
		s.quiet = s.quiet && len(r.candidatesOf(p))+len(r.candidatesOf(r.after(p, factFailed))) == 0
	}
	if len(r.scopes) >= maxPlans {
		clear(r.scopes)
	}
	if len(name) <= r.set.maxIDBytes {
		r.scopes[strings.Clone(name)] = s
	}
	return s
}
