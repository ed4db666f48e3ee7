package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/workledger/workledger/internal/report"
	"github.com/workledger/workledger/internal/verdict"
)

var noon = time.Date(2026, 7, 27, 12, 0, 0, 0, time.UTC)

// event is one line of OTLP/JSON: a work.* event on the queue jobs, some seconds after noon.
func event(second int, name, body string, pairs ...string) string {
	type object = map[string]any
	var attributes []object
	pairs = append(pairs, "messaging.destination.name", "jobs")
	for i := 0; i < len(pairs); i += 2 {
		attributes = append(attributes, object{"key": pairs[i], "value": object{"stringValue": pairs[i+1]}})
	}
	record, _ := json.Marshal(object{
		"eventName": "work." + name, "attributes": attributes, "body": object{"stringValue": body},
		"timeUnixNano": fmt.Sprint(noon.Add(time.Duration(second) * time.Second).UnixNano()),
	})
	return fmt.Sprintf(`{"resourceLogs":[{"scopeLogs":[{"logRecords":[%s]}]}]}`+"\n", record)
}

func accepted(second int, id string) string { return event(second, "accepted", "", "work.id", id) }

func completed(second int, id string) string {
	return event(second, "settled", "", "work.id", id, "work.outcome", "completed")
}

func emptySnapshot(second int) string {
	return event(second, "snapshot", "[]", "work.snapshot.id", "s", "work.snapshot.page", "1", "work.snapshot.pages", "1")
}

var (
	sound   = accepted(0, "a") + completed(1, "a")
	waiting = sound + accepted(2, "b")
	lossy   = waiting + emptySnapshot(60)
)

func file(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

type outcome struct {
	status         int
	stdout, stderr string
}

func workledger(stdin string, args ...string) outcome {
	var stdout, stderr strings.Builder
	status := run(args, strings.NewReader(stdin), &stdout, &stderr)
	return outcome{status, stdout.String(), stderr.String()}
}

func auditJSON(t *testing.T, stdin string, args ...string) (audit report.Audit) {
	got := workledger(stdin, append([]string{"audit", "--format", "json"}, args...)...)
	require.NoError(t, json.Unmarshal([]byte(got.stdout), &audit), got.stderr)
	return audit
}

func TestTheExitStatusAndTheTableAgree(t *testing.T) {
	for name, c := range map[string]struct {
		input  string
		flags  []string
		status int
		says   string
	}{
		"sound":         {sound, nil, 0, "Nothing is lost or starving in 1 queue"},
		"lost":          {lossy, nil, 1, "absent_from_snapshot"},
		"starved":       {waiting, []string{"--at", "+15m"}, 1, "worker_unreachable"},
		"undecided":     {accepted(0, "a"), []string{"--at", "+15m"}, 3, "no_consumer_seen"},
		"lost long ago": {lossy, []string{"--at", "+3h"}, 1, "1 finding expired unresolved"},
		"written off":   {waiting, []string{"--at", "+48h"}, 3, "wrote off 1 item"},
		"inside grace":  {waiting, nil, 0, "--at +15m"},
		"no all-clear":  {waiting, nil, 0, "too early to judge 1 item"},
		"still inside":  {waiting, []string{"--at", "+1m"}, 0, "a later --at"},
	} {
		t.Run(name, func(t *testing.T) {
			got := workledger(c.input, append([]string{"audit", "-"}, c.flags...)...)
			assert.Equal(t, c.status, got.status, got)
			assert.Contains(t, strings.Join(strings.Fields(got.stdout), " "), c.says)
			assert.Empty(t, got.stderr)
		})
	}
}

func TestJSONNamesTheLostWorkAndHasNoNullLists(t *testing.T) {
	audit := auditJSON(t, lossy, "-", "--complete", "--at", "2026-07-27T14:01:07+02:00")
	assert.Equal(t, noon.Add(67*time.Second), audit.Cut)
	require.Len(t, audit.Findings, 1)
	assert.Equal(t, "b", audit.Findings[0].WorkID)
	assert.Equal(t, verdict.Verdict{Name: verdict.Missing, Reason: verdict.AbsentFromSnapshot, Confidence: verdict.Confirmed}, audit.Findings[0].Verdict)
	assert.EqualValues(t, 2, audit.Queues[0].Accepted)
	assert.EqualValues(t, 1, audit.Queues[0].Settled["completed"])

	text := workledger(sound, "audit", "--format=json", "-").stdout
	for _, part := range []string{`"findings": []`, `"warnings": []`, `"namespace": ""`, `"oldest_work_id": ""`, `"verdict": "conserved"`} {
		assert.Contains(t, text, part)
	}
}

func TestFilesInAnyOrderAndACutOffLastLine(t *testing.T) {
	early, late := file(t, "early.jsonl", waiting), file(t, "late.jsonl", emptySnapshot(60)+completed(70, "b")[:40])
	got := auditJSON(t, "", late, early)
	assert.Equal(t, []string{late + ":2: the last record is cut off, and was left out"}, got.Warnings)
	got.Warnings = []string{}
	assert.Equal(t, auditJSON(t, lossy, "-"), got)
	assert.Contains(t, workledger("", "audit", early, late).stderr, "late.jsonl:2")
}

func TestEvidenceBeyondMemoryIsSortedOnDisk(t *testing.T) {
	const jobs = 4000
	lines := []string{accepted(jobs-9, "lost"), emptySnapshot(jobs + 60)}
	for i := range jobs {
		lines = append(lines, accepted(i, fmt.Sprint("job-", i)), completed(i+1, fmt.Sprint("job-", i)))
	}
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(lines), reflect.Swapper(lines))
	input, scratch := strings.Join(lines, ""), t.TempDir()
	little := []string{"-", "--set", "limits.max_memory_mib=2"}

	t.Setenv("TMPDIR", scratch)
	got := auditJSON(t, input, little...)
	assert.Equal(t, auditJSON(t, input, "-"), got)
	assert.EqualValues(t, jobs, got.Queues[0].Settled["completed"])
	require.Len(t, got.Findings, 1)
	assert.Equal(t, "lost", got.Findings[0].WorkID)

	require.NoError(t, os.Remove(scratch), "nothing is left behind")
	assert.Contains(t, workledger(input, append([]string{"audit"}, little...)...).stderr, "needs a temporary file")
}

