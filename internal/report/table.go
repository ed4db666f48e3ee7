package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/verdict"
)

// maxExplainedQueues keeps the words of a mass incident from burying its findings.
const maxExplainedQueues = 5

var levelMarks = [NumLevels]string{"ok", "?", "!", "!!"}

// Audit lays out the last cut of an audit and its findings, with at most limit rows in each table.
func (t *Text) Audit(cut *ledger.Cut, findings []ledger.Finding, limit int) {
	past := NewPast(cut, findings)
	t.Heading("%s, as of %s", past.CountLevels(cut).Headline(), clock(cut.At))
	t.Gap()
	queues := past.WorstFirst(cut)
	t.queueTable(queues[:min(len(queues), limit)], past)
	t.omitted(len(queues)-limit, "queue")
	for _, q := range queues[:min(len(queues), limit, maxExplainedQueues)] {
		if past.Level(q) != LevelOK {
			t.Heading("%s", QueueName(q.Key).Describe())
			// A gap that decides both verdicts is told once.
			if q.Conservation.Reason != q.Starvation.Reason {
				t.answer(q.Conservation, ConservationWords(q, cut.At))
			}
			t.answer(q.Starvation, StarvationWords(q, cut.At))
			t.Paragraph("  ", past.Note(q))
		}
	}
	t.findingTable(findings, limit)
	if note := GraceNote(cut); note != "" {
		t.Gap()
		t.Paragraph("Note: ", note)
	}
}

func (t *Text) omitted(n int, noun string) {
	if n > 0 {
		t.Paragraph("  ", fmt.Sprintf("... and %s. --limit 0 shows all.", Count(int64(n), "more "+noun)))
	}
}

func (t *Text) queueTable(queues []*ledger.Queue, past Past) {
	rows := make([]Row, len(queues))
	for i, q := range queues {
		oldest := ""
		if q.OldestAge > 0 {
			oldest = Age(q.OldestAge)
		}
		rows[i] = Row{past.Level(q), []string{
			levelMarks[past.Level(q)], QueueName(q.Key).Describe(), verdictCell(q.Conservation), verdictCell(q.Starvation),
			strconv.FormatInt(q.Accepted, 10), strconv.FormatInt(total(q.Settled[:]), 10), strconv.FormatInt(total(q.Items[:]), 10), oldest,
		}}
	}
	t.Table([]string{" ", "QUEUE", "CONSERVATION", "STARVATION", "ACCEPTED", "ENDED", "OPEN", "OLDEST"}, rows)
}

func verdictCell(v verdict.Verdict) string {
	if v.Confidence == verdict.Suspected && !v.Name.Undecided() {
		return string(v.Name) + " (suspected)"
	}
	return string(v.Name)
}

func (t *Text) answer(v verdict.Verdict, w Words) {
	if VerdictLevel(v) != LevelOK {
		t.Paragraph("  ", fmt.Sprintf("%s, %s: %s", v.Name, v.Reason, w.Seen))
		t.Paragraph("    Next: ", w.Next)
	}
}

// findingTable lists open and expired findings. Resolved ones call for nothing, and are only counted.
func (t *Text) findingTable(findings []ledger.Finding, limit int) {
	standing := slices.DeleteFunc(slices.Clone(findings), func(f ledger.Finding) bool { return f.State == ledger.FindingResolved })
	if len(standing) > 0 {
		t.Heading("%s", Count(int64(len(standing)), "finding"))
		var rows []Row
		for _, f := range NewFindings(standing[:min(len(standing), limit)], "") {
			name := verdictCell(f.Verdict)
			if !f.Open() {
				name += ", " + string(f.State)
			}
			rows = append(rows, Row{f.Level(), []string{name, string(f.Reason), f.Describe(), f.WorkID, f.TraceID, f.SpanID}})
		}
		t.Table([]string{"VERDICT", "REASON", "QUEUE", "WORK ID", "TRACE ID", "SPAN ID"}, rows)
		t.omitted(len(standing)-limit, "finding")
		t.Paragraph("  ", "For one item's timeline: workledger explain ID FILE...")
	}
	if resolved := len(findings) - len(standing); resolved > 0 {
		t.Gap()
		t.Paragraph("Note: ", fmt.Sprintf("Later evidence resolved %s, which --format json lists.", Count(int64(resolved), "finding")))
	}
}

// Explanation lays out each item with its timeline and findings.
func (t *Text) Explanation(e *Explanation) {
	if len(e.Items) == 0 {
		t.Paragraph("", fmt.Sprintf("As of %s, the ledger knows no work with the id or trace id %q.", e.Cut.Format(time.RFC3339), e.Query))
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
	}
	for _, f := range item.Findings {
		t.Paragraph("  Finding     ", fmt.Sprintf("%s, %s, %s: %s since %s (%s)",
			f.Name, f.Reason, f.Confidence, f.State, f.ChangedAt.Format(time.RFC3339), f.ID))
	}
}
