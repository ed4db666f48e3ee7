// Package status shows the ledger to people: a read-only page and JSON API, and a self-contained
// report made of the same views.
package status

import (
	"errors"

	"go.opentelemetry.io/collector/config/confighttp"

	"github.com/workledger/workledger/internal/report"
)

// Config is the processor's status section.
type Config struct {
	Server confighttp.ServerConfig `mapstructure:",squash"`
	// TraceURL makes links to traces, as in https://jaeger.example.com/trace/{trace_id}.
	TraceURL report.TraceURL `mapstructure:"trace_url"`
	// AllowedHosts names further hosts under which a page on loopback may be asked for, such as a proxy's.
	AllowedHosts []string `mapstructure:"allowed_hosts"`
}

// DefaultConfig has no endpoint: the user must choose where the page listens.
func DefaultConfig() Config { return Config{Server: confighttp.NewDefaultServerConfig()} }

// Validate names each bad key with its value.
func (c *Config) Validate() error {
	var noEndpoint error
	if c.Server.NetAddr.Endpoint == "" {
		noEndpoint = errors.New(`status.endpoint is "": it must be an address, such as localhost:8899`)
	}
	return errors.Join(noEndpoint, c.TraceURL.Check("status.trace_url"))
}
