package otlpfile

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
)

var signalKeys = map[string]signal{
	"resourceSpans": traces, "resource_spans": traces,
	"resourceLogs": logs, "resource_logs": logs,
	"resourceMetrics": metrics, "resource_metrics": metrics,
}

// flushBytes is the size at which a piece is passed on although its document has not ended.
const flushBytes = 16 << 20

// jsonSplitter walks any run of documents, however laid out, down to their resources. The Collector's
// decoder cannot do it: it needs a whole document in memory, and ignores other signals and trailing text.
type jsonSplitter struct {
	lines   *lineCounter
	decoder *jsontext.Decoder
	next    yield
	// recordLine is where the current document begins, or zero between documents.
	recordLine int
	// onePerLine says that the last whole document took one line.
	onePerLine bool
}

func newDecoder(in io.Reader) *jsontext.Decoder {
	return jsontext.NewDecoder(in, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// splitJSON takes any lines before firstLine to have held one record each.
func splitJSON(in io.Reader, firstLine int, next yield) *Error {
	s := jsonSplitter{lines: &lineCounter{in: in, passed: firstLine - 1}, next: next, onePerLine: firstLine > 1}
	s.decoder = newDecoder(s.lines)
	for {
		token, err := s.decoder.ReadToken()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
		case token.Kind() == '{':
			err = s.document()
		case token.Kind() != '[' && token.Kind() != ']':
			err = errors.New("not OTLP/JSON: expected an object")
		}
		if err != nil {
			return s.locate(err)
		}
	}
}

func (s *jsonSplitter) line() int { return s.lines.lineAt(s.decoder.InputOffset()) }

// document reads an export request whose opening brace has been read.
func (s *jsonSplitter) document() error {
	s.recordLine = s.line()
	var pieces []piece
	var known, foreign bool
	for {
		token, err := s.decoder.ReadToken()
		if err != nil {
			return err
		}
		if token.Kind() == '}' {
			break
		}
		key := token.String()
		if _, isSignal := signalKeys[key]; isSignal && s.decoder.PeekKind() != 'n' {
			var last piece
			last, err = s.resources(key)
			pieces, known = append(pieces, last), true
		} else {
			known, foreign = known || isSignal || key == "resourceProfiles", true
			err = s.decoder.SkipValue()
		}
		if err != nil {
			return err
		}
	}
	if foreign && !known {
		return errNoSignal
	}
	s.recordLine, s.onePerLine = 0, s.line() == s.recordLine
	for _, p := range pieces {
		if err := s.flush(p); err != nil {
			return err
		}
	}
	return nil
}

var (
	errNoSignal  = errors.New("not OTLP/JSON: the object has no resourceSpans, resourceLogs or resourceMetrics")
	errShortLine = errors.New("not JSON: the line ends inside its record")
)

// resources reads one signal's array, and returns the part of it that has not been passed on.
func (s *jsonSplitter) resources(key string) (piece, error) {
	p := piece{signal: signalKeys[key], codec: jsonCodec}
	if token, err := s.decoder.ReadToken(); err != nil {
		return p, err
	} else if token.Kind() != '[' {
		return p, fmt.Errorf("not OTLP/JSON: %s is not an array", key)
	}
	for endLine := 0; s.decoder.PeekKind() != ']'; {
		resource, err := s.decoder.ReadValue()
		if err != nil {
			return p, err
		}
		line := s.lines.lineAt(s.decoder.InputOffset() - int64(len(resource)))
		if p.data == nil {
			p.line, p.data = line, fmt.Appendf(make([]byte, 0, len(resource)+len(key)+8), `{"%s":[`, key)
		} else {
			// Line breaks are kept, so that a bad value can be placed.
			p.data = append(append(p.data, ','), bytes.Repeat([]byte("\n"), line-endLine)...)
		}
		p.data = append(p.data, resource...)
		endLine = s.line() // The size limit counts from here.
		if len(p.data) >= flushBytes {
			if err := s.flush(p); err != nil {
				return p, err
			}
			p.data = nil
		}
	}
	_, err := s.decoder.ReadToken()
	return p, err
}

func (s *jsonSplitter) flush(p piece) error {
	if p.data == nil {
		return nil
	}
	if p.data = append(p.data, requestEnd...); !s.next(p) {
		return errStopped
	}
	return nil
}

// locate gives an error its line, and tells a file that merely stops from one that is malformed.
func (s *jsonSplitter) locate(err error) *Error {
	var syntax *jsontext.SyntacticError
	isSyntax := errors.As(err, &syntax)
	switch {
	case errors.Is(err, errNoSignal):
		return &Error{Line: s.recordLine, Err: err}
	case errors.Is(err, io.ErrUnexpectedEOF), isSyntax && s.onlyPaddingFrom(syntax.ByteOffset):
		return s.cutOff()
	case !isSyntax:
		return &Error{Line: s.line(), Err: err}
	}
	fault := &Error{Line: s.lines.lineAt(syntax.ByteOffset), Err: fmt.Errorf("not JSON: %w", syntax.Err)}
	if s.recordLine != 0 && s.recordLine != fault.Line {
		fault.Err = fmt.Errorf("%w, in the record that begins on line %d", fault.Err, s.recordLine)
	}
	return fault
}

// padding is what an editor or a crash leaves at the end of a file.
const padding = " \t\r\n\x00"

func (s *jsonSplitter) cutOff() *Error {
	if s.recordLine == 0 {
		return &Error{Line: s.line() + 1, Err: ErrCutOff}
	}
	end := s.decoder.InputOffset() + int64(len(bytes.TrimRight(s.decoder.UnreadBuffer(), padding)))
	if s.onePerLine && s.lines.lineAt(end) > s.recordLine {
		// An earlier line broke off where a value was due, and took the last line for that value.
		return &Error{Line: s.recordLine, Err: errShortLine}
	}
	return &Error{Line: s.recordLine, Err: ErrCutOff}
}

func (s *jsonSplitter) onlyPaddingFrom(offset int64) bool {
	unread := s.decoder.UnreadBuffer()
	unread = unread[min(max(offset-s.decoder.InputOffset(), 0), int64(len(unread))):]
	rest, buffer := io.MultiReader(bytes.NewReader(unread), s.lines.in), make([]byte, 4096)
	for {
		n, err := rest.Read(buffer)
		if len(bytes.TrimLeft(buffer[:n], padding)) > 0 {
			return false
		}
		if err != nil {
			return errors.Is(err, io.EOF)
		}
	}
}

// lineCounter turns offsets, which must be asked for in rising order, into line numbers. It refuses to
// read more than maxPieceBytes past the last one.
type lineCounter struct {
	in io.Reader
	// breaks holds the offsets of the line breaks from asked on; passed counts the earlier ones.
	breaks      []int64
	passed      int
	read, asked int64
}

func (c *lineCounter) Read(p []byte) (int, error) {
	if c.read-c.asked > maxPieceBytes {
		return 0, errTooLarge
	}
	n, err := c.in.Read(p)
	for line := range bytes.Lines(p[:n]) {
		if c.read += int64(len(line)); line[len(line)-1] == '\n' {
			c.breaks = append(c.breaks, c.read-1)
		}
	}
	return n, err
}

func (c *lineCounter) lineAt(offset int64) int {
	for len(c.breaks) > 0 && c.breaks[0] < offset {
		c.breaks, c.passed = c.breaks[1:], c.passed+1
	}
	c.asked = offset
	return c.passed + 1
}
