package profile

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/confmap"
	"go.uber.org/zap"

	"github.com/workledger/workledger/internal/evidence"
)

// Set is the user's and the built-in profiles, ready to use. It is safe for concurrent use.
type Set struct {
	words        *vocabulary
	resourceKeys []string
	profiles     []*Info
	// spanRules are in the order in which they are tried.
	spanRules []*rule
	events    map[string]*rule
	metrics   map[string]metricRule
	// failed holds for a span with an error status or an error.type.
	failed condition
	// spellings maps an alias to its system.
	spellings map[string]string
	// namesAlike is kept by system, since every signal of a system must take the same route.
	namesAlike map[string]bool
	maxIDBytes int
}

// Info describes a profile.
type Info struct {
	Name string
	// Advice says what to switch on for better verdicts.
	Advice  string
	Traits  evidence.Traits
	BuiltIn bool
}

// defaultSystem is the system of telemetry that names none.
const defaultSystem = "custom"

//go:embed builtin/*.yaml
var builtinFiles embed.FS

// builtins are in the order of their files' names, which puts each after what it extends.
var builtins = sync.OnceValues(func() (all []Config, err error) {
	names, err := fs.Glob(builtinFiles, "builtin/*.yaml")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		text, err := builtinFiles.ReadFile(name)
		if err != nil {
			return nil, err
		}
		configs, err := Parse(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		all = append(all, configs...)
	}
	return all, nil
})

// Parse decodes a YAML document whose one key is `profiles`, as the Collector would.
func Parse(text []byte) ([]Config, error) {
	retrieved, err := confmap.NewRetrievedFromYAML(text)
	if err != nil {
		return nil, err
	}
	conf, err := retrieved.AsConf()
	if err != nil {
		return nil, err
	}
	var document struct {
		Profiles []Config `mapstructure:"profiles"`
	}
	err = conf.Unmarshal(&document)
	return document.Profiles, err
}

// Check reports every mistake in the user's profiles, each with its key and value.
func Check(user []Config) error {
	_, err := NewSet(user, 0, component.TelemetrySettings{})
	return err
}

// NewSet compiles the profiles. The user's are tried first, in order. Ids and names longer than
// maxIDBytes count as malformed.
func NewSet(user []Config, maxIDBytes int, telemetry component.TelemetrySettings) (*Set, error) {
	if len(user) > 0 {
		return compileSet(user, maxIDBytes, telemetry)
	}
	shared, err := builtinSet()
	if err != nil {
		return nil, err
	}
	own := *shared
	own.maxIDBytes = maxIDBytes
	return &own, nil
}

var builtinSet = sync.OnceValues(func() (*Set, error) { return compileSet(nil, 0, component.TelemetrySettings{}) })

func compileSet(user []Config, maxIDBytes int, telemetry component.TelemetrySettings) (*Set, error) {
	shipped, err := builtins()
	if err != nil {
		return nil, err
	}
	if telemetry.Logger == nil {
		telemetry.Logger = zap.NewNop()
	}
	s := &Set{
		words: newVocabulary(), events: map[string]*rule{}, metrics: map[string]metricRule{},
		spellings: map[string]string{}, namesAlike: map[string]bool{defaultSystem: true}, maxIDBytes: maxIDBytes,
	}
	s.failed = anyOf([]condition{isFact(factFailed), isFact(s.words.key("error.type").present)})
	c := &compiler{set: s, telemetry: telemetry, compiled: map[string]*compiledProfile{}}

	var profiles []*compiledProfile
	for i := range shipped {
		profiles = append(profiles, c.profile("built-in "+shipped[i].Name, &shipped[i], true))
	}
	// A built-in profile is tried before the more general ones that precede it.
	slices.Reverse(profiles)
	for i := range user {
		profiles = slices.Insert(profiles, i, c.profile(fmt.Sprintf("profiles[%d]", i), &user[i], false))
	}
	if len(c.problems) > 0 {
		return nil, errors.Join(c.problems...)
	}
	for _, p := range profiles {
		c.install(p)
	}
	c.installEvents(c.compiled["work"])
	s.words.seal()
	return s, nil
}

func (c *compiler) install(p *compiledProfile) {
	s := c.set
	s.profiles = append(s.profiles, &p.Info)
	for _, m := range p.metrics {
		if _, taken := s.metrics[m.name]; !taken {
			s.metrics[m.name] = m
		}
	}
	for _, alias := range p.aliases {
		s.spellings[alias] = p.system
	}
	if p.match == nil {
		return
	}
	for _, ru := range p.rules {
		ru.when = allOf(p.match, ru.when)
		s.spanRules = append(s.spanRules, c.finish(ru, p))
	}
	if p.system != "" {
		alike, known := s.namesAlike[p.system]
		s.namesAlike[p.system] = (alike || !known) && p.Traits.Has(evidence.NamesAlike)
	}
}

// Profiles lists the profiles in the order in which they are tried.
func (s *Set) Profiles() []*Info { return slices.Clone(s.profiles) }
