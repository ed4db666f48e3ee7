package otlpfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/klauspost/compress/zstd"
	"google.golang.org/protobuf/encoding/protowire"
)

// resourceTag begins every protobuf export request: field 1, length-delimited.
const resourceTag = 0x0a

// splitFrames reads what the file exporter writes for protobuf, and for compression message by message:
// each message behind its length in four big-endian bytes.
func splitFrames(in io.Reader, next yield) *Error {
	unzip, err := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxPieceBytes), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return &Error{Err: err}
	}
	defer unzip.Close()
	for message := 1; ; message++ {
		var length uint32
		if err := binary.Read(in, binary.BigEndian, &length); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return &Error{Message: message, Err: cutOffIfShort(err)}
		}
		data, err := readFrame(in, length, unzip)
		if err == nil {
			err = splitMessage(data, func(p piece) bool {
				p.message = message
				return next(p)
			})
		}
		if err != nil {
			return &Error{Message: message, Err: err}
		}
	}
}

func readFrame(in io.Reader, length uint32, unzip *zstd.Decoder) ([]byte, error) {
	if length > maxPieceBytes {
		return nil, fmt.Errorf("the file is damaged, or %w", errTooLarge)
	}
	data := make([]byte, length)
	if _, err := io.ReadFull(in, data); err != nil {
		return nil, cutOffIfShort(err)
	}
	if !bytes.HasPrefix(data, zstdMagic) {
		return data, nil
	}
	data, err := unzip.DecodeAll(data, nil)
	if err != nil {
		return nil, fmt.Errorf("zstd: %w", err)
	}
	return data, nil
}

// splitBareProto reads one export request without a length, such as a saved HTTP body.
func splitBareProto(in io.Reader, next yield) *Error {
	data, err := io.ReadAll(io.LimitReader(in, maxPieceBytes+1))
	if len(data) > maxPieceBytes {
		err = errTooLarge
	}
	if err == nil {
		err = splitMessage(data, next)
	}
	if err != nil {
		return &Error{Err: err}
	}
	return nil
}

func splitMessage(data []byte, next yield) error {
	if !bytes.HasPrefix(data, []byte("{")) {
		if !next(piece{data: data, signal: protoSignal(data), codec: protoCodec}) {
			return errStopped
		}
		return nil
	}
	fault := splitJSON(bytes.NewReader(data), 1, next)
	switch {
	case fault == nil:
		return nil
	case errors.Is(fault, ErrCutOff):
		// The frame was whole, so this is damage, and what follows it has not been read.
		return errors.New("the JSON in this message is incomplete")
	}
	return fault.Err
}

// protoSignal tells a request's signal, which nothing in it names, by the fields of its first record.
func protoSignal(request []byte) signal {
	const resources, scopes, records = 1, 2, 2
	for resource := range submessages(request, resources) {
		for scope := range submessages(resource, scopes) {
			for record := range submessages(scope, records) {
				return recordSignal(record)
			}
		}
	}
	return traces
}

type field struct {
	number protowire.Number
	kind   protowire.Type
}

// telltales holds the fields that only a span or only a log record has.
var telltales = map[field]signal{
	{6, protowire.VarintType}:   traces, // kind
	{7, protowire.Fixed64Type}:  traces, // start_time_unix_nano
	{8, protowire.Fixed64Type}:  traces, // end_time_unix_nano
	{15, protowire.BytesType}:   traces, // status
	{1, protowire.Fixed64Type}:  logs,   // time_unix_nano
	{2, protowire.VarintType}:   logs,   // severity_number
	{6, protowire.BytesType}:    logs,   // attributes
	{11, protowire.Fixed64Type}: logs,   // observed_time_unix_nano
}

func recordSignal(record []byte) signal {
	guess := logs
	for f := range fields(record) {
		if s, telling := telltales[f]; telling {
			return s
		}
		if metricName := (field{1, protowire.BytesType}); f == metricName {
			guess = metrics
		}
	}
	return guess
}

// fields yields each field of a message with its encoded value, and stops at damage.
func fields(message []byte) iter.Seq2[field, []byte] {
	return func(yield func(field, []byte) bool) {
		for len(message) > 0 {
			number, kind, size := protowire.ConsumeField(message)
			if size < 0 {
				return
			}
			_, _, tagSize := protowire.ConsumeTag(message)
			if !yield(field{number, kind}, message[tagSize:size]) {
				return
			}
			message = message[size:]
		}
	}
}

func submessages(message []byte, number protowire.Number) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for f, value := range fields(message) {
			if f != (field{number, protowire.BytesType}) {
				continue
			}
			if body, _ := protowire.ConsumeBytes(value); !yield(body) {
				return
			}
		}
	}
}
