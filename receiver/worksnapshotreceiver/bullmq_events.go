package worksnapshotreceiver

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// eventsPerCall is small because an entry can hold a job's return value.
const eventsPerCall = 500

// stateRemoved marks a job that was taken away unfinished. It is never listed.
const stateRemoved jobState = "removed"

// move is where a job's last event left it.
type move struct {
	state jobState
	at    micros
	// firstSeen is the time of the added event, or else a time after it.
	firstSeen micros
	// eligibleAt is set by a delay, and by a return to the queue.
	eligibleAt micros
	sequence   uint64
}

// eventLog follows a queue's events stream, to which BullMQ's scripts append
// in the same atomic step as they move a job. It is the only record of jobs
// that are deleted as they finish, and it mends a read that jobs moved under.
type eventLog struct {
	client   *redis.Client
	key      string
	settings *RedisConfig

	cursor string // the last entry read; empty if there is none
	// unbrokenSince is the time since which no entry has been missed.
	unbrokenSince time.Time
	// breaks counts the times that entries may have been missed.
	breaks int
	// renames counts pauses and resumptions, which before BullMQ 6 rename the waiting list.
	renames  int
	sequence uint64 // entries read
	moves    map[string]move
}

// startAt skips the entries before the given time.
func (l *eventLog) startAt(ctx context.Context, at time.Time) error {
	before, err := l.client.XRevRangeN(ctx, l.key, strconv.FormatInt(at.UnixMilli()-1, 10), "-", 1).Result()
	if len(before) > 0 {
		l.cursor, l.unbrokenSince = before[0].ID, at
	}
	return err
}

// catchUp reads to the end of the stream. It returns the server's time at
// which it got there, and runs alongside in that same transaction.
func (l *eventLog) catchUp(ctx context.Context, alongside func(redis.Pipeliner)) (time.Time, error) {
	for {
		start := l.cursor
		if start == "" {
			start = "-"
		}
		tx := l.client.TxPipeline()
		clock, entries := tx.Time(ctx), tx.XRangeN(ctx, l.key, start, "+", eventsPerCall)
		if alongside != nil {
			alongside(tx)
		}
		if _, err := tx.Exec(ctx); err != nil {
			return time.Time{}, err
		}
		l.take(entries.Val(), clock.Val())
		if len(entries.Val()) < eventsPerCall {
			return clock.Val(), nil
		}
	}
}

// take expects the cursor's own entry first. Trimming removes the oldest
// entries, so while that one is there, none after it has gone.
func (l *eventLog) take(entries []redis.XMessage, now time.Time) {
	switch {
	case len(entries) == 0:
		l.lostUntil(now)
		l.cursor = ""
	case entries[0].ID == l.cursor:
		entries = entries[1:]
	default:
		l.lostUntil(entryTime(entries[0]).Add(time.Millisecond))
	}
	for _, entry := range entries {
		l.apply(entry)
		l.cursor = entry.ID
	}
	if len(l.moves) > l.settings.MaxJobs {
		l.moves = map[string]move{}
		l.lostUntil(now)
	}
}

func (l *eventLog) lostUntil(at time.Time) {
	l.breaks++
	l.unbrokenSince = at
}

func entryTime(entry redis.XMessage) time.Time {
	millis, _, _ := strings.Cut(entry.ID, "-")
	return time.UnixMilli(wholeNumber(millis))
}

func (l *eventLog) apply(entry redis.XMessage) {
	field := func(name string) string { return text(entry.Values[name]) }
	l.sequence++
	id, at := field("jobId"), microsOf(entryTime(entry))
	if field("event") == "deduplicated" {
		id = field("deduplicatedJobId")
	}
	m, known := l.moves[id]
	if !known {
		m.firstSeen = at
	}
	switch field("event") {
	case "added":
		m = move{state: stateQueued, firstSeen: at}
	case "waiting":
		// A delayed job was eligible when its delay ended, however late a worker promotes it.
		wasDue := field("prev") == "delayed" && m.state == stateQueued && m.eligibleAt != 0 && m.eligibleAt < at
		if field("prev") != "" && !wasDue {
			m.eligibleAt = at
		}
		m.state = stateQueued
	case "delayed":
		m.state, m.eligibleAt = stateQueued, micros(wholeNumber(field("delay"))*1000)
	case "waiting-children":
		m.state, m.eligibleAt = stateBlocked, 0
	case "active":
		m.state = stateLeased
	case "completed":
		m.state = stateCompleted
	case "failed":
		m.state = stateDeadLettered
	case "removed":
		if field("prev") == "completed" || field("prev") == "failed" {
			return
		}
		m.state = stateRemoved
		if l.settings.RemovalCancels {
			m.state = stateCancelled
		}
	case "deduplicated":
		// Debouncing removes the delayed job that a new one replaces.
		if m.state != stateRemoved {
			return
		}
		m.state = stateCancelled
	case "paused", "resumed":
		l.renames++
		return
	default:
		return
	}
	m.at, m.sequence = at, l.sequence
	l.moves[id] = m
}

// text is a reply's string, or empty for a nil reply.
func text(reply any) string {
	s, _ := reply.(string)
	return s
}

// wholeNumber is zero for an absent or malformed field. Lua may write a fraction or an exponent.
func wholeNumber(s string) int64 {
	n, _ := strconv.ParseFloat(s, 64)
	if !(n > 0) {
		return 0
	}
	return int64(min(n, float64(farFuture.UnixMilli())))
}
