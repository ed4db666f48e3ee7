//go:build integration

package brokers

import (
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

// load sends twenty jobs a second, singly and in bulk, until the test ends.
// It carries on through errors, as an application would through an outage.
func (s *system) load(queue string, template job) {
	var running sync.WaitGroup
	running.Go(func() {
		for round := 0; s.t.Context().Err() == nil; round++ {
			jobs := []job{template}
			if round%2 == 0 {
				jobs = []job{template, template, template}
				jobs[1].FailsOnce, jobs[2].LeavesNoRecord = round%10 == 0, true
			}
			_, _ = s.tryAdd(queue, jobs...)
			time.Sleep(100 * time.Millisecond)
		}
	})
	s.t.Cleanup(running.Wait)
}

// runSteadily keeps the queue orders busy, and returns once the ledger vouches for it.
func (s *system) runSteadily(receiverYAML ...string) {
	s.t.Helper()
	s.startWorker(worker{Queue: "orders", Slots: 8})
	s.load("orders", job{RunMillis: 20})
	s.read(append(receiverYAML, s.receiverYAML())...)
	s.awaitValue("conservation.verdict orders conserved confirmed", 1)
}
