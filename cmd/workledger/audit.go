package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/workledger/workledger/internal/engine"
	"github.com/workledger/workledger/internal/report"
	"github.com/workledger/workledger/internal/status"
)

func auditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit [flags] FILE...",
		Short: "Say which work in saved telemetry is lost or starving",
		Long: `Audit runs the ledger over saved telemetry, cut by cut, and reports each queue's verdicts and
each finding.

` + filesHelp + `

Exit status:
  0  nothing is wrong
  1  a queue is violated or starved, or a finding expired unresolved
  2  the input or the settings cannot be used
  3  nothing is wrong, but something is unverifiable or uncertain, or was written off`,
		Example: `  workledger audit traces.jsonl --at +15m
  workledger audit --config collector.yaml --set defaults.max_attempts=3 *.jsonl.zst
  workledger audit --format html traces.jsonl logs.jsonl > report.html`,
	}
	var flags replayFlags
	flags.register(cmd)
	format := formatFlag(cmd, formatTable, formatJSON, formatHTML)
	limit := cmd.Flags().Int("limit", 50, "the most `rows` of queues and of findings in the table; 0 shows all")
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		if *limit < 0 {
			return fmt.Errorf("--limit is %d: it must be 0 (all) or more", *limit)
		} else if *limit == 0 {
			*limit = math.MaxInt
		}
		var options engine.AuditOptions
		history := status.NewHistory(0)
		if *format == formatHTML {
			options.EachCut = history.Observe
		}
		r, err := flags.replay(cmd, files, options)
		if err != nil {
			return err
		}
		report.SortFindings(r.Findings)
		grace := report.GraceNote(&r.Cut, flags.at != "")
		switch *format {
		case formatJSON:
			err = report.WriteJSON(cmd.OutOrStdout(), report.NewAudit(&r.Cut, r.Findings, r.warnings, r.links))
		case formatHTML:
			notes := slices.DeleteFunc(append(r.warnings, grace), func(note string) bool { return note == "" })
			err = (&status.Report{Cut: &r.Cut, Findings: r.Findings, History: history, Links: r.links, Notes: notes}).Write(cmd.OutOrStdout())
		default:
			explain := func(id string) string { return flags.explainCommandLine(id, files) }
			err = printText(cmd, (&report.AuditTable{Cut: &r.Cut, Findings: r.Findings, Limit: *limit, Explain: explain, Grace: grace}).LayOut)
		}
		if err != nil {
			return err
		}
		return statusOf(report.NewPast(&r.Cut, r.Findings).CountLevels(&r.Cut).Worst())
	}
	return cmd
}
