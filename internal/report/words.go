package report

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/ledger"
)

// Words is a verdict or a finding in plain sentences.
type Words struct {
	// Seen says what the evidence shows.
	Seen string `json:"seen"`
	// Next is the next check to make. It is empty where there is nothing to do.
	Next string `json:"next"`
}

// String joins both parts, as for the body of a log.
func (w Words) String() string {
	if w.Next == "" {
		return w.Seen
	}
	return w.Seen + " Next: " + w.Next
}

// WorkName names an item by its id or, where it has none, by its creation context.
func WorkName(w ledger.Work) string {
	switch {
	case w.ID != "":
		return w.ID
	case w.Context.IsZero():
		return "(unnamed)"
	}
	return fmt.Sprintf("trace %x span %x", w.Context.Trace, w.Context.Span)
}

// subject names an item inside a sentence.
func subject(w ledger.Work) string {
	switch {
	case w == ledger.Work{}:
		return "without an id"
	case w.ID == "":
		return "of " + WorkName(w)
	}
	return strconv.Quote(w.ID)
}

// Age spells a duration in its two largest units, such as 45s, 14m 3s or 2d 1h.
func Age(d time.Duration) string {
	const day = 24 * time.Hour
	pair := func(large, small time.Duration, largeUnit, smallUnit string) string {
		if rest := d % large / small; rest != 0 {
			return fmt.Sprintf("%d%s %d%s", d/large, largeUnit, rest, smallUnit)
		}
		return fmt.Sprintf("%d%s", d/large, largeUnit)
	}
	switch {
	case d >= day:
		return pair(day, time.Hour, "d", "h")
	case d >= time.Hour:
		return pair(time.Hour, time.Minute, "h", "m")
	case d >= time.Minute:
		return pair(time.Minute, time.Second, "m", "s")
	case d >= time.Second:
		return d.Truncate(time.Second).String()
	}
	return d.Truncate(time.Millisecond).String()
}

// Count spells a number of things, as in "1 item" and "3 items".
func Count(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func clock(t evidence.Time) string { return t.UTC().Format(time.RFC3339) }

// atClock is " at TIME", or nothing for an unknown time.
func atClock(t evidence.Time) string {
	if t == 0 {
		return ""
	}
	return " at " + clock(t)
}

// sentences joins the parts that are not empty.
func sentences(parts ...string) string {
	var text strings.Builder
	for _, part := range parts {
		if part != "" && text.Len() > 0 {
			text.WriteByte(' ')
		}
		text.WriteString(part)
	}
	return text.String()
}
