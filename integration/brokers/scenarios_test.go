//go:build integration

package brokers

import (
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componentstatus"
)

var delayed = job{DelayMillis: hourMillis}

// A cut is lateness behind the clock, so a cut within two intervals of the
// deletion is a report within two intervals plus lateness. Only a snapshot
// that a busy machine took late may extend that.
func (s *system) assertMissing(finding event, deletedAt time.Time) {
	s.t.Helper()
	assert.Equal(s.t, []string{"missing", "absent_from_snapshot", "confirmed"}, []string{finding.verdict, finding.reason, finding.confidence})
	deadline := deletedAt.Add(2 * snapshotInterval)
	if due := s.firstWholeAfter(finding.queue, deletedAt).Add(time.Second); due.After(deadline) {
		s.t.Logf("a snapshot came late, which extends the deadline by %s", due.Sub(deadline))
		deadline = due
	}
	assert.WithinRange(s.t, finding.cut, deletedAt.Add(-snapshotInterval), deadline)
	assert.NotEmpty(s.t, finding.spanID, "the finding links to the producer's span")
}

func (s *system) lengthenLocks() {
	if b, ok := s.library.(*bullMQLibrary); ok {
		b.settings.LockMillis = int(2 * patience.Milliseconds())
	}
}

func TestADeletedMemberOfABulkIsMissing(t *testing.T) {
	t.Parallel()
	eachLibrary(t, func(t *testing.T, s *system) {
		s.runSteadily()
		lost := s.add("orders", delayed, delayed, delayed)[1]
		s.awaitState("orders", lost, "queued")
		s.remove("orders", lost)
		deletedAt := time.Now()

		s.assertMissing(s.awaitFinding("open", lost), deletedAt)
		s.assertAccusedOnly(lost)
		assert.Equal(t, 1.0, s.value("conservation.verdict orders missing confirmed"))
		assert.Equal(t, 1.0, s.value("findings.open orders missing confirmed"))
	})
}

func TestAJobDeletedBeforeAnySnapshotListsItIsMissing(t *testing.T) {
	t.Parallel()
	eachLibrary(t, func(t *testing.T, s *system) {
		s.runSteadily()
		s.next("orders")
		lost := s.add("orders", delayed)[0]
		s.remove("orders", lost)
		deletedAt := time.Now()

		finding := s.awaitEvent("a finding", &s.findings, func(event) bool { return true })
		if _, ok := s.library.(*riverLibrary); ok {
			// Only the span names this job, and an insert that was rolled back looks the same.
			assert.Equal(t, "missing", finding.verdict)
			assert.NotEmpty(t, finding.spanID)
		} else {
			assert.Equal(t, lost, finding.workID)
			s.assertMissing(finding, deletedAt)
		}
		s.awaitCut(missingAfter)
		assert.Len(t, s.matching(&s.findings, func(event) bool { return true }), 1)
	})
}

func TestDelayedAndLongRunningJobsAreNotAccused(t *testing.T) {
	t.Parallel()
	eachLibrary(t, func(t *testing.T, s *system) {
		s.startWorker(worker{Queue: "reminders", Slots: 1})
		s.runSteadily()
		s.add("reminders", delayed)
		long := s.add("orders", delayed, job{RunMillis: int(2 * missingAfter.Milliseconds())})[1]

		s.awaitValue("items reminders delayed", 1)
		s.awaitVerdict("reminders", "waiting")
		s.awaitState("orders", long, "completed")
		s.assertAccusedOnly()
		assert.Equal(t, 1.0, s.value("starvation.verdict reminders waiting confirmed"))
		assert.Equal(t, 1.0, s.value("conservation.verdict reminders conserved confirmed"))
		assert.Equal(t, 1.0, s.value("conservation.verdict orders conserved confirmed"))
		assert.Empty(t, s.matching(&s.verdicts, func(e event) bool {
			return e.question == "starvation" && !slices.Contains([]string{"healthy", "waiting", "uncertain"}, e.verdict)
		}))
	})
}

