package status

import (
	"fmt"
	"strings"
	"time"

	"github.com/workledger/workledger/internal/ledger"
)

// Figures are drawn in a box of 100 by 100, which the page stretches.

// chart is runnable age over time against the objective.
type chart struct {
	Points               string
	ObjectiveY           float64
	Span                 time.Duration
	Now, Peak, Objective time.Duration
}

func newChart(samples []sample, objective time.Duration) chart {
	first, last := samples[0], samples[len(samples)-1]
	c := chart{Span: last.at.Since(first.at), Now: last.age, Objective: objective}
	for _, s := range samples {
		c.Peak = max(c.Peak, s.age)
	}
	top := 1.15 * max(c.Peak, objective, 1).Seconds()
	y := func(age time.Duration) float64 { return 99 - 99*age.Seconds()/top }
	c.ObjectiveY = y(objective)
	if c.Span == 0 {
		c.Points = fmt.Sprintf("0,%.1f 100,%.1[1]f", y(last.age))
		return c
	}
	var points strings.Builder
	for _, s := range samples {
		fmt.Fprintf(&points, "%.1f,%.1f ", 100*s.at.Since(first.at).Seconds()/c.Span.Seconds(), y(s.age))
	}
	c.Points = points.String()
	return c
}

// share is the work in one state or with one ending, and its part of a bar.
type share struct {
	Name     string
	Count    int64
	X, Width float64
}

// leastShare keeps one lost item among a million visible.
const leastShare = 0.015

// newShares says where all of a queue's work is: first the ended, then the open.
func newShares(q *ledger.Queue) []share {
	var shares []share
	var all float64
	add := func(name fmt.Stringer, n int64) {
		if n > 0 {
			shares, all = append(shares, share{Name: name.String(), Count: n}), all+float64(n)
		}
	}
	for ending, n := range q.Settled {
		add(ledger.Ending(ending), n)
	}
	for state, n := range q.Items {
		add(ledger.State(state), n)
	}
	x, divisible := 0.0, 1-leastShare*float64(len(shares))
	for i := range shares {
		s := &shares[i]
		s.X, s.Width = x, 100*(leastShare+divisible*float64(s.Count)/all)
		x += s.Width
	}
	return shares
}
