//go:build integration

package collector

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestThreeLedgersBehindTwoFrontsFindWhatOneLedgerFinds(t *testing.T) {
	t.Parallel()
	alone := newBackend(t)
	// Findings are the same only while all evidence is within the lateness, so this leaves room for a slow machine.
	const patient = "processors::work_ledger::lateness: 25s"
	single := newSingle(t, "single", alone).set(patient).start()
	var topologies []*topology
	for _, transport := range transports {
		topologies = append(topologies, startTopology(t, transport, 2, 3, patient))
	}

	sim := &simulation{start: soon(), step: 500 * time.Millisecond, queues: 12, faultsAt: 15 * time.Second}
	streams := slices.Collect(maps.Values(recordings(t, sim.start)))
	sim.length = lastDue(streams).Sub(sim.start) + missingAfter + 4*time.Second
	streams = append(streams, sim.streams()...)
	play(t, streams, single)
	for _, top := range topologies {
		play(t, streams, top.fronts...)
	}

	cut := sim.end().Add(-2 * time.Second)
	alone.awaitCut(t, 1, cut)
	want := findingsAt(alone, cut)
	require.Subset(t, alone.claims(cut), sim.faults)
	require.Greater(t, len(want), len(sim.faults), "the recordings have faults too")
	t.Logf("%d findings, %d of them in the recordings", len(want), len(want)-len(sim.faults))
	for _, top := range topologies {
		top.backend.awaitCut(t, 3, cut)
		assert.ElementsMatch(t, want, findingsAt(top.backend, cut), top.transport)
		assert.Equal(t, starvedAt(alone, cut), starvedAt(top.backend, cut), top.transport)

		owners := ownersAt(top.backend, cut)
		for queue, writers := range owners {
			assert.Len(t, writers, 1, "%s: %s must live on one ledger", top.transport, queue)
		}
		assert.Greater(t, len(slices.Compact(slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(owners))...))))), 1,
			"%s: the queues must be spread", top.transport)
	}
}

func queueOf(e *event) string {
	return strings.Join([]string{e.get("messaging.system"), e.queue(), e.get("messaging.consumer.group.name"), e.get("work.class")}, "/")
}

// findingsAt returns each finding as it stood at a cut.
func findingsAt(b *backend, cut time.Time) []string {
	findings := map[string]string{}
	for _, e := range b.logged(findingEvent, cut) {
		findings[e.get("finding.id")] = fmt.Sprintln(e.get("finding.id"), queueOf(&e), e.claim(), e.span,
			e.get("reason"), e.get("confidence"), e.get("finding.state"))
	}
	return slices.Sorted(maps.Values(findings))
}

// starvedAt returns the verdict of each queue that was starved at a cut.
func starvedAt(b *backend, cut time.Time) map[string]string {
	starved := map[string]string{}
	for _, e := range b.logged(verdictEvent, cut) {
		if e.starved() {
			starved[queueOf(&e)] = e.get("verdict")
		} else if e.get("question") == "starvation" {
			delete(starved, queueOf(&e))
		}
	}
	return starved
}

// ownersAt returns the ledgers that have spoken of each queue, in order of first speaking.
func ownersAt(b *backend, cut time.Time) map[string][]string {
	owners := map[string][]string{}
	for _, e := range slices.Concat(b.logged(verdictEvent, cut), b.logged(findingEvent, cut)) {
		if queue := queueOf(&e); !slices.Contains(owners[queue], e.writer) {
			owners[queue] = append(owners[queue], e.writer)
		}
	}
	return owners
}
