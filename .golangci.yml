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
    - forbidigo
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
    forbidigo:
      forbid:
        - pattern: ^time\.(Now|Since|Until)$
          msg: evaluate and report take the time as an argument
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
          files: ["**/pkg/apis/**", "**/pkg/internal/karpenter/**", "**/pkg/internal/terminal/**", "**/pkg/internal/words/**", "**/pkg/internal/version/**", "**/pkg/internal/kube/patch/**", "!$test"]
          deny: &module-and-clients
            - &module
              pkg: github.com/disruptionstatus/disruption-status/
              desc: not among what docs/architecture.md lets this package import
            - pkg: k8s.io/client-go
              desc: this package works without a cluster
            - pkg: sigs.k8s.io/controller-runtime
              desc: this package works without a cluster
        snapshot:
          list-mode: lax
          files: ["**/pkg/internal/snapshot/**", "!$test"]
          deny: *module-and-clients
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/apis
            - github.com/disruptionstatus/disruption-status/pkg/internal/karpenter
            - github.com/disruptionstatus/disruption-status/pkg/internal/snapshot/record
        evaluate:
          list-mode: lax
          files: ["**/pkg/internal/evaluate/**", "!$test"]
          deny: *module-and-clients
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/apis
            - github.com/disruptionstatus/disruption-status/pkg/internal/evaluate
            - github.com/disruptionstatus/disruption-status/pkg/internal/karpenter
            - github.com/disruptionstatus/disruption-status/pkg/internal/snapshot
            - github.com/disruptionstatus/disruption-status/pkg/internal/words
        report:
          list-mode: lax
          files: ["**/pkg/internal/report/**", "!$test"]
          deny: *module-and-clients
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/apis
            - github.com/disruptionstatus/disruption-status/pkg/internal/evaluate
            - github.com/disruptionstatus/disruption-status/pkg/internal/karpenter
            - github.com/disruptionstatus/disruption-status/pkg/internal/report
            - github.com/disruptionstatus/disruption-status/pkg/internal/snapshot
            - github.com/disruptionstatus/disruption-status/pkg/internal/terminal
            - github.com/disruptionstatus/disruption-status/pkg/internal/words
        manifest:
          list-mode: lax
          files: ["**/pkg/internal/manifest/**", "!$test"]
          deny: *module-and-clients
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/apis
            - github.com/disruptionstatus/disruption-status/pkg/internal/manifest
            - github.com/disruptionstatus/disruption-status/pkg/internal/report/lint
            - github.com/disruptionstatus/disruption-status/pkg/internal/snapshot
            - github.com/disruptionstatus/disruption-status/pkg/internal/words
        crd:
          list-mode: lax
          files: ["**/pkg/internal/crd/**", "!$test"]
          deny: *module-and-clients
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/apis
            - github.com/disruptionstatus/disruption-status/pkg/internal/crd
            - github.com/disruptionstatus/disruption-status/pkg/internal/kube/patch
            - github.com/disruptionstatus/disruption-status/pkg/internal/manifest
            - github.com/disruptionstatus/disruption-status/pkg/internal/words
        kube:
          list-mode: lax
          files: ["**/pkg/internal/kube/**", "!$test"]
          deny: [*module]
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/internal/kube
        observe:
          list-mode: lax
          files: ["**/pkg/internal/observe/**", "!$test"]
          deny: [*module]
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/apis
            - github.com/disruptionstatus/disruption-status/pkg/internal/karpenter
            - github.com/disruptionstatus/disruption-status/pkg/internal/kube
            - github.com/disruptionstatus/disruption-status/pkg/internal/snapshot
            - github.com/disruptionstatus/disruption-status/pkg/internal/words
        publish:
          list-mode: lax
          files: ["**/pkg/internal/publish/**", "!$test"]
          deny: [*module]
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/apis
            - github.com/disruptionstatus/disruption-status/pkg/internal/crd/extension
            - github.com/disruptionstatus/disruption-status/pkg/internal/evaluate
            - github.com/disruptionstatus/disruption-status/pkg/internal/kube
            - github.com/disruptionstatus/disruption-status/pkg/internal/snapshot
            - github.com/disruptionstatus/disruption-status/pkg/internal/words
        controllers:
          list-mode: lax
          files: ["**/pkg/internal/controllers/**", "!$test"]
          deny: [*module]
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/apis
            - github.com/disruptionstatus/disruption-status/pkg/internal/controllers
            - github.com/disruptionstatus/disruption-status/pkg/internal/crd/extension
            - github.com/disruptionstatus/disruption-status/pkg/internal/evaluate
            - github.com/disruptionstatus/disruption-status/pkg/internal/kube
            - github.com/disruptionstatus/disruption-status/pkg/internal/observe
            - github.com/disruptionstatus/disruption-status/pkg/internal/publish
            - github.com/disruptionstatus/disruption-status/pkg/internal/snapshot
            - github.com/disruptionstatus/disruption-status/pkg/internal/words
        cleanup:
          list-mode: lax
          files: ["**/pkg/internal/cleanup/**", "!$test"]
          deny: [*module]
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/apis
            - github.com/disruptionstatus/disruption-status/pkg/internal/controllers/crd
            - github.com/disruptionstatus/disruption-status/pkg/internal/crd/extension
            - github.com/disruptionstatus/disruption-status/pkg/internal/kube
            - github.com/disruptionstatus/disruption-status/pkg/internal/observe
            - github.com/disruptionstatus/disruption-status/pkg/internal/publish
            - github.com/disruptionstatus/disruption-status/pkg/internal/snapshot
            - github.com/disruptionstatus/disruption-status/pkg/internal/words
        controller:
          list-mode: lax
          files: ["**/pkg/controller/**", "!$test"]
          deny: [*module]
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/apis
            - github.com/disruptionstatus/disruption-status/pkg/internal/controllers/status
            - github.com/disruptionstatus/disruption-status/pkg/internal/crd/extension
            - github.com/disruptionstatus/disruption-status/pkg/internal/evaluate
            - github.com/disruptionstatus/disruption-status/pkg/internal/kube
            - github.com/disruptionstatus/disruption-status/pkg/internal/version
        operator:
          list-mode: lax
          files: ["**/pkg/operator/**", "!$test"]
          deny: [*module]
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/apis
            - github.com/disruptionstatus/disruption-status/pkg/internal/cleanup
            - github.com/disruptionstatus/disruption-status/pkg/controller
            - github.com/disruptionstatus/disruption-status/pkg/internal/crd/extension
            - github.com/disruptionstatus/disruption-status/pkg/internal/crd/rewrite
            - github.com/disruptionstatus/disruption-status/pkg/internal/kube
            - github.com/disruptionstatus/disruption-status/pkg/internal/manifest
            - github.com/disruptionstatus/disruption-status/pkg/internal/terminal
            - github.com/disruptionstatus/disruption-status/pkg/internal/version
            - github.com/disruptionstatus/disruption-status/pkg/internal/words
        plugin:
          list-mode: lax
          files: ["**/pkg/plugin/**", "!$test"]
          deny: [*module]
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/apis
            - github.com/disruptionstatus/disruption-status/pkg/internal/evaluate
            - github.com/disruptionstatus/disruption-status/pkg/internal/kube
            - github.com/disruptionstatus/disruption-status/pkg/internal/manifest
            - github.com/disruptionstatus/disruption-status/pkg/internal/observe
            - github.com/disruptionstatus/disruption-status/pkg/internal/report
            - github.com/disruptionstatus/disruption-status/pkg/internal/snapshot
            - github.com/disruptionstatus/disruption-status/pkg/internal/terminal
            - github.com/disruptionstatus/disruption-status/pkg/internal/version
            - github.com/disruptionstatus/disruption-status/pkg/internal/words
        commands:
          list-mode: lax
          files: ["**/cmd/disruption-status/**", "**/cmd/kubectl-karpenter_budgets/**", "!$test"]
          deny: [*module]
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/operator
            - github.com/disruptionstatus/disruption-status/pkg/plugin
  exclusions:
    rules:
      - linters: [forbidigo]
        path-except: pkg/internal/(evaluate|report|snapshot)/
      - linters: [forbidigo]
        path: _test\.go

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/disruptionstatus/disruption-status
