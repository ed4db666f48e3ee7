package engine_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/workledger/workledger/internal/engine/enginetest"
	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/store/storetest"
	"github.com/workledger/workledger/internal/verdict"
)

func eachSeed(t *testing.T, seeds int, test func(t *testing.T, seed uint64, random *rand.Rand)) {
	for seed := range uint64(effort(seeds)) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { test(t, seed, rand.New(rand.NewPCG(seed, 1))) })
	}
}

// crashWithin runs a step as far as one of its writes, or to its end, and again in a new engine, as a
// sender that got no answer would.
func (r *rig) crashWithin(step func(), writes int) {
	var left storetest.Records
	r.disk.Intercept = func(records storetest.Records, op *storage.Operation) error {
		if op.Type != storage.Get {
			if writes--; writes == -1 {
				left = maps.Clone(records)
			}
		}
		records.Apply(op)
		return nil
	}
	if step(); left == nil {
		left = r.disk.Records()
	}
	r.disk = storetest.NewDisk(left)
	r.crash(0)
	step()
}

func TestInstantRestartsChangeNoCutAndNoNotice(t *testing.T) {
	eachSeed(t, 3, func(t *testing.T, seed uint64, random *rand.Rand) {
		s := newScript(seed, 60)
		unbroken, broken := newRig(t, quickConfig(), nil), newStoredRig(t)
		writer := broken.Writer()
		for second, request := range s.requests {
			unbroken.now, broken.now = request.At, request.At
			unbroken.cut()
			unbroken.send(request)
			// The cut's first write stores the time, without which a restart would not look instant.
			if random.IntN(8) == 0 {
				broken.crashWithin(broken.cut, 1+random.IntN(2))
			}
			switch broken.cut(); random.IntN(8) {
			case 0:
				broken.crashWithin(func() { broken.send(request) }, random.IntN(3))
			case 1:
				broken.crashWithin(func() { broken.restart(0) }, random.IntN(1<<random.IntN(6)))
				fallthrough
			default:
				broken.send(request)
			}
			require.Equal(t, unbroken.Latest(), broken.Latest(), "at second %d", second)
			require.Equal(t, unbroken.Status().Items, broken.Status().Items, "at second %d", second)
		}
		require.ElementsMatch(t, s.faults, unbroken.accused())
		assert.Equal(t, unbroken.told, broken.told)
		assert.Equal(t, writer, broken.Writer())
		assert.NoError(t, broken.Status().StorageErr)
	})
}

// counters is the part of a cut that does not depend on when things were found.
func counters(cut *ledger.Cut) (queues []ledger.Queue) {
	for _, q := range cut.Queues {
		queues = append(queues, ledger.Queue{
			Key: q.Key, Accepted: q.Accepted, Adopted: q.Adopted, Settled: q.Settled, Items: q.Items, Findings: q.Findings,
			StartDelay: ledger.Histogram{Counts: q.StartDelay.Counts},
		})
	}
	return queues
}

func TestDowntimeWithinTheLatenessChangesNoFindingAndNoCounter(t *testing.T) {
	eachSeed(t, 3, func(t *testing.T, seed uint64, random *rand.Rand) {
		const faultySeconds = 50
		s, cfg := newScript(seed, faultySeconds), quickConfig()
		cfg.Defaults.Retention = time.Hour
		unbroken, broken := newRig(t, cfg, nil), newRig(t, cfg, storetest.NewDisk(nil))
		unbroken.play(s.requests...)
		for second, request := range s.requests {
			if second < faultySeconds && broken.now.Before(request.At) && random.IntN(4) == 0 {
				stop := []func(time.Duration){broken.crash, broken.restart}[random.IntN(2)]
				stop(time.Duration(random.Int64N(int64(lateness / 2))))
			}
			broken.play(request)
		}
		assert.ElementsMatch(t, slices.Collect(maps.Keys(unbroken.found)), slices.Collect(maps.Keys(broken.found)))
		assert.Equal(t, counters(unbroken.Latest()), counters(broken.Latest()))
		assert.False(t, broken.sawDowntime())
	})
}

// playThroughDowntime stops the engine for longer than any grace. Senders keep what falls into that
// time if they retry. It returns the faults of work that began well afterwards.
func playThroughDowntime(r *rig, seed uint64, stop func(time.Duration), retry bool) (all, later []enginetest.Fault) {
	const from, until, clear = 20, 40, 50
	s := newScript(seed, 70)
	r.play(s.requests[:from]...)
	stop((until - from) * time.Second)
	if r.cut(); retry {
		r.play(s.requests[from:until]...)
	}
	r.play(s.requests[until:]...)
	// A stranger may have been accepted during the downtime, for as long as the retention.
	later = slices.DeleteFunc(slices.Clone(s.faults[len(newScript(seed, clear).faults):]), func(f enginetest.Fault) bool {
		return f.Verdict == verdict.Phantom
	})
	return s.faults, later
}

