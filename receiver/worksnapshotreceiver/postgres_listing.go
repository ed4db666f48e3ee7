package worksnapshotreceiver

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"
)

// maxRememberedLeases bounds the ids carried from one read to the next.
const maxRememberedLeases = 100_000

type tableQueue struct {
	seenAt time.Time
	// oldestRetained is the least retained_from of the jobs open at the last read.
	oldestRetained micros
	// prunedUntil is the last read before which the row of a job may have gone as soon as the job ended.
	prunedUntil time.Time
}

type tableListing struct {
	*snapshot
	oldestRetained micros
}

func (r *tableRead) remember(listing *tableListing, job *tableRow) {
	if job.State == stateLeased && len(r.nowLeased) < maxRememberedLeases {
		r.nowLeased = append(r.nowLeased, job.ID)
	}
	if job.State.open() && job.retainedFrom != 0 && (listing.oldestRetained == 0 || job.retainedFrom < listing.oldestRetained) {
		listing.oldestRetained = job.retainedFrom
	}
}

// sighted returns the listing of a queue that the database names, or nil if the queues key leaves it out.
func (r *tableRead) sighted(name string) (*tableListing, error) {
	if listing := r.listings[name]; listing != nil {
		return listing, nil
	}
	if r.queues[name] == nil {
		if len(r.config.Queues) > 0 {
			return nil, nil
		}
		if len(r.queues) == maxQueues {
			return nil, fmt.Errorf("there are more than %d queues; name those to read in queues", maxQueues)
		}
		r.queues[name] = &tableQueue{}
	}
	r.queues[name].seenAt = r.at
	return r.begin(name), nil
}

func (r *tableRead) begin(name string) *tableListing {
	queue, since := r.queues[name], r.terminalSince
	if !since.IsZero() && r.decoder.has("retained_from") {
		prunable := microsOf(r.at.Add(r.config.Skew - r.table.retention))
		if r.lookback.IsZero() || queue.oldestRetained != 0 && queue.oldestRetained < prunable {
			queue.prunedUntil = r.at
		}
		since = later(since, queue.prunedUntil)
	}
	r.listings[name] = &tableListing{snapshot: newSnapshot(name, r.at, r.skew, since)}
	return r.listings[name]
}

// deliver ends every queue's snapshot, the empty ones too.
func (r *tableRead) deliver(ctx context.Context) error {
	var snapshots []*snapshot
	for _, name := range slices.Sorted(maps.Keys(r.queues)) {
		if r.listings[name] == nil {
			if len(r.config.Queues) == 0 && r.at.Sub(r.queues[name].seenAt) > forgetQueueAfter {
				delete(r.queues, name)
				continue
			}
			r.begin(name)
		}
		snapshots = append(snapshots, r.listings[name].snapshot)
	}
	if err := r.out.finish(ctx, snapshots...); err != nil {
		return err
	}
	for name, listing := range r.listings {
		r.queues[name].oldestRetained = listing.oldestRetained
	}
	r.lookback, r.leased = nextLookback(r.at, r.skew, r.config.Skew), r.nowLeased
	return nil
}
