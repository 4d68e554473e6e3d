CHART := charts/disruption-status
# These are set on make's command line. The environment is ignored, lest a stray IMAGE cause a push.
VERSION = $(call chart_field,appVersion)
# The plugin is built for all of these; the controller and its image for those with Linux.
PLATFORMS = linux/amd64 linux/arm64 darwin/arm64 darwin/amd64 windows/amd64
DIST = dist
IMAGE =
DOWNLOAD_URL =
REGISTRY =
TAG =
VULNDB =

RELEASE_TOOLS := helm goreleaser syft
chart_field = $(shell sed -n 's/^$(1): //p' $(CHART)/Chart.yaml)
comma := ,
release_version = $(VERSION:v%=%)
release_linux = $(filter linux/%,$(PLATFORMS))
release_linker_flags = -s -w -X $(shell go list -m)/pkg/internal/version.release=v$(release_version)
# GoReleaser empties the folder that it works in, so that is never DIST. .goreleaser.yaml names this one too.
release_stage := bin/release
# Prints a sed command that puts the platforms $(2) into the line of .goreleaser.yaml that is marked $(1).
release_targets = 's/\[.*\] \# $(1)$$/[$(subst /,_,$(2:%=%$(comma)))]/'
# IMAGE may end in a tag, and its host in a port.
image_tag = $(word 2,$(subst :, ,$(notdir $(IMAGE))))
image_repository = $(patsubst %:$(image_tag),%,$(IMAGE))

.PHONY: image dist dist-chart publishable publish vulncheck release-test

# This needs nothing but Go. The release suite checks that it makes the same binary as GoReleaser.
image: ## Build the image into dist/, or push it to the repository IMAGE=; needs no Docker
	@for platform in $(release_linux); do \
		echo "Building disruption-status for $$platform"; \
		CGO_ENABLED=0 GOOS=linux GOARCH=$${platform#*/} go build -trimpath -ldflags "$(release_linker_flags)" \
			-o "$(DIST)/bin/$$platform/" ./cmd/disruption-status || exit; \
	done
	@go run ./build/licenses "$(DIST)/bin" ./cmd/disruption-status $(release_linux) && cp LICENSE "$(DIST)/bin"
	@dist=$$(cd "$(DIST)" && pwd) && \
	go -C build/image run . -dist "$$dist" -version "$(release_version)" -push "$(IMAGE)" $(release_linux)

# As a snapshot, GoReleaser takes our version, and asks for no tag and no remote. Builds in parallel would
# compile the same packages twice.
dist: dist-chart ## Build the archives, their SBOMs, the Krew manifest, the packaged chart and checksums into dist/; needs micromamba
	@go run ./build/licenses $(release_stage)/disruption-status ./cmd/disruption-status $(release_linux)
	@go run ./build/licenses $(release_stage)/kubectl-karpenter_budgets ./cmd/kubectl-karpenter_budgets $(PLATFORMS)
	@sed -e $(call release_targets,PLATFORMS,$(PLATFORMS)) -e $(call release_targets,LINUX_PLATFORMS,$(release_linux)) \
		.goreleaser.yaml >$(release_stage)/goreleaser.yaml
	@goreleaser=$$($(TOOLS) goreleaser) && syft=$$($(TOOLS) syft) && PATH="$${syft%/*}:$$PATH" \
		VERSION="$(release_version)" LINUX_PLATFORMS="$(release_linux)" LINKER_FLAGS="$(release_linker_flags)" \
		DOWNLOAD_URL="$(DOWNLOAD_URL)" \
		"$$goreleaser" release --snapshot --parallelism 1 --timeout 2h --config $(release_stage)/goreleaser.yaml
	@mkdir -p "$(DIST)"
	@cp $(release_stage)/*.tgz $(addprefix $(release_stage)/goreleaser/,*_$(release_version)_* checksums.txt krew/*) "$(DIST)"
	@echo "The files are in $(DIST)"

# Starts the stage afresh, with the packaged chart. If IMAGE is set, that is the chart's default image.
dist-chart:
	$(if $(strip $(PLATFORMS)),,$(error PLATFORMS names no platform, such as linux/amd64))
	@$(TOOLS) $(RELEASE_TOOLS) >/dev/null
	@rm -rf $(release_stage) && mkdir -p $(release_stage) && cp -R $(CHART) $(release_stage)/chart
ifneq ($(IMAGE),)
	@sed -e '/^image:/,/^[a-z]/s|^  repository: .*|  repository: "$(image_repository)"|' \
		-e '/^image:/,/^[a-z]/s|^  tag: .*|  tag: "$(image_tag)"|' $(CHART)/values.yaml >$(release_stage)/chart/values.yaml
endif
	@helm=$$($(TOOLS) helm) && "$$helm" package $(release_stage)/chart --destination $(release_stage) \
		--version "$(release_version)" --app-version "$(release_version)" >/dev/null

publishable:
	$(if $(REGISTRY),,$(error REGISTRY is empty, but must say where to push, as in HOST/OWNER))
	@for version in "$(call chart_field,version)" "$(call chart_field,appVersion)"; do \
		[ "$(TAG)" = "v$$version" ] || { echo 'TAG is "$(TAG)", but Chart.yaml asks for' "v$$version" >&2; exit 1; }; \
	done

# All is built before anything is pushed, and the chart comes last, so that it never names a missing image.
publish: release_image = IMAGE="$(REGISTRY:%/=%)/disruption-status" VERSION="$(TAG)"
publish: publishable ## Make dist/ for the release TAG=, and push its image and its chart to REGISTRY=
	@$(MAKE) --no-print-directory dist $(release_image)
	@$(MAKE) --no-print-directory image $(release_image) DIST=$(release_stage)
	@helm=$$($(TOOLS) helm) && "$$helm" push $(release_stage)/*.tgz "oci://$(REGISTRY:%/=%)/charts" \
		$(if $(filter localhost:% 127.0.0.1:%,$(REGISTRY)),--plain-http)

# The binaries of `make build` have their symbols, without which govulncheck cannot tell what code they hold.
vulncheck: build ## Fail if a program has a known vulnerability; needs Go's online database, or the URL of a copy as VULNDB=
	@govulncheck=$$($(TOOLS) govulncheck) && failed= && for program in $(notdir $(wildcard cmd/*)); do \
		echo "Checking $$program"; \
		"$$govulncheck" -mode=binary $(if $(VULNDB),-db="$(VULNDB)") bin/$$program || failed=1; \
	done && [ -z "$$failed" ]

release-test: ## Build the image, the archives and a `go install`, publish to a local registry, and run each against a local cluster
	@$(TOOLS) kubernetes etcd $(RELEASE_TOOLS) >/dev/null
	go -C build/image test -count=1 ./...
	go test -tags release -count=1 -timeout 60m ./test/suites/release
