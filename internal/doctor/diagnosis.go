package doctor

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/workledger/workledger/internal/profile"
	"github.com/workledger/workledger/internal/report"
	"github.com/workledger/workledger/internal/verdict"
)

// Diagnosis is the result of an exam.
type Diagnosis struct {
	Spans     Tally       `json:"spans"`
	Logs      Tally       `json:"log_records"`
	Metrics   Tally       `json:"metric_points"`
	Matched   []Matched   `json:"matched"`
	Unmatched []Unmatched `json:"unmatched"`
	Systems   []System    `json:"systems"`
	// Change is set when there is no system to give one for.
	Change string `json:"change,omitempty"`
}

// Tally counts one signal.
type Tally struct {
	Read         int64 `json:"read"`
	Observations int64 `json:"observations"`
	Malformed    int64 `json:"malformed"`
}

func newTally(s profile.Stats) Tally { return Tally{s.Items, s.Observations, s.Malformed} }

// Matched is the spans that one rule read.
type Matched struct {
	Profile   string `json:"profile"`
	Rule      string `json:"rule"`
	Operation string `json:"operation"`
	Spans     int64  `json:"spans"`
}

// Unmatched is the messaging-like spans of one scope and kind that no rule read.
type Unmatched struct {
	Scope string `json:"scope"`
	Kind  string `json:"kind"`
	Spans int64  `json:"spans"`
	// Names holds a few span names, and Attributes some keys, never their values.
	Names      []string `json:"names"`
	Attributes []string `json:"attributes"`
}

// System is the diagnosis of one messaging system.
type System struct {
	Name string `json:"system"`
	// Queues holds the first few names.
	Queues []string `json:"queues"`
	// Sends and Deliveries count observations, of which one message may have several.
	Sends      int64  `json:"sends"`
	Deliveries int64  `json:"deliveries"`
	Anonymous  int64  `json:"anonymous_deliveries"`
	Snapshots  bool   `json:"snapshots"`
	Joins      []Join `json:"joins"`
	// JoinsBy is the join that does the most, or empty if none finds a send.
	JoinsBy  string    `json:"joins_by"`
	Verdicts []Support `json:"verdicts"`
	// Change is the one that would unlock the most, and Advice what the profiles say of their libraries.
	Change string   `json:"change"`
	Advice []string `json:"advice"`
}

// Join says of the distinct ids, links or parents on deliveries how many were found on a send.
type Join struct {
	By        string `json:"by"`
	Delivered int64  `json:"delivered"`
	Found     int64  `json:"found"`
	// Estimated says that both counts come from a sample.
	Estimated bool `json:"estimated"`
}

func (j Join) share() float64 { return float64(j.Found) / float64(max(j.Delivered, 1)) }

// weight favours a join that finds many sends and misses few.
func (j Join) weight() float64 { return float64(j.Found) * j.share() }

// Support says how sure the telemetry lets the ledger be of one verdict.
type Support struct {
	Verdict verdict.Name `json:"verdict"`
	// AtBest is confirmed, suspected or no.
	AtBest verdict.Confidence `json:"at_best"`
	// Why says what it rests on, or what it lacks.
	Why string `json:"why"`
}

const unsupported verdict.Confidence = "no"

// Auditable reports whether some system's telemetry supports some verdict.
func (d *Diagnosis) Auditable() bool {
	return slices.ContainsFunc(d.Systems, func(s System) bool {
		return slices.ContainsFunc(s.Verdicts, func(v Support) bool { return v.AtBest != unsupported })
	})
}

// LayOut writes the diagnosis for a terminal.
func (d *Diagnosis) LayOut(t *report.Text) {
	t.Heading("Read %s, %s and %s", report.Count(d.Spans.Read, "span"), report.Count(d.Logs.Read, "log record"), report.Count(d.Metrics.Read, "metric point"))
	t.Paragraph("  ", fmt.Sprintf("Observations: %d from spans, %d from work.* events, %d from metrics.",
		d.Spans.Observations, d.Logs.Observations, d.Metrics.Observations))
	if n := d.Spans.Malformed + d.Logs.Malformed + d.Metrics.Malformed; n > 0 {
		t.Paragraph("  ", fmt.Sprintf("Something could not be used in %d of them, such as an id that is absent or too long, or a time that is no time.", n))
	}
	if len(d.Matched) > 0 {
		t.Heading("Spans that a profile matched")
		var rows []report.Row
		for _, m := range d.Matched {
			rows = append(rows, report.Row{Cells: []string{m.Profile, m.Rule, m.Operation, strconv.FormatInt(m.Spans, 10)}})
		}
		t.Table([]string{"PROFILE", "RULE", "READ AS", "SPANS"}, rows)
	}
	if len(d.Unmatched) > 0 {
		t.Heading("Messaging-like spans that no profile matched")
	}
	for _, u := range d.Unmatched {
		t.Paragraph("  ", fmt.Sprintf("%s of kind %s from the scope %q", report.Count(u.Spans, "span"), u.Kind, u.Scope))
		t.Paragraph("    named       ", strings.Join(u.Names, ", "))
		t.Paragraph("    attributes  ", strings.Join(u.Attributes, ", "))
	}
	for i := range d.Systems {
		d.Systems[i].layOut(t)
	}
	if d.Change != "" {
		t.Heading("Nothing here can be audited")
		t.Paragraph("  ", d.Change)
	}
}

var supportLevels = map[verdict.Confidence]report.Level{unsupported: report.LevelUndecided}

func (s *System) layOut(t *report.Text) {
	evidence := fmt.Sprintf("%s of sending, %d of delivery", report.Count(s.Sends, "observation"), s.Deliveries)
	if s.Snapshots {
		evidence += ", and snapshots"
	}
	switch {
	case s.JoinsBy != "":
		t.Heading("%s: deliveries join their sends by %s", s.Name, s.JoinsBy)
	case s.Snapshots && s.Deliveries == 0:
		t.Heading("%s: snapshots follow the work", s.Name)
	default:
		t.Heading("%s: no delivery joins a send", s.Name)
	}
	t.Paragraph("  Queues     ", strings.Join(s.Queues, ", "))
	t.Paragraph("  Evidence   ", evidence)
	for _, j := range s.Joins {
		text := fmt.Sprintf("%d of %s on deliveries found on a send (%.0f%%)", j.Found, report.Count(j.Delivered, j.By), 100*j.share())
		if j.Found == 0 && s.JoinsBy != "" {
			text += ", which the join by " + s.JoinsBy + " makes up for"
		} else if j.Estimated {
			text += ", estimated from a sample"
		}
		t.Paragraph(fmt.Sprintf("  By %-8s", j.By), text)
	}
	if s.Anonymous > 0 {
		t.Paragraph("  No join    ", fmt.Sprintf("%d with no id, link or parent", s.Anonymous))
	}
	t.Heading("%s: verdicts that this telemetry can support", s.Name)
	var rows []report.Row
	for _, v := range s.Verdicts {
		rows = append(rows, report.Row{Level: supportLevels[v.AtBest], Cells: []string{string(v.Verdict), string(v.AtBest), v.Why}})
	}
	t.Table([]string{"VERDICT", "AT BEST", "WHAT IT RESTS ON, OR NEEDS"}, rows)
	t.Heading("%s: the one change that would unlock the most", s.Name)
	t.Paragraph("  ", s.Change)
	for _, advice := range s.Advice {
		t.Gap()
		t.Paragraph("  ", "For this library, if not yet done: "+strings.TrimSpace(advice))
	}
}
