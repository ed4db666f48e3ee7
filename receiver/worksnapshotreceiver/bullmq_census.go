package worksnapshotreceiver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// idsPerCall bounds the work of any one Redis command.
	idsPerCall = 1000
	// delayedScoresPerMilli is how BullMQ orders jobs that are due in the same millisecond.
	delayedScoresPerMilli = 0x1000
)

var errMovedUnseen = errors.New("jobs moved faster than the events stream could be read; raise the queue's streams.events.maxLen")

// place is a key that holds the ids of open jobs.
type place struct {
	name   string
	sorted bool // a sorted set, not a list
	state  jobState
}

// places is in the order of a read in pieces. Changing a priority moves a job
// between wait and prioritized with no event, so the latter is read on both sides.
var places = []place{
	{"active", false, stateLeased},
	{"prioritized", true, stateQueued},
	{"wait", false, stateQueued},
	{"paused", false, stateQueued},
	{"prioritized", true, stateQueued},
	{"delayed", true, stateQueued},
	{"waiting-children", true, stateBlocked},
}

// sighting is where the census found a job.
type sighting struct {
	id         string
	state      jobState
	eligibleAt micros
	// firstSeen stands in for the acceptance once the job's hash is gone.
	firstSeen micros
}

// census is the state of every job of a queue at one instant, each job once.
type census struct {
	queue *bullQueue
	at    time.Time
	jobs  []sighting
	index map[string]int
}

// takeCensus needs the queue's lock.
func (q *bullQueue) takeCensus(ctx context.Context) (*census, error) {
	for attempt := 1; ; attempt++ {
		c := &census{queue: q, index: map[string]int{}}
		whole, err := c.readAtOnce(ctx)
		if err == nil && !whole {
			err = c.readInPieces(ctx)
		}
		if !errors.Is(err, errMovedUnseen) || attempt == 3 {
			return c, err
		}
	}
}

func (c *census) put(s sighting) {
	if i, ok := c.index[s.id]; ok {
		c.jobs[i] = s
		return
	}
	c.index[s.id] = len(c.jobs)
	c.jobs = append(c.jobs, s)
}

func (c *census) found(p place, id string, score float64) {
	// Before version 5, BullMQ woke workers with markers in the lists.
	if !p.sorted && strings.HasPrefix(id, "0:") {
		return
	}
	s := sighting{id: id, state: p.state}
	if p.name == "delayed" {
		s.eligibleAt = min(micros(score/delayedScoresPerMilli), microsOf(farFuture)/1000) * 1000
	}
	c.put(s)
}

// readAtOnce reads a small queue in one transaction, and reports whether it was small.
func (c *census) readAtOnce(ctx context.Context) (whole bool, err error) {
	q := c.queue
	sizes := make([]*redis.IntCmd, len(places))
	if _, err = q.events.catchUp(ctx, func(tx redis.Pipeliner) {
		for i, p := range places {
			if p.sorted {
				sizes[i] = tx.ZCard(ctx, q.key(p.name))
			} else {
				sizes[i] = tx.LLen(ctx, q.key(p.name))
			}
		}
	}); err != nil {
		return false, err
	}
	total := 0
	for i, size := range sizes {
		if slices.Index(places, places[i]) == i {
			total += int(size.Val())
		}
	}
	if total > q.settings.MaxJobs {
		return false, fmt.Errorf("the queue has %d open jobs, more than max_jobs (%d)", total, q.settings.MaxJobs)
	}
	if total >= idsPerCall {
		return false, nil
	}

	lists, sets := make([]*redis.StringSliceCmd, len(places)), make([]*redis.ZSliceCmd, len(places))
	if c.at, err = q.events.catchUp(ctx, func(tx redis.Pipeliner) {
		for i, p := range places {
			if p.sorted {
				sets[i] = tx.ZRangeWithScores(ctx, q.key(p.name), 0, idsPerCall-1)
			} else {
				lists[i] = tx.LRange(ctx, q.key(p.name), 0, idsPerCall-1)
			}
		}
	}); err != nil {
		return false, err
	}
	for i, p := range places {
		if p.sorted && len(sets[i].Val()) == idsPerCall || !p.sorted && len(lists[i].Val()) == idsPerCall {
			return false, nil
		}
	}
	for i, p := range places {
		if p.sorted {
			for _, member := range sets[i].Val() {
				c.found(p, text(member.Member), member.Score)
			}
		} else {
			for _, id := range lists[i].Val() {
				c.found(p, id, 0)
			}
		}
	}
	return true, nil
}

