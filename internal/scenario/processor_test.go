package scenario

import (
	"cmp"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pipeline"
	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/collector/processor/processortest"

	"github.com/workledger/workledger/processor/workledgerprocessor"
)

// collector is one work_ledger in a pipeline of each signal.
type collector struct {
	traces  processor.Traces
	metrics processor.Metrics
	logs    processor.Logs
	running bool
	disk    *disk
	backend
}

func (c *collector) start(t *testing.T, s *story) {
	factory := workledgerprocessor.NewFactory()
	config := factory.CreateDefaultConfig()
	require.NoError(t, confmap.NewFromStringMap(s.Config).Unmarshal(config))
	settings := func(signal pipeline.Signal) processor.Settings {
		set := processortest.NewNopSettings(factory.Type())
		set.ID, set.PipelineID = component.NewID(factory.Type()), pipeline.NewID(signal)
		return set
	}
	c.traces = must(factory.CreateTraces(t.Context(), settings(pipeline.SignalTraces), config, must(consumer.NewTraces(c.takeTraces))))
	c.metrics = must(factory.CreateMetrics(t.Context(), settings(pipeline.SignalMetrics), config, must(consumer.NewMetrics(c.takeMetrics))))
	c.logs = must(factory.CreateLogs(t.Context(), settings(pipeline.SignalLogs), config, must(consumer.NewLogs(c.takeLogs))))
	for _, p := range []component.Component{c.traces, c.metrics, c.logs} {
		require.NoError(t, p.Start(t.Context(), c.disk))
	}
	c.running = true
}

func (c *collector) stop(t *testing.T) {
	if c.running {
		c.running = false
		assert.NoError(t, errors.Join(c.traces.Shutdown(t.Context()), c.metrics.Shutdown(t.Context()), c.logs.Shutdown(t.Context())))
	}
}

// send returns how many spans, records and points it sent. They are read-only, so a change to one panics.
func (c *collector) send(t *testing.T, e export) (sent int) {
	if n := e.traces.SpanCount(); n > 0 {
		e.traces.MarkReadOnly()
		require.NoError(t, c.traces.ConsumeTraces(t.Context(), e.traces))
		sent += n
	}
	if n := e.logs.LogRecordCount(); n > 0 {
		e.logs.MarkReadOnly()
		require.NoError(t, c.logs.ConsumeLogs(t.Context(), e.logs))
		sent += n
	}
	if n := e.metrics.DataPointCount(); n > 0 {
		e.metrics.MarkReadOnly()
		require.NoError(t, c.metrics.ConsumeMetrics(t.Context(), e.metrics))
		sent += n
	}
	return sent
}

// runProcessor plays the telemetry as it arrives, on a clock that moves only while everything waits.
func runProcessor(t *testing.T, s *story, r *recording, cuts []time.Duration) (outcomes []outcome) {
	setting := func(key, otherwise string) time.Duration {
		text, _ := s.Config[key].(string)
		return duration(cmp.Or(text, otherwise))
	}
	lateness, interval := setting("lateness", "30s"), setting("cut_interval", "10s")
	begin, end := r.exports[0].arrives-time.Second, cuts[len(cuts)-1]+lateness
	live := recording{exports: slices.Clone(r.exports)}
	for at := begin; at < end && !s.Silent; at += interval {
		live.exports = append(live.exports, unrelatedSpan(s.Zero, at))
	}
	live.sort()

	synctest.Test(t, func(t *testing.T) {
		waitUntil := func(at time.Duration) { time.Sleep(time.Until(s.Zero.Add(at))) }
		waitUntil(begin)
		c, sent := &collector{disk: newDisk()}, 0
		c.start(t, s)
		defer c.stop(t)
		for _, cut := range cuts {
			require.Zero(t, cut%interval, "the processor makes no cut at %v", cut)
			for ; len(live.exports) > 0 && live.exports[0].arrives < cut+lateness; live.exports = live.exports[1:] {
				waitUntil(live.exports[0].arrives)
				switch e := live.exports[0]; {
				case e.command == "stop":
					c.stop(t)
				case e.command == "start":
					c.start(t, s)
				case c.running:
					sent += c.send(t, e)
				}
			}
			waitUntil(cut + lateness)
			synctest.Wait()
			outcomes = append(outcomes, c.outcome())
		}
		assert.Equal(t, sent, c.passed, "telemetry that passed through")
	})
	return outcomes
}

// unrelatedSpan is the other traffic of a Collector, which shows that telemetry still flows.
func unrelatedSpan(zero time.Time, at time.Duration) export {
	e := newExport(at)
	span := e.traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans().AppendEmpty()
	span.SetName("GET /")
	span.SetKind(ptrace.SpanKindServer)
	span.SetStartTimestamp(pcommon.NewTimestampFromTime(zero.Add(at)))
	span.SetEndTimestamp(span.StartTimestamp())
	return e
}
