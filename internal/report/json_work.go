package report

import (
	"encoding/hex"
	"time"

	"github.com/workledger/workledger/internal/ledger"
)

// Work identifies an item. Each part is empty where it is unknown.
type Work struct {
	WorkID   string `json:"work_id"`
	TraceID  string `json:"trace_id"`
	SpanID   string `json:"span_id"`
	TraceURL string `json:"trace_url,omitempty"`
}

// Handle is what to search for to find the work: its id, or else its trace id.
func (w Work) Handle() string {
	if w.WorkID == "" {
		return w.TraceID
	}
	return w.WorkID
}

// Finding is an accusation about one item.
type Finding struct {
	ID    string              `json:"id"`
	State ledger.FindingState `json:"state"`
	Answer
	QueueName
	Work
	Attempts   int       `json:"attempts"`
	AcceptedAt time.Time `json:"accepted_at,omitzero"`
	EvidenceAt time.Time `json:"evidence_at,omitzero"`
	OpenedAt   time.Time `json:"opened_at,omitzero"`
	ChangedAt  time.Time `json:"changed_at,omitzero"`
}

// Open reports whether the finding still stands.
func (f Finding) Open() bool { return f.State == ledger.FindingOpen }

// Item is one queue's account of one piece of work.
type Item struct {
	QueueName
	Work
	Aliases    []string    `json:"aliases"`
	State      string      `json:"state"`
	Open       bool        `json:"open"`
	Attempts   int         `json:"attempts"`
	Seen       string      `json:"seen"`
	Next       string      `json:"next"`
	Dependency *Dependency `json:"dependency,omitempty"`
	Timeline   []Moment    `json:"timeline"`
	Findings   []Finding   `json:"findings"`
}

// Level is that of the item's worst open finding.
func (i Item) Level() (level Level) {
	for _, f := range i.Findings {
		if f.Open() {
			level = max(level, f.Level())
		}
	}
	return level
}

// Dependency is what blocked work waits for.
type Dependency struct {
	Kind     string    `json:"kind"`
	Owner    string    `json:"owner"`
	Deadline time.Time `json:"deadline,omitzero"`
}

// Moment is one point of an item's timeline.
type Moment struct {
	At     time.Time `json:"at"`
	What   string    `json:"what"`
	SpanID string    `json:"span_id,omitempty"`
}

func newWork(w ledger.Work, links TraceURL) Work {
	if w.Context.IsZero() {
		return Work{WorkID: w.ID}
	}
	traceID, spanID := hex.EncodeToString(w.Context.Trace[:]), hex.EncodeToString(w.Context.Span[:])
	return Work{w.ID, traceID, spanID, links.link(traceID, spanID)}
}

// NewFindings describes findings in the given order.
func NewFindings(findings []ledger.Finding, links TraceURL) []Finding {
	views := make([]Finding, len(findings))
	for i := range findings {
		f := &findings[i]
		views[i] = Finding{
			ID: f.ID, State: f.State, Answer: newAnswer(f.Verdict, FindingWords(f)),
			QueueName: QueueName(f.Queue), Work: newWork(f.Work, links), Attempts: f.Attempts,
			AcceptedAt: knownTime(f.AcceptedAt), EvidenceAt: knownTime(f.EvidenceAt),
			OpenedAt: knownTime(f.OpenedAt), ChangedAt: knownTime(f.ChangedAt),
		}
	}
	return views
}

func newItem(item *ledger.Item, links TraceURL) Item {
	words := ItemWords(item)
	view := Item{
		QueueName: QueueName(item.Queue), Work: newWork(item.Work, links), Aliases: append([]string{}, item.Aliases...),
		State: item.State, Open: item.Open, Attempts: item.Attempts, Seen: words.Seen, Next: words.Next,
		Timeline: make([]Moment, len(item.Timeline)), Findings: NewFindings(item.Findings, links),
	}
	if d := item.Dependency; d != nil {
		view.Dependency = &Dependency{d.Kind, d.Owner, knownTime(d.Deadline)}
	}
	for i, m := range item.Timeline {
		view.Timeline[i] = Moment{At: m.At.UTC(), What: m.What}
		if m.Span != [8]byte{} {
			view.Timeline[i].SpanID = hex.EncodeToString(m.Span[:])
		}
	}
	return view
}
