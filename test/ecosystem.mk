.PHONY: test-ecosystem

ECOSYSTEM_TOOLS := kubernetes etcd kwok karpenter@v1.14.1 karpenter-aws helm helm3 redis runc krew flux argocd ecosystem-manifests
ECOSYSTEM_DIST := $(CURDIR)/bin/ecosystem

# The suite has no network, so all that it needs is fetched and built first.
test-ecosystem: ## Run the recipes under the real Argo CD and Flux, and a release under Helm 3, runc and Krew; needs root, ip and micromamba
	@$(TOOLS) $(ECOSYSTEM_TOOLS) >/dev/null
	@rm -rf "$(ECOSYSTEM_DIST)"
	@$(MAKE) --no-print-directory build image dist IMAGE= DIST="$(ECOSYSTEM_DIST)" PLATFORMS=linux/$$(go env GOARCH)
	go test -tags ecosystem -count=1 -timeout 60m -v -exec "$(CURDIR)/test/suites/ecosystem/isolate.sh" ./test/suites/ecosystem \
		-dist="$(ECOSYSTEM_DIST)" -ginkgo.v $(if $(FOCUS),-ginkgo.focus="$(FOCUS)")