const collectorConfig = `
exporters:
  otlp_http: {headers: {key: "${file:/no/such/secret}", other: "${vault:elsewhere}"}}
processors:
  batch:
  work_ledger:
  work_ledger/strict:
    storage: file_storage
    status: {endpoint: "localhost:8899"}
    output_pipelines: [logs]
    defaults:
      start_objective: ${env:OBJECTIVE}
      objective_version: ${env:VERSION}
`

func TestSettingsComeFromACollectorsConfigAndThenFromSet(t *testing.T) {
	t.Setenv("OBJECTIVE", "42s")
	t.Setenv("VERSION", "007")
	config := file(t, "collector.yaml", "\ufeff"+strings.ReplaceAll(collectorConfig, "\n", "\r\n"))
	starvation := func(args ...string) report.Starvation {
		return auditJSON(t, sound, append(args, "-", "--config", config)...).Queues[0].Starvation
	}
	assert.EqualValues(t, 300, starvation("--processor", "work_ledger").Objective)
	assert.EqualValues(t, 42, starvation("--processor", "work_ledger/strict").Objective)

	overridden := starvation("--processor", "work_ledger/strict", "--set", "defaults.start_objective=1m")
	assert.EqualValues(t, 60, overridden.Objective)
	assert.Equal(t, "007", overridden.ObjectiveVersion)
	assert.EqualValues(t, 7, starvation("--processor", "work_ledger", "--set", "queues=[{match: {queue: j*}, start_objective: 7s}]").Objective)

	assert.Contains(t, workledger(sound, "audit", "-", "--config", config).stderr, "choose one of work_ledger, work_ledger/strict with --processor")
}

func TestWhatCannotBeUsedIsRefusedWithItsCause(t *testing.T) {
	good := file(t, "good.jsonl", sound)
	const webSpan = `{"resourceSpans":[{"scopeSpans":[{"spans":[{"name":"GET /","kind":2}]}]}]}`
	for want, args := range map[string][]string{
		"bad.jsonl:3: not JSON":         {"audit", good, file(t, "bad.jsonl", sound+"oops\n"+sound)},
		"absent.jsonl: ":                {"audit", good, "absent.jsonl"},
		"is a directory":                {"audit", t.TempDir()},
		"no whole span":                 {"audit", file(t, "empty.jsonl", "")},
		"Run workledger doctor":         {"audit", file(t, "web.json", webSpan)},
		"--at is not before":            {"audit", good, "--at", "2020-01-01T00:00:00Z"},
		"at least one OTLP file":        {"audit"},
		`--at is "15m"`:                 {"audit", good, "--at", "15m"},
		`--at is "+-1m"`:                {"audit", good, "--at", "+-1m"},
		"between 1970 and":              {"audit", good, "--at", "9999-01-01T00:00:00Z"},
		`--format is "xml"`:             {"audit", good, "--format", "xml"},
		"it must be key=value":          {"audit", good, "--set", "lateness"},
		"typo.yaml or --set":            {"audit", good, "--set", "lateness=1s", "--config", file(t, "typo.yaml", "processors: {work_ledger: {latenes: 1s}}")},
		"max_atempts":                   {"audit", good, "--set", "defaults.max_atempts=3"},
		`defaults.order is "lifo"`:      {"audit", good, "--set", "defaults.order=lifo"},
		"no work_ledger under":          {"audit", good, "--config", file(t, "other.yaml", "processors: {batch: }")},
		"broken.yaml: yaml: line 2":     {"doctor", good, "--config", file(t, "broken.yaml", "processors:\n  work_ledger: a: b\nexporters:\n")},
		"cut.yaml: yaml: line 2":        {"doctor", good, "--config", file(t, "cut.yaml", "processors: [")},
		"see workledger audit --help":   {"audit", good, "--nonsense"},
		"as in: workledger audit":       {"good"},
		"either OTLP files or the":      {"explain", "a"},
		"name a work id or a trace id":  {"explain"},
		"it must be an http or https U": {"audit", good, "--set", "status.trace_url=traces/{trace_id}"},
	} {
		got := workledger("", args...)
		assert.Equal(t, 2, got.status, args)
		assert.Contains(t, got.stderr, want)
		assert.Empty(t, got.stdout, args)
	}
}

