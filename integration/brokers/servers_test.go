//go:build integration

package brokers

import (
	"context"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
)

// patience bounds every wait. No test depends on the machine being fast.
const patience = 2 * time.Minute

func await(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(20 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "gave up waiting for %s", what)
	}
}

// process is a child that ends with the test, also if the test binary is killed.
type process struct {
	*exec.Cmd
	stopSignal syscall.Signal
}

func command(stopSignal syscall.Signal, name string, args ...string) *process {
	cmd := exec.Command(name, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: stopSignal}
	return &process{cmd, stopSignal}
}

func (p *process) start(t testing.TB) *process {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	defer log.Close()
	p.Stderr = log
	require.NoError(t, p.Start())
	t.Cleanup(func() {
		p.stop()
		if text, _ := os.ReadFile(log.Name()); t.Failed() && len(text) > 0 {
			t.Logf("%s wrote:\n%s", p.Path, text[max(0, len(text)-400):])
		}
	})
	return p
}

func (p *process) stop() {
	if p.ProcessState == nil {
		_ = p.Process.Signal(p.stopSignal)
		_ = p.Wait()
	}
}

// server can be stopped, and started again with its data.
type server struct {
	t       testing.TB
	port    string
	command func() *process
	ping    func(context.Context) error
	running *process
}

func (s *server) start() {
	s.running = s.command().start(s.t)
	await(s.t, "the server", func() bool { return s.ping(s.t.Context()) == nil })
}

func (s *server) stop() { s.running.stop() }

func freePort(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

type postgresServer struct {
	server
	dsn  string
	pool *pgxpool.Pool
	dir  string
}

func startPostgres(t testing.TB) *postgresServer {
	// Unlike t.TempDir, this can be reached by another user.
	dir, err := os.MkdirTemp("", "workledger-postgres")
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	owner := unprivilegedOwner(t, dir)
	tool := func(name string, args ...string) *process {
		if debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + name); len(debian) > 0 {
			name = debian[len(debian)-1]
		}
		// SIGQUIT stops PostgreSQL at once, as a crash would.
		p := command(syscall.SIGQUIT, name, append(args, "-D", dir)...)
		p.Dir, p.SysProcAttr.Credential = dir, owner
		return p
	}
	output, err := tool("initdb", "--no-sync", "--auth=trust", "--username=admin", "--encoding=UTF8", "--locale=C").CombinedOutput()
	require.NoError(t, err, "initdb, from the package postgresql: %s", output)

	s := &postgresServer{t: t, port: freePort(t), dir: dir}
	s.dsn = s.dsnOf("admin")
	s.pool, err = pgxpool.New(t.Context(), s.dsn+"&pool_max_conns=8")
	require.NoError(t, err)
	t.Cleanup(s.pool.Close)
	s.ping = s.pool.Ping
	s.command = func() *process {
		return tool("postgres", "-p", s.port, "-h", "127.0.0.1", "-k", "", "-c", "fsync=off", "-c", "TimeZone=Asia/Tokyo")
	}
	s.start()
	return s
}

// unprivilegedOwner hands dir to another user when run as root, which PostgreSQL refuses to be.
func unprivilegedOwner(t testing.TB, dir string) *syscall.Credential {
	if os.Geteuid() != 0 {
		return nil
	}
	nobody, err := user.Lookup("nobody")
	require.NoError(t, err)
	uid, _ := strconv.Atoi(nobody.Uid)
	gid, _ := strconv.Atoi(nobody.Gid)
	require.NoError(t, os.Chown(dir, uid, gid))
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

func (s *postgresServer) dsnOf(role string) string {
	return "postgres://" + role + "@127.0.0.1:" + s.port + "/postgres?sslmode=disable"
}

func (s *postgresServer) exec(sql string, args ...any) {
	s.t.Helper()
	_, err := s.pool.Exec(s.t.Context(), sql, args...)
	require.NoError(s.t, err)
}

type redisServer struct {
	server
	client *redis.Client
}

func startRedis(t testing.TB) *redisServer {
	s, dir := &redisServer{t: t, port: freePort(t)}, t.TempDir()
	s.client = redis.NewClient(&redis.Options{Addr: "127.0.0.1:" + s.port})
	t.Cleanup(func() { s.client.Close() })
	s.ping = func(ctx context.Context) error { return s.client.Ping(ctx).Err() }
	s.command = func() *process {
		// On SIGTERM it saves its data; the save rule itself never comes due.
		return command(syscall.SIGTERM, "redis-server", "--port", s.port, "--bind", "127.0.0.1", "--dir", dir, "--save", "86400 1",
			"--user", "reader", "on", ">secret", "~bull:*", "+@read", "+@connection", "+multi", "+exec", "+time")
	}
	s.start()
	return s
}
