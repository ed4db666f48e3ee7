// Package page tests the status page and the HTML report in headless Chromium, against the built
// Collector and CLI. Run it with the build tag integration, after make build.
//
// WORKLEDGER_BIN_DIR says where the binaries are (default ../../bin), and WORKLEDGER_CHROMIUM which
// browser to use (default chromium, from PATH). With WORKLEDGER_SCREENSHOTS set to a directory,
// TestScreenshots lets an incident run for a few minutes and saves pictures of each view there.
// BenchmarkAMillionItems times the views, and ingest while they are read.
package page
