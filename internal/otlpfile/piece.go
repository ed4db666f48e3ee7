package otlpfile

import (
	"errors"
	"fmt"
	"regexp"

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

// Generic protobuf-to-JSON converters write ids in base64, which OTLP/JSON forbids.
var (
	base64ID     = regexp.MustCompile(`"trace_?[iI]d":\s*"[^"]{22}=="`)
	errBase64IDs = errors.New("trace and span ids are in base64, and must be in hex: save the telemetry with the Collector's file exporter, or as protobuf")
)

func (p *piece) decode(file string) delivery {
	var deliver delivery
	var err error
	switch p.signal {
	case traces:
		deliver, err = decodeWith(p.codec.traces.UnmarshalTraces, p.data, Sink.Traces)
	case logs:
		deliver, err = decodeWith(p.codec.logs.UnmarshalLogs, p.data, Sink.Logs)
	case metrics:
		deliver, err = decodeWith(p.codec.metrics.UnmarshalMetrics, p.data, Sink.Metrics)
	}
	if err != nil {
		if p.codec == jsonCodec && base64ID.Match(p.data) {
			err = errBase64IDs
		}
		fault := &Error{file, p.line, p.message, fmt.Errorf("not OTLP/%s %s: %w", p.codec.name, p.signal, err)}
		return func(Sink) error { return fault }
	}
	return deliver
}

func decodeWith[T any](unmarshal func([]byte) (T, error), data []byte, take func(Sink, T) error) (delivery, error) {
	batch, err := unmarshal(data)
	return func(s Sink) error { return take(s, batch) }, err
}
