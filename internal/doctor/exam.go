// Package doctor says what a body of telemetry can show about its queues, and what to change first.
package doctor

import (
	"cmp"
	"maps"
	"slices"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/policy"
	"github.com/workledger/workledger/internal/profile"
)

// These bound an exam's memory, whatever the files hold.
const (
	maxSystems        = 64
	maxUnmatchedKinds = 20
	maxListed         = 24
)

const others = "(others)"

// Settings are the parts of the processor's config that bear on a diagnosis.
type Settings struct {
	Profiles   []profile.Config
	MaxIDBytes int
	Defaults   policy.Policy
	Queues     []policy.Rule
}

// Exam gathers facts from telemetry, in any order.
type Exam struct {
	reader   *profile.Reader
	policies *policy.Set

	spans, logs, metrics profile.Stats
	matched              map[Matched]int64
	unmatched            map[[2]string]*Unmatched
	systems              map[string]*facts

	// profile is the one that matched the span being read.
	profile *profile.Info
	// source and policy remember the last observation's.
	source *evidence.Source
	policy *policy.Policy
}

// NewExam returns an exam that has seen nothing.
func NewExam(s Settings) (*Exam, error) {
	profiles, err := profile.NewSet(s.Profiles, s.MaxIDBytes, component.TelemetrySettings{})
	if err != nil {
		return nil, err
	}
	e := &Exam{
		reader: profiles.NewReader(), policies: policy.NewSet(s.Defaults, s.Queues),
		matched: map[Matched]int64{}, unmatched: map[[2]string]*Unmatched{}, systems: map[string]*facts{},
	}
	e.reader.OnSpan = e.onSpan
	return e, nil
}

// Traces examines spans.
func (e *Exam) Traces(td ptrace.Traces) error {
	e.spans.Add(e.reader.Traces(td, e))
	e.profile = nil
	return nil
}

// Logs examines log records.
func (e *Exam) Logs(ld plog.Logs) error {
	e.logs.Add(e.reader.Logs(ld, e))
	return nil
}

// Metrics examines metrics.
func (e *Exam) Metrics(md pmetric.Metrics) error {
	e.metrics.Add(e.reader.Metrics(md, e))
	return nil
}

func (e *Exam) onSpan(m profile.Match) {
	if e.profile = m.Profile; m.Profile != nil {
		e.matched[Matched{Profile: m.Profile.Name, Rule: m.Rule, Operation: m.Operation}]++
		return
	}
	key := [2]string{m.Scope, m.Span.Kind().String()}
	if e.unmatched[key] == nil && len(e.unmatched) >= maxUnmatchedKinds {
		key = [2]string{others, others}
	}
	u := e.unmatched[key]
	if u == nil {
		u = &Unmatched{Scope: key[0], Kind: key[1], Attributes: []string{}}
		e.unmatched[key] = u
	}
	u.Spans++
	u.Names = listed(u.Names, m.Span.Name(), 3)
	for name := range m.Span.Attributes().All() {
		u.Attributes = listed(u.Attributes, name, maxListed)
	}
}

// listed adds a name to a sorted set that keeps its first few.
func listed(names []string, name string, most int) []string {
	at, found := slices.BinarySearch(names, name)
	if found || at >= most {
		return names
	}
	names = slices.Insert(names, at, name)
	return names[:min(len(names), most)]
}

// Add examines one observation.
func (e *Exam) Add(o *evidence.Observation) {
	if s := o.Source; s != e.source {
		e.source, e.policy = s, e.policies.For(s.System, s.QueueName(), s.Group, s.Class)
	}
	if e.policy.Ignore {
		return
	}
	system := o.Source.System
	if e.systems[system] == nil && len(e.systems) >= maxSystems {
		system = others
	}
	f := e.systems[system]
	if f == nil {
		f = &facts{}
		e.systems[system] = f
	}
	if e.profile != nil && e.profile.Advice != "" {
		f.advice = listed(f.advice, e.profile.Advice, maxListed)
	}
	f.add(o, e.policy)
}

// Diagnosis sums up what has been examined.
func (e *Exam) Diagnosis() *Diagnosis {
	d := &Diagnosis{
		Spans: newTally(e.spans), Logs: newTally(e.logs), Metrics: newTally(e.metrics),
		Matched: []Matched{}, Unmatched: []Unmatched{}, Systems: []System{},
	}
	for m, spans := range e.matched {
		m.Spans = spans
		d.Matched = append(d.Matched, m)
	}
	slices.SortFunc(d.Matched, func(a, b Matched) int {
		return cmp.Or(cmp.Compare(a.Profile, b.Profile), cmp.Compare(b.Spans, a.Spans), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Operation, b.Operation))
	})
	for _, u := range e.unmatched {
		d.Unmatched = append(d.Unmatched, *u)
	}
	slices.SortFunc(d.Unmatched, func(a, b Unmatched) int {
		return cmp.Or(cmp.Compare(b.Spans, a.Spans), cmp.Compare(a.Scope, b.Scope), cmp.Compare(a.Kind, b.Kind))
	})
	for _, name := range slices.Sorted(maps.Keys(e.systems)) {
		d.Systems = append(d.Systems, e.systems[name].diagnose(name, len(d.Unmatched) > 0))
	}
	if len(d.Systems) == 0 {
		d.Change = e.changeWithoutEvidence()
	}
	return d
}

func (e *Exam) changeWithoutEvidence() string {
	switch {
	case e.spans.Observations+e.logs.Observations+e.metrics.Observations > 0:
		return "Every queue in these files is ignored by the settings. Narrow the rules under queues that have ignore: true."
	case len(e.unmatched) > 0:
		return writeProfile
	case len(e.matched) > 0:
		return "Profiles matched spans, but none of those spans names a piece of work. Save a longer run that holds sends and deliveries."
	case e.spans.Items+e.logs.Items+e.metrics.Items == 0:
		return "The files hold no telemetry. Check that the file exporter is in the traces pipeline, and that it has flushed."
	}
	return "Nothing here looks like messaging. Switch on the queue library's instrumentation in the producers and the workers, " +
		"or report work.* events, and save the telemetry before any filter or sampler."
}
