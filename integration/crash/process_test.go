//go:build integration

package crash

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// patience bounds every wait. It is long because the machine may be busy.
const patience = 2 * time.Minute

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	require.Eventually(t, holds, patience, 20*time.Millisecond, "gave up waiting until %s", what)
}

// nextPort stays below the kernel's own range, so that no outgoing connection takes a port during a restart.
var nextPort atomic.Int32

func init() { nextPort.Store(10000 + rand.Int32N(9000)) }

func unusedAddress() string {
	address := fmt.Sprint("127.0.0.1:", nextPort.Add(1))
	probe, err := net.Listen("tcp", address)
	if err != nil {
		return unusedAddress()
	}
	probe.Close()
	return address
}

// collector is a Collector whose state, address and log outlive its processes.
type collector struct {
	*backend
	t            *testing.T
	dir, address string
	// env fills in testdata/collector.yaml.
	env     []string
	cmd     *exec.Cmd
	exited  chan struct{}
	readyAt time.Time
}

func newCollector(t *testing.T, env ...string) *collector {
	c := &collector{backend: newBackend(t), t: t, dir: t.TempDir(), address: unusedAddress()}
	c.env = append([]string{"DATA=" + c.dir, "LISTEN=" + c.address, "BACKEND=" + c.url, "LATENESS=" + lateness.String()}, env...)
	t.Cleanup(func() {
		if c.cmd != nil {
			c.kill()
		}
		if t.Failed() {
			t.Log(strings.Join(complaint.FindAllString(c.log(), 5), "\n"))
		}
	})
	c.start()
	return c
}

var complaint = regexp.MustCompile(`(?m)^(.*\t(warn|error)\t|panic|fatal|Error).*`)

func (c *collector) log() string {
	text, _ := os.ReadFile(filepath.Join(c.dir, "log"))
	return string(text)
}

func (c *collector) timesReady() int { return strings.Count(c.log(), "Everything is ready") }

// launch does not wait for the process to be ready.
func (c *collector) launch() {
	log, err := os.OpenFile(filepath.Join(c.dir, "log"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	require.NoError(c.t, err)
	defer log.Close()
	program := filepath.Join(cmp.Or(os.Getenv("WORKLEDGER_BIN_DIR"), "../../bin"), "otelcol-workledger")
	cmd := exec.Command(program, "--config", "testdata/collector.yaml")
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), c.env...), log, log
	require.NoError(c.t, cmd.Start(), "run make build first")
	exited := make(chan struct{})
	c.cmd, c.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // ProcessState tells how it ended.
		close(exited)
	}()
}

func (c *collector) hasExited() bool {
	select {
	case <-c.exited:
		return true
	default:
		return false
	}
}

// isReadyAfter is false if the process ends instead.
func (c *collector) isReadyAfter(action func()) bool {
	before := c.timesReady()
	action()
	await(c.t, "the Collector is ready", func() bool { return c.timesReady() > before || c.hasExited() })
	c.readyAt = time.Now()
	return !c.hasExited()
}

func (c *collector) comesUp() bool { return c.isReadyAfter(c.launch) }

func (c *collector) start() { require.True(c.t, c.comesUp(), "the Collector did not start") }

func (c *collector) signal(s syscall.Signal) {
	if s != syscall.SIGKILL {
		// The Collector says that it is ready just before it begins to catch signals.
		time.Sleep(time.Until(c.readyAt.Add(500 * time.Millisecond)))
	}
	if err := c.cmd.Process.Signal(s); !errors.Is(err, os.ErrProcessDone) {
		require.NoError(c.t, err)
	}
}

func (c *collector) kill() {
	c.signal(syscall.SIGKILL)
	<-c.exited
}

func (c *collector) stop() {
	c.signal(syscall.SIGTERM)
	await(c.t, "the Collector has shut down", c.hasExited)
	require.Zero(c.t, c.cmd.ProcessState.ExitCode())
}

func (c *collector) reload() { require.True(c.t, c.isReadyAfter(func() { c.signal(syscall.SIGHUP) })) }
