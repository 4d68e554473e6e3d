.DEFAULT_GOAL := help

TOOLS := go run ./test/cmd/tools
E2E_SUITES := oracle karpenter aws
GO_TEST := go test -race -p 2 -count=1 -timeout 30m
# Every suite has a fixed seed (test/seed), unless SEED= names another.
SEED_FLAG = $(if $(SEED),-ginkgo.seed=$(SEED))
TEST_ONE_SUITE = $(if $(SUITE),,$(error FOCUS needs a SUITE, one of: $(notdir $(wildcard test/suites/*)))) \
	$(GO_TEST) -v ./test/suites/$(SUITE) -ginkgo.fail-on-empty -ginkgo.focus="$$FOCUS" $(SEED_FLAG)

.PHONY: help build demo test test-e2e test-unit lint generate verify bench

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-15s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build the controller and the kubectl plugin into bin/
	go build -o bin/ ./cmd/...

demo: ## Show the add-on beside the real Karpenter on a local cluster; PROVIDER=aws rolls out an image, KEEP=1 keeps it up
	@echo 'Compiling the demo. With an empty Go cache this takes a few minutes.'
	@go build -o bin/demo ./test/cmd/demo
	@bin/demo $(if $(KEEP),-keep) $(if $(PROVIDER),-provider=$(PROVIDER))

# The suites take turns at the one cluster, and the second package in flight is linked or runs meanwhile. The faults
# suite comes first since it mostly waits, which leaves a core to the unit tests.
test: ## Run the unit tests and the suites that need only an API server; SUITE=faults and FOCUS='two leaders' choose
ifeq ($(SUITE)$(FOCUS),)
	@$(TOOLS) kubernetes etcd helm promtool apidiff >/dev/null
	@packages=$$(go list ./...) && \
	$(GO_TEST) ./test/suites/faults $$(echo "$$packages" | grep -v $(E2E_SUITES:%=-e /test/suites/%$$))
else
	$(TEST_ONE_SUITE)
endif

test-e2e: ## Run the suites beside the real Karpenter; SUITE=aws and FOCUS=text choose
ifeq ($(SUITE)$(FOCUS),)
	@$(TOOLS) kubernetes etcd kwok karpenter@v1.14.1 karpenter-aws helm >/dev/null
	$(GO_TEST) $(E2E_SUITES:%=./test/suites/%)
else
	$(TEST_ONE_SUITE)
endif

test-unit: ## Run the tests that need no cluster
	go test ./pkg/... ./test/internal/... ./test/seed

lint: ## Run the type check and golangci-lint on all code, and check the workflows and GoReleaser's file; needs micromamba
	go build ./...
	go vet -tags release,ecosystem,compat ./...
	go -C build/image vet ./...
	go -C build/dashboard vet ./...
	go -C test/tools/karpenter-aws vet ./...
	linter=$$($(TOOLS) golangci-lint) && for module in . build/image build/dashboard test/tools/karpenter-aws; do (cd $$module && "$$linter" run ./...) || exit; done
	actionlint=$$($(TOOLS) actionlint) && shellcheck=$$($(TOOLS) shellcheck) && "$$actionlint" -shellcheck "$$shellcheck"
	goreleaser=$$($(TOOLS) goreleaser) && "$$goreleaser" check

generate: ## Make the CRD extension and the chart's admission policy from the Go types, and the dashboard
	go generate ./pkg/...
	go -C build/dashboard run . ../../$(CHART)/files/dashboard.json

verify: ## Fail if generated files or go.mod are stale
	@before=$$(git ls-files -co --exclude-standard -z | xargs -0 cksum) && $(MAKE) --no-print-directory generate && \
	after=$$(git ls-files -co --exclude-standard -z | xargs -0 cksum) && \
	{ [ "$$before" = "$$after" ] || { echo 'Generated files were stale and have been made again:'; git status --short; exit 1; }; }
	go mod tidy -diff
	go -C build/image mod tidy -diff
	go -C build/dashboard mod tidy -diff

bench: ## Measure memory, time and requests at scale, and fail on a missed target; ONLY=stall chooses, SCALE=0.05 tries it out
	@$(TOOLS) kubernetes etcd >/dev/null
	go run ./test/bench $(if $(ONLY),-only=$(ONLY)) $(if $(SCALE),-scale=$(SCALE))

include $(wildcard build/*.mk test/*.mk)
