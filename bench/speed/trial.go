package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"testing/synctest"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

// trial is one subject on one kind of traffic, in a process of its own. It runs on a simulated clock, so
// that cuts, flushes and waits come as they would at 10,000 messages a second under default settings.
type trial struct {
	Subject, Shape    string
	Messages, Senders int
}

// The shapes that are not among the untuned ones.
const (
	mainShape     = "main"
	noSettleShape = "main without settle spans"
	webShape      = "web"
	openShape     = "sends only"
	cutShape      = "cuts over sends only"
)

// result is what a trial measured.
type result struct {
	// CPU is of the whole process, user and system.
	CPU time.Duration
	// Count is the spans, links or records that were sent.
	Count     int
	HeapBytes int64
	// CutCPU is the median over cuts with 1,000 changes each.
	CutCPU time.Duration
}

func processCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only on a bad argument.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func liveHeap() int64 {
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapInuse + stats.StackInuse + stats.GCSys + stats.MSpanInuse)
}

func (t trial) shape() (shape, error) {
	main := usual(uuidID, 20)
	switch t.Shape {
	case mainShape:
		return main, nil
	case noSettleShape:
		return main.with(func(s *shape) { s.steps = s.steps[:2] }), nil
	case openShape:
		return main.with(func(s *shape) { s.steps = s.steps[:1] }), nil
	case cutShape:
		return main.with(func(s *shape) { s.steps, s.config = s.steps[:1], "limits: {max_memory_mib: 2048}" }), nil
	case webShape:
		return webTraffic(), nil
	}
	for _, s := range untuned() {
		if s.name == t.Shape {
			return s.shape, nil
		}
	}
	return shape{}, fmt.Errorf("no shape is called %q", t.Shape)
}

// ballast gives every subject the garbage collector's pace of a Collector that does other work too.
const ballast = 64 << 20

func (t trial) run() (r result, err error) {
	traffic, err := t.shape()
	if err != nil {
		return r, err
	}
	held := make([]byte, ballast)
	c := newCorpus(traffic, t.Messages)
	senders := []*corpus{c}
	for len(senders) < t.Senders {
		senders = append(senders, c.sibling())
	}
	heapBefore := liveHeap()
	s, err := startSubject(t.Subject, traffic.config)
	if err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, s.stop()) }()

	began := processCPU()
	if r.Count, err = send(s, senders); err != nil {
		return r, err
	}
	// Long enough for the last evidence to be cut and, after a loss, to be accused.
	for i := 0; traffic.lost > 0 && i < 30; i++ {
		time.Sleep(10 * time.Second)
		web, _, _ := newCorpus(webTraffic(), messagesPerBatch).write(0, time.Now())
		err = errors.Join(err, s.traces.ConsumeTraces(context.Background(), web))
	}
	time.Sleep(time.Minute)
	synctest.Wait()
	r.CPU = processCPU() - began
	r.HeapBytes = liveHeap() - heapBefore
	if err = errors.Join(err, t.check(s, traffic, r.Count)); err == nil && t.Shape == cutShape {
		r.CutCPU, err = timeCuts(s, t.Messages)
	}
	runtime.KeepAlive(held)
	runtime.KeepAlive(senders)
	return r, err
}

func send(s *subject, senders []*corpus) (total int, err error) {
	var mu sync.Mutex
	var group sync.WaitGroup
	for first, c := range senders {
		group.Go(func() {
			var sent int
			var failure error
			for batch := first; batch < c.batches() && failure == nil; batch += len(senders) {
				time.Sleep(time.Duration(len(senders)) * messagesPerBatch * messageGap)
				traces, logs, count := c.write(batch, time.Now().Add(-time.Duration(len(senders)-1-first)*messagesPerBatch*messageGap))
				if sent += count; c.steps[0].event != "" {
					failure = s.logs.ConsumeLogs(context.Background(), logs)
				} else {
					failure = s.traces.ConsumeTraces(context.Background(), traces)
				}
			}
			mu.Lock()
			defer mu.Unlock()
			total, err = total+sent, errors.Join(err, failure)
		})
	}
	group.Wait()
	return total, err
}

// check makes sure that the subject did its work.
func (t trial) check(s *subject, traffic shape, sent int) error {
	sendsOnly := t.Shape == openShape || t.Shape == cutShape
	switch {
	case t.Subject == spanMetrics:
		return s.expect("calls", sent)
	case t.Subject == serviceGraph && sendsOnly:
		return s.expect("request_total", 0)
	case t.Subject == serviceGraph:
		return s.expect("request_total", t.Messages)
	case t.Subject == workLedger && sendsOnly:
		return s.expect("work_ledger.items", t.Messages)
	case t.Subject == workLedger && t.Shape != webShape:
		return errors.Join(s.expect("work_ledger.items", traffic.lost), s.expect("work_ledger.settled", t.Messages-traffic.lost),
			s.expect("work_ledger.findings.open", traffic.lost))
	case t.Subject != passThrough && s.spansOut.Load() != int64(sent):
		return fmt.Errorf("%d of %d spans came out", s.spansOut.Load(), sent)
	}
	return nil
}

// timeCuts delivers the oldest work, 1,024 messages between two cuts.
func timeCuts(s *subject, open int) (time.Duration, error) {
	const cuts, batchesPerCut = 25, 8
	c := newCorpus(usual(uuidID, 20).with(func(s *shape) { s.steps = s.steps[:2] }), cuts*batchesPerCut*messagesPerBatch)
	var took []time.Duration
	for cut := range cuts + 4 {
		for i := 0; i < batchesPerCut && cut < cuts; i++ {
			time.Sleep(messagesPerBatch * messageGap)
			traces, _, _ := c.write(backlog/messagesPerBatch+cut*batchesPerCut+i, time.Now())
			deliveries := ptrace.NewTraces()
			traces.ResourceSpans().At(traces.ResourceSpans().Len() - 1).CopyTo(deliveries.ResourceSpans().AppendEmpty())
			if err := s.traces.ConsumeTraces(context.Background(), deliveries); err != nil {
				return 0, err
			}
		}
		began := processCPU()
		time.Sleep(10*time.Second - batchesPerCut*messagesPerBatch*messageGap)
		synctest.Wait()
		took = append(took, processCPU()-began)
	}
	time.Sleep(time.Minute)
	synctest.Wait()
	return median(slices.Clone(took[4 : cuts+3])), s.expect("work_ledger.items", open-c.messages)
}

func median[T time.Duration | float64](values []T) T {
	slices.Sort(values)
	return values[len(values)/2]
}
