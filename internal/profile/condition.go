package profile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// A condition answers as much as the facts allow, and leaves a test of the span for the rest.
// With possible set and no test, it holds.
type condition func(facts) (rest test, possible bool)

type test func(*Reader) bool

func isFact(f fact) condition {
	return func(known facts) (test, bool) { return nil, known.has(f) }
}

func passes(t test) condition {
	return func(facts) (test, bool) { return t, true }
}

func not(c condition) condition {
	return func(known facts) (test, bool) {
		rest, possible := c(known)
		if rest == nil {
			return nil, !possible
		}
		return func(r *Reader) bool { return !rest(r) }, true
	}
}

func allOf(parts ...condition) condition {
	return func(known facts) (test, bool) {
		var all test
		for _, part := range parts {
			rest, possible := part(known)
			switch earlier := all; {
			case !possible:
				return nil, false
			case earlier == nil:
				all = rest
			case rest != nil:
				all = func(r *Reader) bool { return earlier(r) && rest(r) }
			}
		}
		return all, true
	}
}

func noneOf(parts []condition) condition {
	negated := make([]condition, len(parts))
	for i, part := range parts {
		negated[i] = not(part)
	}
	return allOf(negated...)
}

func anyOf(parts []condition) condition { return not(noneOf(parts)) }

var spanKinds = map[string]ptrace.SpanKind{
	"internal": ptrace.SpanKindInternal, "server": ptrace.SpanKindServer, "client": ptrace.SpanKindClient,
	"producer": ptrace.SpanKindProducer, "consumer": ptrace.SpanKindConsumer,
}

// condition compiles one; empty reports that it has no parts, and so always holds.
func (c *compiler) condition(path string, config *Condition) (compiled condition, empty bool) {
	var parts []condition
	choice := func(name string, texts []string, parse func(string) (condition, error)) {
		if len(texts) > 0 {
			parts = append(parts, anyOf(c.parseEach(path+"."+name, texts, parse)))
		}
	}
	choice("scope", config.Scope, func(text string) (condition, error) {
		p, err := parsePattern(text)
		return isFact(c.set.words.scopeFact(p)), err
	})
	choice("kind", config.Kind, func(text string) (condition, error) {
		kind, err := choose(spanKinds, text)
		return isFact(fact(kind)), err
	})
	choice("has", config.Has, c.hasAttribute)
	choice("name", config.Name, func(text string) (condition, error) { return c.hasValue("span:name ~ " + text) })
	choice("values", config.Values, c.hasValue)
	for _, keys := range slices.Sorted(maps.Keys(config.Attributes)) {
		parts = append(parts, c.attributeIs(path+".attributes."+keys, keys, config.Attributes[keys]))
	}
	if config.Error != nil {
		failed := c.set.failed
		if !*config.Error {
			failed = not(failed)
		}
		parts = append(parts, failed)
	}
	parts = append(parts, c.conditions(path+".all", config.All)...)
	if len(config.Any) > 0 {
		parts = append(parts, anyOf(c.conditions(path+".any", config.Any)))
	}
	if len(config.None) > 0 {
		parts = append(parts, noneOf(c.conditions(path+".none", config.None)))
	}
	if config.OTTL != "" {
		t, err := c.ottlCondition(config.OTTL)
		c.check(path+".ottl", config.OTTL, err)
		parts = append(parts, passes(t))
	}
	return allOf(parts...), len(parts) == 0
}

func (c *compiler) conditions(path string, configs []Condition) []condition {
	compiled := make([]condition, len(configs))
	for i := range configs {
		var empty bool
		at := fmt.Sprintf("%s[%d]", path, i)
		if compiled[i], empty = c.condition(at, &configs[i]); empty {
			c.fail("%s is empty: give it a part, such as name or attributes", at)
		}
	}
	return compiled
}

func (c *compiler) hasAttribute(name string) (condition, error) {
	p, err := c.parsePlace("attribute:" + name)
	if err != nil {
		return nil, err
	}
	return isFact(p.key.present), nil
}

func (c *compiler) hasValue(text string) (condition, error) {
	p, err := c.parsePlace(text)
	if err != nil {
		return nil, err
	}
	places := []place{p}
	found := passes(func(r *Reader) bool { return r.first(places).present() })
	if p.key != nil {
		return allOf(isFact(p.key.present), found), nil
	}
	return found, nil
}

func (c *compiler) attributeIs(path, keys string, wanted any) condition {
	list, isList := wanted.([]any)
	if !isList || len(list) == 0 {
		list = []any{wanted}
	}
	var choices []condition
	for name := range strings.SplitSeq(keys, "|") {
		if name = strings.TrimSpace(name); name == "" {
			c.fail("%s has an empty key", path)
			continue
		}
		for _, item := range list {
			raw := pcommon.NewValueEmpty()
			err := raw.FromRaw(item)
			text := valueOf(raw).String()
			if err != nil || text == "" || raw.Type() == pcommon.ValueTypeMap || raw.Type() == pcommon.ValueTypeSlice {
				c.fail("%s is %q: want text, a number, true or false, or a list of these", path, fmt.Sprint(wanted))
				continue
			}
			choices = append(choices, isFact(c.set.words.valueFact(name, text)))
		}
	}
	return anyOf(choices)
}
