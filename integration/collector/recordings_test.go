//go:build integration

package collector

import (
	"bytes"
	"iter"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// recordings returns the real libraries' spans, by library and run, moved in time so that each begins at start.
func recordings(t testing.TB, start time.Time) map[string]stream {
	files := must(filepath.Glob("../../testdata/recordings/*/*/traces.jsonl"))
	require.NotEmpty(t, files)
	streams := map[string]stream{}
	for _, file := range files {
		var batches []ptrace.Traces
		first := ^pcommon.Timestamp(0)
		for line := range bytes.Lines(must(os.ReadFile(file))) {
			batch := must(new(ptrace.JSONUnmarshaler).UnmarshalTraces(line))
			batches = append(batches, batch)
			for span := range spansOf(batch) {
				first = min(first, span.StartTimestamp())
			}
		}
		name := must(filepath.Rel("../../testdata/recordings", filepath.Dir(file)))
		for _, batch := range batches {
			due := shift(batch, pcommon.NewTimestampFromTime(start)-first)
			streams[name] = append(streams[name], request{due, tracesPath, must(new(ptrace.ProtoMarshaler).MarshalTraces(batch))})
		}
	}
	return streams
}

// shift returns the last end in the batch.
func shift(batch ptrace.Traces, by pcommon.Timestamp) time.Time {
	var last pcommon.Timestamp
	for span := range spansOf(batch) {
		span.SetStartTimestamp(span.StartTimestamp() + by)
		span.SetEndTimestamp(span.EndTimestamp() + by)
		for _, event := range span.Events().All() {
			event.SetTimestamp(event.Timestamp() + by)
		}
		last = max(last, span.EndTimestamp())
	}
	return last.AsTime()
}

func spansOf(batch ptrace.Traces) iter.Seq[ptrace.Span] {
	return func(yield func(ptrace.Span) bool) {
		for _, resource := range batch.ResourceSpans().All() {
			for _, scope := range resource.ScopeSpans().All() {
				for _, span := range scope.Spans().All() {
					if !yield(span) {
						return
					}
				}
			}
		}
	}
}
