package profile

import (
	"errors"
	"math"
	"strings"

	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/workledger/workledger/internal/evidence"
)

type metricRule struct {
	*rule
	// figure is fieldSlots, fieldActive, or fieldCount for a depth.
	figure field
	parts  int
}

var metricFigures = map[string]field{"depth": fieldCount, "slots": fieldSlots, "active": fieldActive}

func (c *compiler) metric(path string, config *MetricConfig, p *compiledProfile) metricRule {
	figure, err := choose(metricFigures, config.Gives)
	c.check(path+".gives", config.Gives, err)
	switch {
	case config.Name == "":
		c.fail("%s.name is missing", path)
	case strings.HasPrefix(config.Name, "work_ledger"):
		c.check(path+".name", config.Name, errors.New("the ledger never reads its own output"))
	}
	if config.Parts < 0 || config.Parts > 0 && figure != fieldCount {
		c.fail("%s.parts is %d: only a depth has parts, and at least 1", path, config.Parts)
	}
	ru := rule{name: config.Name, fields: c.mapping(path, Mapping{Fields: config.Fields})}
	if ru.kind = evidence.Heartbeat; figure == fieldCount {
		ru.kind = evidence.Depth
	}
	m := metricRule{rule: c.finish(ru, p), figure: figure, parts: config.Parts}
	if len(m.fields[fieldDestination])+len(m.fields[fieldQueue]) == 0 {
		c.fail("%s.fields.destination is missing: say where the queue's name is", path)
	}
	return m
}

// depths sums the points of one queue and time, which may stand under several resources.
type depths struct {
	index map[depthKey]int
	sums  []depthSum
}

type depthKey struct {
	source evidence.Source
	at     evidence.Time
}

type depthSum struct {
	source       *evidence.Source
	at           evidence.Time
	count        int64
	partsMissing int
	unreadable   bool
}

// Metrics sends the evidence in worker and depth metrics to a sink.
func (r *Reader) Metrics(md pmetric.Metrics, sink evidence.Sink) Stats {
	r.sink = sink
	var found depths
	for _, resourceMetrics := range md.ResourceMetrics().All() {
		r.enterResource(resourceMetrics.Resource())
		for _, scopeMetrics := range resourceMetrics.ScopeMetrics().All() {
			for _, metric := range scopeMetrics.Metrics().All() {
				if m, known := r.set.metrics[metric.Name()]; known {
					r.readMetric(metric, m, &found)
				}
			}
		}
	}
	for _, sum := range found.sums {
		if sum.partsMissing <= 0 && !sum.unreadable {
			r.Observation = evidence.Observation{Source: sum.source, At: sum.at, Kind: evidence.Depth}
			r.ensureDetails().Count = sum.count
			r.emit()
		}
	}
	return r.finish()
}

func (r *Reader) readMetric(metric pmetric.Metric, m metricRule, found *depths) {
	var points pmetric.NumberDataPointSlice
	switch {
	case metric.Type() == pmetric.MetricTypeGauge:
		points = metric.Gauge().DataPoints()
	case metric.Type() == pmetric.MetricTypeSum && metric.Sum().AggregationTemporality() != pmetric.AggregationTemporalityDelta:
		points = metric.Sum().DataPoints()
	default:
		// A change or a distribution does not give a level.
		r.stats.Add(Stats{Items: 1, Malformed: 1})
		return
	}
	r.stats.Items += int64(points.Len())
	for _, point := range points.All() {
		if !point.Flags().NoRecordedValue() {
			r.readPoint(point, m, found)
			r.endItem()
		}
	}
}

func (r *Reader) readPoint(point pmetric.NumberDataPoint, m metricRule, found *depths) {
	r.begin(m.operation, stamp(point.Timestamp()), evidence.None)
	r.readFields(r.bindAttributes(point.Attributes(), m.rule))
	if r.Source == nil || r.Source.QueueName() == "" {
		r.malformed = true
		return
	}
	level, readable := pointLevel(point)
	r.malformed = r.malformed || !readable
	if m.figure == fieldCount {
		sum := found.sum(r.Source, r.At, m.parts)
		sum.count += level
		sum.partsMissing--
		sum.unreadable = sum.unreadable || !readable
	} else if readable {
		r.setFigure(m.figure, wholeNumber(level))
		r.emit()
	}
}

// pointLevel rounds up, so that a fraction of a message is not an empty queue.
func pointLevel(point pmetric.NumberDataPoint) (int64, bool) {
	const maxLevel = 1 << 40
	level := math.NaN()
	switch point.ValueType() {
	case pmetric.NumberDataPointValueTypeInt:
		level = float64(point.IntValue())
	case pmetric.NumberDataPointValueTypeDouble:
		level = point.DoubleValue()
	}
	if level >= 0 {
		return int64(math.Ceil(min(level, maxLevel))), true
	}
	return 0, false
}

func (d *depths) sum(source *evidence.Source, at evidence.Time, parts int) *depthSum {
	if d.index == nil {
		d.index = map[depthKey]int{}
	}
	key := depthKey{*source, at}
	if _, known := d.index[key]; !known {
		d.index[key] = len(d.sums)
		d.sums = append(d.sums, depthSum{source: source, at: at, partsMissing: parts})
	}
	return &d.sums[d.index[key]]
}
