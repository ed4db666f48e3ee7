//go:build integration

package collector

import (
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// patience bounds every wait. It is long because the machine may be busy; no test is timed by it.
const patience = 90 * time.Second

func binary() string {
	return filepath.Join(cmp.Or(os.Getenv("WORKLEDGER_BIN_DIR"), "../../bin"), "otelcol-workledger")
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(50 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "gave up waiting until %s", what)
	}
}

// Ports are taken in turn from below the range that the kernel hands out, so that none is lost to an
// outgoing connection while its Collector restarts.
var (
	firstPort  = 20000 + rand.IntN(11000)
	portsTaken atomic.Int32
)

func freeAddress() string {
	for {
		address := fmt.Sprintf("127.0.0.1:%d", firstPort+int(portsTaken.Add(1)))
		if listener, err := net.Listen("tcp", address); err == nil {
			listener.Close()
			return address
		}
	}
}

// process is one Collector, run from a shipped config with some keys overridden.
type process struct {
	t                                    testing.TB
	name, config, dir                    string
	http, grpc, health, prometheus, page string
	// settings holds overrides, each as `path::to::key: value`.
	settings []string
	cmd      *exec.Cmd
	exited   chan struct{}
}

func newProcess(t testing.TB, name, config string) *process {
	p := &process{
		t: t, name: name, config: filepath.Join("../../config", config), dir: t.TempDir(),
		http: freeAddress(), grpc: freeAddress(), health: freeAddress(), prometheus: freeAddress(), page: freeAddress(),
	}
	p.set("extensions::health_check::endpoint: %s", p.health)
	p.set("service::telemetry::metrics::level: none")
	t.Cleanup(func() {
		if p.cmd != nil {
			p.kill()
		}
		if t.Failed() {
			for _, line := range trouble.FindAllString(p.output(), 3) {
				t.Logf("%s: %s", name, line)
			}
		}
	})
	return p
}

var trouble = regexp.MustCompile(`(?m)^(.*\t(warn|error)\t|panic|fatal).*`)

func (p *process) set(format string, args ...any) *process {
	p.settings = append(p.settings, fmt.Sprintf(format, args...))
	return p
}

func (p *process) takesOTLP() *process {
	return p.set("receivers::otlp::protocols: {grpc: {endpoint: %q}, http: {endpoint: %q}}", p.grpc, p.http)
}

// The tests' times: seconds where the defaults are minutes.
const (
	lateness     = 8 * time.Second
	missingAfter = 8 * time.Second
)

// keepsLedger shortens a ledger's times, and sends its verdicts to the backend.
func (p *process) keepsLedger(b *backend) *process {
	p.set("processors::work_ledger: {cut_interval: 1s, lateness: %s, status: {endpoint: %q}}", lateness, p.page)
	p.set("processors::work_ledger::defaults: {missing_after: %s, start_objective: 10s, worker_freshness: 8s, max_attempts: 3}", missingAfter)
	// A killed process loses nothing without fsync, and a busy disk would make the senders late.
	p.set("extensions::file_storage::fsync: false")
	p.set("exporters::prometheus::endpoint: %s", p.prometheus)
	p.set("service::pipelines::metrics/verdicts::exporters: [prometheus, otlp_http]")
	return p.exportsTo(b, "logs/verdicts")
}

func (p *process) exportsTo(b *backend, pipeline string) *process {
	p.set("exporters::otlp_http: {endpoint: %q, compression: none, sending_queue: {enabled: false}}", b.url)
	return p.set("service::pipelines::%s::exporters: [otlp_http]", pipeline)
}

func (p *process) command(subcommand ...string) *exec.Cmd {
	args := slices.Concat(subcommand, []string{"--config", p.config})
	for _, setting := range p.settings {
		args = append(args, "--config", "yaml:"+setting)
	}
	cmd := exec.Command(binary(), args...)
	cmd.Env = append(os.Environ(), "WORKLEDGER_DATA="+filepath.Join(p.dir, "data"), "LEDGER_NAME="+p.name)
	return cmd
}

func (p *process) start() *process {
	p.t.Helper()
	log, err := os.OpenFile(filepath.Join(p.dir, "log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	require.NoError(p.t, err)
	defer log.Close()
	cmd, exited := p.command(), make(chan struct{})
	cmd.Stdout, cmd.Stderr = log, log
	require.NoError(p.t, cmd.Start(), "run make build first")
	p.cmd, p.exited = cmd, exited
	go func() {
		defer close(exited)
		_ = cmd.Wait()
	}()
	eventually(p.t, p.name+" is ready", func() bool {
		select {
		case <-exited:
			require.FailNow(p.t, p.name+" did not start", p.output())
		default:
		}
		_, ok := get("http://" + p.health)
		return ok
	})
	return p
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill()
	<-p.exited
}

func (p *process) stop() {
	p.t.Helper()
	require.NoError(p.t, p.cmd.Process.Signal(syscall.SIGTERM))
	select {
	case <-p.exited:
	case <-time.After(patience):
		require.FailNow(p.t, p.name+" did not shut down")
	}
	require.Zero(p.t, p.cmd.ProcessState.ExitCode())
}

func (p *process) output() string {
	text, _ := os.ReadFile(filepath.Join(p.dir, "log"))
	return strings.TrimSpace(string(text))
}

var client = &http.Client{Timeout: 15 * time.Second}

func get(url string) (body string, ok bool) {
	response, err := client.Get(url)
	if err != nil {
		return "", false
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	return string(data), err == nil && response.StatusCode == http.StatusOK
}
