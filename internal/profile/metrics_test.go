package profile_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"
)

// point is one number, under a resource of its own.
type point struct {
	name            string
	level           float64
	attrs, resource attrs
	delta           bool
}

func metrics(t *testing.T, points ...point) pmetric.Metrics {
	md := pmetric.NewMetrics()
	for _, p := range points {
		resource := md.ResourceMetrics().AppendEmpty()
		require.NoError(t, resource.Resource().Attributes().FromRaw(p.resource))
		metric := resource.ScopeMetrics().AppendEmpty().Metrics().AppendEmpty()
		metric.SetName(p.name)
		out := metric.SetEmptySum().DataPoints().AppendEmpty()
		if p.delta {
			metric.Sum().SetAggregationTemporality(pmetric.AggregationTemporalityDelta)
		}
		out.SetTimestamp(pcommon.NewTimestampFromTime(noon))
		out.SetDoubleValue(p.level)
		require.NoError(t, out.Attributes().FromRaw(p.attrs))
	}
	md.MarkReadOnly()
	return md
}

func TestMetrics(t *testing.T) {
	jobs, pod := attrs{destKey: "jobs"}, attrs{"service.instance.id": "pod-1"}
	rabbit := func(queue string, level float64) point {
		return point{name: "rabbitmq.message.current", level: level, resource: attrs{"rabbitmq.queue.name": queue}}
	}
	lag := func(group string, level float64) point {
		return point{name: "kafka.consumer_group.lag_sum", level: level, attrs: attrs{"topic": "t", "group": group}}
	}
	reader := newReader(t, "")
	for _, c := range []struct {
		about     string
		points    []point
		want      string
		malformed int64
	}{
		{"a worker", []point{{name: "work.worker.slots", level: 4, attrs: jobs, resource: pod}, {name: "work.worker.active", resource: with(pod, destKey, "jobs")}},
			"heartbeat custom/jobs worker=pod-1 slots=4; heartbeat custom/jobs worker=pod-1 active=0", 0},
		{"ready and unacknowledged", []point{rabbit("a", 0), rabbit("b", 0), rabbit("a", 3), rabbit("b", 0)}, "depth rabbitmq/a count=3; depth rabbitmq/b", 0},
		{"ready alone does not show an empty queue", []point{rabbit("a", 0)}, "", 0},
		{"nor does an unreadable part", []point{rabbit("a", 0), rabbit("a", math.NaN())}, "", 1},
		{"lag by group", []point{lag("x", 0.2), lag("y", 0)}, "depth kafka/t group=x count=1; depth kafka/t group=y", 0},
		{"a negative lag is unknown", []point{lag("x", -1)}, "", 1},
		{"a change is no level", []point{{name: "work.worker.active", attrs: jobs, delta: true}}, "", 1},
		{"no queue", []point{{name: "work.worker.slots", level: 1}}, "", 1},
		{"the ledger's own", []point{{name: "work_ledger.items", attrs: jobs}}, "", 0},
	} {
		var got collected
		stats := reader.Metrics(metrics(t, c.points...), &got)
		assert.Equal(t, c.want, got.String(), c.about)
		assert.Equal(t, c.malformed, stats.Malformed, c.about)
	}
}
