//go:build integration

package crash

import (
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// timed begins with no garbage and, like a new process, no spare memory.
func timed(work func()) time.Duration {
	debug.FreeOSMemory()
	began := time.Now()
	work()
	return time.Since(began)
}

func quantile(times []time.Duration, q float64) time.Duration {
	slices.Sort(times)
	return times[int(q*float64(len(times)-1))]
}

func report(b *testing.B, figures map[string]float64) {
	b.ReportMetric(0, "ns/op")
	for unit, value := range figures {
		b.ReportMetric(value, unit)
	}
}

func millis(d time.Duration) float64 { return d.Seconds() * 1000 }

// BenchmarkShutdown includes the last checkpoint.
func BenchmarkShutdown(b *testing.B) {
	s := newFullSite(b, true)
	var times []time.Duration
	for b.Loop() {
		times = append(times, timed(s.stop))
		s.start()
	}
	report(b, map[string]float64{"shutdown-ms": millis(quantile(times, 0.5))})
}

// BenchmarkRestart compares a start with a plain read of the same file, after a shutdown and after a
// crash at the worst moment, when the journal is about to be replaced by a checkpoint.
func BenchmarkRestart(b *testing.B) {
	for _, after := range []string{"shutdown", "crash"} {
		b.Run("after="+after, func(b *testing.B) {
			s := newFullSite(b, true)
			s.stop()
			size := s.readPlainly()
			if s.start(); after == "crash" {
				s.growJournal(size * 19 / 10)
			}
			s.kill()
			var starts, reads []time.Duration
			for b.Loop() {
				reads = append(reads, timed(func() { size = s.readPlainly() }))
				starts = append(starts, timed(s.start))
				require.GreaterOrEqual(b, s.Status().Items, int64(openItems))
				s.kill()
			}
			start, read := millis(quantile(starts, 0.5)), millis(quantile(reads, 0.5))
			report(b, map[string]float64{"restart-ms": start, "plain-ms": read, "ratio": start / read, "stored-MB": float64(size) / 1e6})
		})
	}
}

// growJournal sends the same work again, so that the number of open items stays as it is.
func (s *site) growJournal(bytes int) {
	before := s.manifest()
	// The journal weighs each send at about this much.
	for range bytes / 61 / batchSpans {
		s.sent %= openItems / batchSpans * batchSpans
		s.feed(batchSpans)
	}
	require.Equal(s.b, before, s.manifest(), "a checkpoint has shortened the journal")
}

// BenchmarkJournal gives the time for which a batch is held, per span, with one sender and with eight.
func BenchmarkJournal(b *testing.B) {
	for _, mode := range []string{"none", "no-fsync", "fsync"} {
		for _, senders := range []int{1, 8} {
			b.Run(fmt.Sprintf("storage=%s/senders=%d", mode, senders), func(b *testing.B) {
				s := newSite(b, mode == "fsync")
				if mode == "none" {
					s.startWithoutStorage()
				}
				const batches = 400
				traces := s.sends().Traces
				var times []time.Duration
				for b.Loop() {
					times = append(times, timed(func() {
						var all sync.WaitGroup
						for range senders {
							all.Go(func() {
								for range batches / senders {
									s.Traces(b.Context(), traces, s.now)
								}
							})
						}
						all.Wait()
					}))
					s.now = s.now.Add(time.Minute)
					s.Cut(b.Context(), s.now)
				}
				require.Zero(b, s.Status().Refused)
				report(b, map[string]float64{"ns/span": float64(quantile(times, 0.5)) / batches / batchSpans})
			})
		}
	}
}

// BenchmarkLongestWait times each batch of a steady sender while a ledger of a million open items is
// cut and checkpointed, and for as many batches with nothing else going on.
func BenchmarkLongestWait(b *testing.B) {
	for _, fsync := range []bool{false, true} {
		b.Run(fmt.Sprint("fsync=", fsync), func(b *testing.B) {
			s := newFullSite(b, fsync)
			traces := s.sends().Traces
			send := func(waits []time.Duration) []time.Duration {
				time.Sleep(2 * time.Millisecond)
				began := time.Now()
				s.Traces(b.Context(), traces, s.now)
				return append(waits, time.Since(began))
			}
			var busy, idle []time.Duration
			for b.Loop() {
				// Rounds of 100,000 spans and a cut, until the journal has grown enough for a checkpoint.
				for before := s.manifest(); s.manifest() == before; {
					for range 200 {
						idle = send(idle)
					}
					s.now = s.NextCut(s.now)
					done := make(chan struct{})
					go func() {
						defer close(done)
						s.Cut(b.Context(), s.now)
					}()
					for cutting := true; cutting; {
						select {
						case <-done:
							cutting = false
						default:
							busy = send(busy)
						}
					}
				}
			}
			report(b, map[string]float64{
				"busy-max-ms": millis(quantile(busy, 1)), "busy-p99-ms": millis(quantile(busy, 0.99)), "busy-p50-ms": millis(quantile(busy, 0.5)),
				"idle-max-ms": millis(quantile(idle, 1)), "idle-p50-ms": millis(quantile(idle, 0.5)), "busy-batches": float64(len(busy)),
			})
		})
	}
}

// manifest changes with each checkpoint.
func (s *site) manifest() string {
	manifest, err := s.client.Get(s.b.Context(), "manifest")
	require.NoError(s.b, err)
	return string(manifest)
}