func TestALowPriorityJobThatNeverRunsIsStarvedNotMissing(t *testing.T) {
	t.Parallel()
	eachLibrary(t, func(t *testing.T, s *system) {
		s.read(s.receiverYAML())
		s.startWorker(worker{Queue: "orders", Slots: 1})
		s.awaitState("orders", s.add("orders", job{})[0], "completed")
		// One slot does at most ten jobs a second, and twenty arrive.
		s.add("orders", slices.Repeat([]job{{RunMillis: 100}}, 20)...)
		starved := s.add("orders", job{LowPriority: true})[0]
		s.load("orders", job{RunMillis: 100})

		s.awaitEvent("the job to be named as starved", &s.verdicts, func(e event) bool {
			return e.workID == starved && (e.verdict == "late" || e.verdict == "capacity_bound")
		})
		s.assertAccusedOnly()
		verdicts := s.matching(&s.verdicts, func(e event) bool { return e.queue == "orders" && e.question == "starvation" })
		assert.Contains(t, []string{"late", "capacity_bound"}, verdicts[len(verdicts)-1].verdict)
		assert.Equal(t, 1.0, s.value("conservation.verdict orders conserved confirmed"))
		assert.Zero(t, s.next("orders").rows[starved].Attempt)
	})
}

func TestAKilledWorker(t *testing.T) {
	t.Parallel()
	eachLibrary(t, func(t *testing.T, s *system) {
		doomed := s.startWorker(worker{Queue: "exports", Slots: 1, NeverExports: true})
		s.add("exports", job{})
		s.runSteadily()
		s.next("exports")
		s.add("exports", job{})
		s.add("exports", job{LeavesNoRecord: true})
		s.add("exports", job{}, job{LeavesNoRecord: true}, job{LeavesNoRecord: true})
		held := s.add("exports", job{RunMillis: hourMillis, HangsOnce: true})[0]
		s.awaitState("exports", held, "leased")
		s.awaitValue("settled exports completed", 6)
		doomed.stop()

		if _, ok := s.library.(*riverLibrary); ok {
			// River records no lease: the job is running until its rescuer says otherwise.
			s.assertAccusedOnly()
			assert.Equal(t, 1.0, s.value("items exports leased"))
			assert.Equal(t, 7.0, s.value("accepted exports"))
			return
		}
		finding := s.awaitFinding("open", held)
		assert.Equal(t, []string{"exports", "expired_lease", "confirmed"}, []string{finding.queue, finding.verdict, finding.confidence})
		s.startWorker(worker{Queue: "exports", Slots: 1})
		s.awaitFinding("resolved", held)
		s.assertAccusedOnly(held)
		assert.Len(t, s.matching(&s.findings, func(event) bool { return true }), 2)
		assert.Equal(t, 7.0, s.value("accepted exports"))
		assert.Equal(t, 7.0, s.value("settled exports completed"))
		assert.Equal(t, 1.0, s.value("conservation.verdict exports conserved confirmed"))
	})
}

func TestADeadLetterThatIsRedrivenIsNoDuplicate(t *testing.T) {
	t.Parallel()
	eachLibrary(t, func(t *testing.T, s *system) {
		s.runSteadily()
		id := s.add("orders", job{FailsOnce: true, OneAttempt: true, RunMillis: int(2 * snapshotInterval.Milliseconds())})[0]
		s.awaitValue("settled orders dead_lettered", 1)
		s.redrive("orders", id)
		s.awaitState("orders", id, "leased")
		s.awaitState("orders", id, "completed")
		s.assertAccusedOnly()
	})
}

func TestStoppingTheDatabaseInMidReadAccusesNothing(t *testing.T) {
	t.Parallel()
	eachLibrary(t, func(t *testing.T, s *system) {
		const backlog = 10_000
		// Jobs whose locks ran out during the outage would truly run twice.
		s.lengthenLocks()
		for range backlog / 500 {
			s.add("orders", slices.Repeat([]job{delayed}, 500)...)
		}
		s.runSteadily(`page_size: 100`)
		s.awaitCut(0)
		var broken *snapshot
		s.locked(func() {
			s.onFirstPage = func(begun *snapshot) {
				broken, s.onFirstPage = begun, nil
				s.server().stop()
			}
		})
		await(t, "the read that was under way to fail", func() (failed bool) {
			s.locked(func() { failed = broken != nil && broken.failure != "" })
			return failed
		})
		t.Logf("the read failed after %d rows: %s", len(broken.rows), broken.failure)
		await(t, "a recoverable error", func() bool { return s.host.is(componentstatus.StatusRecoverableError) })
		s.awaitVerdict("orders", "incomplete_snapshot")

		s.server().start()
		await(t, "the status to recover", func() bool { return s.host.is(componentstatus.StatusOK) })
		s.assertAccusedOnly()
		s.awaitValue("conservation.verdict orders conserved confirmed", 1)
	})
}

// sequenceCheck is an oracle apart from the ledger. Both libraries number jobs
// from 1, so a job below the highest number listed is open now or was listed as ended.
type sequenceCheck struct {
	ended                     map[int]bool
	highest                   int
	last                      time.Time
	checked, largest, skipped int
}

