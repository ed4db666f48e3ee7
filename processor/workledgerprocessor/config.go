package workledgerprocessor

import (
	"errors"
	"fmt"
	"slices"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/pipeline"

	"github.com/workledger/workledger/internal/engine"
	"github.com/workledger/workledger/internal/forward"
	"github.com/workledger/workledger/internal/policy"
	"github.com/workledger/workledger/internal/status"
)

// The values of mode.
const (
	modeLedger  = "ledger"
	modeForward = "forward"
)

// Config is the processor's configuration.
type Config struct {
	// Engine holds the keys that the command-line tool shares. Unmarshal and Marshal put them at the top
	// level; a squash tag would send the Collector's struct check round the profiles' nested conditions for ever.
	Engine     engine.Config    `mapstructure:"-"`
	Deployment DeploymentConfig `mapstructure:",squash"`
}

// DeploymentConfig holds the keys that have a meaning only in a Collector.
type DeploymentConfig struct {
	// Mode is ledger, or forward for a front tier.
	Mode string `mapstructure:"mode"`
	// Storage names the extension that keeps the ledger over restarts.
	Storage *component.ID `mapstructure:"storage"`
	// Status serves the status page, if it is set.
	Status configoptional.Optional[status.Config] `mapstructure:"status"`
	// OutputPipelines chooses among several metrics or logs pipelines the one that carries the output.
	OutputPipelines []pipeline.ID `mapstructure:"output_pipelines"`
	// Route overrides how a front tier divides each messaging system among ledgers.
	Route forward.Routes `mapstructure:"route"`
}

var deploymentKeys = []string{"mode", "storage", "output_pipelines", "route", "status"}

func createDefaultConfig() component.Config {
	return &Config{
		Engine:     engine.DefaultConfig(),
		Deployment: DeploymentConfig{Mode: modeLedger, Status: configoptional.Default(status.DefaultConfig())},
	}
}

// Unmarshal hands each half of the keys to its own strict decoder.
func (c *Config) Unmarshal(conf *confmap.Conf) error {
	deployment, rest := confmap.New(), confmap.New()
	if err := errors.Join(deployment.Merge(conf), rest.Merge(conf)); err != nil {
		return err
	}
	for key := range conf.ToStringMap() {
		if slices.Contains(deploymentKeys, key) {
			rest.Delete(key)
		} else {
			deployment.Delete(key)
		}
	}
	return errors.Join(deployment.Unmarshal(&c.Deployment), c.Engine.Decode(rest))
}

// Marshal gives the effective configuration, as print-config shows it.
func (c Config) Marshal(conf *confmap.Conf) error {
	return errors.Join(conf.Marshal(c.Engine), conf.Marshal(c.Deployment))
}

// Validate names each bad key with its value.
func (c *Config) Validate() error {
	return errors.Join(c.Engine.Check(), c.Deployment.check())
}

func (c *DeploymentConfig) check() error {
	errs := []error{policy.CheckWord("mode", c.Mode, modeLedger, modeForward), c.Route.Check("route.")}
	if c.Mode == modeForward && c.Storage != nil {
		errs = append(errs, fmt.Errorf("storage is %q, but mode is forward: a front tier keeps no state", c.Storage))
	}
	if c.Mode == modeForward && c.Status.HasValue() {
		errs = append(errs, fmt.Errorf("status.endpoint is %q, but mode is forward: only a ledger has a status page", c.Status.Get().Server.NetAddr.Endpoint))
	}
	if c.Mode == modeLedger && len(c.Route) > 0 {
		errs = append(errs, fmt.Errorf("route is %v, but mode is ledger: routes are set on the front tier", c.Route))
	}
	for i, id := range c.OutputPipelines {
		sameSignal := func(other pipeline.ID) bool { return other.Signal() == id.Signal() }
		switch {
		case !slices.Contains(c.outputSignals(), id.Signal()):
			errs = append(errs, fmt.Errorf("output_pipelines has %q: mode %s emits only %v", id, c.Mode, c.outputSignals()))
		case slices.ContainsFunc(c.OutputPipelines[:i], sameSignal):
			errs = append(errs, fmt.Errorf("output_pipelines has a second %s pipeline, %q: name one, and give it several exporters", id.Signal(), id))
		}
	}
	return errors.Join(errs...)
}

func (c *DeploymentConfig) outputSignals() []pipeline.Signal {
	if c.Mode == modeForward {
		return []pipeline.Signal{pipeline.SignalLogs}
	}
	return []pipeline.Signal{pipeline.SignalMetrics, pipeline.SignalLogs}
}
