# Run this through `make dist`, which prepares bin/release and sets the variables. GoReleaser publishes nothing.
version: 2
project_name: disruption-status
dist: bin/release/goreleaser
# Without this, GoReleaser stops if the environment has tokens for two forges.
force_token: github

snapshot:
  version_template: "{{ .Env.VERSION }}"
release:
  disable: true

# Targets cannot be templates, so `make dist` rewrites the two marked lines from PLATFORMS.
builds:
  - id: controller
    main: ./cmd/disruption-status
    binary: disruption-status
    targets: [linux_amd64, linux_arm64] # LINUX_PLATFORMS
    skip: "{{ not .Env.LINUX_PLATFORMS }}"
    env: &env [CGO_ENABLED=0]
    flags: &flags [-trimpath]
    ldflags: &ldflags ["{{ .Env.LINKER_FLAGS }}"]
    mod_timestamp: &time "946684800" # 2000-01-01
  - id: plugin
    main: ./cmd/kubectl-karpenter_budgets
    binary: kubectl-karpenter_budgets
    targets: [linux_amd64, linux_arm64, darwin_arm64, darwin_amd64, windows_amd64] # PLATFORMS
    env: *env
    flags: *flags
    ldflags: *ldflags
    mod_timestamp: *time

# Owners, modes and times are fixed, so that the same commit and the same Go give the same archives.
archives:
  - id: controller
    ids: [controller]
    name_template: &name "{{ .Binary }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    builds_info: &executable {owner: root, group: root, mode: 0755, mtime: "2000-01-01T00:00:00Z"}
    files:
      - src: LICENSE
        info: &text {owner: root, group: root, mode: 0644, mtime: "2000-01-01T00:00:00Z"}
      - {src: bin/release/disruption-status/THIRD_PARTY_LICENSES, strip_parent: true, info: *text}
  - id: plugin
    ids: [plugin]
    name_template: *name
    format_overrides:
      - {goos: windows, formats: [zip]}
    builds_info: *executable
    files:
      - {src: LICENSE, info: *text}
      - {src: bin/release/kubectl-karpenter_budgets/THIRD_PARTY_LICENSES, strip_parent: true, info: *text}
      - {src: build/kubectl_complete-karpenter_budgets, strip_parent: true, info: *executable}

sboms:
  - artifacts: archive
    args: [$artifact, --output, spdx-json=$document]
    env: [SYFT_CHECK_FOR_APP_UPDATE=false]

checksum:
  name_template: checksums.txt
  extra_files:
    - glob: bin/release/*.tgz

krews:
  - name: karpenter-budgets
    ids: [plugin]
    # Without a URL the manifest names bare files, and Krew takes the archive from --archive.
    url_template: '{{ with .Env.DOWNLOAD_URL }}{{ trimsuffix . "/" }}/{{ end }}{{ .ArtifactName }}'
    # GoReleaser writes no manifest unless it has a repository's name.
    repository: {name: krew-index}
    skip_upload: true
    homepage: https://{{ .ModulePath }}
    short_description: Follow and explain Karpenter's node rollouts
    description: |
      Tells whether a rollout of Karpenter's nodes is done, moving or stalled,
      what holds it, and whether the workloads survived. It only reads.

      Follow a rollout:                    status, explain, wait, history
      Check a change before you make it:   plan, blockers, estimate
      Write and check disruption budgets:  lint, timeline, window, freeze
      Save the evidence:                   snapshot
