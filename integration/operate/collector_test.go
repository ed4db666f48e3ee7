//go:build integration

package operate

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

func builtCollector() string {
	return must(filepath.Abs(filepath.Join(cmp.Or(os.Getenv("WORKLEDGER_BIN_DIR"), "../../bin"), "otelcol-workledger")))
}

// Overrides that turn a ledger's minutes into seconds. Every Collector gets quickCuts.
const (
	quickCuts      = "processors::work_ledger: {cut_interval: 1s, lateness: 5s}"
	shortGrace     = "processors::work_ledger::defaults::missing_after: 3s"
	shortObjective = "processors::work_ledger::defaults::start_objective: 5s"
)

type collector struct {
	server
	grpc, http, metrics, page string
}

type launch struct {
	// binary is the built Collector unless set.
	binary, config string
	env            []string
	// settings are overrides, each as `path::to::key: value`.
	settings []string
}

// start runs a shipped config, with free ports in place of its own.
func (l launch) start(t *testing.T) *collector {
	var swaps []string
	swap := func(port string) string {
		free := ":" + freePort()
		swaps = append(swaps, port, free)
		return "localhost" + free
	}
	c := &collector{grpc: swap(":4317"), http: "http://" + swap(":4318"), metrics: swap(":8889"), page: "http://" + swap(":8899")}
	health, dir := "http://"+swap(":13133"), t.TempDir()
	args := []string{"--config", write(t, filepath.Join(dir, "config.yaml"), strings.NewReplacer(swaps...).Replace(read(l.config)))}
	for _, setting := range append([]string{"service::telemetry::metrics::level: none", quickCuts}, l.settings...) {
		args = append(args, "--config", "yaml:"+setting)
	}
	env := append([]string{"LISTEN_HOST=localhost", "STATUS_HOST=localhost", "WORKLEDGER_DATA=" + dir}, l.env...)
	c.server = serve(t, command(dir, env, cmp.Or(l.binary, builtCollector()), args...))
	eventually(t, func(t *assert.CollectT) { get(t, health) })
	return c
}

func (c *collector) post(signal string, request []byte) error {
	_, err := bodyOf(client.Post(c.http+"/v1/"+signal, "application/x-protobuf", bytes.NewReader(request))) //nolint:bodyclose // bodyOf closes it.
	return err
}

func (c *collector) sendLogs(logs plog.Logs) error {
	return c.post("logs", must(new(plog.ProtoMarshaler).MarshalLogs(logs)))
}

func (c *collector) sendSpans(t *testing.T, spans ptrace.Traces) {
	require.NoError(t, c.post("traces", must(new(ptrace.ProtoMarshaler).MarshalTraces(spans))))
}

type verdict struct{ Verdict, Reason string }

type queue struct {
	Queue                    string
	Accepted                 int
	Items, Settled           map[string]int
	Conservation, Starvation verdict
}

func (c *collector) queues(t require.TestingT) map[string]queue {
	byName := map[string]queue{}
	for _, q := range getJSON[struct{ Queues []queue }](t, c.page+"/api/queues").Queues {
		require.NotContains(t, byName, q.Queue)
		byName[q.Queue] = q
	}
	return byName
}

type findings struct {
	Findings []struct {
		Verdict, Confidence string
		WorkID              string `json:"work_id"`
	}
}

// words gives each finding as "ID VERDICT CONFIDENCE".
func (list findings) words() (all []string) {
	for _, f := range list.Findings {
		all = append(all, f.WorkID+" "+f.Verdict+" "+f.Confidence)
	}
	return all
}

// awaitFindings waits until these, and no others, have ever been opened.
func (c *collector) awaitFindings(t *testing.T, want ...string) {
	t.Helper()
	eventually(t, func(t *assert.CollectT) {
		assert.ElementsMatch(t, want, getJSON[findings](t, c.page+"/api/findings?state=all").words())
	})
}
