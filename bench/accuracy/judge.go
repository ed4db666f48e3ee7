package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/verdict"
)

// judge holds what the ledger says against the truth.
type judge struct {
	*truth
	score
	// mistakes gets a line for each one.
	mistakes io.Writer
	// warnedAt is when the telemetry has shown the trouble that it has, or never.
	warnedAt time.Duration
	// foundAt has the keys of truth.incidents, and accused is by finding.
	foundAt map[int]time.Duration
	accused map[string]verdict.Confidence
	// wronged holds the queues that were falsely starved at the last cut.
	wronged map[ledger.QueueKey]bool
	last    *ledger.Cut
	// positions gives a log's jobs by partition, in order.
	positions [][]int
}

func newJudge(t *truth, warnedAt time.Duration, mistakes io.Writer) *judge {
	j := &judge{
		truth: t, warnedAt: warnedAt, mistakes: mistakes, positions: make([][]int, max(t.partitions, 1)),
		foundAt: map[int]time.Duration{}, accused: map[string]verdict.Confidence{}, wronged: map[ledger.QueueKey]bool{},
	}
	for i := range t.jobs {
		j.positions[t.jobs[i].partition] = append(j.positions[t.jobs[i].partition], i)
	}
	return j
}

// groupOf takes a queue that is under the producer's name as the first group.
func groupOf(key ledger.QueueKey) int {
	return max(slices.Index(groupNames[:], key.Group), slices.Index(groupNames[:], key.Queue), 0)
}

func (j *judge) accountOf(f *ledger.Finding) int {
	job := jobOfTrace(f.Work.Context.Trace)
	if partition, offset, isPosition := strings.Cut(f.Work.ID, ":"); isPosition {
		p, _ := strconv.Atoi(partition)
		o, _ := strconv.ParseInt(offset, 10, 64)
		place, _ := slices.BinarySearchFunc(j.positions[p], o, func(i int, o int64) int { return cmp.Compare(j.jobs[i].offset, o) })
		job = j.positions[p][place]
	} else if f.Work.ID != "" {
		job, _ = strconv.Atoi(f.Work.ID)
	}
	return job*j.groups + groupOf(f.Queue)
}

func (f fault) isCalled(name verdict.Name) bool {
	switch name {
	case verdict.Phantom:
		return f == phantom
	case verdict.DuplicateState:
		return f == completedTwice
	}
	return f.isLoss()
}

func (j *judge) noteFound(key int, clock time.Duration) {
	if _, found := j.foundAt[key]; !found {
		j.foundAt[key] = clock
	}
}

func (j *judge) onCut(clock time.Duration, cut *ledger.Cut, changed []ledger.Finding) {
	j.last = cut
	for i := range changed {
		f := &changed[i]
		switch account := j.accountOf(f); {
		case f.State != ledger.FindingOpen:
		case j.accounts[account].fault.isCalled(f.Verdict.Name):
			j.noteFound(account, clock)
		case j.accused[f.ID] != verdict.Confirmed:
			if _, known := j.accused[f.ID]; !known && clock > j.warnedAt {
				j.falseWarned++
			}
			j.accused[f.ID] = f.Verdict.Confidence
			fmt.Fprintf(j.mistakes, "%v: false %v in %s: %s\n", sinceEpoch(cut.At), f.Verdict, f.Queue.Group, j.tell(account))
		}
	}
	at := sinceEpoch(cut.At)
	for i := range cut.Queues {
		q := &cut.Queues[i]
		group, starved := groupOf(q.Key), q.Starvation.Name.Starved()
		wronged := starved && !j.isStarved(group, at)
		if wronged && !j.wronged[q.Key] {
			j.falseStarved++
			fmt.Fprintf(j.mistakes, "%v: false %v: %s\n", at, q.Starvation, j.tell(j.accountOf(&ledger.Finding{Queue: q.Key, Work: q.Oldest})))
		}
		if j.wronged[q.Key] = wronged; starved && !wronged && j.stall.holds(at) {
			j.noteFound(stallOf(group), clock)
		}
		if at < j.busy {
			if j.verdicts++; q.Conservation.Name.Undecided() || q.Starvation.Name.Undecided() {
				j.undecided++
			}
		}
	}
}

// finish completes the score after the last cut. Overdue faults are mistakes only if the telemetry was whole.
func (j *judge) finish(c *condition) *score {
	j.runs, j.messages = 1, len(j.jobs)
	for _, key := range slices.Sorted(maps.Keys(j.incidents)) {
		in := j.incidents[key]
		found, wasFound := j.foundAt[key]
		if !wasFound {
			found = never
		}
		if j.score.faults[in.fault].note(in, found); c.whole && in.decidable != never && found > in.decidable+deadline {
			fmt.Fprintf(j.mistakes, "%v: %s decidable, found at %v: %s\n", in.decidable, in.fault, j.foundAt[key], j.tell(key))
		}
	}
	for _, confidence := range j.accused {
		if confidence == verdict.Confirmed {
			j.falseConfirmed++
		} else {
			j.falseSuspected++
		}
	}
	for i := range j.last.Queues {
		q := &j.last.Queues[i]
		// With no sign of span loss, a retry whose span was dropped cannot be told from a long backoff.
		inBackoff := (c.dropped+c.droppedExports > 0 || c.outage.lost) && j.warnedAt == never && q.Starvation.Name == verdict.Waiting
		if j.hasHiddenLoss(groupOf(q.Key)) || inBackoff {
			continue
		}
		if j.mustRecover++; q.Conservation.Name != verdict.Conserved || q.Starvation.Name != verdict.Healthy {
			j.unrecovered++
			fmt.Fprintf(j.mistakes, "at the end: %v is %v and %v, with items %v\n", q.Key, q.Conservation, q.Starvation, q.Items)
		}
	}
	result := j.score
	return &result
}

// tell gives the true story of an account.
func (j *judge) tell(account int) string {
	if account < 0 {
		return fmt.Sprintf("from %v to %v", j.stall.from, j.stall.to)
	}
	round := func(d time.Duration) time.Duration { return d.Round(time.Millisecond) }
	job := j.jobOf(account)
	var story strings.Builder
	fmt.Fprintf(&story, "job %d of group %d (%s), sent %v, eligible %v",
		account/j.groups, account%j.groups, j.accounts[account].fault, round(job.sent), round(job.eligible))
	for _, i := range j.accounts[account].deliveries {
		fmt.Fprintf(&story, ", run %v to %v", round(j.deliveries[i].start), round(j.deliveries[i].end))
	}
	return story.String()
}
