package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/verdict"
)

// maxExplainedQueues keeps the words of a mass incident from burying its findings.
const maxExplainedQueues = 5

var levelMarks = [NumLevels]string{"ok", "?", "!", "!!"}

// AuditTable is an audit as a terminal shows it.
type AuditTable struct {
	Cut      *ledger.Cut
	Findings []ledger.Finding
	// Limit is the most rows in each table.
	Limit int
	// Explain gives the command that shows the timeline of the work with an id.
	Explain func(id string) string
	// Grace is the GraceNote.
	Grace string
}

// LayOut writes the queues, the words for those in trouble, and last, nearest to the prompt, the findings.
func (a *AuditTable) LayOut(t *Text) {
	past := NewPast(a.Cut, a.Findings)
	t.Heading("%s, as of %s", past.CountLevels(a.Cut).AuditHeadline(a.Cut), clock(a.Cut.At))
	t.Gap()
	all := past.WorstFirst(a.Cut)
	queues := all[:min(len(all), a.Limit)]
	t.queueTable(queues, past)
	t.omitted(len(all)-a.Limit, "queue")
	a.explainQueues(t, queues[:min(len(queues), maxExplainedQueues)], past)
	a.findingTable(t)
	if a.Grace != "" {
		t.Gap()
		t.Paragraph("Note: ", a.Grace)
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

// explainQueues gives each queue's worse verdict first, and each next check once.
func (a *AuditTable) explainQueues(t *Text, queues []*ledger.Queue, past Past) {
	told := map[string]bool{}
	for _, q := range queues {
		if past.Level(q) == LevelOK {
			continue
		}
		t.Heading("%s", QueueName(q.Key).Describe())
		for _, answer := range tellingAnswers(NewQueue(q, a.Cut.At)) {
			t.Paragraph("  ", fmt.Sprintf("%s, %s: %s", answer.Name, answer.Reason, answer.Seen))
			if told[answer.Next] {
				answer.Next = "As above for " + string(answer.Reason) + "."
			}
			t.Paragraph("    Next: ", answer.Next)
			told[answer.Next] = true
		}
		t.Paragraph("  ", past.Note(q))
	}
}

// tellingAnswers leaves out a verdict that is fine, or that only repeats the other.
func tellingAnswers(q Queue) []Answer {
	answers := []Answer{q.Conservation, q.Starvation.Answer}
	switch {
	case q.Conservation.Reason == q.Starvation.Reason:
		answers = answers[1:]
	case q.Conservation.Reason == verdict.Overtaken && q.Starvation.Reason == verdict.OvertakenWork:
		answers = answers[:1]
	case q.Starvation.Level() > q.Conservation.Level():
		slices.Reverse(answers)
	}
	return slices.DeleteFunc(answers, func(a Answer) bool { return a.Level() == LevelOK })
}

// findingTable lists open and expired findings. Resolved ones call for nothing, and are only counted.
func (a *AuditTable) findingTable(t *Text) {
	standing := slices.DeleteFunc(slices.Clone(a.Findings), func(f ledger.Finding) bool { return f.State == ledger.FindingResolved })
	if len(standing) > 0 {
		t.Heading("%s: %s", Count(int64(len(standing)), "finding"), countByVerdict(standing))
		shown := NewFindings(standing[:min(len(standing), a.Limit)], "")
		t.Table(findingRows(shown))
		t.omitted(len(standing)-a.Limit, "finding")
		t.Heading("For the timeline of one item")
		t.Verbatim("  " + a.Explain(shown[0].Handle()))
	}
	if resolved := len(a.Findings) - len(standing); resolved > 0 {
		t.Gap()
		t.Paragraph("Note: ", fmt.Sprintf("Later evidence resolved %s, which --format json lists.", Count(int64(resolved), "finding")))
	}
}

func countByVerdict(findings []ledger.Finding) string {
	var names []verdict.Name
	counts := map[verdict.Name]int{}
	for i := range findings {
		name := findings[i].Verdict.Name
		if counts[name]++; counts[name] == 1 {
			names = append(names, name)
		}
	}
	parts := make([]string, len(names))
	for i, name := range names {
		parts[i] = fmt.Sprint(counts[name], " ", name)
	}
	return strings.Join(parts, ", ")
}

// findingRows gives the span id only where no work id tells the items of one trace apart.
func findingRows(findings []Finding) (header []string, rows []Row) {
	header = []string{"WORK ID", "VERDICT", "REASON", "QUEUE", "TRACE ID", "SPAN ID"}
	if !slices.ContainsFunc(findings, func(f Finding) bool { return f.WorkID == "" }) {
		header = header[:len(header)-1]
	}
	for _, f := range findings {
		name := verdictCell(f.Verdict)
		if !f.Open() {
			name += ", " + string(f.State)
		}
		cells := []string{f.WorkID, name, string(f.Reason), f.Describe(), f.TraceID, f.SpanID}
		rows = append(rows, Row{f.Level(), cells[:len(header)]})
	}
	return header, rows
}
