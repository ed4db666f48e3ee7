package worksnapshotreceiver

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"
)

func loadConfig(t *testing.T, yaml string) (*Config, error) {
	t.Helper()
	retrieved, err := confmap.NewRetrievedFromYAML([]byte(yaml))
	require.NoError(t, err)
	conf, err := retrieved.AsConf()
	require.NoError(t, err)
	config := NewFactory().CreateDefaultConfig().(*Config)
	if err := conf.Unmarshal(config); err != nil {
		return nil, err
	}
	return config, confmap.Validate(config)
}

func TestSystemFollowsThePreset(t *testing.T) {
	for yaml, system := range map[string]string{
		`postgresql: {dsn: "host=db", preset: river}`:                  "river",
		`postgresql: {dsn: "postgres://db/app", preset: oban}`:         "oban",
		`postgresql: {dsn: "host=db", query: "SELECT 1"}`:              "custom",
		`redis: {endpoint: "cache:6379", preset: bullmq}`:              "bullmq",
		`{system: mail, redis: {endpoint: "[::1]:1", preset: bullmq}}`: "mail",
	} {
		config, err := loadConfig(t, yaml)
		require.NoError(t, err, yaml)
		assert.Equal(t, system, config.system(), yaml)
	}
}

func TestBadConfigNamesTheCauseAndNoSecret(t *testing.T) {
	const redis = `redis: {endpoint: "cache:6379", preset: bullmq}`
	for yaml, cause := range map[string]string{
		`{}`: "exactly one of postgresql and redis",
		`{postgresql: {dsn: "host=db", preset: river}, ` + redis + `}`: "exactly one of postgresql and redis",

		`{collection_interval: 0s, ` + redis + `}`: "collection_interval must be positive, not 0s",
		`{timeout: -1s, ` + redis + `}`:            "timeout must be positive",
		`{skew: 0s, ` + redis + `}`:                "skew must be positive",
		`{page_size: 0, ` + redis + `}`:            "page_size must be from 1",
		`{queues: [""], ` + redis + `}`:            "empty name",

		`postgresql: {preset: river}`:                                         "dsn is required",
		`postgresql: {dsn: "postgres://app:hunter2%zz@db:x", preset: river}`:  "dsn is not valid",
		`postgresql: {dsn: "host=db"}`:                                        "exactly one of preset and query",
		`postgresql: {dsn: "host=db", preset: river, query: "SELECT 1"}`:      "exactly one of preset and query",
		`postgresql: {dsn: "host=db", preset: que}`:                           `river or oban, not "que"`,
		`postgresql: {dsn: "host=db", query: "SELECT 1", schema: jobs}`:       "schema applies to a preset",
		`postgresql: {dsn: "host=db", preset: oban, terminal_retention: -1s}`: "terminal_retention must not be negative",

		`redis: {preset: bullmq}`: "endpoint is required",
		`redis: {endpoint: "redis://:hunter2@cache:1", preset: bullmq}`:  "endpoint must be host:port",
		`redis: {endpoint: "cache:6379"}`:                                "preset must be bullmq",
		`redis: {endpoint: "cache:1", preset: bullmq, transport: udp}`:   "tcp or unix",
		`redis: {endpoint: "cache:1", preset: bullmq, prefix: ""}`:       "prefix must not be empty",
		`redis: {endpoint: "cache:1", preset: bullmq, db: -1}`:           "db must not be negative",
		`redis: {endpoint: "cache:1", preset: bullmq, max_jobs: 0}`:      "max_jobs must be positive",
		`redis: {endpoint: "cache:1", preset: bullmq, passwort: secret}`: "passwort",
	} {
		_, err := loadConfig(t, yaml)
		require.ErrorContains(t, err, cause, yaml)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
