package main

import (
	"github.com/spf13/cobra"

	"github.com/workledger/workledger/internal/doctor"
	"github.com/workledger/workledger/internal/report"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor [flags] FILE...",
		Short: "Say what your telemetry can show, and what to change first",
		Long: `Doctor reads saved telemetry and says which profile matched which spans, which messaging-like
spans matched none, how deliveries join their sends, which verdicts the telemetry can support,
and the one change that would unlock the most.

` + filesHelp + `

Exit status:
  0  the telemetry of at least one system can be audited
  2  the input or the settings cannot be used
  3  no system's telemetry can be audited`,
		Example: `  workledger doctor traces.jsonl
  workledger doctor --config collector.yaml traces.jsonl logs.jsonl`,
		Args: needFiles,
	}
	var flags configFlags
	flags.register(cmd)
	format := formatFlag(cmd, formatTable, formatJSON)
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		settings, err := flags.load(cmd)
		if err != nil {
			return err
		}
		c := &settings.engine
		exam, err := doctor.NewExam(doctor.Settings{Profiles: c.Profiles, MaxIDBytes: c.Limits.MaxIDBytes, Defaults: c.Defaults, Queues: c.Queues})
		if err != nil {
			return err
		}
		warnings, err := readFiles(cmd, files, exam)
		if err != nil {
			return err
		}
		printWarnings(cmd, warnings)
		diagnosis := exam.Diagnosis()
		if *format == formatJSON {
			err = report.WriteJSON(cmd.OutOrStdout(), diagnosis)
		} else {
			err = printText(cmd, diagnosis.LayOut)
		}
		if err == nil && !diagnosis.Auditable() {
			return exitUndecided
		}
		return err
	}
	return cmd
}
