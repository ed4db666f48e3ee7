package status_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/status"
	"github.com/workledger/workledger/internal/verdict"
)

var (
	now       = evidence.At(time.Date(2026, 7, 27, 3, 0, 0, 0, time.UTC))
	conserved = verdict.Verdict{Name: verdict.Conserved, Reason: verdict.AllAccounted, Confidence: verdict.Confirmed}
	healthy   = verdict.Verdict{Name: verdict.Healthy, Reason: verdict.Empty, Confidence: verdict.Confirmed}
	lost      = verdict.Verdict{Name: verdict.Missing, Reason: verdict.AbsentFromSnapshot, Confidence: verdict.Confirmed}
	stranger  = verdict.Verdict{Name: verdict.Phantom, Reason: verdict.NeverAccepted, Confidence: verdict.Suspected}
	sampled   = verdict.Verdict{Name: verdict.Unverifiable, Reason: verdict.Sampled, Confidence: verdict.Suspected}
)

// books is a Source with fixed contents.
type books struct {
	cut      *ledger.Cut
	findings []ledger.Finding
	items    []ledger.Item
}

func (b *books) Latest() *ledger.Cut { return b.cut }

func (b *books) Findings(keep func(*ledger.Finding) bool, limit int) (newest []ledger.Finding, total int) {
	for i := range b.findings {
		if keep(&b.findings[i]) {
			if total++; total <= limit {
				newest = append(newest, b.findings[i])
			}
		}
	}
	return newest, total
}

func (b *books) Lookup(id string) []ledger.Item {
	return slices.DeleteFunc(slices.Clone(b.items), func(item ledger.Item) bool { return item.Work.ID != id })
}

func (b *books) addQueue(name, group string, conservation verdict.Verdict) {
	b.cut.Queues = append(b.cut.Queues, ledger.Queue{
		Key: ledger.QueueKey{System: "nats", Queue: name, Group: group}, Accepted: 3,
		Conservation: conservation, Starvation: healthy, Objective: 5 * time.Minute,
	})
}

// accuse adds a finding, and its item, to the last queue.
func (b *books) accuse(id string, v verdict.Verdict, state ledger.FindingState) {
	q := &b.cut.Queues[len(b.cut.Queues)-1]
	work := ledger.Work{ID: id, Context: evidence.ContextBytes{Trace: [16]byte{0xab}, Span: [8]byte{0xcd}}}
	f := ledger.Finding{
		ID: fmt.Sprint("f", len(b.findings)), State: state, Verdict: v, Queue: q.Key, Work: work,
		AcceptedAt: now.Add(-time.Hour), EvidenceAt: now, OpenedAt: now, ChangedAt: now,
	}
	if state == ledger.FindingOpen {
		q.OpenFindings.Add(v, 1)
	}
	b.findings = append(b.findings, f)
	b.items = append(b.items, ledger.Item{
		Queue: q.Key, Work: work, Aliases: []string{id}, State: "missing", Open: true, Findings: []ledger.Finding{f},
		Timeline:   []ledger.Moment{{At: f.AcceptedAt, What: "accepted", Span: work.Context.Span}, {At: now, What: "absent from a snapshot"}},
		Dependency: &evidence.Dependency{Kind: id, Owner: id},
	})
}

func incident() *books {
	b := &books{cut: &ledger.Cut{At: now}}
	b.addQueue("emails", "", conserved)
	b.addQueue("exports", "", sampled)
	b.addQueue("payments", "", stranger)
	b.accuse("stray-1", stranger, ledger.FindingOpen)
	b.addQueue("payments", "billing", lost)
	b.accuse("pay-1", lost, ledger.FindingOpen)
	b.accuse("pay-2", lost, ledger.FindingResolved)
	return b
}

type site struct {
	testing.TB
	*status.Server
}

func serve(t testing.TB, source status.Source) site {
	cfg := status.DefaultConfig()
	cfg.Server.NetAddr.Endpoint = "127.0.0.1:0"
	cfg.TraceURL = "https://traces.example/t/{trace_id}?span={span_id}"
	cfg.AllowedHosts = []string{"ledger.example"}
	server, err := status.Start(t.Context(), cfg, componenttest.NewNopHost(), componenttest.NewNopTelemetrySettings(), source)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Shutdown(context.Background())) })
	return site{t, server}
}

func (s site) ask(method, host, path string) (code int, body string) {
	request, err := http.NewRequest(method, "http://"+s.Addr().String()+path, nil)
	require.NoError(s, err)
	request.Host = host
	response, err := http.DefaultClient.Do(request)
	require.NoError(s, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(s, err)
	return response.StatusCode, string(text)
}

func (s site) get(path string) string {
	code, body := s.ask(http.MethodGet, "", path)
	require.Equal(s, http.StatusOK, code, body)
	return body
}
