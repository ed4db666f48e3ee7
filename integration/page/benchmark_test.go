//go:build integration

package page

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

const manyQueues, itemsEach = 2000, 500

func numbered(n int) queue { return queue{"postgresql", fmt.Sprintf("queue-%04d", n)} }

var views = []struct{ name, path, shows string }{
	{"overview", "/", "queue-0001"},
	{"findings", "/findings", " open findings"},
	{"search", "/work?q=job-1234-321", "queue-1234"},
	{"api-queues", "/api/queues", "queue-1999"},
}

// BenchmarkAMillionItems fills 2,000 queues, and then loses all their work. It reports medians in ms.
func BenchmarkAMillionItems(b *testing.B) {
	began := time.Now().Add(-time.Minute)
	c := startCollector(b, time.Hour, "--set=service.pipelines.logs.exporters=[nop]",
		"--set=processors.work_ledger.cut_interval=10s", "--set=processors.work_ledger.limits.max_memory_mib=2048")
	for n := range manyQueues {
		var e events
		for i := range itemsEach {
			e.add("accepted", numbered(n), fmt.Sprint("job-", n, "-", i), nil)
		}
		c.post(e.request())
	}
	c.waitFor("/api/queues?queue="+numbered(manyQueues-1).name, fmt.Sprint(`"accepted":`, itemsEach))
	c.waitFor("/api/queues?limit=1", fmt.Sprint(`"total":`, manyQueues))
	b.Run("queued", c.timeViewsAndIngest)

	var e events
	for n := range manyQueues {
		e.snapshot(numbered(n), began, nil)
	}
	c.post(e.request())
	c.waitFor("/api/queues?queue="+numbered(manyQueues-1).name, fmt.Sprint(`"missing":`, itemsEach))
	c.waitFor("/api/findings?limit=1", fmt.Sprint(`"total":`, manyQueues*itemsEach))
	b.Run("lost", c.timeViewsAndIngest)
}

func (c *collector) timeViewsAndIngest(b *testing.B) {
	times := map[string][]time.Duration{}
	timed := func(name string, f func()) {
		began := time.Now()
		f()
		times[name] = append(times[name], time.Since(began))
	}
	ingest := func(name string) {
		for range 100 {
			var e events
			for range 100 {
				e.heartbeat(numbered(0), 2, 2)
			}
			request := e.request()
			timed(name, func() { c.post(request) })
			time.Sleep(10 * time.Millisecond)
		}
	}
	for b.Loop() {
		for _, view := range views {
			timed(view.name, func() { assert.Contains(b, fetch(c.page+view.path), view.shows) })
		}
		ingest("ingest-alone")
		stop := c.readWithoutPause()
		ingest("ingest-while-read")
		stop()
	}
	b.ReportMetric(0, "ns/op")
	for name, all := range times {
		slices.Sort(all)
		b.ReportMetric(all[len(all)/2].Seconds()*1000, name+"-ms")
		if len(all) >= 100 {
			b.ReportMetric(all[len(all)*99/100].Seconds()*1000, name+"-p99-ms")
		}
	}
}

func (c *collector) readWithoutPause() (stop func()) {
	ctx, cancel := context.WithCancel(c.t.Context())
	var reading sync.WaitGroup
	reading.Go(func() {
		for i := 0; ctx.Err() == nil; i++ {
			fetch(c.page + views[i%len(views)].path)
		}
	})
	return func() {
		cancel()
		reading.Wait()
	}
}
