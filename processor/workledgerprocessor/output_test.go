package workledgerprocessor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

var errBusy = errors.New("the exporter's queue is full")

func TestOnlyTheNamedPipelineCarriesOutput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "output_pipelines: [logs/out]", "logs/in", "logs/out", "metrics").start()
		events := abandon("a")
		require.NoError(t, r.pipes["logs/in"].takeLogs(events))
		pass(time.Minute)

		assert.Equal(t, []string{"a"}, r.pipes["logs/out"].accused())
		require.Len(t, r.pipes["logs/in"].logs.AllLogs(), 1)
		assert.Equal(t, events, r.pipes["logs/in"].logs.AllLogs()[0])
		assert.Equal(t, []int64{0, 1}, r.pipes["metrics"].accepted(), "a signal with one pipeline needs no name")
	})
}

func TestOwnOutputIsNeverReadBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "{}", allSignals...).start()
		logs, metrics := r.pipes["logs"], r.pipes["metrics"]
		require.NoError(t, logs.takeLogs(abandon("a")))
		logs.logs.Reset()
		pass(time.Minute)
		require.Equal(t, []string{"a"}, logs.accused())

		for _, output := range logs.logs.AllLogs() {
			require.NoError(t, logs.takeLogs(output))
		}
		for _, output := range metrics.metrics.AllMetrics() {
			require.NoError(t, metrics.takeMetrics(output))
		}
		pass(time.Minute)
		assert.EqualValues(t, 2, r.own("observations"))
		assert.Zero(t, r.own("unreadable"))
	})
}

func TestFindingsWaitInOrderForAnExporterThatFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "output_pipelines: [logs/out]", "logs/in", "logs/out").start()
		out := r.pipes["logs/out"]
		out.refuse(errBusy)
		for _, id := range []string{"a", "b"} {
			require.NoError(t, r.pipes["logs/in"].takeLogs(abandon(id)))
			pass(time.Minute)
		}
		assert.Positive(t, r.own("outbox"))
		assert.Positive(t, r.own("output_failures"))

		out.refuse(nil)
		pass(time.Minute)
		assert.Equal(t, []string{"a", "b"}, out.accused())
		assert.Zero(t, r.own("outbox"))
	})
}

func TestAPermanentRefusalDoesNotHoldUpLaterFindings(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "output_pipelines: [logs/out]", "logs/in", "logs/out").start()
		out := r.pipes["logs/out"]
		out.refuse(consumererror.NewPermanent(errBusy))
		require.NoError(t, r.pipes["logs/in"].takeLogs(abandon("a")))
		pass(time.Minute)
		out.refuse(nil)
		require.NoError(t, r.pipes["logs/in"].takeLogs(abandon("b")))
		pass(time.Minute)
		assert.Equal(t, []string{"b"}, out.accused())
	})
}

func TestUndeliveredFindingsSurviveARestartWithTheirIDs(t *testing.T) {
	unbroken := func(t *testing.T, d *disk) *rig {
		return newRig(t, "{storage: disk, output_pipelines: [logs/out]}", "logs/in", "logs/out", "metrics").withDisk(d).start()
	}
	var want []string
	synctest.Test(t, func(t *testing.T) {
		r := unbroken(t, newDisk())
		require.NoError(t, r.pipes["logs/in"].takeLogs(abandon("a")))
		pass(time.Minute)
		want = r.pipes["logs/out"].logged("work_ledger.finding", "finding.id")
		require.Len(t, want, 1)
	})
	for _, crash := range []bool{false, true} {
		inBubble(t, fmt.Sprint("crash ", crash), func(t *testing.T) {
			d := newDisk()
			before := unbroken(t, d)
			before.pipes["logs/out"].refuse(errBusy)
			require.NoError(t, before.pipes["logs/in"].takeLogs(abandon("a")))
			pass(time.Minute)
			if crash {
				d = d.crashed()
			}
			before.stop()

			after := unbroken(t, d)
			pass(time.Minute)
			assert.Equal(t, want, after.pipes["logs/out"].logged("work_ledger.finding", "finding.id"))
			assert.Equal(t, []int64{1}, after.pipes["metrics"].accepted(), "the counter goes on, with no zero")
			writer := func(r *rig) map[string]any {
				return r.pipes["metrics"].metrics.AllMetrics()[0].ResourceMetrics().At(0).Resource().Attributes().AsRaw()
			}
			assert.Equal(t, writer(before), writer(after))
		})
	}
}

func TestShutdownTriesTheOutboxOnceMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "{}", "logs").start()
		logs := r.pipes["logs"]
		require.NoError(t, logs.takeLogs(abandon("a")))
		logs.refuse(errBusy)
		pass(time.Minute)
		logs.refuse(nil)
		r.stop()
		assert.Equal(t, []string{"a"}, logs.accused())
	})
}

func TestABlockedExporterHoldsUpNothingElse(t *testing.T) {
	for blocked, free := range map[string]string{"metrics": "logs", "logs": "metrics"} {
		inBubble(t, blocked, func(t *testing.T) {
			r := newRig(t, "{}", allSignals...).start()
			require.NoError(t, r.pipes["logs"].takeLogs(abandon("a")))
			r.pipes[blocked].block()
			pass(2 * time.Minute)
			if free == "logs" {
				assert.Equal(t, []string{"a"}, r.pipes[free].accused())
			} else {
				assert.Len(t, r.pipes[free].metrics.AllMetrics(), 12, "one for each cut")
			}

			began := time.Now()
			r.stop()
			assert.LessOrEqual(t, time.Since(began), 5*time.Second)
		})
	}
}

