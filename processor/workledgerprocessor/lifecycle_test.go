package workledgerprocessor

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
)

var allSignals = []string{"traces", "metrics", "logs"}

func orders(names []string) (all [][]string) {
	if len(names) == 0 {
		return [][]string{nil}
	}
	for i, first := range names {
		for _, rest := range orders(slices.Delete(slices.Clone(names), i, i+1)) {
			all = append(all, append([]string{first}, rest...))
		}
	}
	return all
}

func TestEveryOrderOfStartsAndStops(t *testing.T) {
	for _, config := range []string{"storage: disk", "mode: forward"} {
		for _, starts := range orders(allSignals) {
			for _, stops := range orders(allSignals) {
				inBubble(t, fmt.Sprint(config, starts, stops), func(t *testing.T) { startAndStop(t, config, starts, stops) })
			}
		}
	}
}

func startAndStop(t *testing.T, config string, starts, stops []string) {
	d := newDisk()
	r := newRig(t, config, allSignals...).withDisk(d)
	notRunning := func(name string) {
		r.pipes[name].setGate(func(context.Context) error {
			t.Errorf("output reached the %s pipeline while it was not running", name)
			return nil
		})
	}
	for _, name := range starts {
		notRunning(name)
	}
	for _, name := range starts {
		r.pipes[name].setGate(nil)
		require.NoError(t, r.pipes[name].Start(t.Context(), r.host))
		pass(time.Minute)
	}
	require.NoError(t, r.pipes["traces"].takeTraces(send("nats", "orders", "a")))
	require.NoError(t, r.pipes["logs"].takeLogs(abandon("b")))
	pass(time.Minute)
	for _, name := range stops {
		require.NoError(t, r.pipes[name].Shutdown(t.Context()))
		notRunning(name)
		pass(time.Minute)
	}

	assert.Zero(t, d.open, "storage must be closed, once")
	if config == "mode: forward" {
		assert.NotEmpty(t, r.pipes["logs"].logged("work_ledger.evidence", ""))
		return
	}
	assert.Equal(t, []string{"b"}, r.pipes["logs"].accused())
	assert.Contains(t, r.pipes["metrics"].accepted(), int64(1))
	_, err := r.telemetry.GetMetric("otelcol_processor_work_ledger_items")
	assert.Error(t, err, "the callbacks must be gone")
}

func TestShutdownAfterAStartThatWasCutShort(t *testing.T) {
	for _, order := range orders(allSignals) {
		for started := range order {
			inBubble(t, fmt.Sprint(order[:started], order), func(t *testing.T) {
				d := newDisk()
				r := newRig(t, "storage: disk", allSignals...).withDisk(d)
				for _, name := range order[:started] {
					require.NoError(t, r.pipes[name].Start(t.Context(), r.host))
				}
				r.stop()
				assert.Zero(t, d.open)
			})
		}
	}
}

func TestStartUpSaysWhatIsMissing(t *testing.T) {
	for _, test := range []struct {
		config    string
		pipelines []string
		want      string
	}{
		{"{}", []string{"traces"}, "add it to a metrics pipeline, a logs pipeline or both"},
		{"mode: forward", []string{"traces", "metrics"}, "add it to a logs pipeline"},
		{"{}", []string{"logs/a", "logs/b"}, `two logs pipelines, "logs/a" and "logs/b": name the one that carries its output in output_pipelines`},
		{"output_pipelines: [logs/c]", []string{"logs/a"}, `output_pipelines has "logs/c", but no pipeline`},
		{"storage: absent", []string{"logs"}, `storage is "absent": no such extension`},
		{"storage: other", []string{"logs"}, `storage is "other": that is not a storage extension`},
	} {
		inBubble(t, test.want, func(t *testing.T) {
			r := newRig(t, test.config, test.pipelines...)
			r.host.extensions = map[component.ID]component.Component{component.MustNewID("other"): struct {
				component.StartFunc
				component.ShutdownFunc
			}{}}
			assert.ErrorContains(t, r.tryStart(), test.want)
		})
	}
}

func TestTheStatusPageListensOnlyWhileTheLedgerRuns(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	address := taken.Addr().String()
	config := fmt.Sprintf("{storage: disk, status: {endpoint: %q}}", address)

	d := newDisk()
	require.ErrorContains(t, newRig(t, config, "logs").withDisk(d).tryStart(), address)
	assert.Zero(t, d.open, "a failed start must close what it opened")
	require.NoError(t, taken.Close())

	r := newRig(t, config, "logs").withDisk(d).start()
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get("http://" + address + "/api/queues")
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	assert.Equal(t, "application/json", response.Header.Get("Content-Type"))

	r.stop()
	_, err = net.Dial("tcp", address)
	assert.Error(t, err)
}
