//go:build integration

package page

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const collectorConfig = `
receivers:
  otlp: {protocols: {http: {endpoint: %q}}}
processors:
  work_ledger:
    cut_interval: 1s
    lateness: 3s
    defaults: {start_objective: %s}
    status: {endpoint: %q, trace_url: "https://traces.example/trace/{trace_id}"}
exporters:
  file: {path: %q}
  nop:
service:
  telemetry: {metrics: {level: none}}
  pipelines:
    logs: {receivers: [otlp], processors: [work_ledger], exporters: [file]}
`

func binary(name string) string {
	return filepath.Join(cmp.Or(os.Getenv("WORKLEDGER_BIN_DIR"), "../../bin"), name)
}

type collector struct {
	t                         testing.TB
	otlp, page, config, saved string
	stop                      func()
}

func freeAddress(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func startCollector(t testing.TB, objective time.Duration, flags ...string) *collector {
	dir, otlp, page := t.TempDir(), freeAddress(t), freeAddress(t)
	c := &collector{
		t: t, otlp: "http://" + otlp, page: "http://" + page,
		config: filepath.Join(dir, "collector.yaml"), saved: filepath.Join(dir, "logs.jsonl"),
	}
	require.NoError(t, os.WriteFile(c.config, fmt.Appendf(nil, collectorConfig, otlp, objective, page, c.saved), 0o600))
	var output bytes.Buffer
	cmd := exec.Command(binary("otelcol-workledger"), append(flags, "--config", c.config)...)
	cmd.Stdout, cmd.Stderr = &output, &output
	require.NoError(t, cmd.Start(), "run make build first")
	c.stop = sync.OnceFunc(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		if err := cmd.Wait(); err != nil || t.Failed() {
			t.Errorf("the Collector ended with %v:\n%s", err, &output)
		}
	})
	t.Cleanup(c.stop)
	eventually(t, "the Collector listens", func() bool { return fetch(c.otlp) != "" && fetch(c.page) != "" })
	return c
}

// fetch returns a body, or nothing if the server does not answer.
func fetch(url string) string {
	response, err := http.Get(url)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func (c *collector) waitFor(path, text string) {
	c.t.Helper()
	eventually(c.t, path+" has "+text, func() bool { return strings.Contains(fetch(c.page+path), text) })
}

// workledger runs the CLI, and returns its output and exit status.
func (c *collector) workledger(args ...string) (string, int) {
	cmd := exec.Command(binary("workledger"), args...)
	cmd.Stderr = c.t.Output()
	output, err := cmd.Output()
	require.NotNil(c.t, cmd.ProcessState, "%v", err)
	return string(output), cmd.ProcessState.ExitCode()
}
