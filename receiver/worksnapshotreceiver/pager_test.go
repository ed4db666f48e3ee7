package worksnapshotreceiver

import (
	"encoding/json"
	"errors"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/receiver/receivertest"
)

var noon = time.Date(2026, 7, 27, 12, 0, 0, 0, time.UTC)

// listing is a snapshot as its reader would put it together.
type listing struct {
	at            time.Time
	terminalSince time.Time
	complete      bool
	failure       string
	rows          map[string]row
	attributes    map[string]any
}

func (l *listing) states() map[string]jobState {
	states := map[string]jobState{}
	for id, r := range l.rows {
		states[id] = r.State
	}
	return states
}

// assemble checks the rules that all pages keep, and returns each queue's last snapshot.
func assemble(t *testing.T, batches []plog.Logs) map[string]*listing {
	t.Helper()
	byID, pages, byQueue := map[any]*listing{}, map[any]int64{}, map[string]*listing{}
	for _, logs := range batches {
		for _, record := range logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().All() {
			require.Equal(t, "work.snapshot", record.EventName())
			attributes := record.Attributes().AsRaw()
			id := attributes["work.snapshot.id"]
			if byID[id] == nil {
				byID[id] = &listing{at: record.Timestamp().AsTime(), rows: map[string]row{}, attributes: attributes}
			}
			l := byID[id]
			byQueue[attributes["messaging.destination.name"].(string)] = l
			require.Equal(t, l.at, record.Timestamp().AsTime())
			if failure, failed := attributes["work.snapshot.error"].(string); failed {
				require.Empty(t, record.Body().AsString())
				l.failure = failure
				continue
			}
			pages[id]++
			require.Equal(t, pages[id], attributes["work.snapshot.page"])
			l.complete = attributes["work.snapshot.pages"] == pages[id]
			if since, ok := attributes["work.snapshot.terminal_since"].(string); ok {
				require.NoError(t, l.terminalSince.UnmarshalText([]byte(since)))
			}
			var rows []row
			require.NoError(t, json.Unmarshal([]byte(record.Body().Str()), &rows))
			for _, r := range rows {
				_, twice := l.rows[r.ID]
				require.False(t, twice, "job %s is listed twice", r.ID)
				l.rows[r.ID] = r
			}
		}
	}
	return byQueue
}

func newTestPager(t *testing.T, config *Config, next consumer.Logs) *pager {
	t.Helper()
	created, err := createLogs(t.Context(), receivertest.NewNopSettings(typ), config, next)
	require.NoError(t, err)
	return created.(*snapshotReceiver).out
}

func TestPagerHoldsOnePageAcrossAllQueues(t *testing.T) {
	sink := &consumertest.LogsSink{}
	out := newTestPager(t, &Config{PageSize: 10, Namespace: "eu"}, sink)
	a, b, empty := newSnapshot("a", noon, time.Second, noon.Add(-time.Minute)), newSnapshot("b", noon, time.Second, noon), newSnapshot("empty", noon, time.Second, time.Time{})
	for i := range 95 {
		require.NoError(t, out.add(t.Context(), []*snapshot{a, b}[i%2], row{ID: `"\` + strconv.Itoa(i), State: stateQueued}))
		require.LessOrEqual(t, len(a.unsent)+len(b.unsent), 10)
	}
	assert.False(t, assemble(t, sink.AllLogs())["a"].complete)
	require.NoError(t, out.finish(t.Context(), a, b, empty))

	got := assemble(t, sink.AllLogs())
	for queue, rows := range map[string]int{"a": 48, "b": 47, "empty": 0} {
		assert.True(t, got[queue].complete, queue)
		assert.Len(t, got[queue].rows, rows, queue)
	}
	assert.Equal(t, noon.Add(-time.Minute), got["a"].terminalSince)
	assert.Zero(t, got["b"].terminalSince, "a promise about no time at all is not made")
	assert.Subset(t, got["a"].attributes, map[string]any{"messaging.system": "custom", "work.namespace": "eu", "work.snapshot.skew": 1.0})
}

func TestFailureMarksTheSnapshotThatHadBegun(t *testing.T) {
	sink := &consumertest.LogsSink{}
	out := newTestPager(t, &Config{PageSize: 2, Timeout: time.Minute}, sink)
	s := newSnapshot("a", noon, time.Second, time.Time{})
	for i := range 3 {
		require.NoError(t, out.add(t.Context(), s, row{ID: strconv.Itoa(i), State: stateQueued}))
	}
	require.EqualError(t, out.fail(t.Context(), errors.New("unexpected EOF"), s), "unexpected EOF")

	got := assemble(t, sink.AllLogs())["a"]
	assert.Equal(t, "unexpected EOF", got.failure)
	assert.False(t, got.complete)
	assert.Len(t, got.rows, 2)
}
