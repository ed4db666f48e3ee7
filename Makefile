VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
GOBUILD := CGO_ENABLED=0 go build -trimpath
SOURCES := go.mod go.sum $(shell find internal processor receiver -type f ! -name '*_test.go' ! -name '*.md' ! -path '*/testdata/*')

.PHONY: build demo generate bin/workledger

build: bin/workledger bin/otelcol-workledger

bin/workledger:
	$(GOBUILD) -ldflags '-s -w -X main.version=$(VERSION)' -o $@ ./cmd/workledger

bin/otelcol-workledger: builder-config.yaml bin/builder $(SOURCES)
	env 'dist.version=$(VERSION)' bin/builder --config builder-config.yaml --skip-compilation
	cd _build && $(GOBUILD) -ldflags '-s -w' -o ../$@ .
	@touch $@

bin/builder bin/mdatagen: tools/go.mod tools/go.sum
	go -C tools build -o ../$@ go.opentelemetry.io/collector/cmd/$(@F)
	@touch $@

# KEEP=1 leaves the demo running until Ctrl-C.
demo: bin/otelcol-workledger
	cd demo && $(GOBUILD) -o ../bin/demo .
	bin/demo -collector bin/otelcol-workledger $(if $(filter-out 0,$(KEEP)),-keep)

generate: bin/mdatagen
	PATH="$(CURDIR)/bin:$$PATH" go generate ./...
