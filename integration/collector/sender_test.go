//go:build integration

package collector

import (
	"bytes"
	"context"
	"math/rand/v2"
	"net/http"
	"sync"
	"testing"
	"time"
)

// request is one OTLP export, and when it is due.
type request struct {
	due  time.Time
	path string
	body []byte
}

// stream is what one exporter sends, in order.
type stream []request

// play sends the streams. It returns at once, with a function that waits for the end.
func play(t testing.TB, streams []stream, collectors ...*process) (wait func()) {
	var running sync.WaitGroup
	for i, s := range streams {
		running.Go(func() {
			out := newSender(t, i, collectors)
			for _, r := range s {
				out.send(r)
			}
		})
	}
	t.Cleanup(running.Wait)
	return running.Wait
}

type sender struct {
	t          testing.TB
	random     *rand.Rand
	collectors []*process
}

func newSender(t testing.TB, seed int, collectors []*process) sender {
	return sender{t, rand.New(rand.NewPCG(uint64(seed), 1)), collectors}
}

// send gives a request, when it is due, to a Collector chosen at random, and again until it is accepted.
func (s sender) send(r request) {
	ctx, deadline := s.t.Context(), time.Now().Add(max(time.Until(r.due), 0)+patience)
	for pause := time.Until(r.due); !s.t.Failed() && sleep(ctx, pause); pause = 100 * time.Millisecond {
		if post(ctx, s.collectors[s.random.IntN(len(s.collectors))].http, r) {
			return
		}
		if time.Now().After(deadline) {
			s.t.Errorf("no Collector accepted a request to %s for %s", r.path, patience)
		}
	}
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

func post(ctx context.Context, address string, r request) (accepted bool) {
	call, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+address+r.path, bytes.NewReader(r.body))
	if err != nil {
		return false
	}
	call.Header.Set("Content-Type", "application/x-protobuf")
	response, err := client.Do(call)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

func lastDue(streams []stream) (last time.Time) {
	for _, s := range streams {
		for _, r := range s {
			if r.due.After(last) {
				last = r.due
			}
		}
	}
	return last
}

func sizeOf(streams ...stream) (size int) {
	for _, s := range streams {
		for _, r := range s {
			size += len(r.body)
		}
	}
	return size
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
