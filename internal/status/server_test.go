package status_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"

	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/report"
	"github.com/workledger/workledger/internal/status"
)

// listed returns the queues, findings and items in an answer of the API, and its total.
func (s site) listed(path string) (names []string, total int) {
	var body struct {
		Total    int
		Queues   []report.Queue
		Findings []report.Finding
		Items    []report.Item
	}
	text := s.get(path)
	require.NoError(s, json.Unmarshal([]byte(text), &body))
	require.NotRegexp(s, `"(queues|findings|items)":null`, text)
	for _, q := range body.Queues {
		names = append(names, q.Queue+"/"+q.Group)
	}
	for _, f := range body.Findings {
		names = append(names, f.WorkID)
	}
	for _, item := range body.Items {
		names = append(names, item.WorkID)
	}
	return names, body.Total
}

func TestTheAPIListsWorstFirstAndFilters(t *testing.T) {
	s := serve(t, incident())
	for path, want := range map[string][]string{
		"/api/queues":                        {"payments/billing", "payments/", "exports/", "emails/"},
		"/api/queues?show=trouble":           {"payments/billing", "payments/"},
		"/api/queues?show=undecided":         {"exports/"},
		"/api/queues?q=MAIL":                 {"emails/"},
		"/api/queues?queue=payments&group=":  {"payments/"},
		"/api/queues?queue=pay":              nil,
		"/api/findings":                      {"stray-1", "pay-1"},
		"/api/findings?state=all&q=pay-":     {"pay-1", "pay-2"},
		"/api/findings?state=resolved":       {"pay-2"},
		"/api/findings?verdict=phantom":      {"stray-1"},
		"/api/findings?confidence=confirmed": {"pay-1"},
		"/api/findings?group=billing":        {"pay-1"},
		"/api/findings?offset=99":            nil,
		"/api/work?q=pay-1":                  {"pay-1"},
		"/api/work?q=+pay-1%0A":              {"pay-1"},
		"/api/work?q=pay":                    nil,
	} {
		got, _ := s.listed(path)
		assert.Equal(t, want, got, path)
	}
	got, total := s.listed("/api/findings?state=all&limit=1&offset=1")
	assert.Equal(t, []string{"pay-1"}, got)
	assert.Equal(t, 3, total)
}

func TestABadRequestSaysWhatIsWrong(t *testing.T) {
	s := serve(t, incident())
	for path, want := range map[string]string{
		"/api/findings?verdict=gone": "it must be one of missing",
		"/api/queues?limit=0":        "from 1 to 10000",
		"/findings?offset=-1":        "offset is",
		"/api/work":                  "q is missing",
	} {
		code, body := s.ask(http.MethodGet, "", path)
		assert.Equal(t, http.StatusBadRequest, code, path)
		assert.Contains(t, body, want)
	}
	code, _ := s.ask(http.MethodPost, "", "/api/findings")
	assert.Equal(t, http.StatusMethodNotAllowed, code)
}

func TestNothingLooksHealthyBeforeThereIsEvidence(t *testing.T) {
	s := serve(t, &books{})
	assert.Contains(t, s.get("/"), "has not made its first cut")
	code, _ := s.ask(http.MethodGet, "", "/api/queues")
	assert.Equal(t, http.StatusServiceUnavailable, code)

	assert.Contains(t, serve(t, &books{cut: &ledger.Cut{At: now}}).get("/"), "No queue has been seen yet")
}

func TestThePagesLeadFromTheVerdictToTheTrace(t *testing.T) {
	s := serve(t, incident())
	overview := s.get("/")
	assert.Contains(t, overview, "2 of 4 queues need attention")
	assert.Contains(t, overview, `href="work?q=pay-1"`)
	assert.NotContains(t, overview, "pay-2")

	work := s.get("/work?q=pay-1")
	assert.Contains(t, work, "absent from a snapshot")
	assert.Contains(t, work, "Next check")
	assert.Contains(t, work, `href="https://traces.example/t/ab000000000000000000000000000000?span=cd00000000000000"`)
	assert.Contains(t, s.get("/work?q=other"), "Nothing is known of")
}

func TestLongListsArePaged(t *testing.T) {
	b := &books{cut: &ledger.Cut{At: now}}
	for i := range 120 {
		b.addQueue(fmt.Sprintf("q%03d", i), "", conserved)
	}
	page := serve(t, b).get("/?show=ok&offset=50")
	assert.Equal(t, 50, strings.Count(page, "<details"))
	assert.Contains(t, page, "51 to 100 of 120")
	assert.Contains(t, page, `href="?offset=100&amp;show=ok" rel="next"`)
}

