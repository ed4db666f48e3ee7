package report

import (
	"encoding/json"
	"io"
	"time"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/verdict"
)

// The types of the json files are the JSON of the CLI and the API, and what the table and the page show.

// Audit is the result of auditing files.
type Audit struct {
	Cut      time.Time `json:"cut"`
	Queues   []Queue   `json:"queues"`
	Findings []Finding `json:"findings"`
	// Warnings tell of input that could not be used.
	Warnings []string `json:"warnings"`
}

// Explanation is what the ledger knows of one work id or trace id.
type Explanation struct {
	Cut   time.Time `json:"cut"`
	Query string    `json:"query"`
	Items []Item    `json:"items"`
}

// Answer is a verdict with its words.
type Answer struct {
	verdict.Verdict
	Seen string `json:"seen"`
	Next string `json:"next"`
}

func newAnswer(v verdict.Verdict, w Words) Answer { return Answer{v, w.Seen, w.Next} }

// Level ranks the answer.
func (a Answer) Level() Level { return VerdictLevel(a.Verdict) }

// knownTime leaves an unknown time zero, so that JSON omits it.
func knownTime(t evidence.Time) time.Time {
	if t == 0 {
		return time.Time{}
	}
	return t.UTC()
}

// NewAudit describes the last cut of an audit and all its findings.
func NewAudit(cut *ledger.Cut, findings []ledger.Finding, warnings []string, links TraceURL) Audit {
	return Audit{cut.At.UTC(), NewQueues(NewPast(cut, findings).WorstFirst(cut), cut.At), NewFindings(findings, links), append([]string{}, warnings...)}
}

// NewExplanation describes the items that a query found.
func NewExplanation(query string, items []ledger.Item, at evidence.Time, links TraceURL) Explanation {
	e := Explanation{Cut: at.UTC(), Query: query, Items: make([]Item, len(items))}
	for i := range items {
		e.Items[i] = newItem(&items[i], links)
	}
	return e
}

// WriteJSON writes one indented document.
func WriteJSON(w io.Writer, document any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(document)
}
