package main

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

//go:embed collector.yaml
var collectorConfig []byte

// collector is the running distribution, and the addresses at which it listens.
type collector struct {
	otlp, prometheus, statusPage string
	stop                         func()
}

func startCollector(ctx context.Context, binary, dir, backend string, fail func(error)) (*collector, error) {
	c := &collector{}
	if err := freeAddresses(&c.otlp, &c.prometheus, &c.statusPage); err != nil {
		return nil, err
	}
	config := filepath.Join(dir, "collector.yaml")
	if err := os.WriteFile(config, collectorConfig, 0o600); err != nil {
		return nil, err
	}

	// The Collector outlives ctx, so that the application can send its last spans.
	life, end := context.WithCancel(context.Background())
	var output bytes.Buffer
	cmd := exec.CommandContext(life, binary, "--config", config)
	cmd.Env = append(os.Environ(), "DEMO_OTLP="+c.otlp, "DEMO_PROMETHEUS="+c.prometheus, "DEMO_STATUS="+c.statusPage, "DEMO_BACKEND="+backend)
	cmd.Stdout, cmd.Stderr = &output, &output
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 10 * time.Second
	if err := cmd.Start(); err != nil {
		end()
		return nil, fmt.Errorf("%w (make build creates the Collector)", err)
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		// A clean exit is the answer to a Ctrl-C, which the demo gets too.
		if err := cmd.Wait(); err != nil && life.Err() == nil {
			fail(fmt.Errorf("the Collector stopped: %w\n%s", err, &output))
		}
	}()
	c.stop = func() { end(); <-exited }

	for deadline := time.Now().Add(patience); time.Now().Before(deadline) && pause(ctx, 50*time.Millisecond); {
		if conn, err := net.Dial("tcp", c.otlp); err == nil {
			return c, conn.Close()
		}
	}
	c.stop()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return nil, fmt.Errorf("the Collector did not listen at %s within %s\n%s", c.otlp, patience, &output)
}

func freeAddresses(addresses ...*string) error {
	for _, address := range addresses {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		// Each stays taken until all are chosen.
		defer listener.Close()
		*address = listener.Addr().String()
	}
	return nil
}
