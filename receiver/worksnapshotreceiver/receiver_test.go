package worksnapshotreceiver

import (
	"context"
	"fmt"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/receiver/receivertest"
)

type statusHost struct {
	component.Host
	status atomic.Int32
}

func (h *statusHost) Report(event *componentstatus.Event) { h.status.Store(int32(event.Status())) }

func (h *statusHost) await(t *testing.T, status componentstatus.Status) {
	t.Helper()
	require.Eventually(t, func() bool { return h.status.Load() == int32(status) }, time.Minute, time.Millisecond)
}

func startReceiver(t *testing.T, yaml string) (*statusHost, *consumertest.LogsSink) {
	t.Helper()
	config, err := loadConfig(t, yaml)
	require.NoError(t, err)
	host, sink := &statusHost{}, &consumertest.LogsSink{}
	created, err := NewFactory().CreateLogs(t.Context(), receivertest.NewNopSettings(typ), config, sink)
	require.NoError(t, err)
	require.NoError(t, created.Start(t.Context(), host))
	t.Cleanup(func() { assert.NoError(t, created.Shutdown(context.WithoutCancel(t.Context()))) })
	return host, sink
}

func TestSilentServerGivesAnIncompleteSnapshot(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer silent.Close()
	for _, broker := range []string{
		`postgresql: {dsn: "postgres://app:hunter2@%s/app", preset: river}`,
		`redis: {endpoint: "%s", password: hunter2, preset: bullmq}`,
	} {
		host, sink := startReceiver(t, "{timeout: 50ms, queues: [mail], "+fmt.Sprintf(broker, silent.Addr())+"}")
		host.await(t, componentstatus.StatusRecoverableError)
		got := assemble(t, sink.AllLogs())["mail"]
		assert.Equal(t, "the read took longer than timeout (50ms)", got.failure)
		assert.False(t, got.complete)
	}
}

func TestStatusRecoversWithTheServer(t *testing.T) {
	q := newFakeQueue(t, "")
	q.server.SetError("LOADING Redis is loading the dataset in memory")
	host, sink := startReceiver(t, fmt.Sprintf(`{collection_interval: 10ms, redis: {endpoint: "%s", preset: bullmq}}`, q.server.Addr()))
	host.await(t, componentstatus.StatusRecoverableError)
	q.server.SetError("")
	host.await(t, componentstatus.StatusOK)
	assert.True(t, assemble(t, sink.AllLogs())["mail"].complete)
}

func TestUnreadableCertificateFailsTheStart(t *testing.T) {
	for _, yaml := range []string{
		`postgresql: {dsn: "host=testdata/absent", preset: river, tls: {ca_file: absent.pem}}`,
		`redis: {transport: unix, endpoint: absent.sock, preset: bullmq, tls: {ca_file: absent.pem}}`,
	} {
		config, err := loadConfig(t, yaml)
		require.NoError(t, err)
		created, err := NewFactory().CreateLogs(t.Context(), receivertest.NewNopSettings(typ), config, consumertest.NewNop())
		require.NoError(t, err)
		assert.ErrorContains(t, created.Start(t.Context(), &statusHost{}), "absent.pem")
	}
}
