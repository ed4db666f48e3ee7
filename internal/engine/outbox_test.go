package engine_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/workledger/workledger/internal/engine"
	"github.com/workledger/workledger/internal/engine/enginetest"
	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/store/storetest"
	"github.com/workledger/workledger/internal/verdict"
)

func TestNoticesOutlastExporterErrorsAndRestarts(t *testing.T) {
	eachSeed(t, 2, func(t *testing.T, seed uint64, random *rand.Rand) {
		s := newScript(seed, 40)
		unbroken, broken := newRig(t, quickConfig(), nil), newStoredRig(t)
		unbroken.play(s.requests...)
		for _, request := range s.requests {
			broken.exporterDown = random.IntN(10) > 0
			if broken.play(request); random.IntN(6) == 0 {
				[]func(time.Duration){broken.crash, broken.restart}[random.IntN(2)](0)
			}
		}
		broken.exporterDown = false
		broken.cut()
		assert.Equal(t, unbroken.told, broken.told)

		broken.crash(0)
		assert.Empty(t, broken.Pending(), "what was delivered is not sent again")
	})
}

// abandon returns a request in which each queue has that many leases that will never be returned.
func abandon(at time.Time, leases map[string]int) enginetest.Request {
	request := enginetest.NewRequest(at)
	for queue, count := range leases {
		for i := range count {
			job := enginetest.Event{Name: "work.accepted", Queue: queue, ID: fmt.Sprint(at.Unix(), "-", i), At: at}
			request.AddEvent(job)
			job.Name, job.Attributes = "work.leased", enginetest.Attributes{"work.lease.expires_at": at.Add(time.Second).UnixNano()}
			request.AddEvent(job)
		}
	}
	return request
}

// tally returns how many events the notices hold, and how many they only count.
func tally(notices ...engine.Notice) (held, omitted int64) {
	for _, n := range notices {
		held += int64(len(n.Findings) + len(n.Overdue) + len(n.WriteOffs) + len(n.Changes))
		for _, o := range n.Omitted {
			omitted += o.Count
		}
	}
	return held, omitted
}

func TestAMassIncidentDoesNotHideAnotherQueue(t *testing.T) {
	r := newStoredRig(t)
	r.exporterDown = true
	r.play(abandon(start, map[string]int{"flooded": 2500, "quiet": 1}))
	r.now = r.now.Add(lateness + 2*time.Second)
	r.cut()

	pending := r.Pending()
	require.Len(t, pending, 1)
	named := map[string]int{}
	for _, f := range pending[0].Findings {
		named[f.Queue.Queue]++
	}
	assert.Equal(t, map[string]int{"flooded": 1000, "quiet": 1}, named)
	assert.Equal(t, []engine.Omission{{Queue: ledger.QueueKey{System: "custom", Queue: "flooded"}, Count: 1500}}, pending[0].Omitted)
}

func TestAFullOutboxCountsWhatItDrops(t *testing.T) {
	flowing, stuck := newRig(t, quickConfig(), nil), newStoredRig(t)
	stuck.exporterDown = true
	for second := range 40 {
		request := abandon(start.Add(time.Duration(second)*time.Second), map[string]int{"jobs": 60})
		flowing.play(request)
		if stuck.play(request); second%15 == 14 {
			stuck.restart(0)
		}
	}
	var all int64
	for _, notice := range flowing.told {
		held, omitted := tally(notice)
		all += held + omitted
	}
	pending := stuck.Pending()
	held, omitted := tally(pending...)
	assert.LessOrEqual(t, held, int64(64*quickConfig().Limits.MaxMemoryMiB))
	assert.Positive(t, omitted)
	assert.Equal(t, all, held+omitted)
	newest := pending[len(pending)-1]
	assert.Equal(t, flowing.told[uint64(flowing.Latest().At)], newest)
}

func TestWhatNewSettingsFindInTheJournalIsTold(t *testing.T) {
	s, cfg := newScript(1, 20), quickConfig()
	cfg.Defaults.MissingAfter = time.Hour
	r := newRig(t, cfg, storetest.NewDisk(nil))
	r.play(s.requests...)
	require.Less(t, len(r.accused()), len(s.faults))

	r.forget()
	r.cfg = quickConfig()
	r.crash(0)
	r.cut()
	assert.Subset(t, r.accused(), slices.DeleteFunc(s.faults, func(f enginetest.Fault) bool {
		return f.Verdict != verdict.Missing || f.Queue == "reports"
	}))
}
