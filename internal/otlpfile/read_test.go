package otlpfile_test

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"golang.org/x/text/encoding/unicode"

	"github.com/workledger/workledger/internal/otlpfile"
)

// names is a sink that keeps the signal and name of everything that it is given.
type names []string

func (n *names) Traces(td ptrace.Traces) error {
	for _, resource := range td.ResourceSpans().All() {
		for _, scope := range resource.ScopeSpans().All() {
			for _, span := range scope.Spans().All() {
				*n = append(*n, "span "+span.Name())
			}
		}
	}
	return nil
}

func (n *names) Logs(ld plog.Logs) error {
	for _, resource := range ld.ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			for _, record := range scope.LogRecords().All() {
				*n = append(*n, "log "+record.EventName())
			}
		}
	}
	return nil
}

func (n *names) Metrics(md pmetric.Metrics) error {
	for _, resource := range md.ResourceMetrics().All() {
		for _, scope := range resource.ScopeMetrics().All() {
			for _, metric := range scope.Metrics().All() {
				*n = append(*n, "metric "+metric.Name())
			}
		}
	}
	return nil
}

const (
	spanResource = `{"scopeSpans":[{"spans":[{"name":"send \"}]é","kind":4,"endTimeUnixNano":"2"}]}]}`
	spanLine     = `{"resourceSpans":[` + spanResource + `]}`
	logLine      = `{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"eventName":"work.accepted"}]}]}]}`
	// The name has the length of a trace id, and the description that of a span id.
	metricLine = `{"resourceMetrics":[{"scopeMetrics":[{"metrics":[{"name":"work.worker.slot","description":"12345678","gauge":{}}]}]}]}`
	allLines   = spanLine + "\n" + logLine + "\n" + metricLine + "\n"
)

var all = names{`span send "}]é`, "log work.accepted", "metric work.worker.slot"}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func protoMessages() []string {
	return []string{
		string(must((&ptrace.ProtoMarshaler{}).MarshalTraces(must((&ptrace.JSONUnmarshaler{}).UnmarshalTraces([]byte(spanLine)))))),
		string(must((&plog.ProtoMarshaler{}).MarshalLogs(must((&plog.JSONUnmarshaler{}).UnmarshalLogs([]byte(logLine)))))),
		string(must((&pmetric.ProtoMarshaler{}).MarshalMetrics(must((&pmetric.JSONUnmarshaler{}).UnmarshalMetrics([]byte(metricLine)))))),
	}
}

func plain(text string) string { return text }

var zstdEncoder = must(zstd.NewWriter(nil))

func zstded(text string) string { return string(zstdEncoder.EncodeAll([]byte(text), nil)) }

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	must(io.WriteString(w, text))
	must(0, w.Close())
	return out.String()
}

func framed(compress func(string) string, messages ...string) string {
	var out []byte
	for _, message := range messages {
		message = compress(message)
		out = append(binary.BigEndian.AppendUint32(out, uint32(len(message))), message...)
	}
	return string(out)
}

func pretty(line string) string {
	var out bytes.Buffer
	must(0, json.Indent(&out, []byte(line), "", "  "))
	return out.String() + "\n"
}

func savedForms() map[string]string {
	return map[string]string{
		"lines":                    allLines,
		"no last line break":       strings.TrimSpace(allLines),
		"no line breaks":           spanLine + logLine + metricLine,
		"CRLF":                     strings.ReplaceAll(allLines, "\n", "\r\n"),
		"blank lines":              "\n" + strings.ReplaceAll(allLines, "\n", "\n \n\n"),
		"byte-order mark":          "\ufeff" + allLines,
		"UTF-16":                   must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(allLines)),
		"pretty-printed":           pretty(spanLine) + pretty(logLine) + pretty(metricLine),
		"an array of requests":     "[" + spanLine + "," + logLine + "," + metricLine + "]",
		"one document, all three":  strings.ReplaceAll(strings.TrimSpace(allLines), "}\n{", ","),
		"empty and null requests":  "{}\n" + `{"resourceSpans":null}{"resourceLogs":[],"note":1}` + allLines,
		"two records on one line":  spanLine + logLine + "\n" + metricLine,
		"two signals on one line":  strings.Replace(allLines, "}\n{", ",", 1),
		"an empty request first":   `{"resourceLogs":[]}` + "\n" + allLines,
		"a break before a bracket": strings.Replace(allLines, "]}\n", "\n]}\n", 1),
		"snake case":               strings.Replace(allLines, "resourceSpans", "resource_spans", 1),
		"gzip":                     gzipped(allLines),
		"gzip, appended to":        gzipped(spanLine) + gzipped(logLine+metricLine),
		"zstd":                     zstded(spanLine) + zstded("\n"+logLine+metricLine),
		"zstd by message":          framed(zstded, spanLine, logLine, metricLine),
		"protobuf":                 framed(plain, protoMessages()...),
		"protobuf, zstd":           zstded(framed(plain, protoMessages()...)),
		"protobuf, zstd by frame":  framed(zstded, protoMessages()...),
		"protobuf, zstd, and gzip": gzipped(framed(zstded, protoMessages()...)),
	}
}

func read(text string) (names, error) {
	var got names
	err := otlpfile.Read("in", strings.NewReader(text), &got)
	return got, err
}

func TestEverySavedFormGivesTheSameTelemetry(t *testing.T) {
	for form, text := range savedForms() {
		t.Run(form, func(t *testing.T) {
			got, err := read(text)
			require.NoError(t, err)
			assert.Equal(t, all, got)

			var trickled names
			require.NoError(t, otlpfile.Read("in", iotest.OneByteReader(strings.NewReader(text)), &trickled))
			assert.Equal(t, all, trickled)
		})
	}
}

