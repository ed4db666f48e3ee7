package profile_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/profile"
)

func readPage(t testing.TB, reader *profile.Reader, header attrs, body any) (page evidence.Page, rows []evidence.Row, malformed bool) {
	ld, record := event(t, "work.snapshot", header)
	require.NoError(t, record.Body().FromRaw(body))
	var got collected
	stats := reader.Logs(ld, &got)
	require.Len(t, got, 1)
	page = *got[0].Details.Page
	for row := range evidence.ReadRows(page.Rows) {
		rows = append(rows, *row)
	}
	page.Rows = nil
	return page, rows, stats.Malformed > 0
}

func TestSnapshotRows(t *testing.T) {
	maps := []any{
		attrs{"id": int64(9007199254740993), "state": "leased", "attempt": "2", "lease_expires_at": noon.Unix(), "class": nil, "extra": attrs{"a": []any{1}}},
		attrs{
			"id": "a\"é", "state": "blocked", "class": "bulk", "accepted_at": "2026-07-27T12:00:00Z", "eligible_at": noon.UnixMilli(),
			"dependency_kind": "approval", "dependency_owner": "ops", "dependency_deadline": noon.UnixNano(),
			"traceparent": "00-01000000000000000000000000000000-0200000000000000-01",
		},
		attrs{"id": "c", "state": "dead_lettered", "traceparent": "unreadable"},
	}
	at := evidence.At(noon)
	want := []evidence.Row{
		{ID: evidence.TextID("9007199254740993", evidence.WorkID), State: evidence.RowLeased, Attempt: 2, LeaseExpiresAt: at},
		{
			ID: evidence.TextID("a\"é", evidence.WorkID), State: evidence.RowBlocked, Class: "bulk", AcceptedAt: at, EligibleAt: at,
			Dependency: evidence.Dependency{Kind: "approval", Owner: "ops", Deadline: at},
			Creation:   evidence.Context{Trace: evidence.TraceID{Low: 1}, Span: 2},
		},
		{ID: evidence.TextID("c", evidence.WorkID), State: evidence.RowDeadLettered},
	}
	text, err := json.MarshalIndent(maps, " ", "\t")
	require.NoError(t, err)
	for _, body := range []any{maps, string(text) + "\r\n", text, "\uFEFF" + string(text)} {
		page, rows, malformed := readPage(t, newReader(t, ""), attrs{"work.snapshot.id": "s"}, body)
		assert.Equal(t, evidence.Page{Snapshot: "s", Number: 1, Total: 1, Skew: 5 * time.Second}, page)
		assert.Equal(t, want, rows)
		assert.False(t, malformed)
	}
}

func TestSnapshotHeaders(t *testing.T) {
	const id, number, total = "work.snapshot.id", "work.snapshot.page", "work.snapshot.pages"
	reader := newReader(t, "")
	page, _, malformed := readPage(t, reader, attrs{id: 7, number: "2", "work.snapshot.skew": 0.5, "work.snapshot.terminal_since": noon.Unix()}, "[]")
	assert.Equal(t, evidence.Page{Snapshot: "7", Number: 2, Skew: time.Second / 2, TerminalSince: evidence.At(noon)}, page)
	assert.False(t, malformed)

	page, _, malformed = readPage(t, reader, nil, []any{})
	assert.False(t, page.Failed || malformed || page.Snapshot == "", "a single page needs no id")

	page, _, malformed = readPage(t, reader, attrs{id: "s", "work.snapshot.error": "connection refused"}, nil)
	assert.True(t, page.Failed && !malformed, "a failed read is well-formed")

	for _, header := range []attrs{
		{number: 1, total: 2}, {id: "s", total: 2}, {id: "s", number: 3, total: 2}, {id: "s", number: 0}, {id: "s", number: "one"},
		{id: "s", "work.snapshot.skew": -1}, {id: tooLong}, {id: "s", "work.snapshot.terminal_since": "lately"},
	} {
		page, _, malformed = readPage(t, reader, header, "[]")
		assert.True(t, page.Failed && malformed, header)
	}
}

func TestUnreadableSnapshotIsNeverAnEmptyQueue(t *testing.T) {
	reader := newReader(t, "")
	for _, body := range []any{
		nil, "", "null", "{}", attrs{}, 3, `[{"id":"a","state":"queued"}`, `[] []`, `[]x`, `[]]`, `[1]`, []any{"a"},
		`[{"id":"a"}]`, `[{"state":"queued"}]`, `[{"id":"a","state":"waiting"}]`, `[{"id":"` + tooLong + `","state":"queued"}]`,
		`[{"id":"a","state":"queued","eligible_at":"soon"}]`, []any{attrs{"id": 1e17, "state": "queued"}},
	} {
		page, _, malformed := readPage(t, reader, nil, body)
		assert.True(t, page.Failed && malformed, "%v", body)
	}
	page, rows, _ := readPage(t, reader, nil, `[{"id":"a"},{"id":"b","state":"queued"}]`)
	assert.True(t, page.Failed)
	assert.Equal(t, []evidence.Row{{ID: evidence.TextID("b", evidence.WorkID)}}, rows, "the rows that are readable still count")
}

// A page that is taken as whole must be what encoding/json sees too, row for row.
func FuzzSnapshotJSON(f *testing.F) {
	f.Add(`[{"id":1,"state":"queued","accepted_at":1.7e9},{"id":"\u00e9","state":"completed","x":[{}],"attempt":null}]`)
	f.Add(`[]`)
	reader := newReader(f, "")
	f.Fuzz(func(t *testing.T, body string) {
		page, rows, _ := readPage(t, reader, nil, "\uFEFF"+body)
		if !page.Failed {
			var want []map[string]json.RawMessage
			require.NoError(t, json.Unmarshal([]byte(body), &want))
			require.Len(t, rows, len(want))
		}
	})
}
