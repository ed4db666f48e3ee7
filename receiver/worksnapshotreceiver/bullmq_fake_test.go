package worksnapshotreceiver

import (
	"context"
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/consumer/consumertest"
)

const traceparent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"

// fakeQueue keeps the queue "mail" in an in-process Redis as BullMQ would, on a clock that the test moves.
type fakeQueue struct {
	t      *testing.T
	server *miniredis.Miniredis
	admin  *redis.Client
	now    time.Time

	reader *bullMQ
	out    *pager
	sink   *consumertest.LogsSink
	// beforeCommand may change the queue between two of the reader's round trips.
	beforeCommand func(args []any)
}

func newFakeQueue(t *testing.T, moreRedisKeys string) *fakeQueue {
	q := &fakeQueue{t: t, server: miniredis.RunT(t), now: noon.Add(-time.Hour), sink: &consumertest.LogsSink{}}
	q.admin = redis.NewClient(&redis.Options{Addr: q.server.Addr()})
	q.pass(0)
	q.do("hset", "bull:mail:meta", "version", "bullmq:6.9.0")
	q.event("drained", "")
	q.pass(time.Hour)

	config, err := loadConfig(t, fmt.Sprintf(`redis: {endpoint: "%s", preset: bullmq, %s}`, q.server.Addr(), moreRedisKeys))
	require.NoError(t, err)
	q.reader, err = newBullMQ(t.Context(), config)
	require.NoError(t, err)
	// The test decides when events are read.
	q.reader.stopFollowing()
	q.reader.following.Wait()
	q.reader.client.AddHook(q)
	q.out = newTestPager(t, config, q.sink)
	t.Cleanup(func() {
		require.NoError(t, q.reader.close())
		require.NoError(t, q.admin.Close())
	})
	return q
}

func (*fakeQueue) DialHook(next redis.DialHook) redis.DialHook { return next }

func (*fakeQueue) ProcessHook(next redis.ProcessHook) redis.ProcessHook { return next }

func (q *fakeQueue) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, commands []redis.Cmder) error {
		for _, command := range commands {
			if q.beforeCommand != nil {
				q.beforeCommand(command.Args())
			}
		}
		return next(ctx, commands)
	}
}

// once runs change just before the reader's nth command of a kind on a key.
func (q *fakeQueue) once(n int, command, key string, change func()) {
	q.beforeCommand = func(args []any) {
		if args[0] == command && args[1] == "bull:mail:"+key {
			if n--; n == 0 {
				change()
			}
		}
	}
	q.t.Cleanup(func() { require.LessOrEqual(q.t, n, 0, "the change never ran") })
}

func (q *fakeQueue) snapshot() *listing {
	q.t.Helper()
	q.sink.Reset()
	err := q.reader.read(q.t.Context(), q.out)
	got := assemble(q.t, q.sink.AllLogs())["mail"]
	require.Equal(q.t, err == nil, got.complete, "read returned %v", err)
	return got
}

func (q *fakeQueue) pass(d time.Duration) {
	q.now = q.now.Add(d)
	q.server.SetTime(q.now)
	q.server.FastForward(d)
}

func (q *fakeQueue) do(args ...any) {
	require.NoError(q.t, q.admin.Do(q.t.Context(), args...).Err())
}

func (q *fakeQueue) event(name, id string, fields ...string) {
	_, err := q.server.XAdd("bull:mail:events", "*", append([]string{"event", name, "jobId", id}, fields...))
	require.NoError(q.t, err)
}

func (q *fakeQueue) trimEvents() { q.do("xtrim", "bull:mail:events", "maxlen", 1) }

func (q *fakeQueue) store(id string) {
	q.server.HSet("bull:mail:"+id, "data", `{"card":"4111"}`, "timestamp", strconv.FormatInt(q.now.UnixMilli(), 10),
		"opts", `{"tm":"{\"traceparent\":\"`+traceparent+`\"}"}`)
	q.event("added", id)
}

func (q *fakeQueue) add(ids ...string) {
	for _, id := range ids {
		q.store(id)
		_, err := q.server.Lpush("bull:mail:wait", id)
		require.NoError(q.t, err)
		q.event("waiting", id)
	}
}

func (q *fakeQueue) addDelayed(id string, delay time.Duration) {
	due := q.now.Add(delay).UnixMilli()
	q.store(id)
	q.do("zadd", "bull:mail:delayed", due*delayedScoresPerMilli+7, id)
	q.event("delayed", id, "delay", strconv.FormatInt(due, 10))
}

func (q *fakeQueue) take(id string) {
	q.do("lrem", "bull:mail:wait", -1, id)
	q.do("lpush", "bull:mail:active", id)
	q.do("set", "bull:mail:"+id+":lock", "token", "px", 30_000)
	q.do("hincrby", "bull:mail:"+id, "ats", 1)
	q.event("active", id, "prev", "waiting")
}

func (q *fakeQueue) release(id string) {
	q.do("lrem", "bull:mail:active", -1, id)
	q.do("del", "bull:mail:"+id+":lock")
}

func (q *fakeQueue) finish(id, outcome string, keep bool) {
	q.release(id)
	if keep {
		q.do("zadd", "bull:mail:"+outcome, q.now.UnixMilli(), id)
	} else {
		q.do("del", "bull:mail:"+id)
	}
	q.event(outcome, id, "prev", "active")
}

func (q *fakeQueue) retry(id string) {
	q.release(id)
	q.do("lpush", "bull:mail:wait", id)
	q.event("waiting", id, "prev", "active")
}

func (q *fakeQueue) erase(id string) {
	q.do("lrem", "bull:mail:wait", 1, id)
	q.do("zrem", "bull:mail:delayed", id)
	q.do("del", "bull:mail:"+id)
}

func (q *fakeQueue) remove(id string) {
	q.erase(id)
	q.event("removed", id, "prev", "wait")
}

func numbered(from, to int) (ids []string) {
	for i := from; i < to; i++ {
		ids = append(ids, strconv.Itoa(i))
	}
	return ids
}
