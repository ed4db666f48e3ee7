package profile_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/profile"
)

const maxIDBytes = 64

var (
	noon    = time.Date(2026, 7, 27, 12, 0, 0, 0, time.UTC)
	tooLong = strings.Repeat("x", maxIDBytes+1)
)

type attrs = map[string]any

// Flags of spans and links.
const (
	local  = 0x101
	remote = 0x301
)

const (
	internal = ptrace.SpanKindInternal
	client   = ptrace.SpanKindClient
	producer = ptrace.SpanKindProducer
	consumer = ptrace.SpanKindConsumer
)

// span describes one. Its own span id is 0xee; others are named by one byte.
type span struct {
	scope, version, name string
	kind                 ptrace.SpanKind
	attrs                attrs
	parent               byte
	flags                uint32
	state                string
	// failure is the message of an error status.
	failure string
	links   []link
	dropped uint32
	// events are names, or "exception=MESSAGE".
	events []string
}

type link struct {
	to    byte
	flags uint32
	state string
	attrs attrs
}

func (s span) appendTo(t testing.TB, spans ptrace.SpanSlice) {
	out := spans.AppendEmpty()
	out.SetName(s.name)
	out.SetKind(s.kind)
	out.SetTraceID(pcommon.TraceID{1})
	out.SetSpanID(pcommon.SpanID{0xee})
	out.SetParentSpanID(pcommon.SpanID{s.parent})
	out.SetFlags(s.flags)
	out.TraceState().FromRaw(s.state)
	out.SetStartTimestamp(pcommon.NewTimestampFromTime(noon.Add(-time.Second)))
	out.SetEndTimestamp(pcommon.NewTimestampFromTime(noon))
	out.SetDroppedLinksCount(s.dropped)
	// In a fixed order, as an SDK writes them.
	for _, name := range slices.Sorted(maps.Keys(s.attrs)) {
		require.NoError(t, out.Attributes().PutEmpty(name).FromRaw(s.attrs[name]))
	}
	if s.failure != "" {
		out.Status().SetCode(ptrace.StatusCodeError)
		out.Status().SetMessage(s.failure)
	}
	for _, l := range s.links {
		to := out.Links().AppendEmpty()
		to.SetTraceID(pcommon.TraceID{l.to, l.to})
		to.SetSpanID(pcommon.SpanID{l.to})
		to.SetFlags(l.flags)
		to.TraceState().FromRaw(l.state)
		require.NoError(t, to.Attributes().FromRaw(l.attrs))
	}
	for _, text := range s.events {
		name, message, _ := strings.Cut(text, "=")
		event := out.Events().AppendEmpty()
		event.SetName(name)
		event.SetTimestamp(pcommon.NewTimestampFromTime(noon.Add(-time.Minute)))
		event.Attributes().PutStr("exception.message", message)
	}
}

// traces holds spans of the service "billing".
func traces(t testing.TB, spans ...span) ptrace.Traces {
	td := ptrace.NewTraces()
	resource := td.ResourceSpans().AppendEmpty()
	resource.Resource().Attributes().PutStr("service.name", "billing")
	var scope ptrace.ScopeSpans
	for i, s := range spans {
		if i == 0 || s.scope != spans[i-1].scope {
			scope = resource.ScopeSpans().AppendEmpty()
			scope.Scope().SetName(s.scope)
			scope.Scope().SetVersion(s.version)
		}
		s.appendTo(t, scope.Spans())
	}
	return td
}

func newReader(t testing.TB, userYAML string) *profile.Reader {
	configs, err := profile.Parse([]byte(userYAML))
	require.NoError(t, err)
	set, err := profile.NewSet(configs, maxIDBytes, componenttest.NewNopTelemetrySettings())
	require.NoError(t, err)
	return set.NewReader()
}

// collected keeps copies of observations.
type collected []evidence.Observation

func (c *collected) Add(o *evidence.Observation) {
	kept := *o
	if o.Details != nil {
		kept.Details = new(*o.Details)
		kept.Details.Aliases = slices.Clone(o.Details.Aliases)
	}
	if d := o.Detail().Dependency; d != nil {
		kept.Details.Dependency = new(*d)
	}
	*c = append(*c, kept)
}

