package worksnapshotreceiver

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.opentelemetry.io/collector/config/configtls"
)

const maxPageSize = 100_000

// Config says which broker to read, and how often.
type Config struct {
	// CollectionInterval is the time from the start of one read to the next.
	CollectionInterval time.Duration `mapstructure:"collection_interval"`
	// Timeout ends a read, which is then reported as incomplete.
	Timeout time.Duration `mapstructure:"timeout"`
	// Skew is how far the broker's clock may be from the applications' clocks.
	Skew time.Duration `mapstructure:"skew"`
	// System is messaging.system. It defaults to the preset's name, or "custom".
	System string `mapstructure:"system"`
	// Namespace is work.namespace, for brokers whose queues share names.
	Namespace string `mapstructure:"namespace"`
	// Queues are the only queues to report. Empty means all that are found.
	Queues []string `mapstructure:"queues"`
	// PageSize is the most rows held before they are sent on.
	PageSize int `mapstructure:"page_size"`
	// BlockedTimeout is the deadline, from acceptance, that presets give to a
	// job that waits on others. The brokers themselves record none.
	BlockedTimeout time.Duration `mapstructure:"blocked_timeout"`

	PostgreSQL configoptional.Optional[PostgreSQLConfig] `mapstructure:"postgresql"`
	Redis      configoptional.Optional[RedisConfig]      `mapstructure:"redis"`
}

// PostgreSQLConfig reads a job table, by a preset or by the user's query.
type PostgreSQLConfig struct {
	// DSN is a connection URL or a list of key=value settings.
	DSN configopaque.String `mapstructure:"dsn"`
	// TLS, if present, replaces the TLS settings of the DSN.
	TLS configoptional.Optional[configtls.ClientConfig] `mapstructure:"tls"`
	// Preset is "river" or "oban".
	Preset string `mapstructure:"preset"`
	// Schema holds the preset's tables. Empty means the search path.
	Schema string `mapstructure:"schema"`
	// Query returns one row per job, in place of a preset.
	Query string `mapstructure:"query"`
	// TerminalRetention is how long the row of an ended job is sure to stay.
	// Zero means a minute for a preset, and no such promise for a query.
	TerminalRetention time.Duration `mapstructure:"terminal_retention"`
}

// RedisConfig reads BullMQ queues.
type RedisConfig struct {
	// Endpoint is host:port, or a socket's path.
	Endpoint string `mapstructure:"endpoint"`
	// Transport is "tcp" or "unix".
	Transport string              `mapstructure:"transport"`
	Username  string              `mapstructure:"username"`
	Password  configopaque.String `mapstructure:"password"`
	DB        int                 `mapstructure:"db"`
	// TLS, if present, turns TLS on.
	TLS configoptional.Optional[configtls.ClientConfig] `mapstructure:"tls"`
	// Preset is "bullmq".
	Preset string `mapstructure:"preset"`
	// Prefix is BullMQ's option of that name.
	Prefix string `mapstructure:"prefix"`
	// RemovalCancels lists a job that Job.remove took away as cancelled.
	// Otherwise it is left out, and so reads as missing.
	RemovalCancels bool `mapstructure:"removal_cancels"`
	// MaxJobs bounds the ids held for one queue.
	MaxJobs int `mapstructure:"max_jobs"`
}

func createDefaultConfig() component.Config {
	return &Config{
		CollectionInterval: 30 * time.Second,
		Timeout:            20 * time.Second,
		Skew:               5 * time.Second,
		PageSize:           5000,
		BlockedTimeout:     24 * time.Hour,
		PostgreSQL:         configoptional.Default(PostgreSQLConfig{}),
		Redis:              configoptional.Default(RedisConfig{Transport: "tcp", Prefix: "bull", MaxJobs: 2_000_000}),
	}
}

