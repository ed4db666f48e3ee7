// Package scenario tests the product from outside. It turns the stories in testdata/scenarios into OTLP,
// and runs each through the processor and through the command-line tool.
package scenario
