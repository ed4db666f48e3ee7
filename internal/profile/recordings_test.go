package profile_test

import (
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/workledger/workledger/internal/engine"
	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/verdict"
)

type truth struct {
	Queue          string
	Accepted       int64
	Lost, Injected []recorded
	Twice          []recorded `json:"completed_twice"`
	StillQueued    []recorded `json:"still_queued"`
}

type recorded struct {
	ID     string
	SpanID string `json:"span_id"`
}

// What some libraries' spans cannot show, as docs/libraries.md says.
var (
	hidesStrangers   = []string{"sqs"}
	hidesStrangersID = []string{"pika", "kafka-python"}
	hidesTwice       = []string{"sqs"}
	hidesBatchSize   = []string{"sqs", "river"}
)

func (m recorded) isIn(f ledger.Finding) bool {
	return m.ID != "" && m.ID == f.Work.ID || m.SpanID == hex.EncodeToString(f.Work.Context.Span[:])
}

// eachAudit audits one run of every library, under default settings, to a quarter of an hour after its end.
// It checks each consumer group's queue and findings against that group's truth.
func eachAudit(t *testing.T, run string, check func(t *testing.T, library string, want truth, q ledger.Queue, found []ledger.Finding)) {
	dirs, err := filepath.Glob("../../testdata/recordings/*/" + run)
	require.NoError(t, err)
	require.NotEmpty(t, dirs)
	for _, dir := range dirs {
		library := filepath.Base(filepath.Dir(dir))
		t.Run(library, func(t *testing.T) {
			result := audit(t, readRecording(t, dir))
			truths, err := filepath.Glob(filepath.Join(dir, "truth*.json"))
			require.NoError(t, err)
			checked := 0
			for _, path := range truths {
				want := readTruth(t, path)
				isArchiver := strings.Contains(path, "archiver")
				queues := slices.DeleteFunc(slices.Clone(result.Cut.Queues), func(q ledger.Queue) bool {
					return strings.TrimSuffix(q.Key.Queue, "-sub") != want.Queue || strings.HasSuffix(q.Key.Group, "archiver") != isArchiver
				})
				require.Len(t, queues, 1, "%s, among %+v", want.Queue, result.Cut.Queues)
				found := slices.DeleteFunc(slices.Clone(result.Findings), func(f ledger.Finding) bool { return f.Queue != queues[0].Key })
				check(t, library, want, queues[0], found)
				checked += len(found)
			}
			assert.Len(t, result.Findings, checked, "no other queue has findings")
			for _, q := range result.Cut.Queues {
				assert.True(t, run == "stall" || !q.Starvation.Name.Starved(), "%v is %v", q.Key, q.Starvation)
			}
		})
	}
}

func audit(t *testing.T, requests []ptrace.Traces) *engine.AuditResult {
	a, err := engine.NewAudit(engine.DefaultConfig())
	require.NoError(t, err)
	defer a.Close()
	for _, td := range requests {
		require.NoError(t, a.Traces(td))
	}
	result, err := a.Run(engine.AuditOptions{After: 15 * time.Minute})
	require.NoError(t, err)
	require.Zero(t, result.Stats.Malformed)
	return result
}

func readTruth(t *testing.T, path string) (want truth) {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &want))
	return want
}

func TestCleanRecordingsRaiseNothing(t *testing.T) {
	eachAudit(t, "clean", func(t *testing.T, _ string, want truth, q ledger.Queue, found []ledger.Finding) {
		assert.Empty(t, found)
		assert.Equal(t, verdict.Healthy, q.Starvation.Name)
		assert.Equal(t, want.Accepted, q.Accepted)
		assert.Equal(t, want.Accepted, q.Settled[ledger.EndCompleted]+q.Settled[ledger.EndDelivered])
	})
}

