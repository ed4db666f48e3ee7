package engine_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/workledger/workledger/internal/engine/enginetest"
	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/store"
	"github.com/workledger/workledger/internal/store/storetest"
)

var writeFixture = flag.Bool("write-fixture", false, "write testdata/state's fixture of the current format")

// fixture is stored state, and what it held when it was written. Rules may change: nothing here depends on them.
type fixture struct {
	Writer  string
	Now     time.Time
	Records storetest.Records
	// Bypass is the second file, from format 2 on.
	Bypass storetest.Records `json:",omitempty"`
	// Accepted is by queue and group. It includes work that only the journal has.
	Accepted map[string]int64
	// Findings and Undelivered are ids. Both are of the checkpoint.
	Findings, Undelivered []string
}

func fixturePath(format int) string {
	return filepath.Join("..", "..", "testdata", "state", fmt.Sprintf("format-%d.json", format))
}

// acceptedInTheEnd makes the cuts that empty the inbox.
func (r *rig) acceptedInTheEnd() map[string]int64 {
	r.now = r.now.Add(lateness + time.Second)
	r.cut()
	accepted := map[string]int64{}
	for _, q := range r.Latest().Queues {
		accepted[q.Key.Queue+"/"+q.Key.Group] = q.Accepted
	}
	return accepted
}

func (r *rig) findingIDs() (held, undelivered []string) {
	findings, _ := r.Findings(func(*ledger.Finding) bool { return true }, 1000)
	for _, f := range findings {
		held = append(held, f.ID)
	}
	for _, notice := range r.Pending() {
		for _, f := range notice.Findings {
			undelivered = append(undelivered, f.ID)
		}
	}
	return held, undelivered
}

func newFixture(t testing.TB, bypassed bool) fixture {
	r, w := newStoredRig(t), enginetest.NewWorkload(7, start)
	play := func(seconds int) {
		for range seconds {
			r.play(w.Until(r.now.Add(time.Second)))
		}
	}
	play(22)
	r.exporterDown = true
	play(3)
	r.restart(time.Second)
	f := fixture{Writer: r.Writer()}
	f.Findings, f.Undelivered = r.findingIDs()
	main, second := r.disk, storetest.NewDisk(nil)
	r.disk = nil
	r.crash(0)
	_, err := r.Connect(t.Context(), storetest.Directory{"": main, "bypass": second}.Open, r.now)
	require.NoError(t, err)
	play(2)
	// The journal's end goes to the bypass alone.
	if bypassed {
		main.Slow("", time.Second)
	}
	play(1)
	f.Now, f.Records, f.Bypass = r.now, main.Records(), second.Records()
	main.Slow("", 0)
	f.Accepted = r.acceptedInTheEnd()
	return f
}

// A failure means that the format has changed. If it was released, raise store.FormatVersion and keep
// reading the old one; either way, run this test with -write-fixture.
func TestStoredStateOfEveryFormatOpensWhole(t *testing.T) {
	if *writeFixture {
		text, err := json.MarshalIndent(newFixture(t, true), "", " ")
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(fixturePath(store.FormatVersion), append(text, '\n'), 0o600))
	}
	for format := 1; format <= store.FormatVersion; format++ {
		text, err := os.ReadFile(fixturePath(format))
		require.NoError(t, err)
		var f fixture
		require.NoError(t, json.Unmarshal(text, &f))
		require.NotEmpty(t, f.Undelivered)

		r := newRig(t, quickConfig(), nil)
		r.crash(f.Now.Sub(r.now))
		_, err = r.Connect(t.Context(), storetest.Directory{"": storetest.NewDisk(f.Records), "bypass": storetest.NewDisk(f.Bypass)}.Open, r.now)
		require.NoError(t, err)
		require.NoError(t, r.Status().StorageErr, "format %d no longer opens: see testdata/state/README.md", format)
		held, undelivered := r.findingIDs()
		assert.Equal(t, f.Writer, r.Writer())
		assert.Subset(t, held, f.Findings)
		assert.Subset(t, undelivered, f.Undelivered)
		assert.Equal(t, f.Accepted, r.acceptedInTheEnd())
	}
}
