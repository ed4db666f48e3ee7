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

var transports = []string{loadBalancing, kafka}

func TestThreeLedgersBehindTwoFrontsFindWhatOneLedgerFinds(t *testing.T) {
	t.Parallel()
	alone := newBackend(t)
	single := newSingle(t, "single", alone).start()
	var topologies []*topology
	for _, transport := range transports {
		topologies = append(topologies, startTopology(t, transport, 2, 3))
	}

	sim := &simulation{start: soon(), step: 250 * time.Millisecond, queues: 12, faultsAt: 15 * time.Second}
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

func TestKillsAndResizingAccuseNothing(t *testing.T) {
	t.Parallel()
	for _, transport := range transports {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			top := startTopology(t, transport, 2, 3)
			sim := &simulation{start: soon(), length: 62 * time.Second, step: 250 * time.Millisecond, queues: 24, faultsAt: 48 * time.Second}
			play(t, sim.streams(), top.fronts...)
			at := func(d time.Duration) { time.Sleep(time.Until(sim.start.Add(d))) }

			at(5 * time.Second)
			top.fronts[0].kill()
			at(7 * time.Second)
			top.fronts[0].start()
			at(10 * time.Second)
			top.ledgers[1].kill()
			at(12 * time.Second)
			top.ledgers[1].start()
			at(20 * time.Second)
			top.grow()

			cut := sim.end().Add(-2 * time.Second)
			top.backend.awaitCut(t, 4, cut)
			// The faults come after the upheaval: finding each of them shows that the verdicts have recovered.
			assert.ElementsMatch(t, sim.faults, top.backend.claims(cut))
			for _, e := range top.backend.logged(verdictEvent, cut) {
				assert.False(t, e.starved(), "%s at %s: %s", e.queue(), e.cut.Sub(sim.start), e.body)
			}
			moved := 0
			for _, writers := range ownersAt(top.backend, cut) {
				moved += len(writers) - 1
			}
			t.Logf("%d of %d queues moved", moved, sim.queues)
			assert.Positive(t, moved)
		})
	}
}

func TestThroughKafkaALedgerThatWasDownMissesNoFault(t *testing.T) {
	t.Parallel()
	top := startTopology(t, kafka, 2, 3)
	sim := &simulation{start: soon(), length: 46 * time.Second, step: 250 * time.Millisecond, queues: 12, faultsAt: 14 * time.Second}
	play(t, sim.streams(), top.fronts...)

	time.Sleep(time.Until(sim.start.Add(12 * time.Second)))
	for _, ledger := range top.ledgers {
		ledger.kill()
	}
	time.Sleep(lateness + 4*time.Second)
	for _, ledger := range top.ledgers {
		ledger.start()
	}

	cut := sim.end().Add(-2 * time.Second)
	top.backend.awaitCut(t, 3, cut)
	assert.ElementsMatch(t, sim.faults, top.backend.claims(cut))
}

func TestPlainReplicasReportAGapThatNamesTheCause(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	replicas := []*process{newSingle(t, "replica-0", b).start(), newSingle(t, "replica-1", b).start()}
	sim := &simulation{start: soon(), length: 20 * time.Second, step: 100 * time.Millisecond, queues: 1}
	play(t, sim.streams(), replicas...)

	cut := sim.end().Add(-2 * time.Second)
	b.awaitCut(t, 2, cut)
	assert.Empty(t, b.claims(cut))
	told := map[string]bool{}
	for _, e := range b.logged(verdictEvent, cut) {
		if e.get("reason") == "telemetry_loss" && strings.Contains(e.body, "replicas") {
			told[e.writer] = true
		}
	}
	assert.Len(t, told, 2)
}

func TestEvidenceIsAtMostAFifthOfItsSpans(t *testing.T) {
	t.Parallel()
	past := time.Now().Add(-time.Hour)
	sources := map[string][]stream{
		"simulation": (&simulation{start: past, length: 10 * time.Second, step: 250 * time.Millisecond, queues: 12}).streams()[:2],
	}
	for name, s := range recordings(t, past) {
		library, _, _ := strings.Cut(name, "/")
		sources[library] = append(sources[library], s)
	}
	b := newBackend(t)
	// Keepalives follow the clock rather than the spans, and are left out.
	front := newFront(t, "front", loadBalancing).exportsTo(b, "logs/evidence").set("processors::work_ledger::cut_interval: 1h").start()
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		before := len(b.requests(logsPath))
		play(t, sources[name], front)()
		evidence, spans := len(slices.Concat(b.requests(logsPath)[before:]...)), sizeOf(sources[name]...)
		t.Logf("%-10s %8d bytes of spans, %7d of evidence: %.1f%%", name, spans, evidence, 100*float64(evidence)/float64(spans))
		assert.Positive(t, evidence, name)
		assert.LessOrEqual(t, evidence*5, spans, name)
	}
}
