package workledgerprocessor

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/workledger/workledger/internal/evidence"
)

var queueKinds = []string{"plain", "listed"}

// assertRecovered checks that nothing has been accused so far, and that new faults are found again.
func (f *fleet) assertRecovered() {
	f.t.Helper()
	assert.Empty(f.t, f.alarms())
	faults := f.traffic.injectFaults()
	f.run(7 * time.Minute)
	assert.ElementsMatch(f.t, faults, f.alarms())
}

func TestAMovedQueueIsUnverifiableForAWhileAndThenHasOneOwner(t *testing.T) {
	for _, queue := range queueKinds {
		inBubble(t, queue, func(t *testing.T) {
			f := newFleet(t, 2, 2)
			f.run(3 * time.Minute)
			assert.Equal(t, []string{"0 conserved healthy"}, f.verdicts(queue))
			f.move(queue, 1)
			f.run(2 * time.Minute)
			assert.Equal(t, []string{"0 unverifiable healthy", "1 unverifiable healthy"}, f.verdicts(queue))
			f.run(5 * time.Minute)
			assert.Equal(t, []string{"0 unverifiable uncertain", "1 conserved healthy"}, f.verdicts(queue))
			f.run(55 * time.Minute)
			assert.Equal(t, []string{"1 conserved healthy"}, f.verdicts(queue))
			f.assertRecovered()
		})
	}
}

func TestAQueueThatMovesBackAccusesNothing(t *testing.T) {
	for _, queue := range queueKinds {
		for _, away := range []time.Duration{20 * time.Second, 2 * time.Minute, 15 * time.Minute} {
			inBubble(t, fmt.Sprint(queue, " ", away), func(t *testing.T) {
				f := newFleet(t, 2, 2)
				f.run(3 * time.Minute)
				f.move(queue, 1)
				f.run(away)
				f.move(queue, 0)
				f.run(15 * time.Minute)
				// A short absence looks like span loss, which is remembered for the retention.
				if away < time.Minute {
					f.run(55 * time.Minute)
				}
				assert.Contains(t, f.verdicts(queue), "0 conserved healthy")
				f.assertRecovered()
			})
		}
	}
}

func TestFrontsThatDisagreeDuringARolloutAccuseNothing(t *testing.T) {
	for _, queue := range queueKinds {
		// Senders either spread their exports, or each keep to one front: bit n is the front of sender n.
		for _, fronts := range []int{-1, 0b001, 0b010, 0b100, 0b110, 0b101, 0b011} {
			inBubble(t, fmt.Sprintf("%s %03b", queue, fronts), func(t *testing.T) {
				f := newFleet(t, 2, 2)
				if fronts >= 0 {
					f.entrance = func(sender int) *rig { return f.fronts[fronts>>sender&1] }
				}
				f.run(3 * time.Minute)
				f.owner = func(front int, q string) int {
					if q == queue {
						return front
					}
					return 0
				}
				f.run(3 * time.Minute)
				f.move(queue, 1)
				f.run(15 * time.Minute)
				assert.Contains(t, f.verdicts(queue), "1 conserved healthy")
				f.assertRecovered()
			})
		}
	}
}

// moveSides returns a running fleet in which each sender's evidence of a queue moves after so many seconds.
func moveSides(t *testing.T, queue string, delays [3]time.Duration) *fleet {
	f := newFleet(t, len(delays), 2)
	f.entrance = func(sender int) *rig { return f.fronts[sender] }
	f.run(3 * time.Minute)
	began := time.Now()
	f.owner = func(front int, q string) int {
		if q == queue && time.Since(began) >= delays[front]*time.Second {
			return 1
		}
		return 0
	}
	return f
}

func TestSidesThatMoveOneByOneAccuseNothing(t *testing.T) {
	// The seconds after which each sender's evidence moves: the producers', the workers' and the broker's.
	for _, delays := range [][3]time.Duration{{0, 25, 0}, {0, 25, 45}, {0, 25, 150}, {0, 150, 45}, {5, 25, 0}, {25, 45, 0}, {45, 150, 0}} {
		for _, queue := range queueKinds {
			inBubble(t, fmt.Sprintf("%s %d", queue, delays), func(t *testing.T) {
				f := moveSides(t, queue, delays)
				f.run(max(delays[0], delays[1], delays[2])*time.Second + 11*time.Minute)
				assert.Contains(t, f.verdicts(queue), "1 conserved healthy")
				f.run(5 * time.Minute)
				f.assertRecovered()
			})
		}
	}
}

func TestFrequentSnapshotsThatMoveBeforeTheWorkersAccuseNothing(t *testing.T) {
	for _, delay := range []time.Duration{50, 55} {
		inBubble(t, fmt.Sprint(int(delay)), func(t *testing.T) {
			f := moveSides(t, "listed", [3]time.Duration{0, 150, delay})
			q := f.traffic.queue("listed")
			// Each step has a snapshot, with the work that ended in the last six.
			var ended []job
			for range 12 * time.Minute / fleetStep {
				ended = append(ended, q.ended...)
				ended = ended[max(len(ended)-6*jobsPerStep, 0):]
				q.ended, q.listedAt = slices.Clone(ended), time.Time{}
				f.run(fleetStep)
			}
			assert.Empty(t, f.alarms())
		})
	}
}

