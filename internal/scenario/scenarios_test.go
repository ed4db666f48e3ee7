package scenario

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const storiesDir = "../../testdata/scenarios"

// runners return what a user sees at each of the cuts, which are in order.
var runners = map[string]func(*testing.T, *story, *recording, []time.Duration) []outcome{viaProcessor: runProcessor, viaAudit: runAudit}

func TestScenarios(t *testing.T) {
	t.Parallel()
	files := must(filepath.Glob(filepath.Join(storiesDir, "*.yaml")))
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".yaml"), func(t *testing.T) {
			t.Parallel()
			for _, s := range storiesIn(t, file) {
				t.Run(s.Name, func(t *testing.T) { playEveryWay(t, &s) })
			}
		})
	}
}

func TestTenThousandMessages(t *testing.T) {
	t.Parallel()
	for _, join := range []string{"parent", "link"} {
		for _, perTrace := range []int{1, 10} {
			s := storiesIn(t, filepath.Join(storiesDir, "large", "ten-thousand.yaml"))[0]
			s.With = fmt.Sprint("join=", join, " per_trace=", perTrace)
			t.Run(s.With, func(t *testing.T) {
				t.Parallel()
				r := record(&s, false)
				for name, sent := range map[string]*recording{"in order": r.batched(), "jumbled": r.jumbled(uint64(perTrace))} {
					for via := range runners {
						t.Run(via+" "+name, func(t *testing.T) { play(t, &s, sent, via, s.checks(via, false)) })
					}
				}
			})
		}
	}
}

func storiesIn(t *testing.T, file string) []story {
	return readStories(t, bytes.NewReader(must(os.ReadFile(file))))
}

// playEveryWay runs a story in each way that it has expectations for.
func playEveryWay(t *testing.T, s *story) {
	ran := false
	for spansOnly, suffix := range map[bool]string{false: "", true: " with spans only"} {
		for via := range runners {
			checks := s.checks(via, spansOnly)
			if len(checks) == 0 {
				continue
			}
			ran = true
			r := record(s, spansOnly)
			if via == viaProcessor && s.isPunctual() {
				r = r.jumbled(1)
			}
			t.Run(via+suffix, func(t *testing.T) { play(t, s, r, via, checks) })
		}
	}
	require.True(t, ran, "no run checks anything")
}

func play(t *testing.T, s *story, r *recording, via string, checks []check) {
	var cuts []time.Duration
	for _, c := range checks {
		cuts = append(cuts, c.cut)
	}
	for i, got := range runners[via](t, s, r, cuts) {
		checks[i].verify(t, via, r, got)
	}
}
