package workledgerprocessor

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"
)

func TestNoKeysGiveTheDefaults(t *testing.T) {
	config, err := parseConfig("{}")
	require.NoError(t, err)
	assert.Equal(t, "ledger", config.Deployment.Mode)
	assert.Nil(t, config.Deployment.Storage)
	assert.False(t, config.Deployment.Status.HasValue(), "nothing listens unless it is asked for")
	assert.Equal(t, 10*time.Second, config.Engine.CutInterval)
}

func TestBothHalvesOfTheConfigAreRead(t *testing.T) {
	config, err := parseConfig(`
storage: file_storage/ledger
status: {endpoint: "localhost:8899"}
output_pipelines: [logs/out]
lateness: 1m
defaults: {max_attempts: 3}
queues: [{match: {queue: "reports.*"}, start_objective: 1h}]`)
	require.NoError(t, err)
	assert.Equal(t, "file_storage/ledger", config.Deployment.Storage.String())
	assert.Equal(t, "localhost:8899", config.Deployment.Status.Get().Server.NetAddr.Endpoint)
	assert.Equal(t, "logs/out", config.Deployment.OutputPipelines[0].String())
	assert.Equal(t, time.Minute, config.Engine.Lateness)
	assert.Len(t, config.Engine.Queues, 1)

	printed := confmap.New()
	require.NoError(t, printed.Marshal(config), "print-config and the OpAMP extension marshal it")
	assert.Subset(t, printed.AllKeys(), []string{"storage", "lateness"})
}

func TestABadConfigNamesTheKeyAndTheValue(t *testing.T) {
	for text, want := range map[string]string{
		"mode: front":                                  `mode is "front": it must be one of ledger, forward`,
		"cut_interval: 10":                             "cut_interval is 10ns",
		"latenes: 5s":                                  "latenes",
		"defaults: {order: lifo}":                      `defaults.order is "lifo"`,
		"status: {endpont: x}":                         "endpont",
		"status: {}":                                   `status.endpoint is ""`,
		"output_pipelines: [traces]":                   `output_pipelines has "traces"`,
		"output_pipelines: [log/out]":                  `"log"`,
		"output_pipelines: [logs/a, logs/b]":           `second logs pipeline, "logs/b"`,
		"route: {nats: destination}":                   "route is map[nats:destination], but mode is ledger",
		"{mode: forward, route: {nats: queue}}":        `route.nats is "queue"`,
		"{mode: forward, storage: file_storage}":       `storage is "file_storage", but mode is forward`,
		"{mode: forward, status: {endpoint: 'a:1'}}":   `status.endpoint is "a:1", but mode is forward`,
		"{mode: forward, output_pipelines: [metrics]}": `output_pipelines has "metrics": mode forward emits only [logs]`,
	} {
		_, err := parseConfig(text)
		assert.ErrorContains(t, err, want, text)
	}
}
