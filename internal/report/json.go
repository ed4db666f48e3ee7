package report

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"strings"
	"time"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/verdict"
)

// The types of this file are the JSON of the CLI and the API, and what the table and the page show.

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

// QueueName is a ledger.QueueKey.
type QueueName struct {
	System    string `json:"system"`
	Namespace string `json:"namespace"`
	Queue     string `json:"queue"`
	Group     string `json:"group"`
	Class     string `json:"class"`
}

// Label is the queue's name, which some producers do not give.
func (n QueueName) Label() string {
	if n.Queue == "" {
		return "(unnamed)"
	}
	return n.Queue
}

// Qualifiers lists what else tells the queue apart.
func (n QueueName) Qualifiers() []string {
	parts := []string{n.System}
	for _, part := range [...][2]string{{"namespace", n.Namespace}, {"group", n.Group}, {"class", n.Class}} {
		if part[1] != "" {
			parts = append(parts, part[0]+" "+part[1])
		}
	}
	return parts
}

// Describe gives the label and the qualifiers.
func (n QueueName) Describe() string {
	return n.Label() + " (" + strings.Join(n.Qualifiers(), ", ") + ")"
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

// Queue is one queue at a cut.
type Queue struct {
	QueueName
	Accepted     int64            `json:"accepted"`
	Adopted      int64            `json:"adopted"`
	Items        map[string]int64 `json:"items"`
	Settled      map[string]int64 `json:"settled"`
	InGrace      int64            `json:"in_grace"`
	OpenFindings int64            `json:"open_findings"`
	Gaps         []verdict.Reason `json:"gaps"`
	SnapshotAt   time.Time        `json:"snapshot_at,omitzero"`
	Conservation Answer           `json:"conservation"`
	Starvation   Starvation       `json:"starvation"`
}

// Starvation is the starvation verdict with the facts that it rests on.
type Starvation struct {
	Answer
	OldestAge        float64 `json:"oldest_runnable_age_seconds"`
	P95Age           float64 `json:"p95_runnable_age_seconds"`
	DependencyAge    float64 `json:"oldest_dependency_age_seconds"`
	Objective        float64 `json:"objective_seconds"`
	ObjectiveVersion string  `json:"objective_version"`
	OldestWorkID     string  `json:"oldest_work_id"`
	OldestTraceID    string  `json:"oldest_trace_id"`
	OldestAttempts   int     `json:"oldest_attempts"`
	// Slots and Active are null when unknown.
	Slots         *int64    `json:"slots"`
	Active        *int64    `json:"active"`
	LastHeartbeat time.Time `json:"last_heartbeat,omitzero"`
	LastSign      time.Time `json:"last_worker_sign,omitzero"`
	LastProgress  time.Time `json:"last_progress,omitzero"`
}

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

// TraceURL is the address of a trace in the user's backend, with {trace_id} and optionally {span_id} in it.
type TraceURL string

// Check refuses a template that would not give a web link to one trace. An empty one gives no links.
func (t TraceURL) Check(key string) error {
	if t == "" {
		return nil
	}
	u, err := url.Parse(t.link("0", "0"))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || !strings.Contains(string(t), "{trace_id}") {
		return fmt.Errorf("%s is %q: it must be an http or https URL that holds {trace_id}", key, string(t))
	}
	return nil
}

func (t TraceURL) link(traceID, spanID string) string {
	return strings.ReplaceAll(strings.ReplaceAll(string(t), "{trace_id}", traceID), "{span_id}", spanID)
}

// knownTime leaves an unknown time zero, so that JSON omits it.
func knownTime(t evidence.Time) time.Time {
	if t == 0 {
		return time.Time{}
	}
	return t.UTC()
}

func newWork(w ledger.Work, links TraceURL) Work {
	if w.Context.IsZero() {
		return Work{WorkID: w.ID}
	}
	traceID, spanID := hex.EncodeToString(w.Context.Trace[:]), hex.EncodeToString(w.Context.Span[:])
	return Work{w.ID, traceID, spanID, links.link(traceID, spanID)}
}

// NewQueue describes a queue at a cut.
func NewQueue(q *ledger.Queue, at evidence.Time) Queue {
	oldest := newWork(q.Oldest, "")
	view := Queue{
		QueueName: QueueName(q.Key), Accepted: q.Accepted, Adopted: q.Adopted,
		Items: map[string]int64{}, Settled: map[string]int64{},
		InGrace: q.InGrace, OpenFindings: total(q.OpenFindings[:]),
		Gaps: append([]verdict.Reason{}, q.Gaps...), SnapshotAt: knownTime(q.SnapshotAt),
		Conservation: newAnswer(q.Conservation, ConservationWords(q, at)),
		Starvation: Starvation{
			Answer:    newAnswer(q.Starvation, StarvationWords(q, at)),
			OldestAge: q.OldestAge.Seconds(), P95Age: q.P95Age.Seconds(), DependencyAge: q.DependencyAge.Seconds(),
			Objective: q.Objective.Seconds(), ObjectiveVersion: q.ObjectiveVersion,
			OldestWorkID: oldest.WorkID, OldestTraceID: oldest.TraceID, OldestAttempts: q.OldestAttempts,
			LastHeartbeat: knownTime(q.Workers.LastHeartbeat), LastSign: knownTime(q.Workers.LastSign),
			LastProgress: knownTime(q.Workers.LastProgress),
		},
	}
	if q.Workers.SlotsKnown {
		view.Starvation.Slots, view.Starvation.Active = &q.Workers.Slots, &q.Workers.Active
	}
	for state, n := range q.Items {
		view.Items[ledger.State(state).String()] = n
	}
	for ending, n := range q.Settled {
		view.Settled[ledger.Ending(ending).String()] = n
	}
	return view
}

// NewQueues describes queues in the given order.
func NewQueues(queues []*ledger.Queue, at evidence.Time) []Queue {
	views := make([]Queue, len(queues))
	for i, q := range queues {
		views[i] = NewQueue(q, at)
	}
	return views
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
		if !m.Span.IsZero() {
			view.Timeline[i].SpanID = hex.EncodeToString(m.Span[:])
		}
	}
	return view
}

// WriteJSON writes one indented document.
func WriteJSON(w io.Writer, document any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(document)
}
