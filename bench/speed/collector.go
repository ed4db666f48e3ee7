package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

const collectorConfig = `
extensions: {file_storage: {directory: %q, fsync: false}}
receivers: {nop: , otlp: {protocols: {grpc: {endpoint: %q}}}}
processors: {work_ledger: {storage: file_storage, cut_interval: 2s, lateness: 4s}}
exporters: {nop: , prometheus: {endpoint: %q}}
service:
  extensions: [file_storage]
  telemetry: {metrics: {level: none}, logs: {level: error}}
  pipelines:
    traces: {receivers: [otlp], processors: %[4]s, exporters: [nop]}
    metrics: {receivers: [nop], processors: %[4]s, exporters: [prometheus]}
`

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// collectorCPU returns the CPU that the real binary takes, start and stop included, for the main case over OTLP/gRPC.
func collectorCPU(binary string, withLedger bool, messages int) (cpu time.Duration, err error) {
	dir, dirErr := os.MkdirTemp("", "workledger-bench")
	otlp, otlpErr := freeAddress()
	scrape, scrapeErr := freeAddress()
	if err := errors.Join(dirErr, otlpErr, scrapeErr); err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	processors := map[bool]string{true: "[work_ledger]", false: "[]"}[withLedger]
	config := filepath.Join(dir, "config.yaml")
	if err := os.WriteFile(config, fmt.Appendf(nil, collectorConfig, dir, otlp, scrape, processors), 0o600); err != nil {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	collector := exec.CommandContext(ctx, binary, "--config", config)
	collector.Stderr = os.Stderr
	if err := collector.Start(); err != nil {
		return 0, err
	}
	err = export(ctx, otlp, messages)
	for err == nil && withLedger && scrapedSum(scrape, "work_ledger_settled_total") != messages {
		if time.Sleep(2 * time.Second); ctx.Err() != nil {
			err = errors.New("the Collector did not account for every message")
		}
	}
	err = errors.Join(err, collector.Process.Signal(os.Interrupt), collector.Wait())
	return collector.ProcessState.UserTime() + collector.ProcessState.SystemTime(), err
}

func export(ctx context.Context, address string, messages int) error {
	connection, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer connection.Close()
	exporter, c := ptraceotlp.NewGRPCClient(connection), newCorpus(usual(uuidID, 20), messages)
	for batch := range c.batches() {
		traces, _, _ := c.write(batch, time.Now())
		if _, err := exporter.Export(ctx, ptraceotlp.NewExportRequestFromTraces(traces), grpc.WaitForReady(true)); err != nil {
			return err
		}
	}
	return nil
}

// scrapedSum returns the sum of a metric's series, or zero if it cannot be read yet.
func scrapedSum(address, metric string) (sum int) {
	response, err := http.Get("http://" + address + "/metrics")
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	for line := range strings.Lines(string(body)) {
		if _, rest, labelled := strings.Cut(line, "} "); labelled && strings.HasPrefix(line, metric) {
			value, _ := strconv.ParseFloat(strings.Fields(rest)[0], 64)
			sum += int(value)
		}
	}
	return sum
}
