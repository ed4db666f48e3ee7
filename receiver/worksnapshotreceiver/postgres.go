package worksnapshotreceiver

import (
	"context"
	"crypto/tls"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

// postgres reads a job table, over a new connection each time.
type postgres struct {
	config     *Config
	connConfig *pgx.ConnConfig
	table      jobTable
	writers    openWriters
	queues     map[string]*tableQueue

	// These change only when a read has been delivered whole.
	lookback time.Time
	leased   []string
}

func newPostgres(ctx context.Context, config *Config) (*postgres, error) {
	settings := config.PostgreSQL.Get()
	connConfig, err := settings.parseDSN()
	if err != nil {
		return nil, err
	}
	if settings.TLS.HasValue() {
		tlsConfig, err := settings.TLS.Get().LoadTLSConfig(ctx)
		if err != nil {
			return nil, fmt.Errorf("postgresql::tls: %w", err)
		}
		connConfig.TLSConfig = tlsFor(tlsConfig, connConfig.Host)
		for _, fallback := range connConfig.Fallbacks {
			fallback.TLSConfig = tlsFor(tlsConfig, fallback.Host)
		}
	}
	// Named statements would not survive a transaction pooler.
	connConfig.DefaultQueryExecMode = pgx.QueryExecModeDescribeExec
	if connConfig.RuntimeParams["application_name"] == "" {
		connConfig.RuntimeParams["application_name"] = "work_snapshot"
	}
	p := &postgres{config: config, connConfig: connConfig, table: settings.table(), queues: map[string]*tableQueue{}}
	for _, name := range config.Queues {
		p.queues[name] = &tableQueue{}
	}
	return p, nil
}

func tlsFor(base *tls.Config, host string) *tls.Config {
	config := base.Clone()
	if config != nil && config.ServerName == "" {
		config.ServerName = host
	}
	return config
}

func (*postgres) close() error { return nil }

func (p *postgres) read(ctx context.Context, out *pager) error {
	r := &tableRead{postgres: p, out: out, listings: map[string]*tableListing{}}
	err := r.run(ctx)
	if err == nil {
		return nil
	}
	var failed []*snapshot
	for _, name := range slices.Sorted(maps.Keys(p.queues)) {
		if listing := r.listings[name]; listing != nil {
			failed = append(failed, listing.snapshot)
		} else {
			failed = append(failed, out.unread(name))
		}
	}
	return out.fail(ctx, err, failed...)
}
