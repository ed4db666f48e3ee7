//go:build integration

package operate

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

const (
	orders      = 400
	lostOrder   = "order-7"
	lostFinding = lostOrder + " missing suspected"
)

// ordersWithOneLost gives the spans of a queue that sends every order, and delivers all but one.
func ordersWithOneLost() ptrace.Traces {
	traces := ptrace.NewTraces()
	spans := traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans()
	at := time.Now().Add(-2 * time.Second)
	add := func(id, operation string, kind ptrace.SpanKind, trace pcommon.TraceID, parent pcommon.SpanID) pcommon.SpanID {
		span := spans.AppendEmpty()
		span.SetName(operation + " orders")
		span.SetKind(kind)
		span.SetTraceID(trace)
		span.SetSpanID(pcommon.SpanID(randomBytes(8)))
		span.SetParentSpanID(parent)
		span.SetStartTimestamp(pcommon.NewTimestampFromTime(at))
		at = at.Add(2 * time.Millisecond)
		span.SetEndTimestamp(pcommon.NewTimestampFromTime(at))
		_ = span.Attributes().FromRaw(fields{
			"messaging.system": "shop", "messaging.destination.name": "orders",
			"messaging.operation.type": operation, "messaging.message.id": id,
		})
		return span.SpanID()
	}
	for i := range orders {
		id, trace := fmt.Sprint("order-", i), pcommon.TraceID(randomBytes(16))
		if send := add(id, "send", ptrace.SpanKindProducer, trace, pcommon.SpanID{}); id != lostOrder {
			add(id, "process", ptrace.SpanKindConsumer, trace, send)
		}
	}
	return traces
}

func randomBytes(n int) []byte {
	b := make([]byte, n)
	_, _ = rand.Read(b)
	return b
}

type fields = map[string]any

// events builds one request of work.* events.
type events struct{ records plog.LogRecordSlice }

func (e events) add(queue, name string, attributes ...fields) plog.LogRecord {
	record := e.records.AppendEmpty()
	record.SetEventName("work." + name)
	record.SetTimestamp(pcommon.NewTimestampFromTime(time.Now()))
	all := fields{"messaging.destination.name": queue}
	for _, some := range attributes {
		maps.Copy(all, some)
	}
	_ = record.Attributes().FromRaw(all)
	return record
}

func work(id any) fields { return fields{"work.id": fmt.Sprint(id)} }

func (e events) complete(queue string, attempt int, attributes ...fields) {
	attributes = append(attributes, fields{"work.attempt": attempt})
	e.add(queue, "leased", attributes...)
	e.add(queue, "settled", append(attributes, fields{"work.outcome": "completed"})...)
}

func (e events) heartbeat(queue string, slots, active int) {
	e.add(queue, "heartbeat", fields{"work.worker.id": "worker-1", "work.worker.slots": slots, "work.worker.active": active})
}

func (e events) emptySnapshot(queue string, attributes ...fields) {
	e.add(queue, "snapshot", append(attributes, fields{"work.snapshot.skew": 1})...).Body().SetEmptySlice()
}

// everySecond sends what a script adds for each second, from 0, until stop or the end of the test.
func (c *collector) everySecond(t *testing.T, script func(second int, e events)) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var sender sync.WaitGroup
	sender.Go(func() {
		for second := 0; ctx.Err() == nil; second++ {
			logs := plog.NewLogs()
			script(second, events{logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()})
			assert.NoError(t, c.sendLogs(logs))
			time.Sleep(time.Second)
		}
	})
	stop = func() { cancel(); sender.Wait() }
	t.Cleanup(stop)
	return stop
}
