package main

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
	"uuid"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// hole is an attribute value that differs from message to message.
type hole int

const (
	uuidID hole = iota
	longID
	numberID
	numberTextID
	queueName
)

// attrs is keys and values in turn. A value is a string, an int or a hole.
type attrs []any

// tie is how a step refers to the producer's span.
type tie int

const (
	isProducer tie = iota
	byParent
	byLink
	// underConsumer is a child of the step before it.
	underConsumer
	byLinkBatch
	untied
)

// step is one span of each message or, if event is set, one log record.
type step struct {
	scope, name, event string
	kind               ptrace.SpanKind
	tie                tie
	attrs              attrs
	spanEvent          string
}

// shape is a kind of traffic.
type shape struct {
	steps  []step
	queues int
	// config is the processor's YAML, beside the defaults.
	config string
	// lost messages, in one run from the middle, are never delivered.
	lost int
	// tick is the resolution of times. With scatter, queues take turns at random, each span ends up to
	// that much earlier, and sends have parents.
	tick, scatter time.Duration
}

const (
	messagesPerBatch = 128
	spanAttributes   = 10
	// A consumer is this many messages behind its producer.
	backlog = 10_240
	// messageGap gives 10,000 messages a second.
	messageGap = 100 * time.Microsecond
)

// corpus rewrites one batch in place for each run of messages, so that neither decoding nor a heap of
// spans distorts the figures.
type corpus struct {
	shape
	messages int
	uuids    string
	names    []string
	traces   ptrace.Traces
	logs     plog.Logs
	slots    [][]slot
}

type slot struct {
	span   ptrace.Span
	link   ptrace.SpanLink
	record plog.LogRecord
	holes  []openHole
}

type openHole struct {
	hole
	value pcommon.Value
}

func newCorpus(s shape, messages int) *corpus {
	c := &corpus{shape: s, messages: messages, traces: ptrace.NewTraces(), logs: plog.NewLogs()}
	var ids strings.Builder
	ids.Grow(36 * (messages + 1))
	random := rand.NewChaCha8([32]byte{1})
	for range (messages + 1) * min(s.queues, 1) {
		var id uuid.UUID
		_, _ = random.Read(id[:])
		ids.WriteString(id.String())
	}
	c.uuids = ids.String()
	for q := range max(s.queues, 1) {
		c.names = append(c.names, fmt.Sprintf("orders.q%02d", q))
	}
	for _, st := range s.steps {
		c.slots = append(c.slots, c.layOut(st))
	}
	return c
}

// sibling returns a corpus of the same messages with a batch of its own, for a concurrent sender.
func (c *corpus) sibling() *corpus {
	other := newCorpus(c.shape, 0)
	other.messages, other.uuids = c.messages, c.uuids
	return other
}

func (c *corpus) layOut(st step) []slot {
	slots := make([]slot, messagesPerBatch)
	if st.event != "" {
		records := c.logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
		for i := range slots {
			slots[i].record = records.AppendEmpty()
			slots[i].record.SetEventName(st.event)
			slots[i].holes = fill(slots[i].record.Attributes(), st.attrs, 0)
		}
		return slots
	}
	resource := c.traces.ResourceSpans().AppendEmpty()
	resource.Resource().Attributes().PutStr("service.name", map[bool]string{true: "shop", false: "worker"}[st.tie == isProducer])
	scope := resource.ScopeSpans().AppendEmpty()
	scope.Scope().SetName(st.scope)
	for i := range slots {
		s := &slots[i]
		if st.tie == byLinkBatch && i > 0 {
			s.span, s.link = slots[0].span, slots[0].span.Links().AppendEmpty()
			s.holes = fill(s.link.Attributes(), st.attrs[len(st.attrs)-4:], 0)
			continue
		}
		s.span = scope.Spans().AppendEmpty()
		s.span.SetName(st.name)
		s.span.SetKind(st.kind)
		s.span.SetFlags(map[bool]uint32{true: 0x301, false: 0x101}[st.tie == byParent])
		if st.spanEvent != "" {
			s.span.Events().AppendEmpty().SetName(st.spanEvent)
		}
		if st.tie == byLink || st.tie == byLinkBatch {
			s.link = s.span.Links().AppendEmpty()
		}
		if st.tie == byLinkBatch {
			// The last two attributes differ within the batch, so they go on the links.
			fill(s.span.Attributes(), st.attrs[:len(st.attrs)-4], spanAttributes)
			s.holes = fill(s.link.Attributes(), st.attrs[len(st.attrs)-4:], 0)
		} else {
			s.holes = fill(s.span.Attributes(), st.attrs, spanAttributes)
		}
	}
	return slots
}

var padding = attrs{
	"server.address", "broker.internal", "server.port", 5672, "network.peer.address", "192.0.2.7",
	"messaging.message.body.size", 412, "messaging.client.id", "client-17", "thread.name", "pool-3-thread-1",
	"thread.id", 41, "code.function.name", "handle", "network.protocol.name", "amqp", "app.tenant", "acme",
}

