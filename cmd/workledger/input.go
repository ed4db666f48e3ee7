package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/workledger/workledger/internal/otlpfile"
	"github.com/workledger/workledger/internal/report"
)

const filesHelp = `Each FILE holds OTLP of any signal, as JSON or protobuf, plain or compressed with gzip or
zstd; - is standard input. The order of the files does not matter.`

func needFiles(cmd *cobra.Command, files []string) error {
	if len(files) == 0 {
		return fmt.Errorf("name at least one OTLP file, or - for standard input (see %s --help)", cmd.CommandPath())
	}
	return nil
}

// readFiles streams the files into the sink, and returns a warning for each that is empty or cut off.
func readFiles(cmd *cobra.Command, names []string, sink otlpfile.Sink) (warnings []string, err error) {
	size, err := totalSize(names)
	if err != nil {
		return nil, err
	}
	var read atomic.Int64
	defer showProgress(cmd.ErrOrStderr(), func() string {
		if done := read.Load(); done > size {
			return fmt.Sprintf("Reading: %d MB", done/1e6)
		}
		return fmt.Sprintf("Reading: %s of %d MB", percent(read.Load(), size), size/1e6)
	})()
	for _, name := range names {
		before := read.Load()
		switch err := readFile(cmd, name, &read, sink); {
		case errors.Is(err, otlpfile.ErrCutOff):
			warnings = append(warnings, err.Error()+", and was left out")
		case err != nil:
			return nil, err
		case read.Load() == before:
			warnings = append(warnings, displayName(name)+" is empty")
		}
	}
	return warnings, nil
}

// totalSize also finds a wrong name before a long read does. Pipes count as nothing.
func totalSize(names []string) (size int64, err error) {
	for _, name := range names {
		if name == "-" {
			continue
		}
		info, err := os.Stat(name)
		if err != nil {
			return 0, fmt.Errorf("%s: %w", name, errors.Unwrap(err))
		}
		if info.IsDir() {
			return 0, fmt.Errorf("%s is a directory: name the files in it", name)
		}
		size += info.Size()
	}
	return size, nil
}

func displayName(name string) string {
	if name == "-" {
		return "standard input"
	}
	return name
}

func readFile(cmd *cobra.Command, name string, read *atomic.Int64, sink otlpfile.Sink) error {
	in := cmd.InOrStdin()
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		in = file
	}
	return otlpfile.Read(displayName(name), countingReader{in, read}, sink)
}

type countingReader struct {
	in   io.Reader
	read *atomic.Int64
}

func (r countingReader) Read(p []byte) (int, error) {
	n, err := r.in.Read(p)
	r.read.Add(int64(n))
	return n, err
}

func printWarnings(cmd *cobra.Command, warnings []string) {
	for _, warning := range warnings {
		cmd.PrintErrln("workledger: warning: " + report.Printable(warning))
	}
}
