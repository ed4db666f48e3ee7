package scenario

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const storiesDir = "../../testdata/scenarios"

var runners = map[string]func(*testing.T, *story, *recording, []check){viaProcessor: runProcessor, viaAudit: runAudit}

func TestScenarios(t *testing.T) {
	files := must(filepath.Glob(filepath.Join(storiesDir, "*.yaml")))
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".yaml"), func(t *testing.T) {
			t.Parallel()
			for _, s := range storiesIn(t, file) {
				t.Run(s.Name, func(t *testing.T) { play(t, &s, func(*recording) {}) })
			}
		})
	}
}

func storiesIn(t *testing.T, file string) []story {
	return readStories(t, bytes.NewReader(must(os.ReadFile(file))))
}

// play runs a story in each way that it has expectations for, after transport has had its way with the telemetry.
func play(t *testing.T, s *story, transport func(*recording)) {
	ran := false
	for suffix, spansOnly := range map[string]bool{"": false, " with spans only": true} {
		var r *recording
		for via, run := range runners {
			checks := s.checks(via, spansOnly)
			if len(checks) == 0 {
				continue
			}
			if ran = true; r == nil {
				r = record(s, spansOnly)
				transport(r)
			}
			t.Run(via+suffix, func(t *testing.T) { run(t, s, r, checks) })
		}
	}
	require.True(t, ran, "no run checks anything")
}
