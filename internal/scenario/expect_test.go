package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// expectation is what must hold at one or more cuts. What it leaves out is not checked, except findings.
type expectation struct {
	At string
	// LiveAt is the processor's cut, where it waits for evidence that an audit knows will not come.
	LiveAt    string `yaml:"live_at"`
	Only      string
	SpansOnly bool `yaml:"spans_only"`

	Queues, Findings, Logs []string
	Exit                   *int

	Queue, Conservation, Starvation, Oldest, Age string
	Accepted                                     *int64
	Items, Settled                               map[string]int64
	Gaps                                         []string
}

// check is an expectation at one cut.
type check struct {
	cut time.Duration
	expectation
}

// checks returns what one run is to check. An expectation without findings keeps those of the one before.
func (s *story) checks(via string, spansOnly bool) (checks []check) {
	var findings []string
	for _, e := range s.Expect {
		if e.SpansOnly != spansOnly || cmp.Or(e.Only, s.Only, via) != via {
			continue
		}
		if e.Findings != nil {
			findings = e.Findings
		}
		e.Findings = findings
		if via == viaProcessor {
			e.At = cmp.Or(e.LiveAt, e.At)
		}
		cuts := times(e.At)
		if via == viaAudit && len(cuts) > 2 {
			cuts = []time.Duration{cuts[0], cuts[len(cuts)-1]} // Each is a run of the tool.
		}
		for _, cut := range cuts {
			checks = append(checks, check{cut, e})
		}
	}
	slices.SortStableFunc(checks, func(a, b check) int { return cmp.Compare(a.cut, b.cut) })
	return checks
}

// outcome is what a user sees at one cut. Its shape is that of the audit's JSON.
type outcome struct {
	Cut      time.Time
	Queues   []*queue
	Findings []finding
	// logs is the processor's other records, and exit the audit's status.
	logs []words
	exit int
}

type queueName struct{ System, Queue, Group, Class, Namespace string }

type answer struct{ Verdict, Reason, Confidence string }

type queue struct {
	queueName
	Accepted       int64
	Items, Settled map[string]int64
	Gaps           []string
	Conservation   answer
	Starvation     struct {
		answer
		Age    float64 `json:"oldest_runnable_age_seconds"`
		Oldest string  `json:"oldest_work_id"`
	}
}

func (q *queue) age() time.Duration {
	return time.Duration(q.Starvation.Age * float64(time.Second)).Round(time.Millisecond)
}

type finding struct {
	queueName
	answer
	ID, State string
	WorkID    string `json:"work_id"`
	SpanID    string `json:"span_id"`
}

// words describe a queue, a verdict, a finding or a log record.
type words []string

// anyReason stands for the reason of a good verdict, whose changes the processor does not log.
const anyReason = "*"

var goodReasons = []string{"snapshot", "all_accounted", "presumed_queued", "empty", "within_objective", "dependency", "delay"}

// match reports whether each word of the pattern is there. "a|b" asks for either, and "!a|b" for neither.
func (w words) match(pattern string) bool {
	for word := range strings.FieldsSeq(pattern) {
		choices, negated := strings.CutPrefix(word, "!")
		if negated == slices.ContainsFunc(strings.Split(choices, "|"), w.has) {
			return false
		}
	}
	return true
}

func (w words) has(word string) bool {
	return slices.Contains(w, word) || slices.Contains(w, anyReason) && slices.Contains(goodReasons, word)
}

func (n queueName) words() words {
	return words{n.Queue, "system=" + n.System, "group=" + n.Group, "class=" + n.Class, "namespace=" + n.Namespace}
}

func (a answer) words() words { return words{a.Verdict, a.Reason, a.Confidence} }

func (f finding) words(r *recording) words {
	return slices.Concat(words{f.WorkID, "span=" + r.creators[f.SpanID], f.State}, f.answer.words(), f.queueName.words())
}

