package profile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/component"

	"github.com/workledger/workledger/internal/evidence"
)

// compiler builds a Set, and gathers every mistake on the way.
type compiler struct {
	set       *Set
	telemetry component.TelemetrySettings
	compiled  map[string]*compiledProfile
	problems  []error
}

// compiledProfile has what it extends merged in. Its rules have only their own conditions and fields.
type compiledProfile struct {
	Info
	system  string
	aliases []string
	// match is nil for a profile that reads no spans itself.
	match   condition
	fields  mapping
	rules   []rule
	metrics []metricRule
}

func (c *compiler) fail(format string, args ...any) {
	c.problems = append(c.problems, fmt.Errorf(format, args...))
}

func (c *compiler) check(path, text string, err error) {
	if err != nil {
		c.fail("%s is %q: %w", path, text, err)
	}
}

func choose[T any](choices map[string]T, name string) (T, error) {
	chosen, ok := choices[name]
	if !ok {
		return chosen, errors.New("want one of " + strings.Join(slices.Sorted(maps.Keys(choices)), ", "))
	}
	return chosen, nil
}

func (c *compiler) parseEach[T any](path string, texts []string, parse func(string) (T, error)) []T {
	parsed := make([]T, 0, len(texts))
	for i, text := range texts {
		item, err := parse(text)
		if c.check(fmt.Sprintf("%s[%d]", path, i), text, err); err == nil {
			parsed = append(parsed, item)
		}
	}
	return parsed
}

func (c *compiler) parseBits[T ~uint8 | ~uint16](path string, names []string, choices map[string]T) (set T) {
	for _, bit := range c.parseEach(path, names, func(name string) (T, error) { return choose(choices, name) }) {
		set |= bit
	}
	return set
}

func (c *compiler) resourceIndex(name string) int {
	if !slices.Contains(c.set.resourceKeys, name) {
		c.set.resourceKeys = append(c.set.resourceKeys, name)
	}
	return slices.Index(c.set.resourceKeys, name)
}

func (c *compiler) profile(path string, config *Config, builtIn bool) *compiledProfile {
	base := &compiledProfile{}
	if config.Extends != "" {
		extended, err := choose(c.compiled, config.Extends)
		if c.check(path+".extends", config.Extends, err); err == nil {
			base = extended
		}
	}
	p := &compiledProfile{
		Name: config.Name, Advice: cmp.Or(config.Advice, base.Advice), Traits: base.Traits, BuiltIn: builtIn,
		system: cmp.Or(config.System, base.system), aliases: config.SystemAliases,
		fields: c.mapping(path, config.Mapping).over(&base.fields),
	}
	if config.Traits != nil {
		p.Traits = c.parseBits(path+".traits", config.Traits, traitNames)
	}
	if match, empty := c.condition(path+".match", &config.Match); !empty {
		p.match = match
	}
	for i := range config.Rules {
		p.rules = append(p.rules, c.rule(fmt.Sprintf("%s.rules[%d]", path, i), &config.Rules[i]))
	}
	p.rules = append(p.rules, base.rules...)
	for i := range config.Metrics {
		p.metrics = append(p.metrics, c.metric(fmt.Sprintf("%s.metrics[%d]", path, i), &config.Metrics[i], p))
	}

	switch {
	case config.Name == "":
		c.fail("%s.name is missing", path)
	case c.compiled[config.Name] != nil:
		c.fail("%s.name is %q: another profile has this name; to build on it, use extends", path, config.Name)
	default:
		c.compiled[config.Name] = p
	}
	if !builtIn {
		c.checkPurpose(path, config, p)
	}
	return p
}

// checkPurpose refuses a profile that could read nothing.
func (c *compiler) checkPurpose(path string, config *Config, p *compiledProfile) {
	switch {
	case p.match == nil && (len(config.Rules) > 0 || len(config.Metrics) == 0):
		c.fail("%s.match is missing: say which spans are this profile's, by scope, has or attributes", path)
	case p.match != nil && len(p.rules) == 0:
		c.fail("%s.rules is missing: give rules, or extend a profile such as messaging", path)
	case p.system == "" && len(p.aliases) > 0:
		c.fail("%s.system is missing: system_aliases needs it", path)
	}
}

func (c *compiler) rule(path string, config *RuleConfig) rule {
	op, err := choose(operations, config.Operation)
	c.check(path+".operation", config.Operation, err)
	ru := rule{
		operation: op, operationName: config.Operation, name: cmp.Or(config.Name, config.Operation),
		options: c.parseBits(path+".flags", config.Flags, ruleFlagNames), fields: c.mapping(path, config.Mapping),
	}
	ru.when, _ = c.condition(path+".when", &config.When)
	if ru.options&deferred != 0 {
		ru.flags |= evidence.Deferred
	}
	if config.Outcome != "" && err == nil {
		switch {
		case op.kind == evidence.Accepted:
			ru.outcome, err = choose(sendOutcomes, config.Outcome)
		case op.isReceive():
			ru.outcome, err = choose(receiveOutcomes, config.Outcome)
		case op.kind == evidence.Processed || op.kind == evidence.Settled:
			ru.outcome, err = choose(attemptOutcomes, config.Outcome)
		default:
			err = errors.New("only create, send, receive, process and settle have an outcome")
		}
		c.check(path+".outcome", config.Outcome, err)
	}
	return ru
}

func (c *compiler) mapping(path string, config Mapping) (m mapping) {
	for _, name := range slices.Sorted(maps.Keys(config.Fields)) {
		f, err := choose(fieldNames, name)
		if err != nil {
			c.fail("%s.fields has %q: %w", path, name, err)
			continue
		}
		m[f] = c.parseEach(path+".fields."+name, config.Fields[name], c.parsePlace)
		if f == fieldIDs && slices.ContainsFunc(m[f], func(p place) bool { return p.key == nil || p.pattern != nil }) {
			c.fail("%s.fields.ids is %q: want attributes that hold lists, with no pattern", path, config.Fields[name])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(config.Expressions)) {
		f, err := choose(fieldNames, name)
		if f == fieldIDs {
			err = errors.New("it must be an attribute, under fields")
		}
		if err != nil {
			c.fail("%s.expressions has %q: %w", path, name, err)
			continue
		}
		compute, err := c.ottlValue(config.Expressions[name])
		c.check(path+".expressions."+name, config.Expressions[name], err)
		m[f] = slices.Insert(m[f], 0, place{compute: compute})
	}
	return m
}

// finish gives a rule all that it takes from its profile and from the work.* attributes.
func (c *compiler) finish(ru rule, p *compiledProfile) *rule {
	ru.profile, ru.system = &p.Info, p.system
	ru.fields = ru.fields.over(&p.fields)
	if p.Traits.Has(evidence.Log | evidence.GroupIsService) {
		ru.fields[fieldService] = c.parseEach("", []string{"resource:service.name"}, c.parsePlace)
	}
	for f := range fieldEnd {
		if !ru.reads(f) {
			ru.fields[f] = nil
		} else if name := workAttributes[f]; name != "" {
			ru.fields[f] = slices.Concat([]place{{key: c.set.words.key(name)}}, ru.fields[f])
		}
	}
	for _, at := range slices.Concat(ru.fields[fieldWorkID], ru.fields[fieldID], ru.fields[fieldOffset]) {
		if at.key != nil {
			ru.idKeys = append(ru.idKeys, at.key)
		}
	}
	return &ru
}
