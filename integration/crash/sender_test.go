//go:build integration

package crash

import (
	"bytes"
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/workledger/workledger/internal/engine/enginetest"
)

const (
	tracesPath = "/v1/traces"
	logsPath   = "/v1/logs"
)

type export struct {
	path string
	body []byte
}

func encode(t *testing.T, r enginetest.Request) (traces, logs export) {
	spans, err := new(ptrace.ProtoMarshaler).MarshalTraces(r.Traces)
	assert.NoError(t, err)
	records, err := new(plog.ProtoMarshaler).MarshalLogs(r.Logs)
	assert.NoError(t, err)
	return export{tracesPath, spans}, export{logsPath, records}
}

func (e export) isAccepted(ctx context.Context, address string) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+address+e.path, bytes.NewReader(e.body))
	if err != nil {
		return false
	}
	request.Header.Set("Content-Type", "application/x-protobuf")
	response, err := http.DefaultClient.Do(request)
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

// sender is an exporter with a queue and several connections, which tries each request until it is accepted.
type sender struct {
	queue chan export
	// waiting counts the requests that are not yet accepted, and retries the tries that failed.
	waiting, retries atomic.Int64
}

func newSender(t *testing.T, to *collector) *sender {
	s := &sender{queue: make(chan export, 1<<14)}
	var connections sync.WaitGroup
	t.Cleanup(connections.Wait)
	for range 4 {
		connections.Go(func() {
			for ctx := t.Context(); ctx.Err() == nil; {
				select {
				case e := <-s.queue:
					for !e.isAccepted(ctx, to.address) && ctx.Err() == nil {
						s.retries.Add(1)
						time.Sleep(50 * time.Millisecond)
					}
					s.waiting.Add(-1)
				case <-ctx.Done():
				}
			}
		})
	}
	return s
}

func (s *sender) send(exports ...export) {
	for _, e := range exports {
		s.waiting.Add(1)
		s.queue <- e
	}
}

// traffic plays a workload on the wall clock, to each Collector alike.
type traffic struct {
	t       *testing.T
	senders []*sender

	mu       sync.Mutex
	workload *enginetest.Workload
	spans    int
}

func startTraffic(t *testing.T, jobsPerSecond int, faultRate float64, collectors ...*collector) *traffic {
	seed := uint64(time.Now().UnixNano())
	t.Log("the workload's seed is", seed)
	f := &traffic{t: t, workload: enginetest.NewWorkload(seed, time.Now())}
	f.workload.JobsPerSecond, f.workload.FaultRate = jobsPerSecond, faultRate
	for _, c := range collectors {
		f.senders = append(f.senders, newSender(t, c))
	}
	var clock sync.WaitGroup
	t.Cleanup(clock.Wait)
	clock.Go(func() {
		for ; t.Context().Err() == nil; time.Sleep(40 * time.Millisecond) {
			f.with(func(w *enginetest.Workload) {
				request := w.Until(time.Now())
				f.spans += request.Traces.SpanCount()
				traces, logs := encode(t, request)
				for _, s := range f.senders {
					s.send(traces, logs)
				}
			})
		}
	})
	return f
}

func (f *traffic) with(use func(*enginetest.Workload)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	use(f.workload)
}

// catchUp waits for the senders' queues to empty, so that no evidence is held up by two stops in a row.
func (f *traffic) catchUp() {
	for _, s := range f.senders {
		await(f.t, "the sender has caught up", func() bool { return s.waiting.Load() == 0 })
	}
}

// finish ends the faults and then the jobs, and returns the faults once each Collector has cut past
// their grace. Heartbeats and snapshots go on.
func (f *traffic) finish(collectors ...*collector) (faults []enginetest.Fault) {
	f.with(func(w *enginetest.Workload) { w.FaultRate = 0 })
	time.Sleep(4 * time.Second)
	f.with(func(w *enginetest.Workload) { w.JobsPerSecond, faults = 0, w.Faults })
	decided := time.Now().Add(2 * enginetest.MissingAfter)
	for _, c := range collectors {
		await(f.t, "the last fault is past its grace", func() bool { return c.told().cut.After(decided) })
	}
	return faults
}
