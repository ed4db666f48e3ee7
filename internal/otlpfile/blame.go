package otlpfile

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sort"
)

// Generic protobuf-to-JSON converters write ids in base64, which OTLP/JSON forbids.
var (
	base64ID     = regexp.MustCompile(`"trace_?[iI]d":\s*"[^"]{22}=="`)
	errBase64IDs = errors.New("trace and span ids are in base64, and must be in hex: save the telemetry with the Collector's file exporter, or as protobuf")
)

// blame finds the first value of well-formed JSON that the Collector's decoder refuses. The decoder's own
// error has no position, and quotes the text around the value, which may be a payload.
func (p *piece) blame() (line int, err error) {
	refused := sort.Search(len(p.data), func(offset int) bool {
		trial := piece{data: prefixThrough(p.data, offset).closed(), signal: p.signal, codec: p.codec}
		_, _, err := trial.unmarshal()
		return err != nil
	})
	culprit := prefixThrough(p.data, refused)
	line = p.line + bytes.Count(culprit.text, []byte("\n"))
	if base64ID.Match(culprit.text) {
		return line, errBase64IDs
	}
	return line, fmt.Errorf("%q cannot hold %.60s", culprit.key, culprit.value)
}

// prefix is the beginning of a document, up to a value or to the bracket that opens one.
type prefix struct {
	text, closers []byte
	key, value    string
}

func (p prefix) closed() []byte { return slices.Concat(p.text, p.closers) }

// prefixThrough returns the shortest prefix that is longer than offset.
func prefixThrough(document []byte, offset int) (p prefix) {
	decoder := newDecoder(bytes.NewBuffer(document))
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return prefix{text: document}
		}
		end := int(decoder.InputOffset())
		if within, count := decoder.StackIndex(decoder.StackDepth()); end <= offset || within == '{' && count%2 == 1 {
			continue
		}
		p.text, p.value = document[:end], describe(token)
		for depth := decoder.StackDepth(); depth > 0; depth-- {
			closer := byte('}')
			if within, _ := decoder.StackIndex(depth); within == '[' {
				closer = ']'
			}
			p.closers = append(p.closers, closer)
		}
		for step := range decoder.StackPointer().Tokens() {
			if step != "" && (step[0] < '0' || step[0] > '9') {
				p.key = step
			}
		}
		return p
	}
}

func describe(token jsontext.Token) string {
	switch token.Kind() {
	case '{':
		return "an object"
	case '[':
		return "an array"
	case '"':
		return fmt.Sprintf("the text %q", token.String())
	}
	return token.String()
}
