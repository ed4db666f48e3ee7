// Command demo injects faults into a real broker and its workers, and checks that a real Collector
// names each of them, and nothing else, from the spans alone.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

const (
	// patience is how long the Collector gets to name every fault.
	patience = 45 * time.Second
	// afterwards is how long the demo then goes on watching for a false alarm.
	afterwards = 4 * time.Second
)

func main() {
	binary := flag.String("collector", "bin/otelcol-workledger", "the Collector to run")
	keep := flag.Bool("keep", false, "keep everything running until Ctrl-C")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *binary, *keep)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, binary string, keep bool) error {
	dir, err := os.MkdirTemp("", "workledger-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	// A part that fails ends the run, with its error as the cause.
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)

	board := newBoard(os.Stdout)
	backend, err := startBackend(board)
	if err != nil {
		return err
	}
	defer backend.Close()
	collector, err := startCollector(ctx, binary, dir, backend.Addr, fail)
	if err != nil {
		return err
	}
	defer collector.stop()
	broker, err := startBroker(dir)
	if err != nil {
		return err
	}
	defer broker.stop()

	fmt.Printf("NATS JetStream  %s\nCollector       http://%s (OTLP)\nMetrics         http://%s/metrics\nStatus page     http://%s\n\n",
		broker.server.ClientURL(), collector.otlp, collector.prometheus, collector.statusPage)
	app, err := startApp(ctx, broker.stream, collector.otlp, board, fail)
	if err != nil {
		return err
	}
	defer app.stop()

	if err := watch(ctx, board); err != nil {
		return err
	}
	if !board.compare() {
		return errors.New("what the Collector emitted differs from what was injected")
	}
	if !keep {
		fmt.Println("To look around the status page, run: make demo KEEP=1")
		return nil
	}
	fmt.Printf("Still running, with the status page at http://%s. Stop with Ctrl-C.\n", collector.statusPage)
	<-ctx.Done()
	if cause := context.Cause(ctx); !errors.Is(cause, context.Canceled) {
		return cause
	}
	return nil
}

// watch returns a little after every fault has been named, or when patience runs out.
func watch(ctx context.Context, board *board) error {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline) && !board.allNamed(); {
		if !pause(ctx, 200*time.Millisecond) {
			break
		}
	}
	pause(ctx, afterwards)
	return context.Cause(ctx)
}

// pause reports whether the time passed before ctx ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
