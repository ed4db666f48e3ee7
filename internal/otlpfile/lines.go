package otlpfile

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"slices"
	"sync"
)

// The file exporter's lines go straight to the Collector's decoder, since walking them first would cost
// a third as much again. That decoder ignores other signals and trailing text, so each line gets an empty
// resource at its end: if that comes out last, nothing was ignored.
var (
	sealURL = rand.Text()
	seal    = `,{"schemaUrl":"` + sealURL + `"}` + requestEnd
)

const requestEnd = "]}"

var lineBuffers = sync.Pool{New: func() any { return new([]byte) }}

// splitLines passes on lines while each, and the one after it, begins a request. It walks the rest,
// which always includes the last line.
func splitLines(in *bufio.Reader, next yield) *Error {
	for number := 1; ; number++ {
		signal := signalAhead(in)
		if signal == "" {
			return splitJSON(in, number, next)
		}
		buffer := lineBuffers.Get().(*[]byte)
		line, whole := readLine(in, (*buffer)[:0])
		record, closed := bytes.CutSuffix(bytes.TrimSpace(line), []byte(requestEnd))
		if !whole || !closed || signalAhead(in) == "" {
			return splitJSON(io.MultiReader(bytes.NewReader(line), in), number, next)
		}
		record = append(record, seal...)
		*buffer = record
		if !next(piece{data: record, signal: signal, codec: jsonCodec, line: number, sealed: buffer}) {
			return nil
		}
	}
}

func signalAhead(in *bufio.Reader) signal {
	head, _ := in.Peek(len(`{"resourceMetrics":[`))
	rest, opened := bytes.CutPrefix(head, []byte(`{"`))
	key, _, isArray := bytes.Cut(rest, []byte(`":[`))
	if !opened || !isArray {
		return ""
	}
	return signalKeys[string(key)]
}

// readLine gives up on a line that is too long to be one piece.
func readLine(in *bufio.Reader, line []byte) (_ []byte, whole bool) {
	for len(line) < flushBytes {
		part, err := in.ReadSlice('\n')
		if line = append(line, part...); !errors.Is(err, bufio.ErrBufferFull) {
			return line, err == nil
		}
	}
	return line, false
}

// walkSealed decodes a line that proved to be more, or less, than one request of one signal.
func (p *piece) walkSealed(file string) delivery {
	line := slices.Concat(bytes.TrimSuffix(p.data, []byte(seal)), []byte(requestEnd))
	var parts []delivery
	fault := splitJSON(bytes.NewReader(line), p.line, func(part piece) bool {
		parts = append(parts, part.decode(file))
		return true
	})
	if fault != nil {
		if fault.File = file; errors.Is(fault, ErrCutOff) {
			fault.Err = errShortLine
		}
		return refusal(fault)
	}
	return func(s Sink) error {
		for _, deliver := range parts {
			if err := deliver(s); err != nil {
				return err
			}
		}
		return nil
	}
}
