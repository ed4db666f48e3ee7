// Package crash kills, reloads and overloads the built Collector, and measures restarts on file_storage.
// Run `make build`, then `go test -tags integration .` here. WORKLEDGER_BIN_DIR names another directory
// of binaries, and WORKLEDGER_KILLS sets the number of kills.
package crash
