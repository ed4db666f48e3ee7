package engine

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"go.opentelemetry.io/collector/confmap"

	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/policy"
	"github.com/workledger/workledger/internal/profile"
)

// Config is the part of the processor's config that the CLI shares.
type Config struct {
	CutInterval time.Duration    `mapstructure:"cut_interval"`
	Lateness    time.Duration    `mapstructure:"lateness"`
	Limits      Limits           `mapstructure:"limits"`
	Defaults    policy.Policy    `mapstructure:"defaults"`
	Queues      []policy.Rule    `mapstructure:"queues"`
	Profiles    []profile.Config `mapstructure:"profiles"`
}

// Limits bound what the ledger holds.
type Limits struct {
	MaxMemoryMiB int `mapstructure:"max_memory_mib"`
	MaxQueues    int `mapstructure:"max_queues"`
	MaxIDBytes   int `mapstructure:"max_id_bytes"`
}

// DefaultConfig returns the settings of a config with no keys.
func DefaultConfig() Config {
	return Config{
		CutInterval: 10 * time.Second,
		Lateness:    30 * time.Second,
		Limits:      Limits{MaxMemoryMiB: 512, MaxQueues: 2000, MaxIDBytes: 512},
		Defaults:    policy.Default(),
	}
}

// Decode applies a user's keys over c. Each queue rule starts from the defaults.
func (c *Config) Decode(conf *confmap.Conf) error {
	// The decoder would blend a shorter list with the default one.
	if conf.IsSet("defaults::terminal") {
		c.Defaults.Terminal = nil
	}
	if err := conf.Unmarshal(c); err != nil {
		return err
	}
	rules, _ := conf.Get("queues").([]any)
	for i, raw := range rules {
		keys, _ := raw.(map[string]any)
		rule := policy.Rule{Policy: c.Defaults}
		rule.Policy.Terminal, rule.Policy.Groups = nil, nil
		if err := confmap.NewFromStringMap(keys).Unmarshal(&rule); err != nil {
			return fmt.Errorf("queues[%d]: %w", i, err)
		}
		if _, set := keys["terminal"]; !set {
			rule.Policy.Terminal = slices.Clone(c.Defaults.Terminal)
		}
		if _, set := keys["groups"]; !set {
			rule.Policy.Groups = slices.Clone(c.Defaults.Groups)
		}
		c.Queues[i] = rule
	}
	return nil
}

// Check names every bad key with its value.
func (c *Config) Check() error {
	errs := []error{
		policy.CheckDuration("cut_interval", c.CutInterval),
		checkRange("limits.max_memory_mib", c.Limits.MaxMemoryMiB, 1, 1<<18),
		checkRange("limits.max_queues", c.Limits.MaxQueues, 1, 1_000_000),
		checkRange("limits.max_id_bytes", c.Limits.MaxIDBytes, 1, 1<<20),
		c.Defaults.Check("defaults."),
		profile.Check(c.Profiles),
	}
	if c.Lateness < 0 {
		errs = append(errs, fmt.Errorf("lateness is %s: it must be zero or more", c.Lateness))
	} else if c.Lateness != 0 {
		errs = append(errs, policy.CheckDuration("lateness", c.Lateness))
	}
	if c.Defaults.Check("") == nil {
		for i := range c.Queues {
			errs = append(errs, c.Queues[i].Policy.Check(fmt.Sprintf("queues[%d].", i)))
		}
	}
	return errors.Join(errs...)
}

func checkRange(key string, value, least, most int) error {
	if value < least || value > most {
		return fmt.Errorf("%s is %d: it must be from %d to %d", key, value, least, most)
	}
	return nil
}

func (c *Config) maxBytes() int64 { return int64(c.Limits.MaxMemoryMiB) << 20 }

func (c *Config) ledgerSettings() ledger.Settings {
	return ledger.Settings{
		Policies: policy.NewSet(c.Defaults, c.Queues), CutInterval: c.CutInterval, Lateness: c.Lateness,
		// The rest of the budget is for evidence that waits for its cut.
		MaxBytes: c.maxBytes() / 4 * 3, MaxQueues: c.Limits.MaxQueues,
	}
}
