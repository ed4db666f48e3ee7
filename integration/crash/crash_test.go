//go:build integration

package crash

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/workledger/workledger/internal/engine/enginetest"
)

// lateness covers a restart and the senders' catching up, on a busy machine too.
const lateness = 20 * time.Second

func sleepUpTo(d time.Duration) { time.Sleep(rand.N(d)) }

func TestKillsReloadsAndRestartsChangeNoFinding(t *testing.T) {
	t.Parallel()
	kills, err := strconv.Atoi(cmp.Or(os.Getenv("WORKLEDGER_KILLS"), "8"))
	require.NoError(t, err)
	unbroken, broken := newCollector(t), newCollector(t)
	load := startTraffic(t, 500, 0.02, unbroken, broken)
	// From here on there are cuts, and so checkpoints and findings to interrupt.
	time.Sleep(lateness)
	pause := func() {
		load.catchUp()
		sleepUpTo(2 * time.Second)
	}
	for killed, round := 0, 0; killed < kills; round++ {
		pause()
		switch round % 6 {
		case 1:
			broken.reload()
			continue
		case 3:
			broken.stop()
			broken.start()
			continue
		case 4:
			// A shutdown is cut short, perhaps within its checkpoint.
			broken.signal(syscall.SIGTERM)
			sleepUpTo(60 * time.Millisecond)
		case 5:
			// So is a start, perhaps within its replay.
			broken.kill()
			killed++
			broken.launch()
			sleepUpTo(400 * time.Millisecond)
		}
		broken.kill()
		killed++
		broken.start()
		if round%30 == 29 {
			// A restart holds back accusations for the lateness. Let some out, so that kills meet those too.
			time.Sleep(lateness + 3*time.Second)
		}
	}
	faults := load.finish(unbroken, broken)

	want, got := unbroken.told(), broken.told()
	t.Logf("%d kills, %d spans, %d retries, %d findings", kills, want.spans, load.senders[1].retries.Load(), len(want.findings))
	require.NotEmpty(t, faults)
	assert.ElementsMatch(t, faults, want.accused())
	assert.Equal(t, want.findings, got.findings)
	require.NotEmpty(t, want.counters)
	assert.Equal(t, want.counters, got.counters)
	assert.Len(t, got.writers, 1)
	assert.Zero(t, got.gaps["downtime"])
	assert.Empty(t, regexp.MustCompile(`(?m)^(panic|fatal).*|.*Stored state could not be read.*`).FindAllString(broken.log(), 5))
}

func TestAFullDiskStopsNeitherTelemetryNorFindings(t *testing.T) {
	t.Parallel()
	c := newCollector(t, "DISK_BYTES=262144")
	load := startTraffic(t, 100, 0.05, c)
	await(t, "the gap is declared", func() bool { return c.told().gaps["capacity"] > 0 })
	faults := load.finish(c)
	assert.ElementsMatch(t, faults, c.told().accused())
	assert.Zero(t, load.senders[0].retries.Load())
	load.with(func(*enginetest.Workload) { assert.Equal(t, load.spans, c.told().spans) })

	assert.Equal(t, 1, strings.Count(c.log(), "State cannot be stored"))

	// What the disk did not take is gone, which the next process must know.
	c.kill()
	c.env = append(c.env, "DISK_BYTES=0")
	c.start()
	await(t, "the loss is declared", func() bool { return c.told().gaps["downtime"] > 0 })
	assert.Contains(t, c.log(), "some evidence could not be stored")
}

func TestEverySpanOfAFloodPassesThrough(t *testing.T) {
	t.Parallel()
	// Ten times what 4 MiB can track, with a new queue for every second span.
	const spans, perRequest = 250_000, 1000
	c := newCollector(t, "MEMORY_MIB=4")
	for n := 0; n < spans; {
		request := enginetest.NewRequest(time.Now())
		for range perRequest {
			n++
			request.AddSpan(enginetest.Span{
				System: "activemq", Queue: fmt.Sprint("queue-", n%2*n), Operation: "send", ID: fmt.Sprint(n), Self: uint64(n), End: request.At,
			})
		}
		traces, _ := encode(t, request)
		require.True(t, traces.isAccepted(t.Context(), c.address))
	}
	assert.Equal(t, spans, c.told().spans)
	await(t, "the gap is declared", func() bool { return c.told().gaps["capacity"] > 0 })
	assert.Empty(t, c.told().findings)
}
