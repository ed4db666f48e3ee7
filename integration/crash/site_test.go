//go:build integration

package crash

import (
	"fmt"
	"testing"
	"time"

	"github.com/open-telemetry/opentelemetry-collector-contrib/extension/storage/filestorage"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/extension/extensiontest"
	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/workledger/workledger/internal/engine"
	"github.com/workledger/workledger/internal/engine/enginetest"
	"github.com/workledger/workledger/internal/store"
)

const (
	openItems = 1_000_000
	// batchSpans is the SDKs' default.
	batchSpans = 512
)

// site is an engine with default settings on file_storage, and a clock that the benchmark moves.
type site struct {
	*engine.Engine
	b      *testing.B
	dir    string
	fsync  bool
	client storage.Client
	now    time.Time
	sent   uint64
}

func newSite(b *testing.B, fsync bool) *site {
	s := &site{b: b, dir: b.TempDir(), fsync: fsync, now: time.Date(2026, 7, 27, 0, 0, 0, 0, time.UTC)}
	s.start()
	b.Cleanup(s.kill)
	return s
}

func opener(t testing.TB, dir string, fsync bool) func(name string) (storage.Client, error) {
	factory := filestorage.NewFactory()
	config := factory.CreateDefaultConfig().(*filestorage.Config)
	config.Directory, config.FSync = dir, fsync
	extension, err := factory.Create(t.Context(), extensiontest.NewNopSettings(factory.Type()), config)
	require.NoError(t, err)
	return func(name string) (storage.Client, error) {
		return extension.(storage.Extension).GetClient(t.Context(), component.KindProcessor, component.MustNewID("work_ledger"), name)
	}
}

func connect(t testing.TB, dir string, fsync bool) storage.Client {
	client, _, err := store.Connect(t.Context(), opener(t, dir, fsync))
	require.NoError(t, err)
	return client
}

func (s *site) openStorage() { s.client = connect(s.b, s.dir, s.fsync) }

func (s *site) startWithoutStorage() {
	var err error
	s.Engine, err = engine.New(engine.DefaultConfig(), componenttest.NewNopTelemetrySettings(), s.now)
	require.NoError(s.b, err)
}

func (s *site) start() {
	s.openStorage()
	s.startWithoutStorage()
	require.NoError(s.b, s.Restore(s.b.Context(), s.client, s.now))
	require.NoError(s.b, s.Status().StorageErr)
}

func (s *site) kill() {
	s.Engine = nil
	require.NoError(s.b, s.client.Close(s.b.Context()))
}

func (s *site) stop() {
	require.NoError(s.b, s.Close(s.b.Context(), s.now))
	s.kill()
}

// sends returns a batch of new work for ten queues, with UUIDs and creation contexts.
func (s *site) sends() enginetest.Request {
	request := enginetest.NewRequest(s.now)
	for i := range batchSpans {
		s.sent++
		request.AddSpan(enginetest.Span{
			System: "activemq", Queue: fmt.Sprint("queue-", s.sent%10), Operation: "send", Self: s.sent,
			ID: fmt.Sprintf("%08x-0000-4000-8000-%012x", uint32(s.sent*0x9e3779b1), s.sent), End: s.now.Add(time.Duration(i-batchSpans) * time.Microsecond),
		})
	}
	return request
}

// feed gives one batch in each 50 ms of the clock, and makes the cuts that fall due.
func (s *site) feed(spans int) {
	for range (spans + batchSpans - 1) / batchSpans {
		s.now = s.now.Add(50 * time.Millisecond)
		s.Traces(s.b.Context(), s.sends().Traces, s.now)
		s.Cut(s.b.Context(), s.now)
	}
}

// newFullSite has a million open items in the ledger, and none in the inbox.
func newFullSite(b *testing.B, fsync bool) *site {
	s := newSite(b, fsync)
	for s.feed(openItems); s.Status().Items < int64(s.sent); s.Cut(s.b.Context(), s.now) {
		require.Zero(s.b, s.Status().Refused)
		s.now = s.NextCut(s.now)
	}
	return s
}