func (c check) verify(t *testing.T, via string, r *recording, got outcome) {
	var faults []string
	fault := func(what string, want, got any) {
		faults = append(faults, fmt.Sprintf("%s: want %v, got %v", what, want, got))
	}
	var findings, names, chosen []words
	for _, f := range got.Findings {
		findings = append(findings, f.words(r))
	}
	if !matchAll(findingPatterns(c.Findings), findings) {
		fault("findings", c.Findings, fmt.Sprint(len(findings), findings[:min(len(findings), 8)]))
	}
	for _, q := range got.Queues {
		names = append(names, q.words())
		if c.isAboutAQueue() && q.words().match(c.Queue) {
			chosen = append(chosen, q.words())
			c.verifyQueue(q, fault)
		}
	}
	if c.isAboutAQueue() && len(chosen) != 1 {
		fault("one queue", c.Queue, names)
	}
	if c.Queues != nil && !matchAll(c.Queues, names) {
		fault("queues", c.Queues, names)
	}
	if via == viaProcessor && c.Logs != nil && !matchAll(c.Logs, got.logs) {
		fault("logs", c.Logs, got.logs)
	}
	if via == viaAudit && c.Exit != nil && *c.Exit != got.exit {
		fault("exit status", *c.Exit, got.exit)
	}
	if len(faults) > 0 {
		t.Errorf("at %v:\n%s", c.cut, strings.Join(faults, "\n"))
	}
	for _, q := range got.Queues {
		assert.GreaterOrEqual(t, q.Starvation.Age, 0.0)
	}
}

func (c check) isAboutAQueue() bool {
	return c.Queue+c.Conservation+c.Starvation+c.Oldest+c.Age != "" || c.Accepted != nil || c.Items != nil || c.Settled != nil || c.Gaps != nil
}

func (c check) verifyQueue(q *queue, fault func(what string, want, got any)) {
	if !q.Conservation.words().match(c.Conservation) {
		fault("conservation", c.Conservation, q.Conservation)
	}
	if !q.Starvation.words().match(c.Starvation) {
		fault("starvation", c.Starvation, q.Starvation)
	}
	if c.Oldest != "" && c.Oldest != q.Starvation.Oldest {
		fault("oldest", c.Oldest, q.Starvation.Oldest)
	}
	if c.Age != "" && q.age() != duration(c.Age) {
		fault("age", c.Age, q.age())
	}
	if c.Accepted != nil && *c.Accepted != q.Accepted {
		fault("accepted", *c.Accepted, q.Accepted)
	}
	if c.Items != nil && !maps.Equal(c.Items, withoutZeros(q.Items)) {
		fault("items", c.Items, withoutZeros(q.Items))
	}
	if c.Settled != nil && !maps.Equal(c.Settled, withoutZeros(q.Settled)) {
		fault("settled", c.Settled, withoutZeros(q.Settled))
	}
	if c.Gaps != nil && !slices.Equal(slices.Sorted(slices.Values(c.Gaps)), slices.Sorted(slices.Values(q.Gaps))) {
		fault("gaps", c.Gaps, q.Gaps)
	}
}

func withoutZeros(counts map[string]int64) map[string]int64 {
	maps.DeleteFunc(counts, func(_ string, n int64) bool { return n == 0 })
	return counts
}

// findingPatterns expands ranges, and takes a finding to be open unless it is said to have closed.
func findingPatterns(written []string) (patterns []string) {
	for _, pattern := range written {
		if fields := words(strings.Fields(pattern)); !fields.match("resolved|expired") {
			pattern += " open"
		}
		patterns = append(patterns, expand(pattern)...)
	}
	return patterns
}

// matchAll reports whether patterns and things pair off.
func matchAll(patterns []string, things []words) bool {
	things = slices.Clone(things)
	for _, pattern := range patterns {
		i := slices.IndexFunc(things, func(w words) bool { return w.match(pattern) })
		if i < 0 {
			return false
		}
		things = slices.Delete(things, i, i+1)
	}
	return len(things) == 0
}
