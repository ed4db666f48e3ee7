package profile

import (
	"math"
	"strconv"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

// samplingThreshold returns the top 16 bits of the 56 in a trace state's ot=th, rounded up, or zero.
func samplingThreshold(traceState string) uint16 {
	const maxDigits = 14
	for member := range strings.SplitSeq(traceState, ",") {
		entries, isOpenTelemetry := strings.CutPrefix(strings.TrimSpace(member), "ot=")
		if !isOpenTelemetry {
			continue
		}
		for entry := range strings.SplitSeq(entries, ";") {
			if digits, found := strings.CutPrefix(entry, "th:"); found && len(digits) <= maxDigits {
				if threshold, err := strconv.ParseUint(digits, 16, 64); err == nil {
					threshold <<= 4 * (maxDigits - len(digits))
					return uint16(min((threshold+1<<40-1)>>40, math.MaxUint16))
				}
			}
		}
	}
	return 0
}

// sampledApart reports whether a linked span's export was decided apart from this span's, and not always
// in favour. Some encoders write no trace flags, or none on links, so a clear bit alone shows nothing.
func sampledApart(span ptrace.Span, link ptrace.SpanLink) bool {
	if span.Flags()&flagSampled != 0 && link.Flags()&(flagKnowsRemote|flagSampled) == flagKnowsRemote {
		return true
	}
	state := link.TraceState().AsRaw()
	return state != "" && link.TraceID() != span.TraceID() && samplingThreshold(state) > 0
}