func TestABareProtobufRequestOfAnySignal(t *testing.T) {
	for i, message := range protoMessages() {
		got, err := read(message)
		require.NoError(t, err)
		assert.Equal(t, all[i:i+1], got)
	}
}

func TestALastRecordCutAnywhereIsReportedAndTheRestIsRead(t *testing.T) {
	check := func(text, want string) {
		t.Helper()
		got, err := read(text)
		require.ErrorIs(t, err, otlpfile.ErrCutOff, "%q", text)
		require.ErrorContains(t, err, want)
		require.Equal(t, all[:2], got)
	}
	for n := 1; n < len(metricLine); n++ {
		for _, padding := range []string{"", "\r\n", "\x00\x00\x00"} {
			check(spanLine+"\n"+logLine+"\n"+metricLine[:n]+padding, "in:3: ")
		}
	}
	whole, last := framed(plain, protoMessages()[:2]...), framed(plain, protoMessages()[2])
	for n := 1; n < len(last); n++ {
		check(whole+last[:n], "in: message 3: ")
	}
	for _, compress := range []func(string) string{gzipped, zstded} {
		last := compress(metricLine + "\n")
		check(compress(spanLine+"\n"+logLine+"\n")+last[:len(last)/2], "in:3: ")
	}
}

func TestAFaultNamesTheFileAndThePlace(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"text between records": {spanLine + "\n\noops\n" + logLine, "in:3: not JSON"},
		"a cut-off line that was appended to": {
			spanLine + "\n" + logLine[:30] + "\n" + metricLine + "\n", "in:2: not JSON",
		},
		"a line that stops between values": {
			`{"resourceSpans":[` + "\n" + logLine + "\n" + metricLine + "\n", "in:3: not JSON",
		},
		"deep in a pretty document": {
			strings.Replace(pretty(spanLine), `"kind": 4`, `"kind": four`, 1), "in:9: not JSON",
		},
		"a bad value deep in a pretty document": {
			pretty(`{"resourceSpans":[` + spanResource + "," + strings.Replace(spanResource, `"kind":4`, `"kind":4.5`, 1) + `]}`),
			`in:22: not OTLP/JSON traces: "kind" cannot hold 4.5`,
		},
		"a bad value among lines": {
			allLines + strings.Replace(spanLine, `"kind":4`, `"links":{}`, 1) + "\n" + allLines, `in:4: not OTLP/JSON traces: "links" cannot hold an object`,
		},
		"text after a record, among lines": {allLines + spanLine + "oops]}\n" + allLines, "in:4: not JSON"},
		"a line that a whole record cut short": {
			allLines + `{"resourceSpans":[{"scopeSpans":[` + spanLine + "\n" + allLines, "in:4: not JSON: the line ends inside its record",
		},
		"other JSON":       {spanLine + "\n" + `{"level":"info"}`, "in:2: not OTLP/JSON: the object has no resourceSpans"},
		"not an object":    {"\n42\n", "in:2: not OTLP/JSON: expected an object"},
		"not an array":     {`{"resourceSpans":{}}`, "in:1: not OTLP/JSON: resourceSpans is not an array"},
		"a bad trace id":   {logLine + "\n" + strings.Replace(spanLine, `"kind"`, `"traceId":"xyz","kind"`, 1), "in:2: not OTLP/JSON traces"},
		"base64 ids":       {strings.Replace(spanLine, `"kind"`, `"traceId":"AAAAAAAAAAAAAAAAAAAAAQ==","kind"`, 1), "must be in hex"},
		"damaged protobuf": {framed(plain, protoMessages()[0], "\x0a\x7f"), "in: message 2: not OTLP/protobuf"},
		"damaged JSON in a whole frame": {
			framed(zstded, spanLine[:20], logLine), "in: message 1: the JSON in this message is incomplete",
		},
		"a length that is no length": {framed(plain, protoMessages()[0]) + "\x7f\xff\xff\xff", "in: message 2: the file is damaged"},
		"a zip archive":              {"PK\x03\x04\x14\x00", "in: not OTLP: expected JSON or protobuf"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := read(c.text)
			require.ErrorContains(t, err, c.want)
			assert.NotErrorIs(t, err, otlpfile.ErrCutOff)
		})
	}
}

// repeated gives the same text without end.
type repeated struct {
	text string
	at   int
}

func (r *repeated) Read(p []byte) (int, error) {
	n := copy(p, r.text[r.at:])
	r.at = (r.at + n) % len(r.text)
	return n, nil
}

type refusing struct{ names }

var errEnough = errors.New("enough")

func (*refusing) Traces(ptrace.Traces) error { return errEnough }

func TestADocumentWithoutEndStreamsUntilTheSinkRefuses(t *testing.T) {
	endless := io.MultiReader(strings.NewReader(`{"resourceSpans":[`), &repeated{text: spanResource + ","})
	assert.ErrorIs(t, otlpfile.Read("in", endless, &refusing{}), errEnough)
}

func TestOrderIsKept(t *testing.T) {
	var text strings.Builder
	var want names
	for i := range 500 {
		fmt.Fprintln(&text, strings.Replace(logLine, "work.accepted", fmt.Sprint(i), 1))
		want = append(want, fmt.Sprint("log ", i))
	}
	got, err := read(text.String())
	require.NoError(t, err)
	assert.True(t, slices.Equal(want, got))
}

func FuzzRead(f *testing.F) {
	for _, text := range savedForms() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := read(text); err != nil {
			var placed *otlpfile.Error
			require.ErrorAs(t, err, &placed)
			assert.Equal(t, "in", placed.File)
		}
	})
}