// fill sets attributes, and pads them to a number.
func fill(m pcommon.Map, list attrs, padTo int) (holes []openHole) {
	list = append(list[:len(list):len(list)], padding[:max(2*padTo-len(list), 0)]...)
	m.EnsureCapacity(len(list) / 2)
	for i := 0; i < len(list); i += 2 {
		switch key, value := list[i].(string), list[i+1]; value := value.(type) {
		case string:
			m.PutStr(key, value)
		case int:
			m.PutInt(key, int64(value))
		case hole:
			holes = append(holes, openHole{value, m.PutEmpty(key)})
		}
	}
	return holes
}

// batches returns how many batches carry the corpus.
func (c *corpus) batches() int {
	if len(c.steps) == 1 {
		return c.messages / messagesPerBatch
	}
	return (c.messages + backlog) / messagesPerBatch
}

func mix(n, salt uint64) uint64 {
	n = (n + salt<<40 + 1) * 0x9e3779b97f4a7c15
	return (n ^ n>>31) * 0xbf58476d1ce4e5b9
}

func traceID(message, salt int) (id pcommon.TraceID) {
	binary.LittleEndian.PutUint64(id[:], mix(uint64(message), uint64(100+salt)))
	binary.LittleEndian.PutUint64(id[8:], mix(uint64(message), uint64(200+salt)))
	return id
}

func spanID(message, step int) (id pcommon.SpanID) {
	binary.LittleEndian.PutUint64(id[:], mix(uint64(message), uint64(step)))
	return id
}

// write makes the corpus's data the given batch, ending at now. It returns the data, which is a copy
// where some steps have nothing to say, and the number of messages' steps in it.
func (c *corpus) write(batch int, now time.Time) (traces ptrace.Traces, logs plog.Logs, count int) {
	var absent []int
	for n, st := range c.steps {
		first := batch * messagesPerBatch
		if n > 0 {
			first -= backlog
		}
		if lostFrom := c.messages / 2; first < 0 || first >= c.messages || n > 0 && first >= lostFrom && first < lostFrom+c.lost {
			absent = append(absent, n)
			continue
		}
		for i := range c.slots[n] {
			end := now.Add(time.Duration(i-messagesPerBatch)*messageGap + time.Duration(n)*time.Microsecond)
			if c.scatter != 0 {
				end = end.Add(-time.Duration(mix(uint64(first+i), uint64(300+min(n, 1))) % uint64(c.scatter)))
			}
			c.writeSlot(&c.slots[n][i], st, n, first+i, end)
		}
		count += messagesPerBatch
	}
	if absent == nil {
		return c.traces, c.logs, count
	}
	traces, logs = ptrace.NewTraces(), plog.NewLogs()
	for n, st := range c.steps {
		switch {
		case len(absent) > 0 && absent[0] == n:
			absent = absent[1:]
		case st.event != "":
			c.logs.ResourceLogs().At(n).CopyTo(logs.ResourceLogs().AppendEmpty())
		default:
			c.traces.ResourceSpans().At(n).CopyTo(traces.ResourceSpans().AppendEmpty())
		}
	}
	return traces, logs, count
}

func (c *corpus) writeSlot(s *slot, st step, n, message int, end time.Time) {
	for _, h := range s.holes {
		switch h.hole {
		case uuidID:
			h.value.SetStr(c.uuids[36*message : 36*message+36])
		case longID:
			h.value.SetStr(c.uuids[36*message : 36*message+72])
		case numberID:
			h.value.SetInt(int64(message / len(c.names)))
		case numberTextID:
			h.value.SetStr(strconv.Itoa(message))
		case queueName:
			turn := uint64(message)
			if c.scatter != 0 {
				turn = mix(turn, 400) >> 32
			}
			h.value.SetStr(c.names[turn%uint64(len(c.names))])
		}
	}
	if st.event != "" {
		s.record.SetTimestamp(pcommon.NewTimestampFromTime(end))
		return
	}
	took := 2 * time.Millisecond
	s.span.SetTraceID(traceID(message, 0))
	s.span.SetSpanID(spanID(message, n))
	switch st.tie {
	case isProducer:
		if c.scatter != 0 {
			s.span.SetParentSpanID(spanID(message, 500))
		}
	case byParent:
		s.span.SetParentSpanID(spanID(message, 0))
	case underConsumer:
		s.span.SetParentSpanID(spanID(message, n-1))
		end, took = end.Add(-51*time.Microsecond), 200*time.Microsecond
	case byLink, byLinkBatch:
		s.span.SetTraceID(traceID(message, 1))
		s.link.SetTraceID(traceID(message, 0))
		s.link.SetSpanID(spanID(message, 0))
	}
	if c.tick != 0 {
		end = end.Truncate(c.tick)
	}
	s.span.SetStartTimestamp(pcommon.NewTimestampFromTime(end.Add(-took)))
	s.span.SetEndTimestamp(pcommon.NewTimestampFromTime(end))
}
