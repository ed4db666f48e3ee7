package profile

import (
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/workledger/workledger/internal/evidence"
)

// The signatures only; the bodies follow in the next commit.

type Set struct{}
type Reader struct{ OnSpan func(Match) }
type Stats struct{ Items, Observations, Malformed int64 }
type Info struct {
	Name, Advice string
	Traits       evidence.Traits
	BuiltIn      bool
}
type Match struct {
	Span            ptrace.Span
	Scope           string
	Profile         *Info
	Rule, Operation string
}

func Check([]Config) error                                            { return nil }
func NewSet([]Config, int, component.TelemetrySettings) (*Set, error) { return &Set{}, nil }
func (s *Set) NewReader() *Reader                                     { return &Reader{} }
func (s *Set) Profiles() []*Info                                      { return nil }
func (r *Reader) Traces(ptrace.Traces, evidence.Sink) Stats           { return Stats{} }
func (r *Reader) Logs(plog.Logs, evidence.Sink) Stats                 { return Stats{} }
func (r *Reader) Metrics(pmetric.Metrics, evidence.Sink) Stats        { return Stats{} }
func (s *Stats) Add(o Stats) {
	s.Items += o.Items
	s.Observations += o.Observations
	s.Malformed += o.Malformed
}
