package main

import (
	"io"
	"net"
	"net/http"

	"go.opentelemetry.io/collector/pdata/plog"
)

// startBackend stands in for a log backend: it takes OTLP over HTTP, and shows the board each accusation.
func startBackend(board *board) (*http.Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	server := &http.Server{Addr: listener.Addr().String(), Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		logs, err := readLogs(r.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		for _, resource := range logs.ResourceLogs().All() {
			for _, scope := range resource.ScopeLogs().All() {
				for _, record := range scope.LogRecords().All() {
					if claim, accuses := claimOf(record); accuses {
						board.emitted(claim, record.Body().Str())
					}
				}
			}
		}
	})}
	go func() { _ = server.Serve(listener) }()
	return server, nil
}

func readLogs(body io.Reader) (plog.Logs, error) {
	data, err := io.ReadAll(body)
	if err != nil {
		return plog.Logs{}, err
	}
	return new(plog.ProtoUnmarshaler).UnmarshalLogs(data)
}

// claimOf reads a record that would wake somebody: a finding, or a starved queue.
func claimOf(record plog.LogRecord) (c claim, accuses bool) {
	text := func(key string) string {
		if value, ok := record.Attributes().Get(key); ok {
			return value.AsString()
		}
		return ""
	}
	c = claim{queue: text("messaging.destination.name"), verdict: text("verdict"), id: text("work.id")}
	if record.EventName() == "work_ledger.finding" {
		return c, true
	}
	return c, text("question") == "starvation" && c.verdict != "healthy" && c.verdict != "waiting" && c.verdict != "uncertain"
}
