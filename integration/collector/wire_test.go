//go:build integration

package collector

import (
	"fmt"
	"io"
	"maps"
	"math"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// overAFifth bounds, in percent, the two libraries whose spans are so small that an eighth of them is random ids.
var overAFifth = map[string]float64{"kafka-python": 23, "river": 27}

// TestEvidenceIsAtMostAFifthOfItsSpans counts all that a front with the shipped config writes to its ledger's socket.
func TestEvidenceIsAtMostAFifthOfItsSpans(t *testing.T) {
	t.Parallel()
	past := time.Now().Add(-time.Hour)
	sources := map[string]stream{
		"simulation": slices.Concat((&simulation{start: past, length: 10 * time.Second, step: 250 * time.Millisecond, queues: 12}).streams()[:2]...),
	}
	recorded := recordings(t, past)
	for _, name := range slices.Sorted(maps.Keys(recorded)) {
		library, _, _ := strings.Cut(name, "/")
		sources[library] = append(sources[library], recorded[name]...)
	}
	ledger := newProcess(t, "ledger", "scale/load-balancing/ledger.yaml").keepsLedger(newBackend(t))
	ledger.set("receivers::otlp::protocols::grpc::endpoint: %s", ledger.grpc).start()
	address, written := countingRelay(t, ledger.grpc)
	// Keepalives follow the clock rather than the spans, and are left out.
	front := newFront(t, "front", loadBalancing).set("processors::work_ledger::cut_interval: 1h").
		set("exporters::load_balancing::resolver::static::hostnames: [%q]", address).start()
	share := func(s stream) float64 {
		before := written.Load()
		play(t, []stream{s}, front)()
		return float64(written.Load()-before) / float64(sizeOf(s))
	}
	share(sources["simulation"][:1]) // The connection is made once.

	for _, name := range slices.Sorted(maps.Keys(sources)) {
		full, spans := rebatched(sources[name])
		inFull := share(full)
		t.Logf("%-16s %4d B/span: %4.1f%% in full exports, %4.1f%% in exports of %.0f spans",
			name, sizeOf(full)/spans, 100*inFull, 100*share(sources[name]), float64(spans)/float64(len(sources[name])))
		assert.Positive(t, inFull, name)
		// HTTP/2's pings move the share by a few tenths of a percent.
		assert.LessOrEqual(t, math.Round(100*inFull), max(20, overAFifth[name]), name)
	}
}

// rebatched returns the exports of SDKs that are busy enough to fill their batches: each of one service.
func rebatched(s stream) (full stream, spans int) {
	const sdkBatch = 512
	var batches []ptrace.Traces
	open := map[string]ptrace.SpanSlice{}
	for _, r := range s {
		for _, resource := range must(new(ptrace.ProtoUnmarshaler).UnmarshalTraces(r.body)).ResourceSpans().All() {
			for _, scope := range resource.ScopeSpans().All() {
				key := fmt.Sprint(resource.Resource().Attributes().AsRaw()["service.name"], scope.Scope().Name())
				if batch, known := open[key]; !known || batch.Len()+scope.Spans().Len() > sdkBatch {
					batches = append(batches, ptrace.NewTraces())
					into := batches[len(batches)-1].ResourceSpans().AppendEmpty()
					resource.Resource().CopyTo(into.Resource())
					scope.Scope().CopyTo(into.ScopeSpans().AppendEmpty().Scope())
					open[key] = into.ScopeSpans().At(0).Spans()
				}
				spans += scope.Spans().Len()
				scope.Spans().MoveAndAppendTo(open[key])
			}
		}
	}
	for _, batch := range batches {
		full = append(full, request{s[0].due, tracesPath, must(new(ptrace.ProtoMarshaler).MarshalTraces(batch))})
	}
	return full, spans
}

// countingRelay passes connections on to an address, and counts the bytes that go that way.
func countingRelay(t testing.TB, to string) (address string, written *byteCount) {
	listener, written := must(net.Listen("tcp", "127.0.0.1:0")), &byteCount{}
	t.Cleanup(func() { listener.Close() })
	pass := func(from io.Reader, into net.Conn) {
		defer into.Close()
		_, _ = io.Copy(into, from)
	}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", to)
			if err != nil {
				near.Close()
				continue
			}
			go pass(io.TeeReader(near, written), far)
			go pass(far, near)
		}
	}()
	return listener.Addr().String(), written
}

type byteCount struct{ atomic.Int64 }

func (c *byteCount) Write(p []byte) (int, error) {
	c.Add(int64(len(p)))
	return len(p), nil
}
