version: "2"

run:
  timeout: 20m
  build-tags: [release, ecosystem, compat]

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
          msg: the rules and the reports take the time as an argument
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
          files:
            - "**/pkg/apis/**"
            - "**/pkg/internal/karpenter/**"
            - "**/pkg/internal/text/**"
            - "**/pkg/internal/version/**"
            - "**/pkg/internal/kube/patch/**"
            - "!$test"
          deny: &module-and-clients
            - &module
              pkg: github.com/disruptionstatus/disruption-status/
              desc: not among what docs/architecture.md lets this package import
            - pkg: k8s.io/client-go
              desc: this package works without a cluster
            - pkg: sigs.k8s.io/controller-runtime
              desc: this package works without a cluster
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/internal/text
        snapshot:
          list-mode: lax
          files: ["**/pkg/internal/snapshot/**", "!$test"]
          deny: *module-and-clients
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/apis
            - github.com/disruptionstatus/disruption-status/pkg/internal/karpenter
            - github.com/disruptionstatus/disruption-status/pkg/internal/text
        rules:
          list-mode: lax
          files:
            - "**/pkg/internal/budget/**"
            - "**/pkg/internal/disruption/**"
            - "**/pkg/internal/drift/**"
            - "**/pkg/internal/evaluate/**"
            - "**/pkg/internal/holds/**"
            - "**/pkg/internal/rollout/**"
            - "**/pkg/internal/survival/**"
            - "!$test"
          deny: *module-and-clients
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/internal/survival
            - github.com/disruptionstatus/disruption-status/pkg/apis
            - github.com/disruptionstatus/disruption-status/pkg/internal/budget
            - github.com/disruptionstatus/disruption-status/pkg/internal/disruption
            - github.com/disruptionstatus/disruption-status/pkg/internal/drift
            - github.com/disruptionstatus/disruption-status/pkg/internal/evaluate
            - github.com/disruptionstatus/disruption-status/pkg/internal/holds
            - github.com/disruptionstatus/disruption-status/pkg/internal/karpenter
            - github.com/disruptionstatus/disruption-status/pkg/internal/rollout
            - github.com/disruptionstatus/disruption-status/pkg/internal/snapshot
            - github.com/disruptionstatus/disruption-status/pkg/internal/text
        fleet:
          list-mode: lax
          files: ["**/pkg/internal/fleet/**", "!$test"]
          deny: *module-and-clients
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/apis
            - github.com/disruptionstatus/disruption-status/pkg/internal/budget
            - github.com/disruptionstatus/disruption-status/pkg/internal/disruption
            - github.com/disruptionstatus/disruption-status/pkg/internal/drift
            - github.com/disruptionstatus/disruption-status/pkg/internal/evaluate
            - github.com/disruptionstatus/disruption-status/pkg/internal/fleet
            - github.com/disruptionstatus/disruption-status/pkg/internal/holds
            - github.com/disruptionstatus/disruption-status/pkg/internal/karpenter
            - github.com/disruptionstatus/disruption-status/pkg/internal/rollout
            - github.com/disruptionstatus/disruption-status/pkg/internal/snapshot
            - github.com/disruptionstatus/disruption-status/pkg/internal/text
        report:
          list-mode: lax
          files: ["**/pkg/internal/report/**", "!$test"]
          deny: *module-and-clients
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/apis
            - github.com/disruptionstatus/disruption-status/pkg/internal/budget
            - github.com/disruptionstatus/disruption-status/pkg/internal/disruption
            - github.com/disruptionstatus/disruption-status/pkg/internal/drift
            - github.com/disruptionstatus/disruption-status/pkg/internal/evaluate
            - github.com/disruptionstatus/disruption-status/pkg/internal/fleet
            - github.com/disruptionstatus/disruption-status/pkg/internal/holds
            - github.com/disruptionstatus/disruption-status/pkg/internal/karpenter
            - github.com/disruptionstatus/disruption-status/pkg/internal/report
            - github.com/disruptionstatus/disruption-status/pkg/internal/rollout
            - github.com/disruptionstatus/disruption-status/pkg/internal/snapshot
            - github.com/disruptionstatus/disruption-status/pkg/internal/survival
            - github.com/disruptionstatus/disruption-status/pkg/internal/text
        manifest:
          list-mode: lax
          files: ["**/pkg/internal/manifest/**", "!$test"]
          deny: *module-and-clients
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/apis
            - github.com/disruptionstatus/disruption-status/pkg/internal/karpenter
            - github.com/disruptionstatus/disruption-status/pkg/internal/manifest
            - github.com/disruptionstatus/disruption-status/pkg/internal/snapshot
            - github.com/disruptionstatus/disruption-status/pkg/internal/text
        extension:
          list-mode: lax
          files: ["**/pkg/internal/extension/**", "!$test"]
          deny: *module-and-clients
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/apis
            - github.com/disruptionstatus/disruption-status/pkg/internal/extension
            - github.com/disruptionstatus/disruption-status/pkg/internal/kube/patch
            - github.com/disruptionstatus/disruption-status/pkg/internal/manifest
        kube:
          list-mode: lax
          files: ["**/pkg/internal/kube/**", "!$test"]
          deny: [*module]
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/internal/kube
        cluster:
          list-mode: lax
          files: ["**/pkg/internal/cluster/**", "!$test"]
          deny: [*module]
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/apis
            - github.com/disruptionstatus/disruption-status/pkg/internal/karpenter
            - github.com/disruptionstatus/disruption-status/pkg/internal/kube
            - github.com/disruptionstatus/disruption-status/pkg/internal/snapshot
            - github.com/disruptionstatus/disruption-status/pkg/internal/text
        metrics:
          list-mode: lax
          files: ["**/pkg/internal/metrics/**", "!$test"]
          deny: [*module]
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/apis
            - github.com/disruptionstatus/disruption-status/pkg/internal/drift
            - github.com/disruptionstatus/disruption-status/pkg/internal/evaluate
            - github.com/disruptionstatus/disruption-status/pkg/internal/holds
            - github.com/disruptionstatus/disruption-status/pkg/internal/kube
            - github.com/disruptionstatus/disruption-status/pkg/internal/snapshot
        controllers:
          list-mode: lax
          files: ["**/pkg/internal/controllers/**", "!$test"]
          deny: [*module]
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/apis
            - github.com/disruptionstatus/disruption-status/pkg/internal/budget
            - github.com/disruptionstatus/disruption-status/pkg/internal/cluster
            - github.com/disruptionstatus/disruption-status/pkg/internal/controllers
            - github.com/disruptionstatus/disruption-status/pkg/internal/disruption
            - github.com/disruptionstatus/disruption-status/pkg/internal/evaluate
            - github.com/disruptionstatus/disruption-status/pkg/internal/extension
            - github.com/disruptionstatus/disruption-status/pkg/internal/holds
            - github.com/disruptionstatus/disruption-status/pkg/internal/kube
            - github.com/disruptionstatus/disruption-status/pkg/internal/metrics
            - github.com/disruptionstatus/disruption-status/pkg/internal/snapshot
        cleanup:
          list-mode: lax
          files: ["**/pkg/internal/cleanup/**", "!$test"]
          deny: [*module]
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/apis
            - github.com/disruptionstatus/disruption-status/pkg/internal/cluster
            - github.com/disruptionstatus/disruption-status/pkg/internal/controllers
            - github.com/disruptionstatus/disruption-status/pkg/internal/extension
            - github.com/disruptionstatus/disruption-status/pkg/internal/kube
            - github.com/disruptionstatus/disruption-status/pkg/internal/snapshot
            - github.com/disruptionstatus/disruption-status/pkg/internal/text
        view:
          list-mode: lax
          files: ["**/pkg/internal/view/**", "!$test"]
          deny: [*module]
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/internal/cluster
            - github.com/disruptionstatus/disruption-status/pkg/internal/disruption
            - github.com/disruptionstatus/disruption-status/pkg/internal/fleet
            - github.com/disruptionstatus/disruption-status/pkg/internal/karpenter
            - github.com/disruptionstatus/disruption-status/pkg/internal/manifest
            - github.com/disruptionstatus/disruption-status/pkg/internal/report
            - github.com/disruptionstatus/disruption-status/pkg/internal/rollout
            - github.com/disruptionstatus/disruption-status/pkg/internal/snapshot
            - github.com/disruptionstatus/disruption-status/pkg/internal/text
            - github.com/disruptionstatus/disruption-status/pkg/internal/version
        controller:
          list-mode: lax
          files: ["**/pkg/controller/**", "!$test"]
          deny: [*module]
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/apis
            - github.com/disruptionstatus/disruption-status/pkg/internal/controllers/nodepool
            - github.com/disruptionstatus/disruption-status/pkg/internal/evaluate
            - github.com/disruptionstatus/disruption-status/pkg/internal/extension
            - github.com/disruptionstatus/disruption-status/pkg/internal/kube
            - github.com/disruptionstatus/disruption-status/pkg/internal/version
        operator:
          list-mode: lax
          files: ["**/pkg/operator/**", "!$test"]
          deny: [*module]
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/apis
            - github.com/disruptionstatus/disruption-status/pkg/controller
            - github.com/disruptionstatus/disruption-status/pkg/internal/cleanup
            - github.com/disruptionstatus/disruption-status/pkg/internal/extension
            - github.com/disruptionstatus/disruption-status/pkg/internal/kube
            - github.com/disruptionstatus/disruption-status/pkg/internal/manifest
            - github.com/disruptionstatus/disruption-status/pkg/internal/text
            - github.com/disruptionstatus/disruption-status/pkg/internal/version
        plugin:
          list-mode: lax
          files: ["**/pkg/plugin/**", "!$test"]
          deny: *module-and-clients
          allow:
            - github.com/disruptionstatus/disruption-status/pkg/apis
            - github.com/disruptionstatus/disruption-status/pkg/internal/fleet
            - github.com/disruptionstatus/disruption-status/pkg/internal/manifest/admission
            - github.com/disruptionstatus/disruption-status/pkg/internal/report
            - github.com/disruptionstatus/disruption-status/pkg/internal/snapshot
            - github.com/disruptionstatus/disruption-status/pkg/internal/text
            - github.com/disruptionstatus/disruption-status/pkg/internal/version
            - github.com/disruptionstatus/disruption-status/pkg/internal/view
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
        path-except: pkg/internal/(snapshot|budget|drift|holds|rollout|survival|disruption|evaluate|fleet|report)/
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