func TestIDsAndNamesStayText(t *testing.T) {
	const odd = "\"'></script><img src=x>\u202e\xff"
	b := &books{cut: &ledger.Cut{At: now}}
	b.addQueue(odd, odd, lost)
	b.accuse(odd, lost, ledger.FindingOpen)
	s := serve(t, b)
	var file strings.Builder
	require.NoError(t, (&status.Report{Cut: b.cut, Findings: b.findings, History: status.NewHistory(0), Notes: []string{odd}}).Write(&file))

	asked := url.QueryEscape(odd)
	for _, page := range []string{s.get("/"), s.get("/findings?queue=" + asked + "&q=" + asked), s.get("/work?q=" + asked), file.String()} {
		assert.NotContains(t, page, "<img")
		assert.Equal(t, 1, strings.Count(page, "</script>"))
		assert.Contains(t, page, `&lt;img src=x&gt;\u202e\xff`)
	}
}

func TestAReportNeedsNoServer(t *testing.T) {
	b := incident()
	var file strings.Builder
	require.NoError(t, (&status.Report{Cut: b.cut, Findings: b.findings, History: status.NewHistory(0)}).Write(&file))
	assert.Contains(t, file.String(), "pay-2")
	for _, reference := range regexp.MustCompile(`(?:href|src|action)="[^"]*`).FindAllString(file.String(), -1) {
		assert.Regexp(t, `^href="(data:|#)`, reference)
	}
}

func TestAPageOnLoopbackAnswersOnlyForItsOwnNames(t *testing.T) {
	s := serve(t, incident())
	for host, want := range map[string]int{
		"localhost:9000": http.StatusOK, "[::1]:9000": http.StatusOK, "LEDGER.example": http.StatusOK,
		"other.example": http.StatusForbidden, "localhost.other.example:80": http.StatusForbidden,
	} {
		code, _ := s.ask(http.MethodGet, host, "/api/queues")
		assert.Equal(t, want, code, host)
	}
}

func TestTheChartIsBoundedAndKeepsItsPeakForAnHour(t *testing.T) {
	b := &books{cut: &ledger.Cut{At: now}}
	b.addQueue("emails", "", conserved)
	s := serve(t, b)
	queue := b.cut.Queues[0]
	for ago := 3 * time.Hour; ago > 0; ago -= time.Second {
		queue.OldestAge = map[time.Duration]time.Duration{2 * time.Hour: 50 * time.Minute, 40 * time.Minute: 7 * time.Minute}[ago]
		s.Observe(&ledger.Cut{At: now.Add(-ago), Queues: []ledger.Queue{queue}})
	}
	page := s.get("/")
	assert.Contains(t, page, "peak 7m")
	points := strings.Fields(regexp.MustCompile(`<polyline points="([^"]*)`).FindStringSubmatch(page)[1])
	assert.InDelta(t, 96, len(points), 33)
}

func TestConfig(t *testing.T) {
	decode := func(keys map[string]any) (status.Config, error) {
		cfg := status.DefaultConfig()
		require.NoError(t, confmap.NewFromStringMap(keys).Unmarshal(&cfg))
		return cfg, cfg.Validate()
	}
	_, err := decode(map[string]any{"trace_url": "ftp://traces/{trace_id}"})
	require.ErrorContains(t, err, "status.endpoint")
	require.ErrorContains(t, err, `status.trace_url is "ftp://traces/{trace_id}"`)

	taken := serve(t, incident()).Addr().String()
	cfg, err := decode(map[string]any{"endpoint": taken, "trace_url": "https://traces/{trace_id}"})
	require.NoError(t, err)
	_, err = status.Start(t.Context(), cfg, componenttest.NewNopHost(), componenttest.NewNopTelemetrySettings(), incident())
	assert.ErrorContains(t, err, fmt.Sprintf("status.endpoint is %q", taken))
}

func BenchmarkPages(b *testing.B) {
	source := &books{cut: &ledger.Cut{At: now}}
	for i := range 2000 {
		source.addQueue(fmt.Sprint("queue-", i), "", lost)
		for j := range 50 {
			source.accuse(fmt.Sprint(i, "-", j), lost, ledger.FindingOpen)
		}
	}
	s := serve(b, source)
	for _, path := range []string{"/", "/findings?q=1999-", "/api/queues"} {
		b.Run(path, func(b *testing.B) {
			for b.Loop() {
				s.get(path)
			}
		})
	}
}