// readInPieces finds every job that stays in one place throughout, and takes
// the rest from their last event. That gives the state at the end of the read.
func (c *census) readInPieces(ctx context.Context) error {
	events := c.queue.events
	before := *events
	for _, p := range places {
		read := c.readList
		if p.sorted {
			read = c.readSortedSet
		}
		if err := read(ctx, p); err != nil {
			return err
		}
	}
	if events.breaks != before.breaks || events.renames != before.renames {
		return errMovedUnseen
	}
	for id, m := range events.moves {
		if m.sequence > before.sequence {
			c.put(sighting{id: id, state: m.state, eligibleAt: m.eligibleAt})
		}
	}
	return nil
}

// readList goes from the head, in overlapping pieces. Removals shift later ids
// toward the head, past the reader; so a piece counts only if it begins with
// an id already read, and otherwise the reader steps back.
func (c *census) readList(ctx context.Context, p place) error {
	const overlap = idsPerCall / 20
	read := map[string]struct{}{}
	for start := int64(0); ; {
		var piece *redis.StringSliceCmd
		if err := c.step(ctx, func(tx redis.Pipeliner) { piece = tx.LRange(ctx, c.queue.key(p.name), start, start+idsPerCall-1) }); err != nil {
			return err
		}
		ids := piece.Val()
		joins := start == 0
		if len(ids) > 0 && !joins {
			_, joins = read[ids[0]]
		}
		if !joins {
			start = max(0, start-idsPerCall/2)
			continue
		}
		for _, id := range ids {
			read[id] = struct{}{}
			c.found(p, id, 0)
		}
		if len(ids) < idsPerCall {
			return nil
		}
		start += idsPerCall - overlap
	}
}

func (c *census) readSortedSet(ctx context.Context, p place) error {
	for cursor := uint64(0); ; {
		var piece *redis.ScanCmd
		if err := c.step(ctx, func(tx redis.Pipeliner) { piece = tx.ZScan(ctx, c.queue.key(p.name), cursor, "", idsPerCall) }); err != nil {
			return err
		}
		var pairs []string
		pairs, cursor = piece.Val()
		for i := 0; i+1 < len(pairs); i += 2 {
			score, err := strconv.ParseFloat(pairs[i+1], 64)
			if err != nil {
				return err
			}
			c.found(p, pairs[i], score)
		}
		if cursor == 0 {
			return nil
		}
	}
}

// step reads one piece, and keeps up with the events stream before it is trimmed.
func (c *census) step(ctx context.Context, piece func(redis.Pipeliner)) (err error) {
	if limit := c.queue.settings.MaxJobs; len(c.jobs) > limit {
		return fmt.Errorf("the queue grew past max_jobs (%d)", limit)
	}
	c.at, err = c.queue.events.catchUp(ctx, piece)
	return err
}

// addHistory adds what only events tell: jobs that ended since the given time,
// and when an open job came back to the queue. It needs the queue's lock.
func (c *census) addHistory(since time.Time) {
	for id, m := range c.queue.events.moves {
		i, listed := c.index[id]
		switch {
		case listed:
			s := &c.jobs[i]
			s.firstSeen = m.firstSeen
			if s.eligibleAt == 0 && m.state.open() {
				s.eligibleAt = min(m.eligibleAt, microsOf(c.at))
			}
		case m.at >= microsOf(since) && !m.state.open():
			c.put(sighting{id: id, state: m.state, firstSeen: m.firstSeen})
		default:
			delete(c.queue.events.moves, id)
		}
	}
}

// addRetained adds the ended jobs that BullMQ still keeps, for a time that the
// events do not cover. Any may have been deleted, so this promises nothing.
func (c *census) addRetained(ctx context.Context, since time.Time) error {
	for _, p := range []place{{"completed", true, stateCompleted}, {"failed", true, stateDeadLettered}} {
		for start, more := int64(0), true; more && len(c.jobs) <= c.queue.settings.MaxJobs; start += idsPerCall {
			newestFirst, err := c.queue.client.ZRevRangeWithScores(ctx, c.queue.key(p.name), start, start+idsPerCall-1).Result()
			if err != nil {
				return err
			}
			more = len(newestFirst) == idsPerCall
			for _, member := range newestFirst {
				if member.Score < float64(since.UnixMilli()) {
					more = false
					break
				}
				if _, listed := c.index[text(member.Member)]; !listed {
					c.put(sighting{id: text(member.Member), state: p.state, firstSeen: micros(member.Score) * 1000})
				}
			}
		}
	}
	return nil
}
