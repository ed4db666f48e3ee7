VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
SOURCES := go.mod go.sum $(shell find internal processor receiver -type f ! -name '*_test.go' ! -name '*.md' ! -path '*/testdata/*')
MODULES := $(patsubst %/go.mod,%,$(shell find . -name go.mod ! -path './_build/*' ! -path './dist/*' ! -path './tools/*' | sort))
INTEGRATION ?= $(filter ./integration/% ./recipes/%,$(MODULES))
# The race detector needs a C compiler.
RACE := $(if $(shell command -v $$(go env CC)),CGO_ENABLED=1 go test -race,go test)

# One set of flags lets building, testing and linting share compiled packages.
export GOFLAGS := $(sort $(shell go env GOFLAGS) -trimpath)
export CGO_ENABLED := 0

# each runs a command in every module of a list, and fails at the end if any run did.
each = failed=; for module in $(1); do echo "== $$module"; (cd $$module && $(2)) || failed="$$failed $$module"; done; \
	test -z "$$failed" || { echo "failed in:$$failed"; exit 1; }

.PHONY: build demo test test-integration lint vet generate check-generated bench accuracy dist clean bin/workledger

build: bin/workledger bin/otelcol-workledger

bin/workledger:
	go build -ldflags '-s -w -X main.version=$(VERSION)' -o $@ ./cmd/workledger

bin/otelcol-workledger: builder-config.yaml bin/builder $(SOURCES)
	env 'dist.version=$(VERSION)' bin/builder --config builder-config.yaml --skip-compilation
	go -C _build build -ldflags '-s -w' -o ../$@ .
	@touch $@

bin/builder bin/mdatagen: tools/go.mod tools/go.sum
	go -C tools build -o ../$@ go.opentelemetry.io/collector/cmd/$(@F)
	@touch $@

# KEEP=1 leaves the demo running until Ctrl-C.
demo: bin/otelcol-workledger
	go -C demo build -o ../bin/demo .
	bin/demo -collector bin/otelcol-workledger $(if $(filter-out 0,$(KEEP)),-keep)

test:
	$(RACE) -timeout 20m ./...
	@$(call each,./demo ./bench/accuracy,go test ./...)

# INTEGRATION=./integration/brokers picks one module. .ci/run lists the programs that they need.
test-integration: build
	@$(call each,$(INTEGRATION),go test -tags integration -count 1 -timeout 25m ./...)

lint: vet
	@$(call each,$(MODULES),golangci-lint run --config $(CURDIR)/.golangci.yml ./...)

vet:
	@$(call each,$(MODULES),go vet -tags integration ./...)

generate: bin/mdatagen
	PATH="$(CURDIR)/bin:$$PATH" go generate ./...

check-generated: generate
	@$(call each,$(MODULES) ./tools,go mod tidy -diff)
	@test -z "$$(git status --porcelain -- processor receiver)" || \
		{ git status --short -- processor receiver; echo "generated files are stale: run make generate, and commit"; exit 1; }

# ARGS='-only peers' picks among the comparisons, and leaves the rest out.
bench: build
	go -C bench/speed run . $(ARGS)
ifndef ARGS
	go test ./cmd/workledger -run '^$$' -bench Audit -benchtime 1x -count 3 -megabytes 1000
	go -C integration/crash test -tags integration -run '^$$' -bench . -benchtime 5x
endif

accuracy:
	go -C bench/accuracy run . $(ARGS)

# PLATFORMS='linux/amd64 darwin/arm64' picks the archives.
dist: bin/builder
	VERSION='$(VERSION)' scripts/dist.sh

clean:
	rm -rf bin dist _build
