# `make test` is all that CI runs. It needs what lab/run needs: Debian or Ubuntu,
# root or sudo, Go and micromamba.

LINTERS := golangci-lint=2.12.2 shellcheck=0.11.0
TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/muster-lint/$(subst =,-,$(firstword $(LINTERS))-$(lastword $(LINTERS)))
# A cached finding keeps the path of the checkout that it came from, where its nolint is then looked for.
export GOLANGCI_LINT_CACHE := $(TOOLS)/cache$(CURDIR)
SCRIPTS = $(shell find . -name '*.sh') lab/run lab/ctl .ci/run

.PHONY: test lint unit e2e bench
.NOTPARALLEL:

test: lint unit e2e

lint: $(TOOLS)/installed
	$(TOOLS)/bin/shellcheck $(SCRIPTS)
	go vet ./... ./components/testdata/twins
	go vet -C lab ./...
	$(TOOLS)/bin/golangci-lint run ./... ./components/testdata/twins
	cd lab && $(TOOLS)/bin/golangci-lint run
	cd lab/standin/ibm && $(TOOLS)/bin/golangci-lint run

unit:
	go test ./...

# The first lab/run installs the programs that the lab's own unit tests use too.
e2e:
	LAB_NAME=install lab/run true
	LAB_NAME=install lab/ctl down
	go test -C lab/standin/ibm ./...
	go test -C lab -count=1 -timeout 70m $(TESTFLAGS) -parallel 4 ./...

# Not part of `make test`. docs/performance.md has its settings.
bench:
	BENCH_JSON='$(abspath $(BENCH_JSON))' BENCH_DIR='$(abspath $(BENCH_DIR))' go run -C lab ./bench

$(TOOLS)/installed:
	micromamba create --yes --quiet --prefix $(TOOLS) --override-channels --channel conda-forge $(LINTERS)
	touch $@
