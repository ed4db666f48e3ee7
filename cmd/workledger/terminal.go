package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/workledger/workledger/internal/policy"
	"github.com/workledger/workledger/internal/report"
)

// terminalWidth is zero for anything but a terminal that takes escape codes.
func terminalWidth(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0
	}
	width, _, err := term.GetSize(int(file.Fd()))
	if err != nil {
		return 0
	}
	return width
}

// showProgress keeps one line of a terminal up to date until stop is called. Quick work shows nothing.
func showProgress(w io.Writer, describe func() string) (stop func()) {
	if terminalWidth(w) == 0 {
		return func() {}
	}
	const clearLine = "\r\x1b[K"
	done := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for ticks := time.Tick(300 * time.Millisecond); ; {
			select {
			case <-ticks:
				fmt.Fprint(w, clearLine+describe())
			case <-done:
				fmt.Fprint(w, clearLine)
				return
			}
		}
	})
	return func() {
		close(done)
		running.Wait()
	}
}

func percent(done, total int64) string {
	return fmt.Sprintf("%.0f%%", 100*float64(done)/float64(max(total, 1)))
}

func printText(cmd *cobra.Command, layOut func(*report.Text)) error {
	width := terminalWidth(cmd.OutOrStdout())
	text := report.Text{Color: width > 0 && os.Getenv("NO_COLOR") == "", Width: min(width, 120)}
	layOut(&text)
	_, err := text.WriteTo(cmd.OutOrStdout())
	return err
}

const (
	formatTable = "table"
	formatJSON  = "json"
	formatHTML  = "html"
)

// formatFlag adds --format, which is checked before the command runs.
func formatFlag(cmd *cobra.Command, formats ...string) *string {
	format := cmd.Flags().String("format", formatTable, "the output's `format`: "+strings.Join(formats, ", "))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp)))
	cmd.PreRunE = func(*cobra.Command, []string) error { return policy.CheckWord("--format", *format, formats...) }
	return format
}