func TestDowntimeBeyondTheLatenessIsDeclaredAndAccusesNobody(t *testing.T) {
	stops := map[string]func(*rig, time.Duration){
		"crash": (*rig).crash, "restart": (*rig).restart,
		"freeze": func(r *rig, d time.Duration) { r.now = r.now.Add(d) },
	}
	for name, stop := range stops {
		for _, retry := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, senders retry: %t", name, retry), func(t *testing.T) {
				eachSeed(t, 2, func(t *testing.T, seed uint64, _ *rand.Rand) {
					r := newStoredRig(t)
					all, later := playThroughDowntime(r, seed, func(d time.Duration) { stop(r, d) }, retry)
					r.requireNoFalseFinding(all)
					assert.Subset(t, r.accused(), later)
					assert.True(t, r.sawDowntime())
					for _, notice := range r.told {
						for _, change := range notice.Changes {
							assert.False(t, change.Queue.Starvation.Name.Starved(), "%v is %v", change.Queue.Key, change.Queue.Starvation)
						}
					}
					for _, q := range r.Latest().Queues {
						assert.NotContains(t, q.Gaps, verdict.Downtime, q.Key)
					}
				})
			})
		}
	}
}

func TestARestartAppliesChangedSettingsToOpenWork(t *testing.T) {
	r := newStoredRig(t)
	request := enginetest.NewRequest(start)
	request.AddEvent(enginetest.Event{Name: "work.accepted", Queue: "jobs", ID: "waits", At: start})
	r.play(request)
	beat := func(from, to int) {
		for second := from; second < to; second++ {
			request := enginetest.NewRequest(start.Add(time.Duration(second) * time.Second))
			request.AddEvent(enginetest.Event{Name: "work.heartbeat", Queue: "jobs", At: request.At})
			r.play(request)
		}
	}
	beat(1, 20)
	require.True(t, r.queue("jobs").Starvation.Name.Starved())

	r.cfg.Defaults.StartObjective = time.Hour
	r.restart(time.Second)
	beat(20, 22)
	assert.Equal(t, verdict.Healthy, r.queue("jobs").Starvation.Name)
	assert.Equal(t, "waits", r.queue("jobs").Oldest.ID)
}

func TestABatchWhoseSendComesAfterItsDeliveriesIsWhole(t *testing.T) {
	r := newStoredRig(t)
	for second := range uint64(20) {
		at := start.Add(time.Duration(second) * time.Second)
		request := enginetest.NewRequest(at.Add(time.Second))
		span := enginetest.Span{System: "activemq", Queue: "mail", Operation: "process", Link: 10*second + 1}
		for member := range uint64(3) {
			span.Self, span.End = span.Link+1+member, at.Add(time.Duration(1+member)*10*time.Millisecond)
			request.AddSpan(span)
		}
		request.AddSpan(enginetest.Span{
			System: "activemq", Queue: "mail", Operation: "send", Self: span.Link, End: at.Add(25 * time.Millisecond),
			Attributes: enginetest.Attributes{"messaging.batch.message_count": 3},
		})
		r.play(request)
	}
	mail := r.queue("mail")
	assert.Empty(t, r.accused())
	assert.Equal(t, int64(3*15), mail.Accepted)
	assert.Equal(t, mail.Accepted, mail.Settled[ledger.EndCompleted])
}

func TestAClockThatWasAheadDoesNotStopCutsForLong(t *testing.T) {
	for lead, keepsLedger := range map[time.Duration]bool{time.Minute: true, 365 * 24 * time.Hour: false} {
		r, w := newStoredRig(t), enginetest.NewWorkload(1, start)
		w.FaultRate = 0
		play := func(seconds int) {
			for range seconds {
				r.play(w.Until(r.now.Add(time.Second)))
			}
		}
		play(20)
		writer := r.Writer()
		r.now = r.now.Add(lead)
		r.cut()
		r.restart(-lead)
		play(90)
		assert.Equal(t, r.now.Add(-lateness), r.Latest().At.UTC(), lead)
		assert.Equal(t, keepsLedger, r.Writer() == writer, lead)
		assert.Empty(t, r.accused(), lead)
	}
}
