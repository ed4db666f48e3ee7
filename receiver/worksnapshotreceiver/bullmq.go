package worksnapshotreceiver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

const (
	// followInterval keeps up with 40,000 events a second on a stream of BullMQ's default length.
	followInterval = 250 * time.Millisecond
	// followCostPerQueue slows the following of very many queues to 200 calls a second.
	followCostPerQueue = 5 * time.Millisecond
	// maxFollowPause is the longest wait for a server that cannot be reached.
	maxFollowPause = 10 * time.Second
	// scansPerRead spreads the search of a large keyspace over several reads.
	scansPerRead = 500
)

var globEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`)

// bullMQ finds the BullMQ queues of one Redis database and reads each in turn.
type bullMQ struct {
	config     *Config
	settings   *RedisConfig
	client     *redis.Client
	scanCursor uint64

	mu     sync.Mutex
	queues map[string]*bullQueue

	stopFollowing context.CancelFunc
	following     sync.WaitGroup
}

func newBullMQ(ctx context.Context, config *Config) (*bullMQ, error) {
	settings := config.Redis.Get()
	options := &redis.Options{
		Network: settings.Transport, Addr: settings.Endpoint, DB: settings.DB,
		Username: settings.Username, Password: string(settings.Password),
		Protocol: 2, DisableIdentity: true, PoolSize: 2,
		MaxRetries: -1, DialerRetries: 1, ContextTimeoutEnabled: true, ReadTimeout: config.Timeout,
		MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
	}
	if settings.TLS.HasValue() {
		var err error
		if options.TLSConfig, err = settings.TLS.Get().LoadTLSConfig(ctx); err != nil {
			return nil, fmt.Errorf("redis::tls: %w", err)
		}
	}
	b := &bullMQ{config: config, settings: settings, client: redis.NewClient(options), queues: map[string]*bullQueue{}}
	for _, name := range config.Queues {
		b.add(name, time.Time{})
	}
	ctx, b.stopFollowing = context.WithCancel(context.WithoutCancel(ctx))
	b.following.Go(func() { b.followEvents(ctx) })
	return b, nil
}

func (b *bullMQ) close() error {
	b.stopFollowing()
	defer b.following.Wait()
	return b.client.Close()
}

// add reports whether the queue is within maxQueues.
func (b *bullMQ) add(name string, seenAt time.Time) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.queues[name] == nil && len(b.queues) < maxQueues {
		b.queues[name] = &bullQueue{name: name, client: b.client, config: b.config, settings: b.settings, seenAt: seenAt}
	}
	return b.queues[name] != nil
}

func (b *bullMQ) known() []*bullQueue {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Collect(maps.Values(b.queues))
}

func (b *bullMQ) followEvents(ctx context.Context) {
	var pause time.Duration
	for {
		queues := b.known()
		unreachable := slices.ContainsFunc(queues, func(q *bullQueue) bool {
			var reply redis.Error
			err := q.follow(ctx)
			return err != nil && !errors.As(err, &reply)
		})
		if unreachable {
			pause = min(max(2*pause, followInterval), maxFollowPause)
		} else {
			pause = max(followInterval, time.Duration(len(queues))*followCostPerQueue)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}

func (b *bullMQ) read(ctx context.Context, out *pager) error {
	now, err := b.checkServer(ctx)
	if err == nil {
		out.observeClock(now)
		err = b.discover(ctx, now)
	}
	queues := b.known()
	// Small queues go first, so that one too large for the timeout costs only its own snapshot.
	slices.SortFunc(queues, func(a, b *bullQueue) int { return cmp.Or(cmp.Compare(a.size, b.size), cmp.Compare(a.name, b.name)) })
	if err != nil {
		unread := make([]*snapshot, len(queues))
		for i, q := range queues {
			unread[i] = out.unread(q.name)
		}
		return out.fail(ctx, err, unread...)
	}
	var firstFailure error
	for _, q := range queues {
		if err := q.read(ctx, out, now); err != nil && firstFailure == nil {
			firstFailure = fmt.Errorf("queue %q: %w", q.name, err)
		}
	}
	return firstFailure
}

// checkServer returns the server's time.
func (b *bullMQ) checkServer(ctx context.Context) (time.Time, error) {
	hello := redis.NewMapStringInterfaceCmd(ctx, "hello", 2)
	if err := b.client.Process(ctx, hello); err != nil {
		return time.Time{}, err
	}
	if hello.Val()["role"] == "replica" {
		return time.Time{}, errors.New("the server is a replica, whose lag would read as lost jobs; connect to the primary")
	}
	return b.client.Time(ctx).Result()
}

func (b *bullMQ) discover(ctx context.Context, now time.Time) error {
	if len(b.config.Queues) > 0 {
		return nil
	}
	b.mu.Lock()
	maps.DeleteFunc(b.queues, func(_ string, q *bullQueue) bool { return now.Sub(q.seenAt) > forgetQueueAfter })
	b.mu.Unlock()
	prefix := b.settings.Prefix + ":"
	for range scansPerRead {
		keys, cursor, err := b.client.Scan(ctx, b.scanCursor, globEscaper.Replace(prefix)+"*:meta", idsPerCall).Result()
		if err != nil {
			return err
		}
		b.scanCursor = cursor
		for _, key := range keys {
			// A queue's name has no colon; such a key belongs to a longer prefix.
			name := strings.TrimSuffix(strings.TrimPrefix(key, prefix), ":meta")
			if name != "" && !strings.Contains(name, ":") && !b.add(name, now) {
				return fmt.Errorf("there are more than %d queues; name those to read in queues", maxQueues)
			}
		}
		if cursor == 0 {
			break
		}
	}
	if b.scanCursor == 0 && len(b.known()) == 0 {
		return fmt.Errorf("no key matches %q; check prefix and db", prefix+"*:meta")
	}
	return nil
}
