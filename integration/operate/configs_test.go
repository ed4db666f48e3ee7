//go:build integration

package operate

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.yaml.in/yaml/v4"
)

func TestEveryShippedConfigIsValid(t *testing.T) {
	configs := map[string]string{}
	require.NoError(t, filepath.WalkDir(inCheckout("config"), func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".yaml" {
			configs[must(filepath.Rel(inCheckout("."), path))] = path
		}
		return err
	}))
	require.Contains(t, configs, "config/collector.yaml")

	var values struct {
		Config yaml.Node `yaml:"alternateConfig"`
	}
	require.NoError(t, yaml.Unmarshal([]byte(read(inCheckout("deploy/helm/values.yaml"))), &values))
	configs["deploy/helm/values.yaml"] = write(t, filepath.Join(t.TempDir(), "helm.yaml"), string(must(yaml.Marshal(&values.Config))))

	env := []string{"BACKEND_URL=http://localhost", "LEDGER_NAME=ledger-0", "MY_POD_IP=127.0.0.1"}
	for name, path := range configs {
		t.Run(name, func(t *testing.T) { run(t, command(t.TempDir(), env, builtCollector(), "validate", "--config", path)) })
	}
}

// backend takes OTLP over HTTP. While it is down it refuses logs, and counts the requests with a finding.
type backend struct {
	url     string
	down    atomic.Bool
	refused atomic.Int32

	mu            sync.Mutex
	authorization string
	spans         int
	// received holds the bytes of all requests, by path.
	received map[string]string
}

func startBackend(t *testing.T) *backend {
	b := &backend{received: map[string]string{}}
	server := httptest.NewServer(b)
	t.Cleanup(server.Close)
	b.url = server.URL
	return b
}

func (b *backend) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body := must(io.ReadAll(must(gzip.NewReader(r.Body))))
	if r.URL.Path == "/v1/logs" && b.down.Load() {
		if bytes.Contains(body, []byte("work_ledger.finding")) {
			b.refused.Add(1)
		}
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.authorization = r.Header.Get("Authorization")
	b.received[r.URL.Path] += string(body)
	if r.URL.Path == "/v1/traces" {
		b.spans += must(new(ptrace.ProtoUnmarshaler).UnmarshalTraces(body)).SpanCount()
	}
}

// awaitVerdicts waits for the finding's log and the verdict metrics, and for whatever else check asks.
func (b *backend) awaitVerdicts(t *testing.T, check func(*assert.CollectT)) {
	t.Helper()
	eventually(t, func(t *assert.CollectT) {
		b.mu.Lock()
		defer b.mu.Unlock()
		assert.True(t, strings.Contains(b.received["/v1/logs"], "work_ledger.finding"), "no finding came")
		assert.True(t, strings.Contains(b.received["/v1/metrics"], "work_ledger.conservation.verdict"), "no verdict came")
		check(t)
	})
}

func TestOTLPBackendGetsItsFindingAfterAnOutageAndARestart(t *testing.T) {
	t.Parallel()
	b := startBackend(t)
	b.down.Store(true)
	example := launch{
		config: inCheckout("config/examples/otlp-backend.yaml"), settings: []string{shortGrace},
		env: []string{"BACKEND_URL=" + b.url, "BACKEND_AUTHORIZATION=Bearer test", "WORKLEDGER_DATA=" + t.TempDir()},
	}
	c := example.start(t)
	c.sendSpans(t, ordersWithOneLost())
	c.awaitFindings(t, lostFinding)
	eventually(t, func(t *assert.CollectT) { assert.Positive(t, b.refused.Load()) })
	c.stop()

	b.down.Store(false)
	example.start(t)
	b.awaitVerdicts(t, func(t *assert.CollectT) {
		assert.Equal(t, 2*orders-1, b.spans)
		assert.Equal(t, "Bearer test", b.authorization)
	})
}

func TestTailSamplingHidesNothingFromTheLedger(t *testing.T) {
	t.Parallel()
	b := startBackend(t)
	c := launch{config: inCheckout("config/examples/tail-sampling.yaml"), settings: []string{shortGrace}, env: []string{"BACKEND_URL=" + b.url}}.start(t)
	c.sendSpans(t, ordersWithOneLost())
	c.awaitFindings(t, lostFinding)
	assert.Equal(t, orders, c.queues(t)["orders"].Accepted)
	b.awaitVerdicts(t, func(t *assert.CollectT) {
		assert.Positive(t, b.spans)
		assert.Less(t, b.spans, orders)
	})
}

func TestAgentQueueTakesNothingOnTrust(t *testing.T) {
	t.Parallel()
	c := launch{config: inCheckout("config/examples/agent-queue.yaml"), settings: []string{shortObjective}}.start(t)
	c.everySecond(t, func(second int, e events) {
		if second == 0 {
			e.add("no-eligibility", "accepted", work("a"))
		}
		e.heartbeat("no-eligibility", 1, 0)
		for queue, verified := range map[string]bool{"verified": true, "unverified": false} {
			e.add(queue, "accepted", work(fmt.Sprint("waits-", second)), fields{"work.eligible_at": time.Now().Unix()})
			e.add(queue, "accepted", work(second), fields{"work.eligible_at": time.Now().Unix()})
			e.complete(queue, 1, work(second), fields{"work.verified": verified})
			e.heartbeat(queue, 1, 1)
		}
	})
	eventually(t, func(t *assert.CollectT) {
		queues := c.queues(t)
		assert.Equal(t, "no_eligibility", queues["no-eligibility"].Starvation.Reason)
		assert.Equal(t, "capacity_bound", queues["verified"].Starvation.Verdict)
		assert.Equal(t, "workers_stalled", queues["unverified"].Starvation.Verdict)
		assert.Equal(t, "no_queue_evidence", queues["verified"].Conservation.Reason)
	})
}
