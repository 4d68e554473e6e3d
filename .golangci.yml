version: "2"

run:
  timeout: 20m
  build-tags: [release, ecosystem]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - ginkgolinter
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - unconvert
    - usestdlibvars
  settings:
    staticcheck:
      dot-import-whitelist:
        - github.com/onsi/ginkgo/v2
        - github.com/onsi/gomega
        - github.com/onsi/gomega/gstruct
    depguard:
      rules:
        no-fake-clients:
          deny:
            - pkg: sigs.k8s.io/controller-runtime/pkg/client/fake
              desc: tests use a real API server
            - pkg: k8s.io/client-go/kubernetes/fake
              desc: tests use a real API server
        # The layers of docs/architecture.md. Each may import what it lists, and nothing else of this module.
        leaves:
          list-mode: lax
          files: ["**/pkg/apis/**", "**/pkg/internal/patch/**", "**/pkg/internal/version/**", "!$test"]
          deny: &module-and-clients
            - &module
              pkg: github.com/disruptionstatus/disruption-status/
              desc: not among what docs/architecture.md lets this package import
            - pkg: k8s.io/client-go
              desc: this package works without a cluster
            - pkg: sigs.k8s.io/controller-runtime
              desc: this package works without a cluster
        evaluate:
          list-mode: lax
          files: ["**/pkg/internal/evaluate/**", "!$test"]
          deny: *module-and-clients
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/apis
            - github.com/disruptionstatus/disruption-status/pkg/internal/evaluate
        manifest:
          list-mode: lax
          files: ["**/pkg/internal/manifest/**", "!$test"]
          deny: *module-and-clients
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/apis
            - github.com/disruptionstatus/disruption-status/pkg/internal/evaluate
            - github.com/disruptionstatus/disruption-status/pkg/internal/manifest
        observe:
          list-mode: lax
          files: ["**/pkg/internal/observe/**", "!$test"]
          deny: [*module]
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/apis
            - github.com/disruptionstatus/disruption-status/pkg/internal/evaluate
            - github.com/disruptionstatus/disruption-status/pkg/internal/observe
        crd:
          list-mode: lax
          files: ["**/pkg/internal/crd/**", "!$test"]
          deny: [*module]
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/apis
            - github.com/disruptionstatus/disruption-status/pkg/internal/crd
            - github.com/disruptionstatus/disruption-status/pkg/internal/manifest
            - github.com/disruptionstatus/disruption-status/pkg/internal/observe/mirror
            - github.com/disruptionstatus/disruption-status/pkg/internal/patch
        publish:
          list-mode: lax
          files: ["**/pkg/internal/publish/**", "!$test"]
          deny: [*module]
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/apis
            - github.com/disruptionstatus/disruption-status/pkg/internal/crd/addition
            - github.com/disruptionstatus/disruption-status/pkg/internal/evaluate
            - github.com/disruptionstatus/disruption-status/pkg/internal/observe
            - github.com/disruptionstatus/disruption-status/pkg/internal/patch
        reconcile:
          list-mode: lax
          files: ["**/pkg/internal/reconcile/**", "!$test"]
          deny: [*module]
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/internal/crd
            - github.com/disruptionstatus/disruption-status/pkg/internal/evaluate
            - github.com/disruptionstatus/disruption-status/pkg/internal/observe
            - github.com/disruptionstatus/disruption-status/pkg/internal/publish
        cleanup:
          list-mode: lax
          files: ["**/pkg/internal/cleanup/**", "!$test"]
          deny: [*module]
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/apis
            - github.com/disruptionstatus/disruption-status/pkg/internal/crd
            - github.com/disruptionstatus/disruption-status/pkg/internal/observe
            - github.com/disruptionstatus/disruption-status/pkg/internal/patch
        print:
          list-mode: lax
          files: ["**/pkg/internal/print/**", "!$test"]
          deny: [*module]
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/apis
            - github.com/disruptionstatus/disruption-status/pkg/internal/evaluate
            - github.com/disruptionstatus/disruption-status/pkg/internal/manifest
            - github.com/disruptionstatus/disruption-status/pkg/internal/observe
            - github.com/disruptionstatus/disruption-status/pkg/internal/print
        controller:
          list-mode: lax
          files: ["**/pkg/controller/**", "!$test"]
          deny: [*module]
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/apis
            - github.com/disruptionstatus/disruption-status/pkg/internal/reconcile
            - github.com/disruptionstatus/disruption-status/pkg/internal/version
        operator:
          list-mode: lax
          files: ["**/pkg/operator/**", "!$test"]
          deny: [*module]
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/apis
            - github.com/disruptionstatus/disruption-status/pkg/controller
            - github.com/disruptionstatus/disruption-status/pkg/internal/cleanup
            - github.com/disruptionstatus/disruption-status/pkg/internal/crd/rewrite
            - github.com/disruptionstatus/disruption-status/pkg/internal/manifest
            - github.com/disruptionstatus/disruption-status/pkg/internal/observe
            - github.com/disruptionstatus/disruption-status/pkg/internal/version
        plugin:
          list-mode: lax
          files: ["**/pkg/plugin/**", "!$test"]
          deny: [*module]
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/apis
            - github.com/disruptionstatus/disruption-status/pkg/internal/manifest
            - github.com/disruptionstatus/disruption-status/pkg/internal/observe
            - github.com/disruptionstatus/disruption-status/pkg/internal/print
            - github.com/disruptionstatus/disruption-status/pkg/internal/version
        commands:
          list-mode: lax
          files: ["**/cmd/disruption-status/**", "**/cmd/kubectl-karpenter_budgets/**", "!$test"]
          deny: [*module]
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/operator
            - github.com/disruptionstatus/disruption-status/pkg/plugin

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/disruptionstatus/disruption-status