func (c collected) String() string {
	var lines []string
	for i := range c {
		lines = append(lines, describe(&c[i]))
	}
	return strings.Join(lines, "; ")
}

var (
	kindWords = map[evidence.Kind]string{
		evidence.Accepted: "accepted", evidence.Blocked: "blocked", evidence.Queued: "queued", evidence.Leased: "leased",
		evidence.Settled: "settled", evidence.Processed: "processed", evidence.Sign: "sign", evidence.Heartbeat: "heartbeat",
		evidence.Depth: "depth", evidence.SnapshotPage: "page",
	}
	outcomeWords = map[evidence.Outcome]string{
		evidence.Completed: "completed", evidence.Cancelled: "cancelled", evidence.DeadLettered: "dead_lettered",
		evidence.Delivered: "delivered", evidence.Retry: "retry", evidence.Refused: "refused", evidence.Unknown: "unknown",
	}
	flagWords = []struct {
		flag evidence.Flags
		word string
	}{
		{evidence.CreateOnly, "create"}, {evidence.Renewal, "renewal"}, {evidence.Poll, "poll"},
		{evidence.Verified, "verified"}, {evidence.Deferred, "deferred"}, {evidence.ProducerUnsampled, "unsampled"},
		{evidence.LinksDropped, "links_dropped"},
	}
)

// describe gives "kind outcome system/destination" and whatever else is set. Times are relative to noon.
func describe(o *evidence.Observation) string {
	words := []string{kindWords[o.Kind], outcomeWords[o.Outcome], o.Source.System + "/" + o.Source.Destination}
	add := func(name string, set bool, value any) {
		if set {
			words = append(words, fmt.Sprint(name, "=", value))
		}
	}
	text := func(name, value string) { add(name, value != "", value) }
	at := func(name string, t evidence.Time) { add(name, t != 0, t.UTC().Sub(noon)) }
	text("queue", o.Source.Queue)
	text("group", o.Source.Group)
	text("namespace", o.Source.Namespace)
	text("class", o.Source.Class)
	text("key", o.Source.Key)
	text("partition", o.Source.Partition)
	text("worker", o.Source.Worker)
	text("id", o.ID.String())
	add("aliases", len(o.Detail().Aliases) > 0, o.Detail().Aliases)
	add("link", !o.Link.IsZero(), o.Link.Span.Bytes()[0])
	add("count", o.Detail().Count != 0, o.Detail().Count)
	add("offset", o.Detail().Offset != 0, o.Detail().Offset-1)
	add("attempt", o.Attempt != 0, o.Attempt)
	add("slots", o.Detail().Slots != 0, o.Detail().Slots-1)
	add("active", o.Detail().Active != 0, o.Detail().Active-1)
	at("enqueued", o.Detail().EnqueuedAt)
	at("eligible", o.Detail().EligibleAt)
	at("expires", o.Detail().LeaseExpiresAt)
	if d := o.Detail().Dependency; d != nil {
		add("waits", true, d.Kind+"@"+d.Owner)
		at("deadline", d.Deadline)
	}
	for _, f := range flagWords {
		if o.Flags.Has(f.flag) {
			words = append(words, f.word)
		}
	}
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
}

// reading is a span and the observations that it must give, parted by "; ".
type reading struct {
	about string
	span  span
	want  string
}

// checkReadings uses one reader, so that whatever a span left behind would spoil a later one.
func checkReadings(t *testing.T, userYAML string, readings []reading) {
	reader := newReader(t, userYAML)
	for _, r := range readings {
		t.Run(r.about, func(t *testing.T) {
			td := traces(t, r.span)
			td.MarkReadOnly()
			var got collected
			stats := reader.Traces(td, &got)
			require.Equal(t, r.want, got.String())
			require.Equal(t, profile.Stats{Items: 1, Observations: int64(len(got))}, stats)
		})
	}
}

// with returns base and further keys and values.
func with(base attrs, pairs ...any) attrs {
	merged := attrs{}
	maps.Copy(merged, base)
	for i := 0; i < len(pairs); i += 2 {
		merged[pairs[i].(string)] = pairs[i+1]
	}
	return merged
}
