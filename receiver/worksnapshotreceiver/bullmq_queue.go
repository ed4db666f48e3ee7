package worksnapshotreceiver

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

// maxEventLookback bounds the ended jobs that pile up while snapshots fail.
const maxEventLookback = time.Hour

// bullQueue makes the snapshots of one BullMQ queue.
type bullQueue struct {
	name     string
	client   *redis.Client
	config   *Config
	settings *RedisConfig

	// mu guards events, which is also followed between snapshots. It is nil before the first.
	mu     sync.Mutex
	events *eventLog

	seenAt   time.Time
	lookback time.Time
	size     int // at the last read
	// scheduled are the jobs of job schedulers that were open at the last snapshot.
	scheduled []sighting
}

func (q *bullQueue) key(name string) string {
	return q.settings.Prefix + ":" + q.name + ":" + name
}

// follow reads new events, unless a snapshot is doing so.
func (q *bullQueue) follow(ctx context.Context) (err error) {
	if !q.mu.TryLock() {
		return nil
	}
	defer q.mu.Unlock()
	if q.events != nil {
		_, err = q.events.catchUp(ctx, nil)
	}
	return err
}

func (q *bullQueue) read(ctx context.Context, out *pager, now time.Time) error {
	lookback := later(cmp.Or(q.lookback, now.Add(-firstLookback)), now.Add(-maxEventLookback))
	c, position, err := q.count(ctx, now, lookback)
	if err != nil {
		return out.fail(ctx, err, out.unread(q.name))
	}
	s := newSnapshot(q.name, c.at, q.config.Skew, later(lookback, position.unbrokenSince))
	if position.unbrokenSince.After(lookback) {
		err = c.addRetained(ctx, lookback.Add(-q.config.Skew))
	}
	scheduled := q.cancelRescheduled(c, position.unbrokenSince.After(lookback))
	if err == nil {
		err = q.send(ctx, out, s, c, position)
	}
	if err != nil {
		return out.fail(ctx, err, s)
	}
	q.lookback, q.scheduled = nextLookback(c.at, q.config.Skew, q.config.Skew), scheduled
	return nil
}

