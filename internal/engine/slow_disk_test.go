package engine_test

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/workledger/workledger/internal/engine/enginetest"
	"github.com/workledger/workledger/internal/store/storetest"
	"github.com/workledger/workledger/internal/verdict"
)

// slowDown plays some requests, and then makes the disk slow for the keys that have a part.
func slowDown(t *testing.T, part string, delay time.Duration, first []enginetest.Request) *rig {
	r := newStoredRig(t)
	r.play(first...)
	r.disk.Slow(part, delay)
	return r
}

func TestNoBatchWaitsForACheckpointAndNoneIsLostToIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScript(4, 30)
		r := slowDown(t, "checkpoint", 10*time.Second, s.requests[:20])
		var closing sync.WaitGroup
		now, began := r.now, time.Now()
		closing.Go(func() { assert.NoError(t, r.Close(t.Context(), now)) })
		synctest.Wait()
		r.send(s.requests[20])
		r.send(s.requests[21])
		assert.Zero(t, time.Since(began))
		closing.Wait()

		r.crash(0)
		r.play(s.requests[22:]...)
		assert.ElementsMatch(t, s.faults, r.accused())
	})
}

func TestConcurrentBatchesShareAWriteAndAllAreKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const writeTakes = 10 * time.Millisecond
		s := newScript(4, 30)
		r := slowDown(t, "journal", writeTakes, s.requests[:20])
		var senders sync.WaitGroup
		began := time.Now()
		r.now = s.requests[22].At
		for _, request := range s.requests[20:23] {
			senders.Go(func() { r.Traces(t.Context(), request.Traces, r.now) })
			senders.Go(func() { r.Logs(t.Context(), request.Logs, r.now) })
		}
		senders.Wait()
		assert.LessOrEqual(t, time.Since(began), 2*writeTakes)

		r.crash(0)
		r.play(s.requests[23:]...)
		assert.ElementsMatch(t, s.faults, r.accused())
	})
}

func TestADiskThatHangsHoldsUpTelemetryOnlyOnce(t *testing.T) {
	for name, recovers := range map[string]bool{"it recovers": true, "a crash follows": false} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newScript(4, 40)
				r := slowDown(t, "journal", time.Hour, s.requests[:20])
				began := time.Now()
				r.play(s.requests[20:23]...)
				assert.Less(t, time.Since(began), 5*time.Second)
				require.ErrorContains(t, r.Status().StorageErr, "has not answered")
				assert.Contains(t, r.queue("orders").Gaps, verdict.Capacity)

				r.disk.Slow("", 0)
				if time.Sleep(time.Hour); recovers {
					r.play(s.requests[23])
					require.NoError(t, r.Status().StorageErr)
				}
				r.crash(0)
				r.play(s.requests[23:]...)
				r.requireNoFalseFinding(s.faults)
				if assert.Equal(t, !recovers, r.sawDowntime()); recovers {
					assert.ElementsMatch(t, s.faults, r.accused())
				}
			})
		})
	}
}

func TestACheckpointThatHangsHoldsUpCutsOnlyOnce(t *testing.T) {
	for _, part := range []string{"checkpoint", "manifest"} {
		for _, then := range []string{"it recovers", "the write lands and a crash follows", "a crash follows"} {
			t.Run(part+"/"+then, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					s, r := newScript(4, 40), newStoredRig(t)
					r.play(s.requests[:20]...)
					// A checkpoint is due at each cut after a failed write.
					r.disk.Intercept = fullDisk
					r.play(s.requests[20])
					r.disk.Intercept = nil
					r.disk.Slow(part, time.Hour)
					began := time.Now()
					r.play(s.requests[21:26]...)
					assert.Less(t, time.Since(began), time.Minute)
					assert.Equal(t, r.now.Add(-lateness), r.Latest().At.UTC())
					require.ErrorContains(t, r.Status().StorageErr, "has not answered")
					assert.Contains(t, r.queue("orders").Gaps, verdict.Capacity)

					r.disk.Slow("", 0)
					atTheHang := r.disk.Records()
					time.Sleep(time.Hour)
					switch then {
					case "it recovers":
						r.play(s.requests[26])
						require.NoError(t, r.Status().StorageErr)
					case "a crash follows":
						r.disk = storetest.NewDisk(atTheHang)
					}
					r.crash(0)
					r.play(s.requests[26:]...)
					r.requireNoFalseFinding(s.faults)
					if assert.Equal(t, then != "it recovers", r.sawDowntime()); then == "it recovers" {
						assert.ElementsMatch(t, s.faults, r.accused())
					}
				})
			})
		}
	}
}
