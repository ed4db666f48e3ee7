package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

// table prints Markdown that also lines up in a terminal.
type table struct{ out *tabwriter.Writer }

func newTable(out io.Writer, title string, heads ...any) table {
	fmt.Fprintf(out, "\n%s\n\n", title)
	t := table{tabwriter.NewWriter(out, 0, 0, 1, ' ', 0)}
	t.row(heads...)
	t.row(slices.Repeat([]any{"---"}, len(heads))...)
	return t
}

func (t table) row(cells ...any) {
	fmt.Fprintf(t.out, strings.Repeat("| %v\t", len(cells))+"|\n", cells...)
}

func (t table) end() { t.out.Flush() }

func share(part, whole int) string {
	if whole == 0 {
		return "-"
	}
	return fmt.Sprintf("%.1f%%", 100*float64(part)/float64(whole))
}

func (d *detection) foundShare() string { return share(d.found, d.decidable) }

func quantile(times []time.Duration, q float64) string {
	if len(times) == 0 {
		return "-"
	}
	slices.Sort(times)
	return fmt.Sprintf("%.0f s", times[int(q*float64(len(times)-1))].Seconds())
}

func report(out io.Writer, runs []*run) {
	reportDetection(out, runs)
	reportConditions(out, runs)
	reportBaselines(out, runs)
	reportSpanLoss(out, runs)
	reportHiddenWaits(out, runs)
}

func hasSnapshots(r *run) bool { return r.system.snapshots != noSnapshots }

// witnesses splits runs by whether the broker's own list is among their evidence.
var witnesses = []struct {
	name      string
	snapshots bool
}{{"spans", false}, {"with snapshots", true}}

func reportDetection(out io.Writer, runs []*run) {
	t := newTable(out, "Faults, with whole telemetry", "Evidence", "Fault", "Injected", "Decidable", "Found", "Median after the fault", "Longest after decidable")
	defer t.end()
	for _, w := range witnesses {
		s := total(runs, func(r *run) bool { return isWhole(r) && hasSnapshots(r) == w.snapshots })
		for f := range numFaults {
			if d := &s.faults[f]; d.injected > 0 {
				t.row(w.name, f, d.injected, d.decidable, d.found, quantile(d.sinceFault, 0.5), quantile(d.sinceDecidable, 1))
			}
		}
	}
}

// eachCondition visits the score of the faulty queues under each condition that was run.
func eachCondition(runs []*run, visit func(name string, s *score)) {
	for _, c := range conditions {
		if s := total(runs, func(r *run) bool { return r.condition == c && r.health == faulty }); s.runs > 0 {
			visit(c.name, s)
		}
	}
}

func reportConditions(out io.Writer, runs []*run) {
	t := newTable(out, "The ledger, on faulty queues", "Telemetry", "Messages", "Losses found", "Phantoms", "Doubles", "Stalls",
		"False confirmed", "False suspected", "False starved")
	defer t.end()
	eachCondition(runs, func(name string, s *score) {
		t.row(name, s.messages, s.of(fault.isLoss).foundShare(), s.faults[phantom].foundShare(), s.faults[completedTwice].foundShare(),
			s.faults[stalled].foundShare(), s.falseConfirmed, s.falseSuspected, s.falseStarved)
	})
}

func reportBaselines(out io.Writer, runs []*run) {
	t := newTable(out, "Beside the baselines: losses found, median time after the loss, false claims", "Telemetry", "Ledger", "Comparing counts", "Plain timeout")
	defer t.end()
	cell := func(losses *detection, falseClaims int) string {
		return fmt.Sprintf("%s, %s, %d", losses.foundShare(), quantile(losses.sinceFault, 0.5), falseClaims)
	}
	eachCondition(runs, func(name string, s *score) {
		t.row(name, cell(s.of(fault.isLoss), s.falseConfirmed+s.falseSuspected),
			cell(&s.counts.losses, s.counts.falseClaims), cell(&s.timeout.losses, s.timeout.falseClaims))
	})
}

func reportSpanLoss(out io.Writer, runs []*run) {
	t := newTable(out, "With 0.1% of spans dropped: false claims per 100,000 messages of healthy queues, and losses found on faulty ones",
		"Queues", "Messages", "Ledger", "Once warned", "Comparing counts", "Plain timeout", "Cannot tell", "Lone losses found", "Bursts found")
	defer t.end()
	row := func(name string, keep func(*run) bool) {
		quiet := total(runs, func(r *run) bool { return isLossy(r) && keep(r) })
		broken := total(runs, func(r *run) bool { return r.condition == lightLoss && r.health == faulty && keep(r) })
		rate := func(n int) string { return fmt.Sprintf("%.1f", per100k(n, quiet)) }
		if quiet.runs+broken.runs > 0 {
			t.row(name, quiet.messages, rate(quiet.falseSuspected), rate(quiet.falseWarned), rate(quiet.counts.falseClaims), rate(quiet.timeout.falseClaims),
				share(quiet.undecided, quiet.verdicts), broken.of(func(f fault) bool { return f.isLoss() && f != lostInBurst }).foundShare(), broken.faults[lostInBurst].foundShare())
		}
	}
	for _, p := range paces {
		row(p.name, func(r *run) bool { return r.pace == p })
	}
	for _, s := range systems {
		row(s.name, func(r *run) bool { return r.system == s })
	}
}

func reportHiddenWaits(out io.Writer, runs []*run) {
	t := newTable(out, "Healthy queues with hidden waits of up to 18 minutes", "Evidence", "Rate", "Messages", "False suspected", "Once warned", "False starved", "Plain timeout")
	defer t.end()
	for _, w := range witnesses {
		for _, p := range paces {
			if s := total(runs, func(r *run) bool { return r.health == slow && r.pace == p && hasSnapshots(r) == w.snapshots }); s.runs > 0 {
				t.row(w.name, p.name, s.messages, s.falseSuspected, s.falseWarned, s.falseStarved, s.timeout.falseClaims)
			}
		}
	}
}

// reportTargets reports whether all were met.
func reportTargets(out io.Writer, list []target) bool {
	t := newTable(out, "Targets", "Target", "Measured", "Result")
	defer t.end()
	for _, item := range list {
		t.row(item.promise, item.measured, map[bool]string{true: "met", false: "MISSED"}[item.met])
	}
	return !slices.ContainsFunc(list, func(item target) bool { return !item.met })
}