func TestStalledRecordingsAreStarvedNotLost(t *testing.T) {
	eachAudit(t, "stall", func(t *testing.T, library string, want truth, q ledger.Queue, found []ledger.Finding) {
		assert.Empty(t, found)
		assert.Equal(t, verdict.WorkerUnreachable, q.Starvation.Name)
		if !slices.Contains(hidesBatchSize, library) {
			assert.EqualValues(t, len(want.StillQueued), q.Items[ledger.StateQueued])
		}
	})
}

func TestFaultyRecordingsNameEachFault(t *testing.T) {
	// One finding names a stranger, however many groups it reached.
	strangerNamed := map[string]bool{}
	eachAudit(t, "faults", func(t *testing.T, library string, want truth, _ ledger.Queue, found []ledger.Finding) {
		expect := func(name verdict.Name, messages []recorded, anonymous bool) {
			for _, m := range messages {
				at := slices.IndexFunc(found, func(f ledger.Finding) bool {
					return f.State == ledger.FindingOpen && f.Verdict.Name == name && (anonymous || m.isIn(f))
				})
				if assert.GreaterOrEqual(t, at, 0, "%+v is %s", m, name) {
					found = slices.Delete(found, at, at+1)
				}
			}
		}
		expect(verdict.Missing, want.Lost, false)
		hasPhantom := slices.ContainsFunc(found, func(f ledger.Finding) bool { return f.Verdict.Name == verdict.Phantom })
		if !slices.Contains(hidesStrangers, library) && (hasPhantom || !strangerNamed[library]) {
			expect(verdict.Phantom, want.Injected, slices.Contains(hidesStrangersID, library))
			strangerNamed[library] = true
		}
		if !slices.Contains(hidesTwice, library) {
			expect(verdict.DuplicateState, want.Twice, false)
		}
		assert.Empty(t, found, "nothing else is accused")
	})
}

func TestBlindSpotsConfirmNothing(t *testing.T) {
	eachAudit(t, "blindspots", func(t *testing.T, _ string, want truth, _ ledger.Queue, found []ledger.Finding) {
		for _, f := range found {
			isTrue := f.Verdict.Name == verdict.DuplicateState && slices.ContainsFunc(want.Twice, func(m recorded) bool { return m.isIn(f) })
			assert.True(t, f.Verdict.Confidence != verdict.Confirmed || isTrue, "%+v", f)
		}
	})
}

// Each run has its own producer and queue, and all use one job kind.
func TestRiverServicesThatShareAJobKindKeepTheirOwnQueues(t *testing.T) {
	var requests []ptrace.Traces
	for _, run := range []string{"clean", "faults", "stall"} {
		requests = append(requests, readRecording(t, "../../testdata/recordings/river/"+run)...)
	}
	got := map[string][2]verdict.Name{}
	for _, q := range audit(t, requests).Cut.Queues {
		got[q.Key.Queue] = [2]verdict.Name{q.Conservation.Name, q.Starvation.Name}
	}
	assert.Equal(t, map[string][2]verdict.Name{
		"orders":   {verdict.Conserved, verdict.Healthy},
		"payments": {verdict.Missing, verdict.Waiting},
		"reports":  {verdict.Unverifiable, verdict.WorkerUnreachable},
	}, got)
}

func TestADatabaseClockThatIsBehindHidesNoStranger(t *testing.T) {
	requests := readRecording(t, "../../testdata/recordings/river/faults")
	const ahead = pcommon.Timestamp(time.Hour)
	for _, td := range requests {
		for _, resource := range td.ResourceSpans().All() {
			for _, scope := range resource.ScopeSpans().All() {
				for _, span := range scope.Spans().All() {
					span.SetStartTimestamp(span.StartTimestamp() + ahead)
					span.SetEndTimestamp(span.EndTimestamp() + ahead)
				}
			}
		}
	}
	assert.True(t, slices.ContainsFunc(audit(t, requests).Findings, func(f ledger.Finding) bool { return f.Verdict.Name == verdict.Phantom }))
}
