package scenario

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"

	// The test cache cannot see what the built tool depends on; this brings in its file reader.
	_ "github.com/workledger/workledger/internal/otlpfile"
)

// cli is the path of the built command-line tool.
var cli string

func TestMain(m *testing.M) {
	dir := must(os.MkdirTemp("", "scenario"))
	defer os.RemoveAll(dir)
	cli = filepath.Join(dir, "workledger.exe")
	if output, err := exec.Command("go", "build", "-buildvcs=false", "-o", cli, "../../cmd/workledger").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("building the tool: %v\n%s", err, output))
	}
	debug.SetGCPercent(400) // Hundreds of short-lived Collectors, on a small heap.
	m.Run()
}

// runAudit saves the telemetry as the file exporter would, and audits it once for each cut.
func runAudit(t *testing.T, s *story, r *recording, cuts []time.Duration) (outcomes []outcome) {
	dir := t.TempDir()
	config, telemetry := filepath.Join(dir, "collector.yaml"), filepath.Join(dir, "telemetry.jsonl")
	require.NoError(t, os.WriteFile(config, must(json.Marshal(map[string]any{"processors": map[string]any{"work_ledger": s.Config}})), 0o600))
	require.NoError(t, os.WriteFile(telemetry, jsonLines(r.exports), 0o600))

	for _, at := range cuts {
		cut := s.Zero.Add(at)
		var stdout, stderr bytes.Buffer
		command := exec.CommandContext(t.Context(), cli, "audit", "--format=json", "--config", config,
			"--at", cut.Format(time.RFC3339Nano), fmt.Sprint("--complete=", s.Complete), telemetry)
		command.Stdout, command.Stderr = &stdout, &stderr
		command.Env = append(os.Environ(), "GOGC=off")
		err := command.Run()
		got := outcome{exit: command.ProcessState.ExitCode()}
		require.NoError(t, json.Unmarshal(stdout.Bytes(), &got), "%v: %s", err, &stderr)
		assert.WithinDuration(t, cut, got.Cut, 0)
		assert.Equal(t, exitStatusFor(got), got.exit, "exit status at %v", at)
		outcomes = append(outcomes, got)
	}
	return outcomes
}

func jsonLines(exports []export) []byte {
	var lines [][]byte
	for _, e := range exports {
		if e.traces.SpanCount() > 0 {
			lines = append(lines, must(new(ptrace.JSONMarshaler).MarshalTraces(e.traces)))
		}
		if e.logs.LogRecordCount() > 0 {
			lines = append(lines, must(new(plog.JSONMarshaler).MarshalLogs(e.logs)))
		}
		if e.metrics.MetricCount() > 0 {
			lines = append(lines, must(new(pmetric.JSONMarshaler).MarshalMetrics(e.metrics)))
		}
	}
	return append(bytes.Join(lines, []byte("\n")), '\n')
}

// exitStatusFor also counts what was given up on before the last cut, which is no all-clear.
func exitStatusFor(o outcome) (status int) {
	for _, f := range o.Findings {
		if f.State == "expired" && f.Reason != "completed_twice" {
			return 1
		}
	}
	for _, q := range o.Queues {
		if !q.Conservation.words().match("conserved|unverifiable") || !q.Starvation.words().match("healthy|waiting|uncertain") {
			return 1
		}
		if q.Conservation.Verdict == "unverifiable" || q.Starvation.Verdict == "uncertain" || q.Settled["written_off"] > 0 {
			status = 3
		}
	}
	return status
}
