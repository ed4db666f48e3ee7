//go:build integration

package crash

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestADamagedFileIsSetAsideAndTheCollectorStarts(t *testing.T) {
	t.Parallel()
	page := os.Getpagesize()
	garbage := func(from int) func([]byte) []byte {
		return func(file []byte) []byte { return append(file[:from], bytes.Repeat([]byte{0xa5}, len(file)-from)...) }
	}
	for name, damage := range map[string]func([]byte) []byte{
		"all of it is garbage":          garbage(0),
		"all but its header is garbage": garbage(2 * page),
		"all but its header is zero":    func(file []byte) []byte { clear(file[2*page:]); return file },
		"it ends within its header":     func(file []byte) []byte { return file[:page+100] },
		"it ends after its header":      func(file []byte) []byte { return file[:2*page] },
		"a stored value has changed": func(file []byte) []byte {
			return bytes.ReplaceAll(file, []byte("checkpoint-"), []byte("checkpoinT-"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCollector(t, "LATENESS=1s")
			c.stop()
			c.backend = newBackend(t)
			c.env = append(c.env, "BACKEND="+c.url)
			path := filepath.Join(c.dir, "processor_work_ledger_")
			file, err := os.ReadFile(path)
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(path, damage(file), 0o600))

			// Damaged pages end the process from within bbolt, so this takes a supervisor's restarts.
			for starts := 1; !c.comesUp(); starts++ {
				require.Less(t, starts, 4)
			}
			assert.Contains(t, c.log(), "unknown history")
			startTraffic(t, 10, 0, c)
			await(t, "the gap is declared", func() bool { return c.told().gaps["downtime"] > 0 })
			c.reload()
			c.stop()
			require.NoError(t, os.Remove(path), "the damaged file is kept")
			c.start()
			assert.Len(t, c.told().writers, 1)
			assert.Equal(t, 1, bytes.Count([]byte(c.log()), []byte("unknown history")), "the new state is sound")
		})
	}
}