// Validate checks the keys that all brokers share.
func (c *Config) Validate() error {
	var errs []error
	positive := func(key string, d time.Duration) {
		if d <= 0 {
			errs = append(errs, fmt.Errorf("%s must be positive, not %s", key, d))
		}
	}
	positive("collection_interval", c.CollectionInterval)
	positive("timeout", c.Timeout)
	positive("skew", c.Skew)
	positive("blocked_timeout", c.BlockedTimeout)
	if c.PageSize < 1 || c.PageSize > maxPageSize {
		errs = append(errs, fmt.Errorf("page_size must be from 1 to %d, not %d", maxPageSize, c.PageSize))
	}
	if slices.Contains(c.Queues, "") {
		errs = append(errs, errors.New("queues has an empty name"))
	}
	if c.PostgreSQL.HasValue() == c.Redis.HasValue() {
		errs = append(errs, errors.New("set exactly one of postgresql and redis; a second broker needs a second receiver"))
	}
	return errors.Join(errs...)
}

// Validate checks the postgresql keys.
func (c *PostgreSQLConfig) Validate() error {
	var errs []error
	if _, err := c.parseDSN(); err != nil {
		errs = append(errs, err)
	}
	_, known := postgresPresets[c.Preset]
	switch {
	case (c.Preset == "") == (strings.TrimSpace(c.Query) == ""):
		errs = append(errs, errors.New("set exactly one of preset and query"))
	case c.Preset != "" && !known:
		errs = append(errs, fmt.Errorf("preset must be river or oban, not %q", c.Preset))
	case c.Preset == "" && c.Schema != "":
		errs = append(errs, errors.New("schema applies to a preset; a query names its own schema"))
	}
	if c.TerminalRetention < 0 {
		errs = append(errs, fmt.Errorf("terminal_retention must not be negative, not %s", c.TerminalRetention))
	}
	return errors.Join(errs...)
}

func (c *PostgreSQLConfig) parseDSN() (*pgx.ConnConfig, error) {
	if c.DSN == "" {
		return nil, errors.New("dsn is required")
	}
	parsed, err := pgx.ParseConfig(string(c.DSN))
	if err != nil {
		// The driver's message quotes the DSN, and cannot find the password in a malformed one.
		return nil, errors.New("dsn is not valid: expected postgres://user:password@host:port/database with special " +
			"characters percent-encoded, or key=value settings, and any files that it names to be readable")
	}
	return parsed, nil
}

// Validate checks the redis keys.
func (c *RedisConfig) Validate() error {
	var errs []error
	// The endpoint is never quoted: a URL put here by mistake may hold a password.
	switch _, _, err := net.SplitHostPort(c.Endpoint); {
	case c.Transport != "tcp" && c.Transport != "unix":
		errs = append(errs, fmt.Errorf("transport must be tcp or unix, not %q", c.Transport))
	case c.Endpoint == "":
		errs = append(errs, errors.New("endpoint is required"))
	case c.Transport == "tcp" && (err != nil || strings.ContainsAny(c.Endpoint, "/@")):
		errs = append(errs, errors.New("endpoint must be host:port; username, password, db and tls have their own keys"))
	}
	if c.Preset != "bullmq" {
		errs = append(errs, fmt.Errorf("preset must be bullmq, not %q", c.Preset))
	}
	if c.Prefix == "" {
		errs = append(errs, errors.New("prefix must not be empty"))
	}
	if c.DB < 0 {
		errs = append(errs, fmt.Errorf("db must not be negative, not %d", c.DB))
	}
	if c.MaxJobs < 1 {
		errs = append(errs, fmt.Errorf("max_jobs must be positive, not %d", c.MaxJobs))
	}
	return errors.Join(errs...)
}

func (c *Config) system() string {
	switch {
	case c.System != "":
		return c.System
	case c.Redis.HasValue():
		return c.Redis.Get().Preset
	case c.PostgreSQL.HasValue() && c.PostgreSQL.Get().Preset != "":
		return c.PostgreSQL.Get().Preset
	}
	return "custom"
}
