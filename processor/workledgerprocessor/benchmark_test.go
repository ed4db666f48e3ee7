package workledgerprocessor

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/collector/processor/processortest"
)

// BenchmarkSpans sends and delivers messages on 20 queues, through the public factory. Cuts run beside the
// calls, so only with -cpu 1 does the time include them. It always includes giving the spans new ids and times.
func BenchmarkSpans(b *testing.B) {
	const messages, queues = 512, 20
	for _, mode := range []string{modeLedger, modeForward} {
		b.Run(mode, func(b *testing.B) {
			traces, output := startBare(b, "{cut_interval: 1s, lateness: 0s, mode: "+mode+"}")
			sent, worked, busy := ptrace.NewTraces(), ptrace.NewTraces(), newTraffic()
			sends, works := spansIn(sent), spansIn(worked)
			for i := range messages {
				queue := string(rune('a' + i%queues))
				busy.span(sends, queue, "send", job{})
				busy.span(works, queue, "process", job{creation: 1})
			}
			var serial uint64
			b.ReportAllocs()
			for b.Loop() {
				now := pcommon.NewTimestampFromTime(time.Now())
				for i := range messages {
					serial += 2
					renew(sends.At(i), serial, serial, now+pcommon.Timestamp(i))
					renew(works.At(i), serial+1, serial, now+pcommon.Timestamp(messages+i))
					link := works.At(i).Links().At(0)
					link.SetTraceID(sends.At(i).TraceID())
					link.SetSpanID(sends.At(i).SpanID())
				}
				require.NoError(b, traces.ConsumeTraces(b.Context(), sent))
				require.NoError(b, traces.ConsumeTraces(b.Context(), worked))
			}
			b.ReportMetric(float64(b.Elapsed())/float64(serial), "ns/span")
			if mode == modeLedger {
				require.Eventually(b, func() bool {
					return slices.Contains(output.counted("work_ledger.settled", "completed"), int64(b.N*(messages/queues)))
				}, time.Minute, 100*time.Millisecond, "the ledger must have completed every message")
			}
		})
	}
}

func renew(span ptrace.Span, self, message uint64, at pcommon.Timestamp) {
	trace, id := contextOf(self)
	span.SetTraceID(trace)
	span.SetSpanID(id)
	span.SetStartTimestamp(at)
	span.SetEndTimestamp(at)
	span.Attributes().PutInt("messaging.message.id", int64(message))
}

// startBare starts the processor in three pipelines, of which only that of metrics keeps what it is given.
func startBare(b *testing.B, configText string) (processor.Traces, *pipe) {
	config, err := parseConfig(configText)
	require.NoError(b, err)
	factory, output := NewFactory(), &pipe{}
	settings := processortest.NewNopSettings(factory.Type())
	traces, err := factory.CreateTraces(b.Context(), settings, config, consumertest.NewNop())
	require.NoError(b, err)
	logs, err := factory.CreateLogs(b.Context(), settings, config, consumertest.NewNop())
	require.NoError(b, err)
	metrics, err := factory.CreateMetrics(b.Context(), settings, config, &output.metrics)
	require.NoError(b, err)
	for _, p := range []component.Component{logs, metrics, traces} {
		require.NoError(b, p.Start(b.Context(), componenttest.NewNopHost()))
		b.Cleanup(func() { require.NoError(b, p.Shutdown(context.Background())) })
	}
	return traces, output
}
