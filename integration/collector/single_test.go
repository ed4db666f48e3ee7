//go:build integration

package collector

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

func newSingle(t testing.TB, name string, b *backend) *process {
	return newProcess(t, name, "collector.yaml").takesOTLP().keepsLedger(b)
}

// soon leaves the ledgers a moment to be running before the first evidence.
func soon() time.Time { return time.Now().Add(2 * time.Second).Truncate(time.Second) }

func TestShippedCollectorFromSpansToVerdicts(t *testing.T) {
	t.Parallel()
	b, ownMetrics := newBackend(t), freeAddress()
	host, port, _ := strings.Cut(ownMetrics, ":")
	collector := newSingle(t, "collector", b).exportsTo(b, "traces").
		set("service::telemetry::metrics: {level: basic, readers: [{pull: {exporter: {prometheus: {host: %q, port: %s}}}}]}", host, port).
		start()
	sim := &simulation{start: soon(), length: 18 * time.Second, step: 250 * time.Millisecond, queues: 2, faultsAt: 5 * time.Second}
	streams := append(sim.streams(), stream{malformedSpan(sim.start)})
	play(t, streams, collector)()
	b.awaitCut(t, 1, sim.end().Add(-2*time.Second))

	var sent [][]byte
	for _, r := range slices.Concat(streams[0], streams[1], streams[3]) {
		sent = append(sent, r.body)
	}
	assert.Equal(t, distinct(sent), distinct(b.requests(tracesPath)), "spans must come out as they went in")

	assert.Equal(t, sim.faults, b.claims(sim.end()))
	for _, finding := range b.logged(findingEvent, sim.end()) {
		if finding.get("verdict") == "missing" {
			assert.False(t, finding.span.IsEmpty(), "the log must link to the producer's span")
			assert.Contains(t, finding.body, finding.get("work.id"))
			page, _ := get("http://" + collector.page + "/findings")
			assert.Contains(t, page, finding.get("work.id"))
		}
	}
	for _, series := range []string{
		"work_ledger.conservation.verdict sim-00 missing suspected", "work_ledger.conservation.verdict sim-01 missing confirmed",
		"work_ledger.findings sim-01 missing confirmed", "work_ledger.items sim-01 missing",
	} {
		assert.InDelta(t, 1, b.metric(series), 0, series)
	}

	scrape, _ := get("http://" + collector.prometheus + "/metrics")
	own, _ := get("http://" + ownMetrics + "/metrics")
	assert.Regexp(t, `(?m)^otelcol_processor_work_ledger_unreadable\w*\{.*\} 1$`, own)
	docs := string(must(os.ReadFile("../../docs/output.md")))
	names := regexp.MustCompile(`(?m)^# TYPE (work_ledger\w+)`).FindAllStringSubmatch(scrape, -1)
	assert.GreaterOrEqual(t, len(names), 13)
	for _, name := range names {
		assert.Contains(t, docs, "`"+name[1]+"`", "the docs must give each Prometheus name")
	}

	collector.stop()
	assert.NotRegexp(t, trouble, collector.output())
}

func distinct(bodies [][]byte) map[string]bool {
	set := map[string]bool{}
	for _, body := range bodies {
		set[string(body)] = true
	}
	return set
}

// malformedSpan is a send with an id far past the limit.
func malformedSpan(at time.Time) request {
	sim := &simulation{start: at, length: time.Second, step: time.Second, queues: 1}
	r := sim.streams()[0][0]
	traces := must(new(ptrace.ProtoUnmarshaler).UnmarshalTraces(r.body))
	spans := traces.ResourceSpans().At(0).ScopeSpans().At(0).Spans()
	first := spans.At(0).SpanID()
	spans.RemoveIf(func(span ptrace.Span) bool { return span.SpanID() != first })
	spans.At(0).SetSpanID([8]byte{1})
	spans.At(0).Attributes().PutStr("messaging.destination.name", "odd")
	spans.At(0).Attributes().PutStr("messaging.message.id", strings.Repeat("x", 1<<20))
	r.body = must(new(ptrace.ProtoMarshaler).MarshalTraces(traces))
	return r
}

func TestEveryShippedConfigIsValid(t *testing.T) {
	t.Parallel()
	configs := must(filepath.Glob("../../config/scale/*/*.yaml"))
	require.Len(t, configs, 4)
	for _, config := range append(configs, "../../config/collector.yaml") {
		output, err := (&process{name: "ledger-0", config: config, dir: t.TempDir()}).command("validate").CombinedOutput()
		assert.NoError(t, err, "%s: %s", config, output)
	}
}

func TestABadConfigStopsStartUpAndSaysWhy(t *testing.T) {
	t.Parallel()
	for setting, want := range map[string]string{
		"processors::work_ledger::defaults::order: lifo":       `defaults.order is "lifo"`,
		"processors::work_ledger::latenes: 5s":                 "latenes",
		"processors::work_ledger::storage: health_check":       `storage is "health_check": that is not a storage extension`,
		"processors::work_ledger::output_pipelines: []":        "name the one that carries its output in output_pipelines",
		"processors::work_ledger::output_pipelines: [logs/no]": `output_pipelines has "logs/no"`,
	} {
		cmd := newSingle(t, "collector", newBackend(t)).set("%s", setting).command()
		var output strings.Builder
		cmd.Stderr = &output
		require.NoError(t, cmd.Start())
		overdue := time.AfterFunc(patience, func() { _ = cmd.Process.Kill() })
		assert.Error(t, cmd.Wait(), setting)
		overdue.Stop()
		assert.Contains(t, output.String(), want)
	}
}
