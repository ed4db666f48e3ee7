// Command accuracy measures how often the ledger is right. It simulates queues, damages their telemetry,
// gives that to the real engine, and holds the verdicts against what really happened.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// options picks the runs.
type options struct {
	seed     uint64
	scale    float64
	only     string
	mistakes int
}

var errMissed = errors.New("a target was missed")

func main() {
	var o options
	flag.Uint64Var(&o.seed, "seed", 1, "draws the queues' shapes, rates and faults")
	flag.Float64Var(&o.scale, "scale", 1, "multiplies the length of each run")
	flag.StringVar(&o.only, "only", "", "a `regexp` over the runs' names, which are like \"whole kafka 10-50/s faulty\"")
	flag.IntVar(&o.mistakes, "mistakes", 0, "print up to `n` mistakes of each run")
	flag.Parse()
	if err := measure(os.Stdout, o); err != nil {
		fmt.Fprintln(os.Stderr, "accuracy:", err)
		os.Exit(1)
	}
}

func measure(out io.Writer, o options) error {
	runs, err := performAll(out, o)
	if err != nil {
		return err
	}
	report(out, runs)
	list := targets(runs)
	if o.only == "" {
		list = append(list, sizeTarget(runs))
	}
	if !reportTargets(out, list) {
		return errMissed
	}
	return nil
}

func performAll(out io.Writer, o options) ([]*run, error) {
	only, err := regexp.Compile(o.only)
	if err != nil {
		return nil, fmt.Errorf("-only: %w", err)
	}
	if !(o.scale >= 0.01 && o.scale <= 100) {
		return nil, fmt.Errorf("-scale is %v: it must be from 0.01 to 100", o.scale)
	}
	runs := slices.DeleteFunc(plan(o.seed), func(r *run) bool { return !only.MatchString(r.name()) })
	if len(runs) == 0 {
		return nil, fmt.Errorf("-only %q matches no run", o.only)
	}
	mistakes := make([]strings.Builder, len(runs))
	var group errgroup.Group
	// A fast queue's run takes up to a gigabyte.
	group.SetLimit(min(runtime.GOMAXPROCS(0), 4))
	for i, r := range runs {
		group.Go(func() error { return r.perform(o.seed, o.scale, &mistakes[i]) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for i, r := range runs {
		lines := slices.Collect(strings.Lines(mistakes[i].String()))
		for n, line := range lines[:min(len(lines), max(o.mistakes, 0))] {
			fmt.Fprintf(out, "%s, %d of %d: %s", r.name(), n+1, len(lines), line)
		}
	}
	return runs, nil
}
