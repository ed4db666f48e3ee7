//go:build integration

package collector

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func startTraffic(t testing.TB, queues int, collectors ...*process) *simulation {
	sim := &simulation{start: soon(), step: 500 * time.Millisecond, queues: queues}
	sim.run(t, collectors...)
	time.Sleep(time.Until(sim.start.Add(3 * time.Second)))
	return sim
}

// assertFindsOnly waits for the faults to be named, and checks that nothing else ever was.
func assertFindsOnly(t *testing.T, b *backend, sim *simulation) {
	t.Helper()
	for deadline := time.Now().Add(patience); len(b.claims(time.Now())) < len(sim.faults) && time.Now().Before(deadline); {
		time.Sleep(200 * time.Millisecond)
	}
	time.Sleep(3 * time.Second)
	assert.ElementsMatch(t, sim.faults, b.claims(time.Now()))
	for _, e := range b.logged(verdictEvent, time.Now()) {
		assert.False(t, e.starved(), "%s at %s: %s", e.queue(), e.cut.Sub(sim.start), e.body)
	}
}

func TestKillsAndResizingAccuseNothing(t *testing.T) {
	t.Parallel()
	for _, transport := range transports {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			top := startTopology(t, transport, 2, 3)
			// With this many routes, a fourth ledger is all but sure to get some.
			sim := startTraffic(t, 36, top.fronts...)

			top.fronts[0].kill()
			time.Sleep(2 * time.Second)
			top.fronts[0].start()
			top.ledgers[1].kill()
			time.Sleep(lateness + 2*time.Second)
			top.ledgers[1].start()
			time.Sleep(3 * time.Second)
			top.grow()

			top.backend.awaitCut(t, 4, time.Now().Add(missingAfter))
			moved := 0
			for i := range sim.queues {
				eventually(t, queueName(i)+" is conserved on one ledger, and unverifiable on any other", func() bool {
					return hasOneOwner(top.backend.verdictsOn(queueName(i)))
				})
				if len(top.backend.verdictsOn(queueName(i))) > 1 {
					moved++
				}
			}
			t.Logf("%d of %d queues moved", moved, sim.queues)
			require.Positive(t, moved)
			require.Empty(t, top.backend.claims(time.Now()))

			sim.inject()
			assertFindsOnly(t, top.backend, sim)
		})
	}
}

func hasOneOwner(verdicts map[string][]string) bool {
	latest := map[string]int{}
	for _, history := range verdicts {
		latest[history[len(history)-1]]++
	}
	return latest["conserved"] == 1 && latest["unverifiable"] == len(verdicts)-1
}

func TestThroughKafkaALedgerThatWasDownMissesNoFault(t *testing.T) {
	t.Parallel()
	top := startTopology(t, kafka, 2, 3)
	sim := startTraffic(t, 12, top.fronts...)
	top.backend.awaitCut(t, 3, sim.start)

	for _, ledger := range top.ledgers {
		ledger.kill()
	}
	time.Sleep(2 * time.Second)
	sim.inject()
	time.Sleep(lateness + 4*time.Second)
	for _, ledger := range top.ledgers {
		ledger.start()
	}
	assertFindsOnly(t, top.backend, sim)
}

func TestPlainReplicasReportAGapThatNamesTheCause(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	sim := startTraffic(t, 1, newSingle(t, "replica-0", b).start(), newSingle(t, "replica-1", b).start())
	b.awaitCut(t, 2, sim.start.Add(2*missingAfter))

	assert.Empty(t, b.claims(time.Now()))
	var told []string
	for _, e := range b.logged(verdictEvent, time.Now()) {
		if e.get("reason") == "telemetry_loss" && strings.Contains(e.body, "replicas") && !slices.Contains(told, e.writer) {
			told = append(told, e.writer)
		}
	}
	assert.Len(t, told, 2)
}
