// Command workledger audits saved telemetry with the engine of the work_ledger processor.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/workledger/workledger/internal/report"
)

// version is set by the linker in releases.
var version string

// exitStatus is how a command that ran to its end returns a status other than zero.
type exitStatus int

const (
	exitTrouble   exitStatus = 1
	exitUnusable  exitStatus = 2
	exitUndecided exitStatus = 3
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func statusOf(level report.Level) error {
	switch level {
	case report.LevelOK:
		return nil
	case report.LevelUndecided:
		return exitUndecided
	}
	return exitTrouble
}

func main() { os.Exit(run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }

func run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:   "workledger",
		Short: "Name lost and starving work in OpenTelemetry messaging telemetry",
		Long: `workledger keeps a ledger of work by identity. From the OTLP files that you give it, it says
whether every accepted job is accounted for, and whether any is starving.`,
		Example: `  workledger doctor traces.jsonl                         # what can this telemetry show?
  workledger audit traces.jsonl --at +15m                # which work is lost or starving?
  workledger explain order-4711 traces.jsonl --at +15m   # what happened to this job?`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see %s --help)", err, cmd.CommandPath())
	})
	root.AddCommand(auditCommand(), explainCommand(), doctorCommand())

	var status exitStatus
	if cmd, err := root.ExecuteC(); err != nil && !errors.As(err, &status) {
		if cmd == root && strings.HasPrefix(err.Error(), "unknown command") {
			err = fmt.Errorf("%w\nThe commands are audit, explain and doctor, as in: workledger audit traces.jsonl", err)
		}
		// Errors quote files and servers, and may be several, one to a line.
		prefix := "workledger: "
		for line := range strings.FieldsFuncSeq(err.Error(), func(r rune) bool { return r == '\n' }) {
			fmt.Fprintln(stderr, prefix+report.Printable(strings.TrimSpace(line)))
			prefix = "  "
		}
		status = exitUnusable
	}
	return int(status)
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" && info.Main.Version != "" {
		return info.Main.Version
	}
	if version == "" {
		return "(devel)"
	}
	return version
}
