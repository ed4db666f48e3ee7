package profile_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/workledger/workledger/internal/evidence"
)

type discard struct{}

func (discard) Add(*evidence.Observation) {}

func uuid(i int) string { return fmt.Sprintf("%08x-7da0-4cbf-92dd-a451ec2a95c2", i) }

// tenAttributes gives the spans of messages that are sent, processed and settled.
func tenAttributes(queues int) []span {
	var spans []span
	for i := range 170 {
		common := attrs{
			"messaging.system": "rabbitmq", destKey: "orders-" + strconv.Itoa(i%queues), idKey: uuid(i), "server.address": "broker",
			"server.port": 5672, "messaging.client.id": "client-1", "messaging.message.body.size": 120, "network.protocol.name": "amqp",
		}
		spans = append(spans,
			span{kind: producer, attrs: with(common, typeKey, "send", nameKey, "send")},
			span{kind: consumer, attrs: with(common, typeKey, "process", nameKey, "process"), flags: local, links: []link{{to: 1, flags: remote}}},
			span{kind: client, attrs: with(common, typeKey, "settle", nameKey, "ack"), parent: 2, flags: local})
	}
	return spans
}

func repeated(n int, s span) []span {
	spans := make([]span, n)
	for i := range spans {
		spans[i] = s
	}
	return spans
}

var httpSpan = span{kind: client, attrs: attrs{
	"http.request.method": "GET", "http.route": "/orders/{id}", "http.response.status_code": 200, "url.path": "/orders/1",
	"url.scheme": "https", "server.address": "shop", "server.port": 443, "client.address": "10.0.0.1",
	"user_agent.original": "curl", "network.protocol.version": "1.1",
}}

func linkBatch(withIDs bool) span {
	batch := span{kind: consumer, attrs: op("process", countKey, 128)}
	for i := range 128 {
		if batch.links = append(batch.links, link{to: byte(i + 1), flags: remote}); withIDs {
			batch.links[i].attrs = attrs{idKey: uuid(i)}
		}
	}
	return batch
}

func benchmarkTraces(b *testing.B, userYAML string, td ptrace.Traces) {
	reader := newReader(b, userYAML)
	stats := reader.Traces(td, discard{})
	b.ReportAllocs()
	for b.Loop() {
		reader.Traces(td, discard{})
	}
	reportEach(b, "span", stats.Items)
	if stats.Observations > 0 {
		reportEach(b, "observation", stats.Observations)
	}
}

func reportEach(b *testing.B, unit string, n int64) {
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(n), "ns/"+unit)
}

func BenchmarkTraces(b *testing.B) {
	const homeMade = `profiles: [{name: p, match: {has: [job.id]}, %s, rules: [{operation: send}]}]`
	job := repeated(510, span{attrs: with(httpSpan.attrs, "job.id", uuid(1))})
	for _, c := range []struct {
		name, profile string
		spans         []span
	}{
		{"messaging", "", tenAttributes(1)},
		{"many_queues", "", tenAttributes(170)},
		{"not_messaging", "", repeated(510, httpSpan)},
		{"links", "", repeated(4, linkBatch(false))},
		{"links_with_ids", "", repeated(4, linkBatch(true))},
		{"user", fmt.Sprintf(homeMade, `fields: {id: job.id}`), job},
		{"user_ottl", fmt.Sprintf(homeMade, `expressions: {id: 'span.attributes["job.id"]'}`), job},
	} {
		b.Run(c.name, func(b *testing.B) { benchmarkTraces(b, c.profile, traces(b, c.spans...)) })
	}
}

// The floor for a span that is not a messaging span.
func BenchmarkLookingUpOneAttribute(b *testing.B) {
	spans := traces(b, repeated(510, httpSpan)...).ResourceSpans().At(0).ScopeSpans().At(0).Spans()
	for b.Loop() {
		for _, s := range spans.All() {
			if _, found := s.Attributes().Get("messaging.system"); found {
				b.Fatal("an HTTP span has no messaging.system")
			}
		}
	}
	reportEach(b, "span", int64(spans.Len()))
}

func readRecording(t testing.TB, dir string) []ptrace.Traces {
	text, err := os.ReadFile(filepath.Join(dir, "traces.jsonl"))
	require.NoError(t, err)
	var requests []ptrace.Traces
	for line := range bytes.Lines(text) {
		td, err := (&ptrace.JSONUnmarshaler{}).UnmarshalTraces(line)
		require.NoError(t, err)
		requests = append(requests, td)
	}
	return requests
}

func BenchmarkRecordings(b *testing.B) {
	dirs, err := filepath.Glob("../../testdata/recordings/*/clean")
	require.NoError(b, err)
	for _, dir := range dirs {
		all := ptrace.NewTraces()
		for _, td := range readRecording(b, dir) {
			td.ResourceSpans().MoveAndAppendTo(all.ResourceSpans())
		}
		b.Run(filepath.Base(filepath.Dir(dir)), func(b *testing.B) { benchmarkTraces(b, "", all) })
	}
}

func BenchmarkEvents(b *testing.B) {
	ld, record := event(b, "work.leased", attrs{"work.id": uuid(1), "work.attempt": 1, "work.lease.expires_at": "2026-07-27T12:00:30Z"})
	records := ld.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords()
	for range 509 {
		record.CopyTo(records.AppendEmpty())
	}
	reader := newReader(b, "")
	b.ReportAllocs()
	for b.Loop() {
		reader.Logs(ld, discard{})
	}
	reportEach(b, "record", 510)
}

func BenchmarkSnapshotJSON(b *testing.B) {
	rows := make([]string, 5000)
	for i := range rows {
		rows[i] = fmt.Sprintf(`{"id":%q,"state":"queued","attempt":0,"accepted_at":%d}`, uuid(i), noon.UnixMilli())
	}
	ld, record := event(b, "work.snapshot", nil)
	record.Body().SetStr("[" + strings.Join(rows, ",") + "]")
	reader := newReader(b, "")
	b.ReportAllocs()
	for b.Loop() {
		require.Zero(b, reader.Logs(ld, discard{}).Malformed)
	}
	reportEach(b, "row", int64(len(rows)))
}
