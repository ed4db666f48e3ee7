module github.com/workledger/workledger/recipes/go

go 1.27.0

require (
	go.opentelemetry.io/otel v1.48.0
	go.opentelemetry.io/otel/log v1.48.0
)

require github.com/cespare/xxhash/v2 v2.3.0 // indirect
