// Package collector tests the built distribution as real processes on loopback. Run `make build`, then
// `go test -tags integration ./...` here. WORKLEDGER_BIN_DIR names another directory of binaries.
package collector
