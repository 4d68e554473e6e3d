# The checks that take too long for `make test` and `make test-e2e`.

.PHONY: compat compat-azure test-long test-soak fuzz

# A cell is a release of Karpenter and one of Kubernetes, or the Azure provider. Of v1.0, only the CRDs are used.
CELLS ?= v1.0.8/1.34 v1.2.0/1.34 v1.8.2/1.34 v1.14.1/1.34 v1.15.2/1.36 azure
FUZZTIME ?= 10s

compat: ## Hold the status against each release of Karpenter, and the Azure provider; CELLS=v1.8.2/1.36 or CELLS=azure and SEED=7 choose
	@failed=; for cell in $(CELLS); do \
		if [ $$cell = azure ]; then $(MAKE) --no-print-directory compat-azure || failed="$$failed $$cell"; continue; fi; \
		echo "Karpenter $${cell%/*} on Kubernetes $${cell#*/}"; \
		go test ./test/suites/oracle -count=1 -timeout 40m -v -karpenter=$${cell%/*} -kubernetes=$${cell#*/} \
			$(SEED_FLAG) || failed="$$failed $$cell"; \
	done; \
	[ -z "$$failed" ] || { echo "Failed:$$failed"; exit 1; }

# The provider takes minutes to compile, so its stand-in is linted here and not by `make lint`.
compat-azure:
	@$(TOOLS) kubernetes etcd kwok karpenter-azure >/dev/null
	go test -tags compat ./test/suites/azure -count=1 -timeout 30m -v $(SEED_FLAG)
	linter=$$($(TOOLS) golangci-lint) && cd test/tools/karpenter-azure && "$$linter" run ./...

test-long: ## Run the stalls that wait for Karpenter's own time-outs, and check the estimated end
	go test ./test/suites/karpenter -count=1 -timeout 60m -v -long
	go test ./test/suites/aws -count=1 -timeout 60m -v -long

# No other target takes its seed from the clock.
test-soak: SEED := $(or $(SEED),$(shell date +%s))
test-soak: ## Run the seeded unit tests, and over a hundred rollouts beside the AWS provider, on a new seed; SEED=7 chooses
	go test $(sort $(dir $(shell grep -rl GinkgoRandomSeed ./pkg))) -count=1 $(SEED_FLAG)
	go test ./test/suites/aws -count=1 -timeout 60m -v -soak $(SEED_FLAG)

# Go fuzzes one target at a time, and keeps a failing input in the package's testdata/fuzz.
fuzz: ## Run each fuzz target for 10 seconds, or for FUZZTIME
	@grep -r --include='*_test.go' -o '^func Fuzz[A-Za-z]*' pkg | sort | while IFS=': ' read -r file _ target; do \
		echo "$$target in $${file%/*}"; \
		go test ./$${file%/*} -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 5s || exit 1; \
	done
