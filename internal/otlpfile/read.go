// Package otlpfile streams OTLP out of files in the forms in which exporters and people save it.
package otlpfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Sink takes a file's telemetry, in the file's order and on the goroutine that called Read.
type Sink interface {
	Traces(ptrace.Traces) error
	Logs(plog.Logs) error
	Metrics(pmetric.Metrics) error
}

// Error is a fault at one place in a file.
type Error struct {
	File string
	// Line counts from 1 in text, and Message in a binary file. Both are zero for the file as a whole.
	Line, Message int
	Err           error
}

func (e *Error) Error() string {
	switch {
	case e.Message > 0:
		return fmt.Sprintf("%s: message %d: %v", e.File, e.Message, e.Err)
	case e.Line > 0:
		return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err)
	}
	return fmt.Sprintf("%s: %v", e.File, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// ErrCutOff says that the file ends inside a record. All the records before it have reached the sink.
var ErrCutOff = errors.New("the last record is cut off")

// maxPieceBytes bounds what must be in memory at once: a protobuf message, or one resource in JSON.
const maxPieceBytes = 256 << 20

var errTooLarge = fmt.Errorf("a single message or resource is larger than %d MiB: export smaller batches", maxPieceBytes>>20)

// Read sends all the telemetry in r to the sink. A fault in the file is an *Error that carries the name.
func Read(name string, r io.Reader, sink Sink) error {
	// Pieces are decoded side by side. The queue keeps their order, and its size bounds the memory.
	queue := make(chan chan delivery, min(runtime.GOMAXPROCS(0), 8))
	stop := make(chan struct{})
	defer close(stop)
	var fault *Error
	go func() {
		defer close(queue)
		fault = split(r, 0, func(p piece) bool {
			decoded := make(chan delivery, 1)
			select {
			case queue <- decoded:
				go func() { decoded <- p.decode(name) }()
				return true
			case <-stop:
				return false
			}
		})
	}()
	for decoded := range queue {
		if err := (<-decoded)(sink); err != nil {
			return err
		}
	}
	if fault != nil {
		fault.File = name
		return fault
	}
	return nil
}

// yield takes the next piece, and reports whether more are wanted.
type yield func(piece) bool

var errStopped = errors.New("stopped")

var gzipMagic, zstdMagic = []byte{0x1f, 0x8b}, []byte{0x28, 0xb5, 0x2f, 0xfd}

const maxCompressionLayers = 3

// split tells the form of a stream by its first bytes, and cuts it into pieces.
func split(r io.Reader, layers int, next yield) *Error {
	in := bufio.NewReader(transform.NewReader(bufio.NewReaderSize(r, 256<<10), unicode.BOMOverride(transform.Nop)))
	head, err := in.Peek(64)
	switch {
	case len(head) == 0 && errors.Is(err, io.EOF):
		return nil
	case len(head) == 0:
		return &Error{Err: cutOffIfShort(err)}
	case layers > maxCompressionLayers:
		return &Error{Err: fmt.Errorf("compressed more than %d times over", maxCompressionLayers)}
	case bytes.HasPrefix(head, gzipMagic):
		plain, err := gzip.NewReader(in)
		if err != nil {
			return &Error{Err: cutOffIfShort(err)}
		}
		return split(plain, layers+1, next)
	case bytes.HasPrefix(head, zstdMagic):
		plain, err := zstd.NewReader(in)
		if err != nil {
			return &Error{Err: err}
		}
		defer plain.Close()
		return split(plain, layers+1, next)
	case !slices.ContainsFunc(head, isBinary), bytes.ContainsAny(head[:1], "{["):
		return splitLines(in, next)
	case head[0] == resourceTag:
		return splitBareProto(in, next)
	case head[0] < resourceTag:
		return splitFrames(in, next)
	}
	return &Error{Err: errors.New("not OTLP: expected JSON or protobuf, plain or compressed with gzip or zstd")}
}

func isBinary(b byte) bool { return b < ' ' && b != '\t' && b != '\n' && b != '\r' }

func cutOffIfShort(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return ErrCutOff
	}
	return err
}
