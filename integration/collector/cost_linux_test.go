//go:build integration

package collector

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"
)

// BenchmarkTiers reports the processor time that whole Collectors spend on a span, from the first span
// to the cut after the last. Traffic comes in real time, so each case takes most of a minute: use -benchtime 1x.
func BenchmarkTiers(b *testing.B) {
	const (
		length = 20 * time.Second
		step   = 25 * time.Millisecond
		// traces is how many an export has, over all its queues.
		traces = 50
		spans  = 2 * messagesPerTrace * traces * int(length/step)
		// The tests' short cuts and lack of fsync would not cost what the shipped configs do.
		shipped = "{processors::work_ledger: {cut_interval: 10s, lateness: 10s, defaults: {missing_after: 5m, start_objective: 5m}}, extensions::file_storage::fsync: true}"
	)
	run := func(b *testing.B, queues int, verdicts *backend, entrance *process, collectors map[string]*process) {
		before := map[string]time.Duration{}
		// Making the spans takes a while, and must end before the first is due.
		sim := &simulation{start: time.Now().Add(10 * time.Second), length: length, step: step, queues: queues, moreTraces: traces/queues - 1}
		streams := sim.streams()[:2]
		time.Sleep(time.Until(sim.start))
		for name, collector := range collectors {
			before[name] = collector.used()
		}
		play(b, streams, entrance)()
		b.ReportMetric(time.Since(sim.end()).Seconds(), "s-behind")
		if verdicts != nil {
			verdicts.awaitCut(b, 1, sim.end())
			if got := verdicts.metric("work_ledger.accepted " + queueName(0)); int(got) != spans/2/queues {
				b.Fatalf("the ledger counted %v of a queue's %d messages", got, spans/2/queues)
			}
		}
		for name, collector := range collectors {
			b.ReportMetric(float64(collector.used()-before[name])/float64(spans), name+"-ns/span")
		}
		b.ReportMetric(float64(sizeOf(streams...))/float64(spans), "B/span")
		b.ReportMetric(0, "ns/op")
	}

	b.Run("no-ledger", func(b *testing.B) {
		plain := newSingle(b, "plain", newBackend(b)).set("service::pipelines::traces::processors: [memory_limiter]").start()
		run(b, 5, nil, plain, map[string]*process{"collector": plain})
	})
	b.Run("single", func(b *testing.B) {
		verdicts := newBackend(b)
		single := newSingle(b, "single", verdicts).set(shipped).start()
		run(b, 5, verdicts, single, map[string]*process{"collector": single})
	})
	for _, transport := range transports {
		for _, queues := range []int{5, 50} {
			b.Run(fmt.Sprintf("%s/%d-queues", transport, queues), func(b *testing.B) {
				top := startTopology(b, transport, 1, 1, shipped)
				run(b, queues, top.backend, top.fronts[0], map[string]*process{"front": top.fronts[0], "ledger": top.ledgers[0]})
			})
		}
	}
}

// used returns the user and system time of a running Collector.
func (p *process) used() time.Duration {
	const tick = 10 * time.Millisecond
	fields := strings.Fields(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.cmd.Process.Pid)))))
	return time.Duration(must(strconv.Atoi(fields[13]))+must(strconv.Atoi(fields[14]))) * tick
}