func TestAnEarlyLossIsNoMove(t *testing.T) {
	for name, c := range map[string]struct{ fronts, stepsBefore int }{
		"the very first message, without fronts":       {0, 1},
		"soon after the first deliveries, with fronts": {2, 3},
	} {
		inBubble(t, name, func(t *testing.T) {
			f := newFleet(t, c.fronts, 1)
			if c.fronts == 0 {
				f.entrance = func(int) *rig { return f.ledgers[0].rig }
			}
			f.run(time.Duration(c.stepsBefore) * fleetStep)
			q := f.traffic.queue("plain")
			lost := q.waiting[0]
			q.waiting = q.waiting[1:]
			f.run(8 * time.Minute)
			assert.Equal(t, []string{"missing " + lost.id}, f.alarms())
		})
	}
}

func TestWhatAMoveLostExcusesNothingLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFleet(t, 2, 2)
		for i := range 4 {
			f.traffic.queues = append(f.traffic.queues, &busyQueue{name: fmt.Sprint("moving-", i)})
		}
		rollOut := func(fronts int) {
			f.owner = func(front int, queue string) int {
				if strings.HasPrefix(queue, "moving") && front < fronts {
					return 1
				}
				return 0
			}
		}
		f.run(3 * time.Minute)
		rollOut(1)
		f.run(40 * time.Second)
		rollOut(2)
		f.run(11 * time.Minute)
		f.assertRecovered()
	})
}

func TestAWaitThatPassesItsObjectiveJustAfterAMoveStarvesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFleet(t, 2, 2)
		f.run(3 * time.Minute)
		// To the old owner, telemetry that is held up until after the move looks like this.
		q := f.traffic.queue("plain")
		q.idle, q.deserted = true, true
		f.run(4*time.Minute + 35*time.Second)
		f.move("plain", 1)
		f.run(3 * time.Minute)
		assert.Empty(t, f.alarms())
	})
}

func TestALedgerThatWasAwayNoticesAMoveAsSoonAsAnyOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFleet(t, 1, 2)
		f.run(3 * time.Minute)
		f.kill(0)
		f.run(40 * time.Second)
		// A load balancer keeps nothing for it, but the senders try their spans again.
		f.ledgers[0].waiting = slices.DeleteFunc(f.ledgers[0].waiting, isKeepalive)
		f.start(0)
		f.run(90 * time.Second)
		f.move("plain", 1)
		f.run(80 * time.Second)
		assert.Contains(t, f.verdicts("plain"), "0 unverifiable healthy")
	})
}

func isKeepalive(logs plog.Logs) bool {
	batch, _ := evidence.ParseBatch(logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().At(0).Body().Bytes().AsRaw())
	return new(evidence.SourceCache).Sources(&batch)[0].System == ""
}

func TestALedgerThatIsReplacedWithoutItsStateRecovers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFleet(t, 2, 1)
		f.run(3 * time.Minute)
		f.kill(0)
		f.run(time.Minute)
		f.ledgers[0].disk = newDisk()
		f.start(0)
		f.run(2 * time.Minute)
		assert.Equal(t, []string{"0 unverifiable healthy"}, f.verdicts("plain"))
		f.run(5 * time.Minute)
		assert.Equal(t, []string{"0 conserved healthy"}, f.verdicts("plain"))
		f.assertRecovered()
	})
}

func TestALedgerThatCatchesUpMissesNoFault(t *testing.T) {
	for _, down := range []time.Duration{20 * time.Second, 4 * time.Minute, 20 * time.Minute} {
		inBubble(t, down.String(), func(t *testing.T) {
			f := newFleet(t, 2, 1)
			f.run(3 * time.Minute)
			f.kill(0)
			f.run(down / 2)
			faults := f.traffic.injectFaults()
			f.run(down / 2)
			f.start(0)
			f.run(15 * time.Minute)
			assert.ElementsMatch(t, faults, f.alarms())
		})
	}
}

func TestAnIdleQueueStillStarvesBehindFronts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFleet(t, 2, 1)
		f.run(3 * time.Minute)
		q := f.traffic.queue("plain")
		q.idle, q.deserted = true, true
		f.run(15 * time.Minute)
		assert.Equal(t, []string{"worker_unreachable plain"}, f.alarms())

		// New fronts know nothing of its route, which must not take the queue out of sight.
		for i, front := range f.fronts {
			front.stop()
			f.fronts[i] = newFrontRig(t)
		}
		f.run(70 * time.Minute)
		assert.Equal(t, []string{"0 unverifiable uncertain"}, f.verdicts("plain"))
	})
}

func TestPlainReplicasReportAGapThatNamesTheCause(t *testing.T) {
	for _, replicas := range []int{-1, 0b001, 0b010} {
		inBubble(t, fmt.Sprintf("%03b", replicas), func(t *testing.T) {
			f := newFleet(t, 0, 2)
			f.entrance = func(sender int) *rig {
				if replicas < 0 {
					return f.ledgers[f.traffic.random.IntN(2)].rig
				}
				return f.ledgers[replicas>>sender&1].rig
			}
			f.run(20 * time.Minute)
			assert.Empty(t, f.alarms())
			for i, h := range f.ledgers {
				assert.True(t, slices.ContainsFunc(h.told, func(r told) bool { return strings.Contains(r.body, "replica") }), "ledger %d: %v", i, h.told)
			}
		})
	}
}
