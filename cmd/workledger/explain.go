package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/workledger/workledger/internal/engine"
	"github.com/workledger/workledger/internal/report"
)

func explainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain [flags] ID {FILE... | --url URL}",
		Short: "Show one job's timeline, its verdict and the next check",
		Long: `Explain shows what the ledger knows of one piece of work, from saved telemetry or from a running
Collector. ID is a whole work id or trace id.

` + filesHelp + `

Exit status:
  0  the work is known and not accused
  1  it has an open finding
  2  the input, the settings or the Collector cannot be used
  3  the ledger does not know the id`,
		Example: `  workledger explain order-4711 traces.jsonl --at +15m
  workledger explain order-4711 --url http://localhost:8899`,
	}
	var flags replayFlags
	var collector collectorFlags
	flags.register(cmd)
	collector.register(cmd)
	for _, fileFlag := range []string{"config", "processor", "set", "at", "complete"} {
		cmd.MarkFlagsMutuallyExclusive("url", fileFlag)
	}
	format := formatFlag(cmd, formatTable, formatJSON)

	explain := func(id string, files []string) (report.Explanation, error) {
		if collector.url != "" {
			return collector.explain(cmd.Context(), id)
		}
		r, err := flags.replay(cmd, files, engine.AuditOptions{Follow: id})
		if err != nil {
			return report.Explanation{}, err
		}
		return report.NewExplanation(id, r.Items, r.Cut.At, r.links), nil
	}
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) == 0 || args[0] == "":
			return fmt.Errorf("name a work id or a trace id (see %s --help)", cmd.CommandPath())
		case (len(args) > 1) == (collector.url != ""):
			return errors.New("after the id, give either OTLP files or the --url of a Collector's status page")
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		e, err := explain(args[0], args[1:])
		if err != nil {
			return err
		}
		if *format == formatJSON {
			err = report.WriteJSON(cmd.OutOrStdout(), e)
		} else {
			err = printText(cmd, func(t *report.Text) { t.Explanation(&e) })
		}
		if err != nil {
			return err
		}
		if len(e.Items) == 0 {
			return exitUndecided
		}
		var worst report.Level
		for _, item := range e.Items {
			worst = max(worst, item.Level())
		}
		return statusOf(worst)
	}
	return cmd
}
