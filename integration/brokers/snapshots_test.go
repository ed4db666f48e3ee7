//go:build integration

package brokers

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/receiver/receivertest"

	"github.com/workledger/workledger/receiver/worksnapshotreceiver"
)

// configure reads each piece of YAML over the factory's defaults.
func configure(t testing.TB, factory component.Factory, yaml ...string) component.Config {
	t.Helper()
	merged := confmap.New()
	for _, text := range yaml {
		retrieved, err := confmap.NewRetrievedFromYAML([]byte(text))
		require.NoError(t, err)
		conf, err := retrieved.AsConf()
		require.NoError(t, err)
		require.NoError(t, merged.Merge(conf))
	}
	config := factory.CreateDefaultConfig()
	require.NoError(t, merged.Unmarshal(config))
	require.NoError(t, confmap.Validate(config))
	return config
}

// host remembers the last status of one component.
type host struct{ status atomic.Int32 }

func (*host) GetExtensions() map[component.ID]component.Component { return nil }

func (h *host) Report(event *componentstatus.Event) { h.status.Store(int32(event.Status())) }

func (h *host) is(status componentstatus.Status) bool { return h.status.Load() == int32(status) }

// run starts a component, and returns a way to stop it before the test ends.
func run(t testing.TB, c component.Component, h *host) (stop func()) {
	require.NoError(t, c.Start(t.Context(), h))
	stop = sync.OnceFunc(func() { assert.NoError(t, c.Shutdown(context.Background())) })
	t.Cleanup(stop)
	return stop
}

func startReceiver(t testing.TB, h *host, consume consumer.ConsumeLogsFunc, yaml ...string) (stop func()) {
	factory := worksnapshotreceiver.NewFactory()
	next, err := consumer.NewLogs(consume)
	require.NoError(t, err)
	created, err := factory.CreateLogs(t.Context(), receivertest.NewNopSettings(factory.Type()), configure(t, factory, yaml...), next)
	require.NoError(t, err)
	return run(t, created, h)
}

func eachRecord(logs plog.Logs, visit func(plog.LogRecord)) {
	for _, resource := range logs.ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			for _, record := range scope.LogRecords().All() {
				visit(record)
			}
		}
	}
}

func attribute(attributes pcommon.Map, key string) string {
	if value, ok := attributes.Get(key); ok {
		return value.AsString()
	}
	return ""
}

type row struct {
	ID, State, Traceparent string
	Attempt                int
	AcceptedAt             int64  `json:"accepted_at"`
	EligibleAt             int64  `json:"eligible_at"`
	DependencyOwner        string `json:"dependency_owner"`
}

type snapshot struct {
	id, failure       string
	at, terminalSince time.Time
	skew              time.Duration
	rows              map[string]row
}

func (s *snapshot) states() map[string]string {
	states := map[string]string{}
	for id, r := range s.rows {
		states[id] = r.State
	}
	return states
}

// snapshots puts the receiver's pages together, and fails the test if one lists a job twice.
type snapshots struct {
	t    testing.TB
	host host

	mu              sync.Mutex
	partial, latest map[string]*snapshot // by queue
	wholes          []wholeSnapshot
	onFirstPage     func(*snapshot)
	onWhole         func(*snapshot)
}

type wholeSnapshot struct {
	queue string
	at    time.Time
	skew  time.Duration
}

// firstWholeAfter returns the time of the first whole snapshot whose skew does not reach back to t.
func (s *snapshots) firstWholeAfter(queue string, t time.Time) time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, whole := range s.wholes {
		if whole.queue == queue && whole.at.Add(-whole.skew).After(t) {
			return whole.at
		}
	}
	return time.Time{}
}

func newSnapshots(t testing.TB) *snapshots {
	return &snapshots{t: t, partial: map[string]*snapshot{}, latest: map[string]*snapshot{}}
}

// watchReceiver runs the receiver with no ledger behind it.
func watchReceiver(t testing.TB, yaml ...string) *snapshots {
	s := newSnapshots(t)
	startReceiver(t, &s.host, func(_ context.Context, logs plog.Logs) error {
		eachRecord(logs, s.take)
		return nil
	}, append([]string{`{collection_interval: 200ms, skew: 100ms}`}, yaml...)...)
	return s
}

func (s *snapshots) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *snapshots) take(record plog.LogRecord) {
	s.mu.Lock()
	defer s.mu.Unlock()
	get := func(key string) string { return attribute(record.Attributes(), key) }
	queue := get("messaging.destination.name")
	current := s.partial[queue]
	if current == nil || current.id != get("work.snapshot.id") {
		current = &snapshot{id: get("work.snapshot.id"), at: record.Timestamp().AsTime(), rows: map[string]row{}}
		current.terminalSince, _ = time.Parse(time.RFC3339Nano, get("work.snapshot.terminal_since"))
		current.skew, _ = time.ParseDuration(get("work.snapshot.skew") + "s")
		s.partial[queue] = current
	}
	if current.failure = get("work.snapshot.error"); current.failure != "" {
		s.latest[queue] = current
		return
	}
	var rows []row
	assert.NoError(s.t, json.Unmarshal([]byte(record.Body().Str()), &rows))
	for _, r := range rows {
		if _, twice := current.rows[r.ID]; twice {
			s.t.Errorf("one snapshot lists job %s twice", r.ID)
		}
		current.rows[r.ID] = r
	}
	switch whole := get("work.snapshot.pages") != ""; {
	case whole:
		s.latest[queue] = current
		s.wholes = append(s.wholes, wholeSnapshot{queue, current.at, current.skew})
		if s.onWhole != nil {
			s.onWhole(current)
		}
	case s.onFirstPage != nil && get("work.snapshot.page") == "1":
		s.onFirstPage(current)
	}
}

// awaitSnapshot returns a snapshot, whole or failed, that was taken after the call and that matches.
func (s *snapshots) awaitSnapshot(queue string, matches func(*snapshot) bool) (found *snapshot) {
	s.t.Helper()
	asked := time.Now()
	await(s.t, "a snapshot of "+queue, func() bool {
		s.locked(func() { found = s.latest[queue] })
		return found != nil && found.at.After(asked) && matches(found)
	})
	return found
}

func (s *snapshots) next(queue string) *snapshot {
	s.t.Helper()
	return s.awaitSnapshot(queue, func(*snapshot) bool { return true })
}

func (s *snapshots) awaitState(queue, id, state string) *snapshot {
	s.t.Helper()
	return s.awaitSnapshot(queue, func(found *snapshot) bool { return found.rows[id].State == state })
}
