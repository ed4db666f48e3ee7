package profile

import (
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/workledger/workledger/internal/evidence"
)

// doubtfulWords are in the errors after which the broker may have the message all the same: timeouts,
// cancellations, broken connections, and faults on the server's side.
var doubtfulWords = []string{
	"timeout", "timed out", "timedout", "timed_out", "time out", "deadline", "expir",
	"cancel", "abort", "interrupt",
	"reset", "broken", "epipe", "eof", "clos", "disconnect", "hang up", "lost", "network", "socket", "shutdown",
	"connectionerror", "connection error", "ioexception", "i/o", "terminat", "no response", "unreachable",
	"unavailable", "internal", "gateway", "afterappend", "after_append", "retries",
}

// maxErrorBytes is how much of each error text is searched.
const maxErrorBytes = 1024

// failedSendOutcome tells a definite refusal from a send whose fate is unknown.
func failedSendOutcome(span ptrace.Span) evidence.Outcome {
	errorType := attribute(span.Attributes(), "error.type")
	if status, isStatus := errorType.integer(); isStatus && status/100 == 5 {
		return evidence.Unknown
	}
	texts := []string{span.Status().Message(), errorType.text}
	for _, event := range span.Events().All() {
		if event.Name() == "exception" {
			texts = append(texts, attribute(event.Attributes(), "exception.type").text,
				attribute(event.Attributes(), "exception.message").text)
		}
	}
	for _, text := range texts {
		text = strings.ToLower(text[:min(len(text), maxErrorBytes)])
		if slices.ContainsFunc(doubtfulWords, func(word string) bool { return strings.Contains(text, word) }) {
			return evidence.Unknown
		}
	}
	return evidence.Refused
}

// threw reports whether a span has an exception and no status. Some libraries, such as BullMQ, mark a
// failed send only so; others note an attempt that they then repeated.
func threw(span ptrace.Span) bool {
	for _, event := range span.Events().All() {
		if event.Name() == "exception" {
			return span.Status().Code() == ptrace.StatusCodeUnset
		}
	}
	return false
}
