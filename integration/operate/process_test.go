//go:build integration

package operate

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// patience bounds every wait. It is long because the machine may be busy; no test is timed by it.
const patience = 2 * time.Minute

func eventually(t *testing.T, check func(*assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, patience, 250*time.Millisecond)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func inCheckout(path string) string { return must(filepath.Abs(filepath.Join("../..", path))) }

func read(path string) string { return string(must(os.ReadFile(path))) }

func write(t *testing.T, path, text string) string {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// Ports come from below the kernel's own range, so that no outgoing connection takes one before its server starts.
var portsTried atomic.Int32

func freePort() string {
	for {
		port := fmt.Sprint(10000 + os.Getpid()%80*100 + int(portsTried.Add(1)))
		if listener, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil {
			listener.Close()
			return port
		}
	}
}

func command(dir string, env []string, name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), env...)
	return cmd
}

// run requires a command to succeed, and returns all that it printed.
func run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s\n%s", cmd, output)
	return string(output)
}

// server is a process that runs until stop, or the end of the test.
type server struct {
	log  string
	stop func()
}

func serve(t *testing.T, cmd *exec.Cmd) server {
	log := must(os.Create(filepath.Join(t.TempDir(), "log")))
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	require.NoError(t, cmd.Start())
	s := server{log.Name(), sync.OnceFunc(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		defer time.AfterFunc(patience, func() { _ = cmd.Process.Kill() }).Stop()
		assert.NoError(t, cmd.Wait(), "%s", cmd)
	})}
	t.Cleanup(func() {
		if s.stop(); t.Failed() {
			output := read(s.log)
			t.Logf("%s ended with:\n%s", cmd, output[max(len(output)-3000, 0):])
		}
	})
	return s
}

var client = &http.Client{Timeout: 30 * time.Second}

func bodyOf(response *http.Response, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = errors.Join(err, fmt.Errorf("%s: %s", response.Status, body))
	}
	return body, err
}

func get(t require.TestingT, url string) []byte {
	body, err := bodyOf(client.Get(url)) //nolint:bodyclose // bodyOf closes it.
	require.NoError(t, err, url)
	return body
}

func getJSON[T any](t require.TestingT, url string) (value T) {
	require.NoError(t, json.Unmarshal(get(t, url), &value))
	return value
}
