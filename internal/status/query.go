package status

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/policy"
	"github.com/workledger/workledger/internal/report"
	"github.com/workledger/workledger/internal/verdict"
)

const (
	maxLimit  = 10_000
	maxOffset = 10_000_000
)

// choices holds the parameters whose value is one of a few words.
var choices = map[string][]string{
	"show":       {"trouble", "undecided", "ok"},
	"state":      {"open", "resolved", "expired", "all"},
	"verdict":    {string(verdict.Missing), string(verdict.DuplicateState), string(verdict.Phantom), string(verdict.ExpiredLease)},
	"confidence": {string(verdict.Confirmed), string(verdict.Suspected)},
}

// keyParameters are in the order of keyParts.
var keyParameters = [...]string{"system", "namespace", "queue", "group", "class"}

func keyParts(k *ledger.QueueKey) [len(keyParameters)]string {
	return [...]string{k.System, k.Namespace, k.Queue, k.Group, k.Class}
}

// query is a request's checked parameters, which the page and the API share.
type query struct {
	url.Values
	limit, offset int
}

func parseQuery(values url.Values, defaultLimit int) (query, error) {
	q := query{Values: values, limit: defaultLimit}
	errs := []error{q.number("limit", &q.limit, 1, maxLimit), q.number("offset", &q.offset, 0, maxOffset)}
	for key, allowed := range choices {
		if value := q.Get(key); value != "" {
			errs = append(errs, policy.CheckWord(key, value, allowed...))
		}
	}
	return q, errors.Join(errs...)
}

func (q query) number(key string, n *int, least, most int) (err error) {
	if !q.Has(key) {
		return nil
	}
	if *n, err = strconv.Atoi(q.Get(key)); err != nil || *n < least || *n > most {
		return fmt.Errorf("%s is %q: it must be a number from %d to %d", key, q.Get(key), least, most)
	}
	return nil
}

// With is a relative link to the same view with one parameter changed, from its first row.
func (q query) With(key, value string) string {
	values := url.Values{key: {value}}
	for k, v := range q.Values {
		if k != key && k != "offset" {
			values[k] = v
		}
	}
	return "?" + values.Encode()
}

// OneQueue holds the parameters that name a queue exactly. One that is given empty asks for an empty part.
func (q query) OneQueue() map[string]string {
	given := map[string]string{}
	for _, key := range keyParameters {
		if q.Has(key) {
			given[key] = q.Get(key)
		}
	}
	return given
}

// matcher returns the test of a queue's key, and of an id beside it, against the key parameters and q.
func (q query) matcher() func(key *ledger.QueueKey, id string) bool {
	text := strings.ToLower(strings.TrimSpace(q.Get("q")))
	holdsText := func(part string) bool { return strings.Contains(strings.ToLower(part), text) }
	var exact [len(keyParameters)][]string
	for i, key := range keyParameters {
		exact[i] = q.Values[key]
	}
	if text == "" && len(q.OneQueue()) == 0 {
		// The overview asks this of every finding of a mass loss, at each refresh.
		return func(*ledger.QueueKey, string) bool { return true }
	}
	return func(key *ledger.QueueKey, id string) bool {
		parts := keyParts(key)
		for i, values := range exact {
			if values != nil && !slices.Contains(values, parts[i]) {
				return false
			}
		}
		return text == "" || holdsText(id) || slices.ContainsFunc(parts[:], holdsText)
	}
}

// present judges the queues of a running ledger by their verdicts alone.
var present report.Past

var shownAs = [report.NumLevels]string{"ok", "undecided", "trouble", "trouble"}

func unsetOr(parameter, value string) bool { return parameter == "" || parameter == value }

func window[T any](rows []T, q query) []T {
	return rows[min(q.offset, len(rows)):min(q.offset+q.limit, len(rows))]
}

// queues returns the asked-for part of the matching queues, worst first, and how many match.
func (q query) queues(cut *ledger.Cut) ([]*ledger.Queue, int) {
	matches, show := q.matcher(), q.Get("show")
	queues := slices.DeleteFunc(present.WorstFirst(cut), func(queue *ledger.Queue) bool {
		return !unsetOr(show, shownAs[present.Level(queue)]) || !matches(&queue.Key, "")
	})
	return window(queues, q), len(queues)
}

// findings returns the asked-for part of the matching findings, newest first, and how many match.
func (q query) findings(source Source) ([]ledger.Finding, int) {
	matches, state, name, confidence := q.matcher(), q.Get("state"), q.Get("verdict"), q.Get("confidence")
	if state == "" {
		state = string(ledger.FindingOpen)
	}
	findings, total := source.Findings(func(f *ledger.Finding) bool {
		return (state == "all" || state == string(f.State)) && unsetOr(name, string(f.Verdict.Name)) &&
			unsetOr(confidence, string(f.Verdict.Confidence)) && matches(&f.Queue, f.Work.ID)
	}, q.offset+q.limit)
	return window(findings, q), total
}

// work looks q up as it stands and then, since ids are often pasted, without the space around it.
func (q query) work(source Source) []ledger.Item {
	id := q.Get("q")
	items := source.Lookup(id)
	if trimmed := strings.TrimSpace(id); len(items) == 0 && trimmed != id {
		return source.Lookup(trimmed)
	}
	return items
}
