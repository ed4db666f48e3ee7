package main

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/workledger/workledger/internal/engine"
	"github.com/workledger/workledger/internal/report"
)

// replayFlags are the flags of the commands that run the engine over files.
type replayFlags struct {
	config   configFlags
	at       string
	complete bool
}

func (f *replayFlags) register(cmd *cobra.Command) {
	f.config.register(cmd)
	cmd.Flags().StringVar(&f.at, "at", "", "the last cut: an RFC 3339 `time`, or +15m to assert that nothing happened for that long after the last evidence")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("at", cobra.FixedCompletions([]string{"+15m", "+1h"}, cobra.ShellCompDirectiveNoFileComp)))
	cmd.Flags().BoolVar(&f.complete, "complete", false, "the files hold the queues' whole history, so work that was never accepted is a phantom from the start")
}

func (f *replayFlags) applyTo(options *engine.AuditOptions) error {
	options.Complete = f.complete
	if f.at == "" {
		return nil
	}
	var err error
	if after, relative := strings.CutPrefix(f.at, "+"); relative {
		options.After, err = time.ParseDuration(after)
	} else {
		options.At, err = time.Parse(time.RFC3339, f.at)
	}
	// Times are kept as Unix nanoseconds, which end in 2262.
	const maxAfter, lastYear = 10 * 365 * 24 * time.Hour, 2200
	switch {
	case err != nil || options.After < 0:
		return fmt.Errorf("--at is %q: it must be a time such as 2026-07-27T00:00:00Z, or a duration such as +15m", f.at)
	case options.After > maxAfter, f.at[0] != '+' && (options.At.Unix() <= 0 || options.At.Year() > lastYear):
		return fmt.Errorf("--at is %q: it must be between 1970 and %d, and at most ten years after the evidence", f.at, lastYear)
	}
	return nil
}

// replayed is the outcome of running the engine over files.
type replayed struct {
	*engine.AuditResult
	links    report.TraceURL
	warnings []string
}

func (f *replayFlags) replay(cmd *cobra.Command, files []string, options engine.AuditOptions) (*replayed, error) {
	if err := errors.Join(needFiles(cmd, files), f.applyTo(&options)); err != nil {
		return nil, err
	}
	settings, err := f.config.load(cmd)
	if err != nil {
		return nil, err
	}
	audit, err := engine.NewAudit(settings.engine)
	if err != nil {
		return nil, err
	}
	defer audit.Close()
	r := &replayed{links: settings.links}
	if r.warnings, err = readFiles(cmd, files, audit); err != nil {
		return nil, err
	}
	r.AuditResult, err = runWithProgress(cmd, audit, options)
	if err == nil {
		r.warnOfOddTelemetry()
		err = r.checkUsable()
	}
	printWarnings(cmd, r.warnings)
	return r, err
}

func runWithProgress(cmd *cobra.Command, audit *engine.Audit, options engine.AuditOptions) (*engine.AuditResult, error) {
	var done, total atomic.Int64
	options.Progress = func(d, t int64) {
		done.Store(d)
		total.Store(t)
	}
	defer showProgress(cmd.ErrOrStderr(), func() string { return "Auditing: " + percent(done.Load(), total.Load()) })()
	return audit.Run(options)
}

func (r *replayed) warnOfOddTelemetry() {
	if n := r.Stats.Malformed; n > 0 {
		r.warnings = append(r.warnings, fmt.Sprintf("%s of messaging telemetry could not be read in full: "+
			"an id is absent or too long, a number or outcome is not one, or a time is neither RFC 3339 nor a Unix time", report.Count(n, "piece")))
	}
	if n := r.Restamped; n > 0 {
		r.warnings = append(r.warnings, fmt.Sprintf("the time of %s was missing or far off", report.Count(n, "observation")))
	}
}

// checkUsable keeps an audit that judged nothing from looking like one that found nothing.
func (r *replayed) checkUsable() error {
	switch {
	case r.Stats.Items == 0:
		return errors.New("there is nothing to audit: the input holds no whole span, log record or metric point")
	case r.Stats.Observations == 0:
		return fmt.Errorf("there is nothing to audit: no evidence of queued work was found in %s of telemetry.\n"+
			"Run workledger doctor on the same files to see why", report.Count(r.Stats.Items, "piece"))
	case len(r.Cut.Queues) == 0:
		return errors.New("there is nothing to audit: no queue is known at the last cut.\n" +
			"Check that --at is not before the evidence and that not every queue is ignored, or run workledger doctor on the same files")
	}
	return nil
}
