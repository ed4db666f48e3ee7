package main

import (
	"slices"
	"strconv"
	"time"
)

// page is one part of the broker's own list.
type page struct {
	at            time.Duration
	number, total int
	// rows is JSON text.
	rows string
}

const (
	snapshotEvery = 30 * time.Second
	// The reads begin off the cuts' beat.
	firstSnapshot = 7 * time.Second
	snapshotSkew  = 5 * time.Second
	// endedWindow is how far back full rows list ended work.
	endedWindow = 40 * time.Second
	rowsPerPage = 1000
)

// takeSnapshots reads the list of a queue that has one group.
func takeSnapshots(h *history, kind listing) (pages []page) {
	if kind == noSnapshots {
		return nil
	}
	var listed []int
	next := 0
	for at := firstSnapshot; at < h.end(); at += snapshotEvery {
		for ; next < len(h.jobs) && h.jobs[next].stored <= at; next++ {
			listed = append(listed, next)
		}
		listed = slices.DeleteFunc(listed, func(i int) bool {
			a := &h.accounts[i]
			return a.left <= at && (kind == openIDs || a.fault.isLoss() || a.left < at-endedWindow)
		})
		total := max((len(listed)+rowsPerPage-1)/rowsPerPage, 1)
		for n := range total {
			text := []byte{'['}
			for i, index := range listed[n*rowsPerPage : min((n+1)*rowsPerPage, len(listed))] {
				if i > 0 {
					text = append(text, ',')
				}
				text = h.appendRow(text, index, at, kind)
			}
			pages = append(pages, page{at, n + 1, total, string(append(text, ']'))})
		}
	}
	return pages
}

func (h *history) appendRow(text []byte, index int, at time.Duration, kind listing) []byte {
	j, a := &h.jobs[index], &h.accounts[index]
	state, attempts, eligible := "queued", 0, j.eligible
	for _, i := range a.deliveries {
		if d := &h.deliveries[i]; d.start > at {
			break
		} else if attempts++; d.end > at {
			state = "leased"
		} else if d.outcome == failed {
			eligible = d.end + h.backoff
		}
	}
	if a.left <= at {
		state = "completed"
	}
	number := func(name string, n int64) { text = strconv.AppendInt(append(text, name...), n, 10) }
	number(`{"id":`, int64(index))
	if kind == fullRows || eligible > j.stored {
		number(`,"eligible_at":`, epoch.Add(eligible).UnixMilli())
	}
	if kind == fullRows {
		number(`,"attempt":`, int64(attempts))
		if !j.phantom {
			number(`,"accepted_at":`, epoch.Add(j.sent).UnixMilli())
		}
	}
	return append(append(append(text, `,"state":"`...), state...), `"}`...)
}
