//go:build unix

package main

import (
	"bufio"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

var megabytes = flag.Int("megabytes", 50, "the size of the file that BenchmarkAudit writes")

// BenchmarkAudit compares an audit with only decoding the same lines, in time and in processor time:
//
//	go test ./cmd/workledger -run '^$' -bench Audit -benchtime 1x -count 3 -megabytes 1000
func BenchmarkAudit(b *testing.B) {
	path := filepath.Join(b.TempDir(), "traces.jsonl")
	messages := writeTraffic(b, path)
	var wall, cpu [2]time.Duration
	subjects := [...]func(){
		func() { require.Equal(b, 3*messages, countSpans(b, path)) },
		func() {
			got := workledger("", "audit", "--format", "json", path)
			require.Zero(b, got.status, got)
			require.Contains(b, got.stdout, fmt.Sprintf(`"completed": %d,`, messages))
		},
	}
	for b.Loop() {
		for i, subject := range subjects {
			began, used := time.Now(), processorTime(b)
			subject()
			wall[i], cpu[i] = wall[i]+time.Since(began), cpu[i]+processorTime(b)-used
		}
	}
	b.ReportMetric(wall[1].Seconds()/float64(b.N), "audit-s")
	b.ReportMetric(cpu[1].Seconds()/float64(b.N), "audit-cpu-s")
	b.ReportMetric(wall[1].Seconds()/wall[0].Seconds(), "time/decoding")
	b.ReportMetric(cpu[1].Seconds()/cpu[0].Seconds(), "cpu/decoding")
}

func processorTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func countSpans(b *testing.B, path string) (spans int) {
	file, err := os.Open(path)
	require.NoError(b, err)
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, 64<<20)
	for lines.Scan() {
		td, err := (&ptrace.JSONUnmarshaler{}).UnmarshalTraces(lines.Bytes())
		require.NoError(b, err)
		spans += td.SpanCount()
	}
	require.NoError(b, lines.Err())
	return spans
}

// writeTraffic writes a thousand messages a second, each with a UUID and three spans of ten attributes.
func writeTraffic(b *testing.B, path string) (messages int) {
	file, err := os.Create(path)
	require.NoError(b, err)
	defer file.Close()
	random := rand.NewChaCha8([32]byte{})
	for size := 0; size < *megabytes*1e6; {
		td := ptrace.NewTraces()
		spans := td.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans()
		for range 170 {
			var id [16 + 3*8]byte
			_, _ = random.Read(id[:])
			addMessage(spans, id, noon.Add(time.Duration(messages)*time.Millisecond))
			messages++
		}
		line, err := (&ptrace.JSONMarshaler{}).MarshalTraces(td)
		require.NoError(b, err)
		n, err := file.Write(append(line, '\n'))
		require.NoError(b, err)
		size += n
	}
	return messages
}

func addMessage(spans ptrace.SpanSlice, id [16 + 3*8]byte, at time.Time) {
	uuid := fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:16])
	kinds := [...]ptrace.SpanKind{ptrace.SpanKindProducer, ptrace.SpanKindConsumer, ptrace.SpanKindClient}
	for i, operation := range [...][2]string{{"send", "send"}, {"process", "process"}, {"settle", "ack"}} {
		span := spans.AppendEmpty()
		span.SetName(operation[1] + " orders")
		span.SetKind(kinds[i])
		span.SetTraceID(pcommon.TraceID(id[:]))
		span.SetSpanID(pcommon.SpanID(id[16+8*i:]))
		if i > 0 {
			span.SetParentSpanID(pcommon.SpanID(id[8+8*i:]))
		}
		span.SetStartTimestamp(pcommon.NewTimestampFromTime(at.Add(time.Duration(10*i) * time.Millisecond)))
		span.SetEndTimestamp(span.StartTimestamp() + 5e6)
		for _, pair := range [...][2]string{
			{"messaging.system", "nats"}, {"messaging.destination.name", "orders"}, {"messaging.message.id", uuid},
			{"messaging.operation.type", operation[0]}, {"messaging.operation.name", operation[1]}, {"messaging.client.id", "client-1"},
			{"server.address", "broker.internal"}, {"network.transport", "tcp"}, {"thread.name", "main"}, {"code.function.name", "handle"},
		} {
			span.Attributes().PutStr(pair[0], pair[1])
		}
	}
}
