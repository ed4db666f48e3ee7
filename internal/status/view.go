package status

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"net/url"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/report"
)

var (
	//go:embed assets/*.html
	templateFiles embed.FS
	//go:embed assets/page.css
	style string
	//go:embed assets/page.js
	script string
)

// contentPolicy lets the page's own style and script run, and nothing else.
var contentPolicy = "default-src 'none'; style-src " + hashSource(style) + "; script-src " + hashSource(script) +
	"; img-src data:; connect-src 'self'; form-action 'self'; base-uri 'none'"

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"style":   func() template.CSS { return template.CSS(style) },
	"script":  func() template.JS { return template.JS(script) },
	"policy":  func() string { return contentPolicy },
	"choices": func(key string) []string { return choices[key] },
	"text":    report.Printable,
	"title":   report.Title,
	"count":   report.Count,
	"age":     report.Age,
	"since":   func(later, earlier time.Time) string { return report.Age(max(later.Sub(earlier), 0)) },
	"ago": func(now, then time.Time) string {
		return report.Age(max(now.Sub(then), 0).Truncate(time.Second)) + " ago"
	},
	"clock":  func(t time.Time) string { return t.Format(time.DateTime) + " UTC" },
	"moment": func(t time.Time) string { return t.Format(report.MomentLayout) },
	"number": func(n any) string { return message.NewPrinter(language.English).Sprint(n) },
	"spaced": func(name string) string { return strings.ReplaceAll(name, "_", " ") },
	"keyQuery": func(name report.QueueName) template.URL {
		values := url.Values{}
		for i, part := range keyParts((*ledger.QueueKey)(&name)) {
			values.Set(keyParameters[i], part)
		}
		return template.URL(values.Encode())
	},
}).ParseFS(templateFiles, "assets/*.html"))

// view is what every template is given. A part that is nil is not shown.
type view struct {
	// Live is false in a report, which has no server to link to.
	Live  bool
	Tab   string
	Query query
	Cut   time.Time
	Lag   time.Duration
	// Problem replaces the views.
	Problem string
	Notes   []string

	Summary  *summary
	Queues   *list[queueView]
	Findings *list[findingView]
	Work     *list[itemView]
}

type summary struct {
	report.Levels
	Headline           string
	All, Undecided, OK int64
}

func newSummary(cut *ledger.Cut, past report.Past) *summary {
	levels := past.CountLevels(cut)
	return &summary{levels, levels.Headline(), int64(len(cut.Queues)), levels[report.LevelUndecided], levels[report.LevelOK]}
}

// list is some rows out of Total, with links to the rows around them.
type list[T any] struct {
	Rows           []T
	First, Last    int
	Total          int
	Previous, Next string
}

func newList[T any](rows []T, total int, q query) *list[T] {
	l := &list[T]{Rows: rows, First: q.offset + 1, Last: q.offset + len(rows), Total: total}
	if q.offset > 0 {
		l.Previous = q.With("offset", strconv.Itoa(max(q.offset-q.limit, 0)))
	}
	if l.Last < total {
		l.Next = q.With("offset", strconv.Itoa(l.Last))
	}
	return l
}

type queueView struct {
	report.Queue
	Live, Unfolded bool
	Level          report.Level
	Past           string
	Open           int64
	Cut            time.Time
	Cause          report.Words
	Oldest         report.Work
	Shares         []share
	Chart          chart
}

// maxUnfolded keeps a mass incident readable: further queues show one line each until they are opened.
const maxUnfolded = 5

func newQueueViews(queues []*ledger.Queue, at evidence.Time, history *History, past report.Past, live bool) []queueView {
	views := make([]queueView, len(queues))
	for i, q := range queues {
		v := queueView{
			Queue: report.NewQueue(q, at), Live: live, Level: past.Level(q), Past: past.Note(q),
			Cut: at.UTC(), Cause: report.StarvationCause(q), Shares: newShares(q), Chart: newChart(history.upTo(q, at), q.Objective),
		}
		v.Unfolded = len(queues) == 1 || i < maxUnfolded && v.Level >= report.LevelSuspected
		v.Oldest = report.Work{WorkID: v.Starvation.OldestWorkID, TraceID: v.Starvation.OldestTraceID}
		for _, n := range q.Items {
			v.Open += n
		}
		views[i] = v
	}
	return views
}

type findingView struct {
	report.Finding
	Live bool
	Cut  time.Time
}

func newFindingViews(findings []ledger.Finding, at evidence.Time, links report.TraceURL, live bool) []findingView {
	var views []findingView
	for _, f := range report.NewFindings(findings, links) {
		views = append(views, findingView{f, live, at.UTC()})
	}
	return views
}

type itemView struct {
	report.Item
	Live bool
}

// Tone is the item's class on the page. Only work that ended well is green: open work may be starving.
func (v itemView) Tone() string {
	switch {
	case v.Level() != report.LevelOK:
		return v.Level().String()
	case v.Open:
		return "open"
	case v.State == ledger.EndCompleted.String():
		return report.LevelOK.String()
	}
	return "closed"
}

func newItemViews(items []ledger.Item, at evidence.Time, links report.TraceURL, live bool) []itemView {
	var views []itemView
	for _, item := range report.NewExplanation("", items, at, links).Items {
		views = append(views, itemView{item, live})
	}
	return views
}