func (c *sequenceCheck) take(t *testing.T, s *snapshot) {
	covered := c.last.IsZero() || !s.terminalSince.IsZero() && !s.terminalSince.After(c.last)
	for id, r := range s.rows {
		number, _ := strconv.Atoi(id)
		c.highest = max(c.highest, number)
		c.ended[number] = r.State == "completed"
	}
	for number := 1; number <= c.highest; number++ {
		if _, listed := s.rows[strconv.Itoa(number)]; !listed && !c.ended[number] {
			if covered {
				t.Errorf("the snapshot at %s misses job %d", s.at, number)
			}
			c.ended[number] = true
			c.skipped++
		}
	}
	c.last, c.checked, c.largest = s.at, c.checked+1, max(c.largest, len(s.rows))
}

func TestAHundredThousandChurningJobsGiveNoFinding(t *testing.T) {
	const total, bulk, backlog = 100_000, 250, 20_000
	// Each library has the machine to itself, and still saturates it: spans come late, and a read can take many seconds.
	var alone sync.Mutex
	eachLibrary(t, func(t *testing.T, s *system) {
		alone.Lock()
		defer alone.Unlock()
		s.lengthenLocks()
		check := &sequenceCheck{ended: map[int]bool{}}
		s.onWhole = func(whole *snapshot) { check.take(t, whole) }
		s.read(s.receiverYAML())
		jobs := make([]job, bulk)
		for i := range jobs {
			jobs[i] = job{FailsOnce: i%50 == 0, LowPriority: i%10 == 1, LeavesNoRecord: i%2 == 0}
			if i%25 == 2 {
				jobs[i].DelayMillis = 1500
			}
		}
		for sent := 0; sent < total; sent += bulk {
			if sent == backlog {
				s.startWorker(worker{Queue: "orders", Slots: 100})
			}
			s.add("orders", jobs...)
			time.Sleep(50 * time.Millisecond)
		}
		for done := 0; done < total; done += total / 10 {
			await(t, "progress", func() bool { return s.value("settled orders completed") >= float64(done+total/10) })
		}

		s.assertAccusedOnly()
		assert.Equal(t, float64(total), s.value("accepted orders"), "each job is counted once")
		assert.Equal(t, float64(total), s.value("settled orders completed"))
		assert.Equal(t, 1.0, s.value("conservation.verdict orders conserved confirmed"))
		s.locked(func() {
			t.Logf("%d snapshots of up to %d rows; %d endings fell where no snapshot promised to list them", check.checked, check.largest, check.skipped)
			require.Equal(t, total, check.highest)
			require.Greater(t, check.largest, backlog/2)
		})
	}, `{lateness: 20s, defaults: {missing_after: 30s, start_objective: 1h}}`)
}

func TestRiverJobsInsertedInALongTransactionAreNotMissing(t *testing.T) {
	t.Parallel()
	c := startCollector(t)
	r := startRiver(t, c.tracesURL)
	s := &system{t, r, c}
	s.runSteadily()
	tx, err := r.pool.Begin(t.Context())
	require.NoError(t, err)
	defer tx.Rollback(t.Context()) //nolint:errcheck // a no-op after the commit
	_, err = r.client.InsertTx(t.Context(), tx, job{}, riverOptions("orders", job{}))
	require.NoError(t, err)
	s.awaitCut(missingAfter)
	require.NoError(t, tx.Commit(t.Context()))
	s.assertAccusedOnly()
}

func TestBullMQDebouncingSchedulersAndFlowsAreNotLosses(t *testing.T) {
	t.Parallel()
	c := startCollector(t)
	b := startBullMQ(t, c.tracesURL)
	s := &system{t, b, c}
	s.runSteadily()
	for _, pattern := range []string{"0 0 29 2 *", "0 1 29 2 *"} {
		s.awaitState("orders", b.call(bullMQRequest{Command: "debounce", Queue: "orders"})[0], "queued")
		s.awaitState("orders", b.call(bullMQRequest{Command: "schedule", Queue: "orders", ID: pattern})[0], "queued")
	}
	parent := b.call(bullMQRequest{Command: "flow", Queue: "orders", Jobs: []job{{DelayMillis: 10_000}, {}}})[0]
	s.awaitState("orders", parent, "blocked")
	s.awaitState("orders", parent, "completed")
	s.assertAccusedOnly()
	assert.Equal(t, 2.0, s.value("settled orders cancelled"))
	assert.Empty(t, s.matching(&s.verdicts, func(e event) bool { return e.reason == "no_eligibility" }))
}
