package workledgerprocessor

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// routes returns the route of each record of evidence that the pipeline passed on.
func (p *pipe) routes() (routes []string) {
	for _, logs := range p.logs.AllLogs() {
		for _, resource := range logs.ResourceLogs().All() {
			if route, routed := resource.Resource().Attributes().Get("work_ledger.route"); routed {
				routes = append(routes, route.Str())
			}
		}
	}
	return routes
}

func newFrontRig(t *testing.T) *rig {
	return newRig(t, "{mode: forward, output_pipelines: [logs/evidence]}", "traces", "metrics", "logs", "logs/evidence").start()
}

func TestEverySignalOfAQueueTakesOneRoute(t *testing.T) {
	for system, want := range map[string]string{
		"kafka": "kafka/orders", "aws.sqs": "aws_sqs/orders", "rabbitmq": "rabbitmq", "nats": "nats", "custom": "custom/orders",
	} {
		inBubble(t, system, func(t *testing.T) {
			r := newFrontRig(t)
			queue := map[string]any{"messaging.system": system, "messaging.destination.name": "orders", "work.worker.id": "w"}
			now := pcommon.NewTimestampFromTime(time.Now())

			logs := plog.NewLogs()
			heartbeat := logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords().AppendEmpty()
			heartbeat.SetEventName("work.heartbeat")
			heartbeat.SetTimestamp(now)
			require.NoError(t, heartbeat.Attributes().FromRaw(queue))

			metrics := pmetric.NewMetrics()
			slots := metrics.ResourceMetrics().AppendEmpty().ScopeMetrics().AppendEmpty().Metrics().AppendEmpty()
			slots.SetName("work.worker.slots")
			point := slots.SetEmptyGauge().DataPoints().AppendEmpty()
			point.SetTimestamp(now)
			point.SetIntValue(4)
			require.NoError(t, point.Attributes().FromRaw(queue))

			require.NoError(t, r.pipes["traces"].takeTraces(send(system, "orders", "a")))
			require.NoError(t, r.pipes["logs"].takeLogs(logs))
			require.NoError(t, r.pipes["metrics"].takeMetrics(metrics))
			pass(10 * time.Second)
			assert.Equal(t, slices.Repeat([]string{want}, 4), r.pipes["logs/evidence"].routes(), "three signals and a keepalive")
			assert.Equal(t, []plog.Logs{logs}, r.pipes["logs"].logs.AllLogs())
			assert.Equal(t, []pmetric.Metrics{metrics}, r.pipes["metrics"].metrics.AllMetrics())
			assert.EqualValues(t, 3, r.own("observations"))
			assert.Positive(t, r.own("forwarded"))
		})
	}
}

func TestAFrontAcknowledgesOnlyWhatItHasHandedOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newFrontRig(t)
		traces, out := r.pipes["traces"], r.pipes["logs/evidence"]
		out.refuse(errBusy)
		require.ErrorIs(t, traces.takeTraces(send("nats", "orders", "a")), errBusy)
		assert.Zero(t, traces.traces.SpanCount(), "the sender will try again, and the backend must not get the span twice")

		out.refuse(consumererror.NewPermanent(errBusy))
		require.NoError(t, traces.takeTraces(send("nats", "orders", "a")), "trying again cannot help, so the span goes on")
		assert.Equal(t, 1, traces.traces.SpanCount())

		out.block()
		inFlight := make(chan error)
		go func() { inFlight <- traces.takeTraces(send("nats", "orders", "b")) }()
		synctest.Wait()
		require.NoError(t, out.Shutdown(t.Context()))
		for _, err := range []error{<-inFlight, traces.takeTraces(send("nats", "orders", "c"))} {
			require.Error(t, err)
			assert.False(t, consumererror.IsPermanent(err))
		}
	})
}

func TestAFrontThatTurnsSendersAwayVouchesForNoRoute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newFrontRig(t)
		out := r.pipes["logs/evidence"]
		require.NoError(t, r.pipes["traces"].takeTraces(send("kafka", "orders", "a")))
		out.refuse(errBusy)
		require.Error(t, r.pipes["traces"].takeTraces(send("kafka", "orders", "b")))
		out.setGate(nil)
		out.logs.Reset()
		pass(10 * time.Second)
		assert.Empty(t, out.routes())
		pass(10 * time.Second)
		assert.Equal(t, []string{"kafka/orders"}, out.routes())
	})
}

func TestALedgerTakesForwardedEvidenceOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// With one logs pipeline, the application's own events follow their evidence to the ledger.
		front := newRig(t, "mode: forward", "logs").start().pipes["logs"]
		ledger := newRig(t, "{}", "logs").start()
		require.NoError(t, front.takeLogs(abandon("a")))
		require.Len(t, front.logged("work.accepted", "work.id"), 1)
		relay := func() {
			for _, logs := range front.logs.AllLogs() {
				require.NoError(t, ledger.pipes["logs"].takeLogs(logs))
			}
			front.logs.Reset()
		}
		relay()
		assert.EqualValues(t, 2, ledger.own("observations"))
		for range 6 {
			pass(10 * time.Second)
			relay()
		}
		assert.Equal(t, []string{"a"}, ledger.pipes["logs"].accused())
	})
}

func TestASendToAnotherRouteStillDeadLettersItsDelivery(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		front, ledger := newFrontRig(t), newRig(t, "output_pipelines: [logs/out]", "logs", "logs/out", "metrics").start()
		require.NoError(t, front.pipes["traces"].takeTraces(send("kafka", "orders", "a")))
		pass(time.Second)

		traces := ptrace.NewTraces()
		send("kafka", "orders.dlt", "b").CopyTo(traces)
		spans := traces.ResourceSpans().At(0).ScopeSpans().At(0).Spans()
		pass(time.Second)
		delivery := spans.AppendEmpty()
		send("kafka", "orders", "a").ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0).CopyTo(delivery)
		delivery.SetParentSpanID(delivery.SpanID())
		delivery.SetSpanID(pcommon.SpanID{7})
		delivery.SetStartTimestamp(spans.At(0).StartTimestamp())
		delivery.SetKind(ptrace.SpanKindConsumer)
		delivery.Status().SetCode(ptrace.StatusCodeError)
		delivery.Attributes().PutStr("messaging.operation.type", "process")
		spans.At(0).SetParentSpanID(delivery.SpanID())
		require.NoError(t, front.pipes["traces"].takeTraces(traces))

		for _, logs := range front.pipes["logs/evidence"].logs.AllLogs() {
			logs.ResourceLogs().RemoveIf(func(resource plog.ResourceLogs) bool {
				return resource.Resource().Attributes().AsRaw()["work_ledger.route"] != "kafka/orders"
			})
			require.NoError(t, ledger.pipes["logs"].takeLogs(logs))
		}
		pass(40 * time.Second)

		assert.Equal(t, []int64{0, 1}, ledger.pipes["metrics"].counted("work_ledger.settled", "dead_lettered"))
		assert.Equal(t, []string{"orders"}, slices.Compact(ledger.pipes["logs/out"].logged("work_ledger.verdict", "messaging.destination.name")))
	})
}

func TestABacklogLargerThanTheInboxWaitsAndIsNotLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const steps = 4000
		front, busy := newFrontRig(t), newTraffic()
		for range steps {
			sent, worked, _ := busy.step()
			require.NoError(t, front.pipes["traces"].takeTraces(sent))
			require.NoError(t, front.pipes["traces"].takeTraces(worked))
			time.Sleep(10 * time.Millisecond)
		}
		ledger := newRig(t, "limits: {max_memory_mib: 8}", "metrics", "logs").start()
		pass(time.Minute)

		waits := 0
		for _, logs := range front.pipes["logs/evidence"].logs.AllLogs() {
			for ledger.pipes["logs"].takeLogs(logs) != nil {
				waits++
				pass(10 * time.Second)
			}
		}
		pass(time.Minute)
		assert.Positive(t, waits)
		assert.Zero(t, ledger.own("refused"))
		assert.EqualValues(t, steps*jobsPerStep, slices.Max(ledger.pipes["metrics"].accepted()))
	})
}

func TestSystemsAreDividedAsDocumented(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newFrontRig(t)
		want := []string{"kafka/q", "aws_sqs/q", "jms/q", "bullmq/q", "celery/q", "sidekiq/q", "active_job/q", "rabbitmq", "gcp_pubsub", "river", "nats"}
		for _, route := range want {
			require.NoError(t, r.pipes["traces"].takeTraces(send(strings.TrimSuffix(route, "/q"), "q", "a")))
		}
		assert.Equal(t, want, r.pipes["logs/evidence"].routes())
	})
}
