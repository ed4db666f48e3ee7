package main

import (
	"fmt"
	"log"
	"regexp"
	"slices"
	"time"
)

// figure is the measurements of one quantity, one from each round.
type figure []float64

func (f figure) value() float64 { return median(slices.Clone(f)) }

func (f figure) String() string {
	return fmt.Sprintf("%.0f (%.0f-%.0f)", f.value(), slices.Min(f), slices.Max(f))
}

// interleave takes each measurement in turn, round after round.
func interleave(measurements ...func() float64) []figure {
	return interleaveFor(*rounds, measurements...)
}

func interleaveFor(rounds int, measurements ...func() float64) []figure {
	figures := make([]figure, len(measurements))
	for range rounds {
		for i, take := range measurements {
			figures[i] = append(figures[i], take())
		}
	}
	return figures
}

// added measures the nanoseconds of process CPU that a subject adds to its floor, for each span sent.
func added(t trial) func() float64 {
	return func() float64 {
		floor := t
		if floor.Subject = passThrough; t.Subject == tailSampling {
			floor.Subject = copyOnly
		}
		base, own := measure(floor), measure(t)
		return float64(own.CPU-base.CPU) / float64(own.Count)
	}
}

func compare(what string, own, other figure, must, goal float64) {
	ratio, verdict := own.value()/other.value(), "misses the limit"
	if ratio <= goal {
		verdict = "meets the goal"
	} else if ratio <= must {
		verdict = "within the limit"
	}
	fmt.Printf("| %s | %s | %s | %.2f | %.2f | %.2f | %s |\n", what, own, other, ratio, must, goal, verdict)
}

func report(picked *regexp.Regexp) {
	n := *messages
	fmt.Println("| Measure | work_ledger | Other | Ratio | Limit | Goal | |\n|---|---|---|---|---|---|---|")
	if picked.MatchString("peers") {
		reportPeers(n)
	}
	if picked.MatchString("memory") {
		perItem := func(subject string) func() float64 {
			return func() float64 { return float64(measure(trial{subject, openShape, n, 1}).HeapBytes) / float64(n) }
		}
		f := interleave(perItem(workLedger), perItem(serviceGraph))
		compare("bytes per open item, against service_graph", f[0], f[1], 1.0/4, 1.0/6)
	}
	if picked.MatchString("web") {
		f := interleave(added(trial{workLedger, webShape, 8 * n, 1}), added(trial{readAttributes, webShape, 8 * n, 1}))
		compare("ns per span that is not messaging, against reading its attributes", f[0], f[1], 1.5, 1)
	}
	if picked.MatchString("cuts") {
		cut := func(open int) func() float64 {
			return func() float64 {
				return float64(measure(trial{workLedger, cutShape, open, 1}).CutCPU / time.Microsecond)
			}
		}
		f := interleave(cut(3*n), cut(30*1024))
		compare(fmt.Sprintf("µs per cut with 1,024 changes, %d open against %d", 3*n, 30*1024), f[0], f[1], 2, 1)
	}
	if picked.MatchString("collector") {
		whole := func(withLedger bool) func() float64 {
			return func() float64 {
				cpu, err := collectorCPU(*collector, withLedger, n)
				if err != nil {
					log.Fatal(err)
				}
				return float64(cpu) / float64(3*n)
			}
		}
		f := interleave(whole(true), whole(false))
		compare("ns per span of the whole Collector with storage, against none", f[0], f[1], 1.25, 1.1)
	}
	reportUntuned(picked, n)
}

func reportPeers(n int) {
	withoutSettles := added(trial{serviceGraph, noSettleShape, n, 1})
	own := added(trial{workLedger, mainShape, n, 1})
	// These are quick, and lie closer to their limits than one round does to the next.
	f := interleaveFor(5**rounds,
		own,
		// Its cost is spread over all three spans of a message, though it is shown two.
		func() float64 { return withoutSettles() * 2 / 3 },
		added(trial{spanMetrics, mainShape, n, 1}),
	)
	compare("ns per span, against service_graph (settle spans hidden)", f[0], f[1], 0.5, 0.25)
	compare("ns per span, against span_metrics", f[0], f[2], 1, 0.5)
	f = interleave(own, added(trial{tailSampling, mainShape, n, 1}))
	fmt.Printf("| ns per span, against tail_sampling | %s | %s | %.2f | | | |\n", f[0], f[1], f[0].value()/f[1].value())
}

func reportUntuned(picked *regexp.Regexp, n int) {
	trials := map[string]trial{
		"two senders":        {workLedger, mainShape, n, 2},
		"ten times the size": {workLedger, mainShape, 10 * n, 1},
	}
	names := []string{"two senders", "ten times the size"}
	for _, s := range untuned() {
		names = append(names, s.name)
		trials[s.name] = trial{workLedger, s.name, max(n/2, 4*s.lost/1024*1024), 1}
	}
	if names = slices.DeleteFunc(names, func(name string) bool { return !picked.MatchString(name) }); len(names) == 0 {
		return
	}
	measurements := []func() float64{added(trial{workLedger, mainShape, n, 1})}
	for _, name := range names {
		measurements = append(measurements, added(trials[name]))
	}
	f := interleave(measurements...)
	fmt.Printf("\n| Case | ns per observation | Against the main case |\n|---|---|---|\n| main | %s | 1.0 |\n", f[0])
	for i, name := range names {
		fmt.Printf("| %s | %s | %.1f |\n", name, f[i+1], f[i+1].value()/f[0].value())
	}
}