func TestShutdownHonoursItsContextWhenAnExporterDoesNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDisk()
		r := newRig(t, "storage: disk", "logs").withDisk(d).start()
		require.NoError(t, r.pipes["logs"].takeLogs(abandon("a")))
		r.pipes["logs"].setGate(func(context.Context) error {
			time.Sleep(time.Hour)
			return nil
		})
		pass(time.Minute)
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		defer cancel()
		require.ErrorIs(t, r.pipes["logs"].Shutdown(ctx), context.DeadlineExceeded)
		assert.Zero(t, d.open)
		pass(2 * time.Hour)
	})
}

func TestWithoutALogsPipelineNothingPilesUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "{}", "traces", "metrics").start()
		require.NoError(t, r.pipes["traces"].takeTraces(send("nats", "orders", "a")))
		pass(time.Hour)
		assert.Zero(t, r.own("outbox"))
	})
}

func TestAMassIncidentGivesBoundedLogsThatCountTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "{}", "logs").start()
		ids := make([]string, 20_000)
		for i := range ids {
			ids[i] = fmt.Sprint("job-", i)
		}
		require.NoError(t, r.pipes["logs"].takeLogs(abandon(ids...)))
		pass(time.Minute)

		total := len(r.pipes["logs"].accused())
		assert.Less(t, total, 2000)
		for _, count := range r.pipes["logs"].logged("work_ledger.omitted", "count") {
			n, err := strconv.Atoi(count)
			require.NoError(t, err)
			total += n
		}
		assert.Equal(t, len(ids), total)
	})
}

func TestAFullDiskIsRecoverableAndTelemetryStillFlows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDisk()
		r := newRig(t, "storage: disk", "traces", "logs").withDisk(d).start()
		traffic := func(prefix string) {
			for i := range 12 {
				require.NoError(t, r.pipes["traces"].takeTraces(send("nats", "orders", fmt.Sprint(prefix, i))))
				pass(10 * time.Second)
			}
		}
		traffic("a")
		assert.Empty(t, r.host.statuses())

		d.locked(func() { d.full = true })
		traffic("b")
		failing := slices.Repeat([]componentstatus.Status{componentstatus.StatusRecoverableError}, 2)
		assert.Equal(t, failing, r.host.statuses(), "once for each pipeline")
		assert.EqualValues(t, 1, r.own("storage_failing"))

		d.locked(func() { d.full = false })
		traffic("c")
		assert.Equal(t, append(failing, componentstatus.StatusOK, componentstatus.StatusOK), r.host.statuses())
		assert.Zero(t, r.own("storage_failing"))
		assert.Equal(t, 36, r.pipes["traces"].traces.SpanCount())
	})
}

func TestOddSpansAreCountedAndPassThrough(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "limits: {max_queues: 1, max_memory_mib: 64}", "traces", "metrics").start()
		sent := []ptrace.Traces{send("nats", "orders", "a"), send("nats", "orders", strings.Repeat("x", 1<<20))}
		pass(time.Second)
		sent = append(sent, send("nats", "one-too-many", "b"))
		for _, traces := range sent {
			require.NoError(t, r.pipes["traces"].takeTraces(traces))
		}
		pass(time.Minute)

		assert.Equal(t, sent, r.pipes["traces"].traces.AllTraces())
		assert.EqualValues(t, 1, r.own("unreadable"))
		assert.EqualValues(t, 1, r.own("refused"))
		assert.Positive(t, r.own("items"))
		assert.Positive(t, r.own("memory"))
		assert.EqualValues(t, 64<<20, r.own("memory_limit"))
		_, err := r.telemetry.GetMetric("otelcol_processor_work_ledger_cut_duration")
		assert.NoError(t, err)
	})
}

func TestTurnsBetweenHealthyAndWaitingAreRationedAndTroubleIsNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDisk()
		r := newRig(t, "storage: disk", "logs").withDisk(d).start()
		report := func(event, id string, attributes map[string]any) {
			logs := plog.NewLogs()
			record := logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords().AppendEmpty()
			record.SetEventName(event)
			record.SetTimestamp(pcommon.NewTimestampFromTime(time.Now()))
			require.NoError(t, record.Attributes().FromRaw(attributes))
			record.Attributes().PutStr("messaging.destination.name", "jobs")
			record.Attributes().PutStr("work.id", id)
			require.NoError(t, r.pipes["logs"].takeLogs(logs))
		}
		var earlier []string
		told := func() []string {
			return slices.Concat(earlier, slices.DeleteFunc(r.pipes["logs"].logged("work_ledger.verdict", "verdict"), func(v string) bool {
				return v == "conserved" || v == "unverifiable"
			}))
		}
		turn := func(id string) {
			report("work.accepted", id, map[string]any{"work.eligible_at": time.Now().Add(10 * time.Second).Unix()})
			pass(10 * time.Second)
			report("work.settled", id, map[string]any{"work.outcome": "completed"})
			pass(10 * time.Second)
		}
		idle := func(d time.Duration) {
			for range d / (10 * time.Second) {
				report("work.heartbeat", "", map[string]any{"work.worker.slots": 1, "work.worker.active": 0})
				pass(10 * time.Second)
			}
		}
		for i := range 20 {
			if turn(fmt.Sprint(i)); i == 10 {
				r.stop()
				earlier, r = told(), newRig(t, "storage: disk", "logs").withDisk(d).start()
			}
		}
		idle(time.Minute)
		want := []string{"waiting", "healthy", "waiting", "healthy", "waiting"}
		assert.Equal(t, want, told())
		idle(10 * time.Minute)
		want = append(want, "healthy")
		assert.Equal(t, want, told(), "the verdict that lasts is told in the end")

		report("work.accepted", "stuck", nil)
		idle(6 * time.Minute)
		assert.Equal(t, append(want, "dispatcher_stuck"), told())
	})
}
