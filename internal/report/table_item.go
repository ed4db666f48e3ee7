package report

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Explanation lays out each item with its timeline and findings.
func (t *Text) Explanation(e *Explanation) {
	if len(e.Items) == 0 {
		t.Paragraph("", fmt.Sprintf("As of %s, the ledger knows no work with the id or trace id %q.", e.Cut.Format(time.RFC3339), e.Query))
		t.Paragraph("  Next: ", "Give the whole id, as the producer's or the worker's telemetry has it, or the producer's trace id. "+
			"A running Collector forgets ended work after its retention; saved telemetry does not.")
	}
	for i := range e.Items {
		t.item(&e.Items[i], e.Cut)
	}
}

// MomentLayout shows a time to the millisecond.
const MomentLayout = "2006-01-02 15:04:05.000Z"

func (t *Text) item(item *Item, cut time.Time) {
	t.Heading("%s in %s: %s, as of %s", item.Handle(), item.Describe(), item.State, cut.Format(time.RFC3339))
	t.Paragraph("  ", item.Seen)
	t.Paragraph("  Next: ", item.Next)
	t.Gap()
	var rows []Row
	for i, m := range item.Timeline {
		cells := []string{m.At.Format(MomentLayout), "+" + Age(m.At.Sub(item.Timeline[0].At)), m.What}
		if i == 0 {
			cells[1] = " "
		}
		if m.SpanID != "" {
			cells[2] += " (span " + m.SpanID + ")"
		}
		rows = append(rows, Row{Cells: cells})
	}
	t.Table(nil, rows)
	t.Gap()
	t.Paragraph("  Attempts    ", strconv.Itoa(item.Attempts))
	t.Paragraph("  Other ids   ", strings.Join(item.Aliases, ", "))
	if item.TraceID != "" {
		t.Paragraph("  Trace       ", item.TraceID+", span "+item.SpanID)
	}
	t.Paragraph("  Link        ", item.TraceURL)
	if d := item.Dependency; d != nil {
		t.Paragraph("  Waits on    ", d.Kind)
		t.Paragraph("  Owner       ", d.Owner)
		if !d.Deadline.IsZero() {
			t.Paragraph("  Deadline    ", d.Deadline.Format(time.RFC3339))
		}
	}
	for _, f := range item.Findings {
		t.Paragraph("  Finding     ", fmt.Sprintf("%s, %s, %s: %s since %s (%s)",
			f.Name, f.Reason, f.Confidence, f.State, f.ChangedAt.Format(time.RFC3339), f.ID))
	}
}
