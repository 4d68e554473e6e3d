# CONTRIBUTING.md says how to set this up. The release suite runs the steps that have an id.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  REGISTRY: ${{ vars.REGISTRY }}

jobs:
  # A wrong tag fails here at once, and not after all the tests.
  tag:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - id: check
        run: make publishable TAG="$GITHUB_REF_NAME" REGISTRY="$REGISTRY"

  ci:
    needs: tag
    uses: ./.github/workflows/ci.yaml

  publish:
    needs: ci
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    permissions:
      contents: write
      packages: write
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          check-latest: true
          # Nothing that another run has built goes into a release.
          cache: false
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - name: Log in to the registry
        env:
          REGISTRY_USER: ${{ vars.REGISTRY_USER || github.actor }}
          # The job's token can write to this repository, so it goes to a registry only when that is asked for.
          REGISTRY_PASSWORD: ${{ secrets.REGISTRY_PASSWORD || (vars.REGISTRY_IS_GITHUB == 'true' && github.token) || '' }}
        run: printenv REGISTRY_PASSWORD | docker login "${REGISTRY%%/*}" --username "$REGISTRY_USER" --password-stdin
      - name: Build the files, and push the image and the chart
        id: publish
        run: >-
          make publish TAG="$GITHUB_REF_NAME" REGISTRY="$REGISTRY"
          DOWNLOAD_URL="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
      - name: Attach the files to a release
        env:
          GH_TOKEN: ${{ github.token }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: >-
          gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --prerelease="$PRERELEASE" --title "$GITHUB_REF_NAME"
          --notes "Read the [changelog]($GITHUB_SERVER_URL/$GITHUB_REPOSITORY/blob/$GITHUB_REF_NAME/CHANGELOG.md)
          before you upgrade. The chart is \`oci://${REGISTRY%/}/charts/disruption-status\`."
