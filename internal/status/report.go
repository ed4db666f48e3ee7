package status

import (
	"bufio"
	"io"

	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/report"
)

// maxReportFindings keeps a report of a mass loss small enough for a browser.
const maxReportFindings = 2000

// Report is an audit as one HTML file that needs no server and no network.
type Report struct {
	Cut *ledger.Cut
	// Findings are shown in this order.
	Findings []ledger.Finding
	History  *History
	Links    report.TraceURL
	Notes    []string
}

// Write writes the document.
func (r *Report) Write(w io.Writer) error {
	past := report.NewPast(r.Cut, r.Findings)
	queues, findings := past.WorstFirst(r.Cut), r.Findings[:min(len(r.Findings), maxReportFindings)]
	summary := newSummary(r.Cut, past)
	summary.Headline = summary.AuditHeadline(r.Cut)
	out := bufio.NewWriter(w)
	err := templates.ExecuteTemplate(out, "page", &view{
		Cut: r.Cut.At.UTC(), Notes: r.Notes, Summary: summary,
		Queues:   newList(newQueueViews(queues, r.Cut.At, r.History, past, false), len(queues), query{}),
		Findings: newList(newFindingViews(findings, r.Cut.At, r.Links, false), len(r.Findings), query{}),
	})
	if err != nil {
		return err
	}
	return out.Flush()
}
