//go:build integration

package brokers

import (
	"context"
	"encoding/json"
	"flag"
	"log"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const hourMillis = 3_600_000

// job says how a job is sent, and what its handler does.
type job struct {
	DelayMillis, RunMillis int
	LowPriority            bool
	FailsOnce, OneAttempt  bool
	// HangsOnce applies RunMillis to the first delivery only.
	HangsOnce bool
	// LeavesNoRecord is BullMQ's removeOnComplete.
	LeavesNoRecord bool
}

type worker struct {
	Queue        string
	Slots        int
	NeverExports bool
}

// clientSettings is what a child process is told.
type clientSettings struct {
	Broker, TracesURL string
	LockMillis        int
	Worker            *worker
}

func (s clientSettings) String() string {
	encoded, _ := json.Marshal(s)
	return string(encoded)
}

// library is a real job library, traced by its own instrumentation, on its own server.
type library interface {
	receiverYAML() string
	server() *server
	// tryAdd sends several jobs by the library's bulk call.
	tryAdd(queue string, jobs ...job) ([]string, error)
	remove(queue, id string)
	redrive(queue, id string)
	// startWorker's process stops by SIGKILL.
	startWorker(worker) *process
}

func TestMain(m *testing.M) {
	if settings := os.Getenv(riverWorkerVariable); settings != "" {
		runRiverWorker(settings)
	}
	// Scenarios spend their time waiting for cuts, so more run at once than there are cores. -parallel overrides this.
	if err := flag.Set("test.parallel", "6"); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

// system is one library watched by one Collector.
type system struct {
	t *testing.T
	library
	*collector
}

// eachLibrary runs a scenario on River and on BullMQ at once.
func eachLibrary(t *testing.T, scenario func(*testing.T, *system), ledgerYAML ...string) {
	for name, start := range map[string]func(testing.TB, string) library{
		"river":  func(t testing.TB, url string) library { return startRiver(t, url) },
		"bullmq": func(t testing.TB, url string) library { return startBullMQ(t, url) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := startCollector(t, ledgerYAML...)
			scenario(t, &system{t, start(t, c.tracesURL), c})
		})
	}
}

func (s *system) add(queue string, jobs ...job) []string {
	s.t.Helper()
	ids, err := s.tryAdd(queue, jobs...)
	require.NoError(s.t, err)
	return ids
}

// load sends twenty jobs a second, singly and in bulk, until it is stopped.
// It carries on through errors, as an application would through an outage.
func (s *system) load(queue string, template job) (stop func()) {
	ctx, cancel := context.WithCancel(s.t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		for round := 0; ctx.Err() == nil; round++ {
			jobs := []job{template}
			if round%2 == 0 {
				jobs = []job{template, template, template}
				jobs[1].FailsOnce, jobs[2].LeavesNoRecord = round%10 == 0, true
			}
			_, _ = s.tryAdd(queue, jobs...)
			time.Sleep(100 * time.Millisecond)
		}
	})
	stop = func() { cancel(); running.Wait() }
	s.t.Cleanup(stop)
	return stop
}

// runSteadily keeps a queue busy, and returns once the ledger vouches for it.
func (s *system) runSteadily(queue string, receiverYAML ...string) (stopLoad func()) {
	s.t.Helper()
	s.startWorker(worker{Queue: queue, Slots: 8})
	stopLoad = s.load(queue, job{RunMillis: 20})
	s.read(append(receiverYAML, s.receiverYAML())...)
	s.awaitValue("conservation.verdict "+queue+" conserved confirmed", 1)
	return stopLoad
}
