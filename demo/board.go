package main

import (
	"fmt"
	"io"
	"slices"
	"sync"
	"text/tabwriter"
	"time"
)

// claim says what is wrong with which message. For a starved queue the message is its oldest.
type claim struct{ queue, verdict, id string }

type fault struct {
	what     string
	expected claim
}

// board keeps what was injected beside what the Collector emitted, and tells both as they happen.
type board struct {
	out   io.Writer
	began time.Time

	mu     sync.Mutex
	faults []fault
	claims []claim
}

func newBoard(out io.Writer) *board { return &board{out: out, began: time.Now()} }

func (b *board) tell(who, text string) {
	fmt.Fprintf(b.out, "%3.0fs  %-9s  %s\n", time.Since(b.began).Seconds(), who, text)
}

func (b *board) injected(what string, expected claim) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.faults = append(b.faults, fault{what, expected})
	b.tell("injected", fmt.Sprintf("%s: %s (%s)", expected.queue, what, expected.id))
}

func (b *board) emitted(c claim, body string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !slices.Contains(b.claims, c) {
		b.claims = append(b.claims, c)
	}
	b.tell("Collector", fmt.Sprintf("%s: %s. %s", c.queue, c.verdict, body))
}

func (b *board) allNamed() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.named() == plannedFaults
}

func (b *board) named() (n int) {
	for _, f := range b.faults {
		if slices.Contains(b.claims, f.expected) {
			n++
		}
	}
	return n
}

// compare prints the two sides, and reports whether they agree.
func (b *board) compare() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	table := tabwriter.NewWriter(b.out, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "\nQUEUE\tINJECTED\tMESSAGE\tTHE COLLECTOR EMITTED\t")
	for _, f := range b.faults {
		emitted := "nothing\tMISSED"
		if i := slices.Index(b.claims, f.expected); i >= 0 {
			emitted = b.claims[i].verdict + " " + b.claims[i].id + "\tok"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", f.expected.queue, f.what, f.expected.id, emitted)
	}
	falseAlarms := 0
	for _, c := range b.claims {
		if !slices.ContainsFunc(b.faults, func(f fault) bool { return f.expected == c }) {
			falseAlarms++
			fmt.Fprintf(table, "%s\tnothing\t\t%s %s\tFALSE ALARM\n", c.queue, c.verdict, c.id)
		}
	}
	table.Flush()
	fmt.Fprintf(b.out, "\n%d of %d faults named, %d false alarms.\n", b.named(), plannedFaults, falseAlarms)
	return b.named() == plannedFaults && falseAlarms == 0
}
