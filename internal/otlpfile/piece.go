package otlpfile

import (
	"fmt"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

type signal string

const (
	traces  signal = "traces"
	logs    signal = "logs"
	metrics signal = "metrics"
)

// piece is one export request of one signal, still encoded.
type piece struct {
	data          []byte
	signal        signal
	codec         *codec
	line, message int
	// sealed is the buffer of a line that has not been walked, and ends in the seal.
	sealed *[]byte
}

type codec struct {
	name    string
	traces  ptrace.Unmarshaler
	logs    plog.Unmarshaler
	metrics pmetric.Unmarshaler
}

var (
	jsonCodec  = &codec{"JSON", &ptrace.JSONUnmarshaler{}, &plog.JSONUnmarshaler{}, &pmetric.JSONUnmarshaler{}}
	protoCodec = &codec{"protobuf", &ptrace.ProtoUnmarshaler{}, &plog.ProtoUnmarshaler{}, &pmetric.ProtoUnmarshaler{}}
)

// delivery hands a decoded piece to a sink, or says why it could not be decoded.
type delivery func(Sink) error

func refusal(fault *Error) delivery { return func(Sink) error { return fault } }

func (p *piece) decode(file string) delivery {
	deliver, lastSchemaURL, err := p.unmarshal()
	if p.sealed != nil {
		defer lineBuffers.Put(p.sealed)
		if err != nil || lastSchemaURL != sealURL {
			return p.walkSealed(file)
		}
	}
	if err == nil {
		return deliver
	}
	line := p.line
	if p.codec == jsonCodec {
		line, err = p.blame()
	}
	return refusal(&Error{file, line, p.message, fmt.Errorf("not OTLP/%s %s: %w", p.codec.name, p.signal, err)})
}

func (p *piece) unmarshal() (deliver delivery, lastSchemaURL string, err error) {
	switch p.signal {
	case traces:
		return unmarshalWith(p.codec.traces.UnmarshalTraces, p.data, Sink.Traces, func(td ptrace.Traces) string { return lastURL(td.ResourceSpans()) })
	case logs:
		return unmarshalWith(p.codec.logs.UnmarshalLogs, p.data, Sink.Logs, func(ld plog.Logs) string { return lastURL(ld.ResourceLogs()) })
	}
	return unmarshalWith(p.codec.metrics.UnmarshalMetrics, p.data, Sink.Metrics, func(md pmetric.Metrics) string { return lastURL(md.ResourceMetrics()) })
}

func unmarshalWith[T any](unmarshal func([]byte) (T, error), data []byte, take func(Sink, T) error, url func(T) string) (delivery, string, error) {
	batch, err := unmarshal(data)
	if err != nil {
		return nil, "", err
	}
	return func(s Sink) error { return take(s, batch) }, url(batch), nil
}

type resourceList[R any] interface {
	Len() int
	At(int) R
}

func lastURL[R interface{ SchemaUrl() string }](list resourceList[R]) string {
	if list.Len() == 0 {
		return ""
	}
	return list.At(list.Len() - 1).SchemaUrl()
}