// count takes the census, and returns with it the event log's counters at that instant.
func (q *bullQueue) count(ctx context.Context, now, lookback time.Time) (*census, eventLog, error) {
	exists, err := q.client.Exists(ctx, q.key("meta"), q.key("events")).Result()
	switch {
	case err != nil:
		return nil, eventLog{}, err
	case exists > 0:
		q.seenAt = now
	case q.seenAt.IsZero():
		return nil, eventLog{}, fmt.Errorf("there is no key %q; check queues, prefix and db", q.key("meta"))
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.events == nil {
		events := &eventLog{client: q.client, key: q.key("events"), settings: q.settings, moves: map[string]move{}}
		if err = events.startAt(ctx, lookback); err != nil {
			return nil, eventLog{}, err
		}
		q.events = events
	}
	c, err := q.takeCensus(ctx)
	q.size = len(c.jobs)
	if err != nil {
		return nil, eventLog{}, err
	}
	c.addHistory(lookback)
	return c, *q.events, nil
}

// cancelRescheduled lists as cancelled the next job of a scheduler that was
// changed or removed, which BullMQ deletes, at times with no event. It returns
// the schedulers' jobs that are open now.
func (q *bullQueue) cancelRescheduled(c *census, eventsMissed bool) (open []sighting) {
	for i, s := range c.jobs {
		switch {
		case !strings.HasPrefix(s.id, "repeat:"):
		case s.state.open():
			open = append(open, s)
		case s.state == stateRemoved:
			c.jobs[i].state = stateCancelled
		}
	}
	for _, s := range q.scheduled {
		// Where events were missed, a job that had come due may have run instead.
		if _, listed := c.index[s.id]; !listed && (!eventsMissed || s.eligibleAt > microsOf(c.at)) {
			c.put(sighting{id: s.id, state: stateCancelled, firstSeen: s.firstSeen})
		}
	}
	return open
}

// send reads each job's hash and pages it out. The jobs likeliest to be
// deleted meanwhile go first: the leased, then the waiting from the front.
func (q *bullQueue) send(ctx context.Context, out *pager, s *snapshot, c *census, position eventLog) error {
	jobs := slices.DeleteFunc(c.jobs, func(s sighting) bool { return s.state == stateRemoved })
	c.jobs, c.index = nil, nil
	slices.Reverse(jobs)
	leased := 0
	for i, job := range jobs {
		if job.state == stateLeased {
			jobs[leased], jobs[i] = job, jobs[leased]
			leased++
		}
	}
	for piece := range slices.Chunk(jobs, idsPerCall/4) {
		rows, err := q.describe(ctx, piece, c.at, position)
		if err != nil {
			return err
		}
		for _, r := range rows {
			if err := out.add(ctx, s, r); err != nil {
				return err
			}
		}
	}
	return out.finish(ctx, s)
}

// describe never asks for a job's data.
func (q *bullQueue) describe(ctx context.Context, jobs []sighting, at time.Time, position eventLog) ([]row, error) {
	hashes, locks := make([]*redis.SliceCmd, len(jobs)), make([]*redis.DurationCmd, len(jobs))
	pipe := q.client.Pipeline()
	clock := pipe.Time(ctx)
	for i, job := range jobs {
		hashes[i] = pipe.HMGet(ctx, q.key(job.id), "timestamp", "ats", "atm", "processedOn", "opts")
		if job.state == stateLeased {
			locks[i] = pipe.PTTL(ctx, q.key(job.id+":lock"))
		}
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, err
	}
	hashGone := func(i int) bool { return hashes[i].Val()[0] == nil }
	lockGone := func(i int) bool { return locks[i] != nil && locks[i].Val() == -2 }

	// A hash or a lock also goes when its job moves on after the census. Only the events tell which it was.
	q.mu.Lock()
	defer q.mu.Unlock()
	caughtUp := false
	rows := make([]row, 0, len(jobs))
	for i, job := range jobs {
		r := q.rowOf(job, hashes[i].Val(), at)
		if locks[i] != nil && locks[i].Val() > 0 {
			r.LeaseExpiresAt = microsOf(clock.Val().Add(locks[i].Val()))
		}
		if job.state.open() && (hashGone(i) || lockGone(i)) {
			if !caughtUp {
				if _, err := q.events.catchUp(ctx, nil); err != nil {
					return nil, err
				}
				caughtUp = true
			}
			switch stayed := q.events.breaks == position.breaks && q.events.moves[job.id].sequence <= position.sequence; {
			case stayed && hashGone(i):
				continue // only its id is left, as after an eviction
			case stayed:
				r.LeaseExpiresAt = microsOf(at)
			}
		}
		rows = append(rows, r)
	}
	return rows, nil
}

func (q *bullQueue) rowOf(job sighting, hash []any, at time.Time) row {
	number := func(i int) int64 { return wholeNumber(text(hash[i])) }
	added, started, failed, lastStart := micros(number(0)*1000), number(1), number(2), micros(number(3)*1000)
	options := parseJobOptions(text(hash[4]))
	r := row{
		ID: job.id, State: job.state, Attempt: int(max(started, failed)), Traceparent: options.traceparent(),
		AcceptedAt: cmp.Or(added, job.firstSeen, microsOf(at)), EligibleAt: job.eligibleAt,
	}
	switch {
	case r.State == stateBlocked:
		r.block("children", q.config.system(), q.config.BlockedTimeout)
	case r.State == stateQueued && r.EligibleAt == 0:
		// With no event of its return to the queue, this is the earliest that it can have been.
		delayEnd := r.AcceptedAt + micros(wholeNumber(options.Delay.String())*1000)
		r.EligibleAt = min(max(delayEnd, lastStart), microsOf(at))
	}
	return r
}

// jobOptions is the part of a job's opts that a snapshot uses. The hash's own
// tm field is no use: each failure overwrites it with a later context.
type jobOptions struct {
	Delay json.Number `json:"delay"`
	// Metadata is JSON text that holds the propagation headers.
	Metadata  string `json:"tm"`
	Telemetry struct {
		Metadata string `json:"metadata"`
	} `json:"telemetry"`
}

// parseJobOptions keeps what it can: odd options must not hide a job.
func parseJobOptions(encoded string) (options jobOptions) {
	_ = json.Unmarshal([]byte(encoded), &options)
	return options
}

func (o jobOptions) traceparent() string {
	var headers struct {
		Traceparent string `json:"traceparent"`
	}
	_ = json.Unmarshal([]byte(cmp.Or(o.Metadata, o.Telemetry.Metadata)), &headers)
	return headers.Traceparent
}
