package scenario

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A random history has its events early in each minute and its snapshot at the half, so that by the
// fiftieth second every short wait for late evidence is over, and the model need not know of them.
const minutes = 12

type history struct {
	*rand.Rand
	story
}

func newHistory(seed uint64) *history {
	return &history{rand.New(rand.NewPCG(seed, 1)), story{Zero: defaultZero}}
}

func (h *history) add(at time.Duration, format string, args ...any) {
	h.Steps = append(h.Steps, fmt.Sprint(at, " ", fmt.Sprintf(format, args...)))
}

func (h *history) early(minute int) time.Duration {
	return time.Duration(minute)*time.Minute + time.Second + time.Duration(h.IntN(19_000))*time.Millisecond
}

// reported tells of a queue that reports events and snapshots.
func (h *history) reported() {
	rows := make([][]string, minutes)
	for job := range 25 {
		h.life(fmt.Sprint("j", job), job%minutes, rows)
	}
	h.add(h.early(1+h.IntN(minutes-1)), "completed stranger")
	h.add(-time.Minute, "snapshot")
	for minute, listed := range rows {
		h.add(time.Duration(minute)*time.Minute+30*time.Second, "snapshot %s", strings.Join(listed, " "))
	}
}

// life moves one job at most once a minute, and lists it as the broker would.
func (h *history) life(id string, born int, rows [][]string) {
	h.add(h.early(born), "accepted %s", id)
	state, attempt := "queued", 0
	for minute := born; minute < minutes; minute++ {
		at, roll := h.early(minute), h.IntN(10)
		lease := func() {
			state = fmt.Sprint("leased,expires=", at+time.Duration(1+h.IntN(3))*time.Minute)
			h.add(at, "leased %s attempt=%d %s", id, attempt, strings.TrimPrefix(state, "leased,"))
		}
		end := func(verb, next string) {
			state = next
			h.add(at, "%s %s attempt=%d", verb, id, attempt)
		}
		switch leased := strings.HasPrefix(state, "leased"); {
		case minute == born:
		case state == "queued" && roll < 6:
			attempt++
			lease()
		case state == "queued" && roll == 6:
			end("cancelled", "")
		case state == "queued" && roll == 7:
			state = "" // Lost.
		case leased && roll < 4:
			end("completed", "done")
		case leased && roll < 8:
			end([]string{"retry", "queued", "retry", "dead_lettered"}[roll-4], []string{"queued", "queued", "queued", ""}[roll-4])
		case leased && roll == 8:
			lease()
		case state == "done" && roll == 0:
			attempt++
			end("completed", "")
		}
		if state == "done" && roll == 9 {
			rows[minute] = append(rows[minute], id+":queued")
		} else if state != "" && state != "done" {
			rows[minute] = append(rows[minute], id+":"+state)
		}
	}
}

// traced tells of a first-in, first-out queue that shows only spans.
func (h *history) traced() {
	h.With = "took=0s " + []string{"join=parent", "join=link"}[h.IntN(2)]
	h.add(-time.Minute, "traffic first")
	var waiting []string
	for minute := range minutes {
		start := time.Duration(minute) * time.Minute
		for i := range h.IntN(6) {
			waiting = append(waiting, fmt.Sprint("m", minute, "-", i))
			h.add(start+time.Duration(1+i)*time.Second, "send %s", waiting[len(waiting)-1])
		}
		for i := range min(h.IntN(7), len(waiting)) {
			// It is lost, run once, or run twice.
			for run := range []int{0, 1, 1, 1, 1, 1, 2}[h.IntN(7)] {
				h.add(start+time.Duration(11+2*i+run)*time.Second, "process %s", waiting[0])
			}
			waiting = waiting[1:]
		}
		if h.IntN(6) == 0 {
			h.add(h.early(minute), "process stranger%d", minute)
		}
	}
}

func TestRandomHistories(t *testing.T) {
	t.Parallel()
	cuts := times(fmt.Sprint("30s..", minutes, "m/10s"))
	for name, tell := range map[string]func(*history){"reported": (*history).reported, "traced": (*history).traced} {
		reasons := map[string]bool{}
		for seed := range uint64(12) {
			t.Run(fmt.Sprint(name, " seed ", seed), func(t *testing.T) {
				h := newHistory(seed)
				tell(h)
				r, steps := record(&h.story, false), h.timeline()
				plain, jumbled := runProcessor(t, &h.story, r, cuts), runProcessor(t, &h.story, r.jumbled(seed), cuts)
				for i, cut := range cuts {
					require.Equal(t, plain[i], jumbled[i], "the cut at %v, in order and jumbled", cut)
					if cut%time.Minute != 50*time.Second {
						continue
					}
					want := replay(steps, cut).summary(cut, name == "traced")
					require.Equal(t, want, summarize(plain[i]), "the cut at %v of\n%s", cut, strings.Join(h.Steps, "\n"))
					for _, f := range want.Findings {
						reasons[strings.Fields(f)[1]] = true
					}
				}
				last := cuts[len(cuts)-2]
				audited := runAudit(t, &h.story, r.jumbled(seed), []time.Duration{last})[0]
				assert.Equal(t, replay(steps, last).summary(last, name == "traced"), summarize(audited), "the audit")
				assert.ElementsMatch(t, plain[len(cuts)-2].Findings, audited.Findings, "the processor's findings and the audit's, ids included")
			})
		}
		assert.Len(t, reasons, map[string]int{"reported": 5, "traced": 3}[name], "kinds of finding that the histories reach")
	}
}
