package report

import (
	"fmt"
	"net/url"
	"strings"
)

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