func TestIDsCannotDriveTheTerminal(t *testing.T) {
	const id = "a\x1b[2J\tb\nc"
	input := sound + accepted(2, id) + emptySnapshot(60)
	for _, got := range []outcome{workledger(input, "audit", "-"), workledger(input, "explain", id, "-")} {
		assert.Contains(t, got.stdout, `a\x1b[2J\tb\nc`)
		assert.NotContains(t, got.stdout, "\x1b")
	}
}

func TestAMassLossIsCutShortUnlessAskedFor(t *testing.T) {
	input := sound
	for i := range 60 {
		input += accepted(2, fmt.Sprint("lost-", i))
	}
	input += emptySnapshot(60)
	short := workledger(input, "audit", "-").stdout
	assert.Contains(t, short, "60 findings: 60 missing")
	assert.Equal(t, 50, strings.Count(short, "  lost-"))
	assert.Contains(t, short, "10 more findings")
	assert.Equal(t, 60, strings.Count(workledger(input, "audit", "-", "--limit", "0").stdout, "  lost-"))
}

func TestTheSuggestedCommandExplainsTheFirstFinding(t *testing.T) {
	suggested := func(input string) []string {
		table := workledger("", "audit", file(t, "logs.jsonl", input), "--at", "+15m", "--set", "defaults.order=fifo", "--complete").stdout
		_, command, _ := strings.Cut(table, "\n  workledger ")
		command, _, _ = strings.Cut(command, "\n")
		return strings.Fields(command)
	}
	overtaken := func(id string) string { return accepted(0, id) + accepted(10, "later") + completed(11, "later") }
	assert.Contains(t, workledger("", suggested(overtaken("job:7"))...).stdout, "job:7 in jobs (custom): missing")
	for _, id := range []string{"$(date)", "a b", "--help", "it's"} {
		assert.Equal(t, []string{"explain", "ID"}, suggested(overtaken(id))[:2])
	}
}

func TestExplainFromFiles(t *testing.T) {
	lost := workledger(lossy, "explain", "b", "-")
	assert.Equal(t, 1, lost.status)
	for _, part := range []string{"b in jobs (custom): missing", "2026-07-27 12:00:02.000Z", "accepted", "absent_from_snapshot", "Next: "} {
		assert.Contains(t, lost.stdout, part)
	}
	forgotten := workledger(sound, "explain", "a", "-", "--at", "+48h")
	assert.Equal(t, 0, forgotten.status, forgotten)
	assert.Contains(t, forgotten.stdout, "It was completed.")
	assert.Equal(t, 3, workledger(lossy, "explain", "c", "-").status)
}

func TestExplainFromACollectorShowsTheSameAsFromFiles(t *testing.T) {
	answer := workledger(lossy, "explain", "b", "-", "--format", "json").stdout
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != "Bearer t":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.String() == "/ledger/api/work?q=b":
			fmt.Fprint(w, answer)
		default:
			fmt.Fprint(w, "{}")
		}
	}))
	defer server.Close()
	const header = "--header=Authorization: Bearer t"
	assert.Equal(t, workledger(lossy, "explain", "b", "-"), workledger("", "explain", "b", header, "--url", server.URL+"/ledger/"))
	assert.Contains(t, workledger("", "explain", "b", "--url", server.URL).stderr, "401 Unauthorized")
	assert.Contains(t, workledger("", "explain", "b", header, "--url", server.URL).stderr, "did not answer as a workledger status page")
}

func TestTheHTMLReportHasTheVerdictsAndTheirHistory(t *testing.T) {
	got := workledger(waiting, "audit", "-", "--format", "html", "--at", "+15m")
	assert.Equal(t, 1, got.status)
	assert.Contains(t, got.stdout, "No sign of a worker")
	assert.Contains(t, got.stdout, "Oldest runnable wait, last 1")
}

func TestDoctor(t *testing.T) {
	joined := workledger(sound, "doctor", "-")
	assert.Equal(t, 0, joined.status)
	assert.Contains(t, joined.stdout, "custom: deliveries join their sends by id")
	assert.Contains(t, workledger(emptySnapshot(0), "doctor", "-").stdout, "custom: snapshots follow the work")
	assert.Equal(t, 3, workledger(accepted(0, "a"), "doctor", "-").status)
	assert.NotContains(t, workledger("", "doctor", "-", "--format", "json").stdout, "null")
}

func TestVersionHelpAndCompletion(t *testing.T) {
	assert.Regexp(t, `^workledger version \S+\n$`, workledger("", "--version").stdout)
	assert.Contains(t, workledger("", "audit", "--help").stdout, "Exit status")
	assert.Contains(t, workledger("", "completion", "bash").stdout, "__start_workledger")
	assert.Contains(t, workledger("", "__complete", "audit", "--format", "").stdout, "table\njson\nhtml\n")
}
