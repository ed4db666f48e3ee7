package enginetest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/workledger/workledger/internal/verdict"
)

const snapshotInterval = 3 * time.Second

// listedJob is a row of the broker's table. It is queued from accepted until ended, and then completed or gone.
type listedJob struct {
	id              string
	accepted, ended time.Time
	completes       bool
}

// report is a job whose queue also has snapshots, which prove what goes wrong.
func (w *Workload) report(at time.Time, goesWrong bool) {
	job := &listedJob{id: fmt.Sprint(w.jobs), accepted: at, ended: w.soon(at.Add(2 * time.Second)), completes: !goesWrong}
	w.table = append(w.table, job)
	w.event(Event{Name: "work.accepted", Queue: "reports", ID: job.id, At: at})
	if goesWrong {
		w.fault(verdict.Missing, "reports", "", job.id)
		return
	}
	w.event(Event{Name: "work.settled", Queue: "reports", ID: job.id, At: job.ended, Attributes: Attributes{"work.outcome": "completed"}})
}

// snapshot lists the table in two pages, which are exported apart.
func (w *Workload) snapshot(at time.Time) {
	terminalSince := at.Add(-snapshotInterval - time.Second)
	w.table = slices.DeleteFunc(w.table, func(job *listedJob) bool { return job.ended.Before(terminalSince) })
	var pages [2][]string
	for i, job := range w.table {
		state := "queued"
		if !job.ended.After(at) {
			state = "completed"
		}
		if !job.accepted.After(at) && (job.completes || state == "queued") {
			pages[i%2] = append(pages[i%2], fmt.Sprintf(`{"id": %q, "state": %q}`, job.id, state))
		}
	}
	for i, rows := range pages {
		w.event(Event{
			Name: "work.snapshot", Queue: "reports", At: at.Add(time.Duration(i) * time.Millisecond), Body: "[" + strings.Join(rows, ",") + "]",
			Attributes: Attributes{
				"work.snapshot.id": fmt.Sprint(at.Unix()), "work.snapshot.page": i + 1, "work.snapshot.pages": len(pages),
				"work.snapshot.skew": 1, "work.snapshot.terminal_since": terminalSince.UnixNano(),
			},
		})
	}
}
