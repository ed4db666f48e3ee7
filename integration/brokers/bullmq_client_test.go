//go:build integration

package brokers

import (
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

const bullMQClient = "testdata/bullmq"

var installBullMQ = sync.OnceValue(func() error {
	npm := exec.Command("npm", "ci", "--prefer-offline", "--engine-strict", "--ignore-scripts", "--no-audit", "--no-fund")
	npm.Dir = bullMQClient
	if output, err := npm.CombinedOutput(); err != nil {
		return fmt.Errorf("npm ci: %w\n%s", err, output)
	}
	return nil
})

type bullMQLibrary struct {
	*redisServer
	settings clientSettings

	mu       sync.Mutex
	requests *json.Encoder
	replies  *json.Decoder
}

type bullMQRequest struct {
	Command, Queue, ID string
	Jobs               []job
}

func startBullMQ(t testing.TB, tracesURL string) *bullMQLibrary {
	require.NoError(t, installBullMQ())
	b := &bullMQLibrary{redisServer: startRedis(t)}
	// The lock that a snapshot shows runs out, but for its renewal, about when the next is taken.
	b.settings = clientSettings{Broker: b.port, TracesURL: tracesURL, LockMillis: 4000}
	producer := command(syscall.SIGKILL, "node", bullMQClient+"/client.js", b.settings.String())
	stdin, err := producer.StdinPipe()
	require.NoError(t, err)
	stdout, err := producer.StdoutPipe()
	require.NoError(t, err)
	b.requests, b.replies = json.NewEncoder(stdin), json.NewDecoder(stdout)
	producer.start(t)
	return b
}

func (b *bullMQLibrary) try(request bullMQRequest) ([]string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	var reply struct {
		IDs   []string
		Error string
	}
	if err := errors.Join(b.requests.Encode(request), b.replies.Decode(&reply)); err != nil {
		return nil, err
	}
	if reply.Error != "" {
		return nil, errors.New(reply.Error)
	}
	return reply.IDs, nil
}

func (b *bullMQLibrary) call(request bullMQRequest) []string {
	b.t.Helper()
	ids, err := b.try(request)
	require.NoError(b.t, err)
	return ids
}

func (b *bullMQLibrary) receiverYAML() string {
	return fmt.Sprintf(`redis: {endpoint: "127.0.0.1:%s", username: reader, password: secret, preset: bullmq}`, b.port)
}

func (b *bullMQLibrary) server() *server { return &b.redisServer.server }

func (b *bullMQLibrary) tryAdd(queue string, jobs ...job) ([]string, error) {
	return b.try(bullMQRequest{Command: "add", Queue: queue, Jobs: jobs})
}

func (b *bullMQLibrary) remove(queue, id string) {
	b.call(bullMQRequest{Command: "remove", Queue: queue, ID: id})
}

func (b *bullMQLibrary) redrive(queue, id string) {
	b.call(bullMQRequest{Command: "redrive", Queue: queue, ID: id})
}

func (b *bullMQLibrary) startWorker(w worker) *process {
	settings := b.settings
	settings.Worker = &w
	return command(syscall.SIGKILL, "node", bullMQClient+"/client.js", settings.String()).start(b.t)
}
