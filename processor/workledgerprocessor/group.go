package workledgerprocessor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pipeline"
	"go.opentelemetry.io/collector/processor"
)

// role is what the pipelines of one component id share: a ledger, or a front.
type role interface {
	readTraces(context.Context, ptrace.Traces) error
	readMetrics(context.Context, pmetric.Metrics) error
	// readLogs returns the logs to pass on.
	readLogs(ctx context.Context, ld plog.Logs, onOutputPipeline bool) (plog.Logs, error)
	// attach begins output down a member's pipeline.
	attach(*member) stopFunc
	stop(context.Context) error
}

type stopFunc func(context.Context) error

// registry finds the group of a new processor. The Collector creates one processor for each pipeline,
// and gives all of one id the same config; a reload brings a new config, and so a new group.
type registry struct {
	mu     sync.Mutex
	groups map[groupKey]*group
}

type groupKey struct {
	id     component.ID
	config *Config
}

// group is the processors of one component id. Its role lives from the first start to the last shutdown.
type group struct {
	settings processor.Settings
	config   *Config
	health   health
	// forget takes the group out of its registry.
	forget func()

	mu      sync.Mutex
	members []*member
	role    role
}

// member is the processor in one pipeline.
type member struct {
	group       *group
	signal      pipeline.Signal
	pipeline    pipeline.ID
	nextMetrics consumer.Metrics
	nextLogs    consumer.Logs

	// role and carriesOutput are set by start, before any input.
	role          role
	carriesOutput bool

	// The group's lock guards the rest.
	running, done bool
	detach        stopFunc
}

func (r *registry) join(settings processor.Settings, config *Config, m *member) *member {
	key := groupKey{settings.ID, config}
	r.mu.Lock()
	if m.group = r.groups[key]; m.group == nil {
		m.group = &group{settings: settings, config: config, forget: func() {
			r.mu.Lock()
			defer r.mu.Unlock()
			delete(r.groups, key)
		}}
		r.groups[key] = m.group
	}
	r.mu.Unlock()

	m.group.mu.Lock()
	defer m.group.mu.Unlock()
	m.pipeline = settings.PipelineID
	m.group.members = append(m.group.members, m)
	return m
}

func (m *member) start(ctx context.Context, host component.Host) error {
	g := m.group
	g.mu.Lock()
	defer g.mu.Unlock()
	if m.running || m.done {
		return nil
	}
	outputs, err := g.outputs()
	if err != nil {
		return err
	}
	if g.role == nil {
		if g.role, err = g.startRole(ctx, host, outputs); err != nil {
			return err
		}
	}
	m.role, m.running, m.carriesOutput = g.role, true, outputs[m.signal] == m
	g.health.add(m, host)
	// Only between its own start and shutdown is the rest of a member's pipeline sure to be running.
	if m.carriesOutput {
		m.detach = g.role.attach(m)
	}
	return nil
}

func (g *group) startRole(ctx context.Context, host component.Host, outputs map[pipeline.Signal]*member) (role, error) {
	settings := g.settings
	settings.TelemetrySettings = withoutPipeline(settings.TelemetrySettings)
	if g.config.Deployment.Mode == modeForward {
		return startFront(settings, g.config)
	}
	return startKeeper(ctx, settings, g.config, host, &g.health, outputs[pipeline.SignalLogs] != nil)
}

func (m *member) shutdown(ctx context.Context) error {
	g := m.group
	g.mu.Lock()
	defer g.mu.Unlock()
	if m.done {
		return nil
	}
	m.running, m.done = false, true
	g.health.remove(m)
	var errs []error
	if m.detach != nil {
		errs = append(errs, m.detach(ctx))
	}
	if g.role != nil && !slices.ContainsFunc(g.members, func(other *member) bool { return other.running }) {
		errs = append(errs, g.role.stop(ctx))
		g.role = nil
	}
	if !slices.ContainsFunc(g.members, func(other *member) bool { return !other.done }) {
		g.forget()
	}
	return errors.Join(errs...)
}

// outputs chooses the member that carries each signal out.
func (g *group) outputs() (map[pipeline.Signal]*member, error) {
	deployment := &g.config.Deployment
	outputs := map[pipeline.Signal]*member{}
	for _, id := range deployment.OutputPipelines {
		i := slices.IndexFunc(g.members, func(m *member) bool { return m.pipeline == id })
		if i < 0 {
			return nil, fmt.Errorf("output_pipelines has %q, but no pipeline of that name lists %s among its processors", id, g.settings.ID)
		}
		outputs[id.Signal()] = g.members[i]
	}
	for _, signal := range deployment.outputSignals() {
		if outputs[signal] != nil {
			continue
		}
		for _, m := range g.members {
			if m.signal != signal {
				continue
			}
			if first := outputs[signal]; first != nil {
				return nil, fmt.Errorf("%s is in two %s pipelines, %q and %q: name the one that carries its output in output_pipelines",
					g.settings.ID, signal, first.pipeline, m.pipeline)
			}
			outputs[signal] = m
		}
	}
	switch {
	case len(outputs) > 0:
		return outputs, nil
	case deployment.Mode == modeForward:
		return nil, fmt.Errorf("%s has no way to send evidence: add it to a logs pipeline that exports to the ledgers "+
			"(the nop receiver will do as its receiver)", g.settings.ID)
	}
	return nil, fmt.Errorf("%s has no way to emit verdicts: add it to a metrics pipeline, a logs pipeline or both "+
		"(the nop receiver will do as their receiver)", g.settings.ID)
}
