//go:build integration

package brokers

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// writeCertificate stores a self-signed certificate for 127.0.0.1 under the names that PostgreSQL expects.
func writeCertificate(t *testing.T, dir string) (certFile, keyFile string) {
	source := httptest.NewTLSServer(nil)
	source.Close()
	key, err := x509.MarshalPKCS8PrivateKey(source.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	certFile, keyFile = filepath.Join(dir, "server.crt"), filepath.Join(dir, "server.key")
	require.NoError(t, os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: source.Certificate().Raw}), 0o644))
	require.NoError(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	return certFile, keyFile
}

func TestPostgreSQLOverTLS(t *testing.T) {
	db := startPostgres(t)
	certFile, keyFile := writeCertificate(t, db.dir)
	unprivilegedOwner(t, keyFile)
	db.exec(createTasks)
	db.exec(`ALTER SYSTEM SET ssl = on`)
	db.stop()
	db.start()
	read := func(tls string) string {
		return watchReceiver(t, queryYAML(db.dsn, tasksQuery), `{queues: [mail], postgresql: {tls: `+tls+`}}`).next("mail").failure
	}
	assert.Empty(t, read(fmt.Sprintf(`{ca_file: %q}`, certFile)))
	assert.Contains(t, read(`{}`), "unknown authority")
}

func TestRedisOverTLS(t *testing.T) {
	server, port := startRedis(t), freePort(t)
	certFile, keyFile := writeCertificate(t, t.TempDir())
	for _, setting := range [][2]string{{"tls-cert-file", certFile}, {"tls-key-file", keyFile}, {"tls-auth-clients", "no"}, {"tls-port", port}} {
		require.NoError(t, server.client.ConfigSet(t.Context(), setting[0], setting[1]).Err())
	}
	require.NoError(t, server.client.HSet(t.Context(), "bull:mail:meta", "version", "bullmq").Err())
	read := func(keys string) string {
		return watchReceiver(t, fmt.Sprintf(`{queues: [mail], redis: {endpoint: "127.0.0.1:%s", preset: bullmq, %s}}`, port, keys)).next("mail").failure
	}
	trusted := fmt.Sprintf(`tls: {ca_file: %q}`, certFile)
	assert.Empty(t, read(trusted))
	assert.Contains(t, read(`tls: {}`), "unknown authority")
	refused := read(trusted + `, username: reader, password: hunter2`)
	assert.Contains(t, refused, "WRONGPASS")
	assert.NotContains(t, refused, "hunter2")
}

func TestReplicasAreRefused(t *testing.T) {
	db := startPostgres(t)
	db.exec(createTasks)
	db.exec(`CHECKPOINT`)
	db.stop()
	require.NoError(t, os.WriteFile(filepath.Join(db.dir, "standby.signal"), nil, 0o644))
	db.start()
	assert.Contains(t, watchReceiver(t, queryYAML(db.dsn, tasksQuery), `queues: [mail]`).next("mail").failure, "connect to the primary")

	primary, replica := startRedis(t), startRedis(t)
	require.NoError(t, replica.client.Do(t.Context(), "replicaof", "127.0.0.1", primary.port).Err())
	yaml := (&bullMQLibrary{redisServer: replica}).receiverYAML()
	assert.Contains(t, watchReceiver(t, yaml, `queues: [mail]`).next("mail").failure, "connect to the primary")
}
