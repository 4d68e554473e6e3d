package tools

// GoReleaser returns the path of goreleaser.
func GoReleaser() (string, error) { return condaProgram("goreleaser", "goreleaser=2.11.2") }

// Syft returns the path of syft, which writes the SBOMs.
func Syft() (string, error) { return condaProgram("syft", "syft=1.44.0") }

// Actionlint returns the path of actionlint.
func Actionlint() (string, error) { return condaProgram("actionlint", "actionlint=1.7.12") }

// Shellcheck returns the path of shellcheck, with which actionlint checks the workflows' scripts.
func Shellcheck() (string, error) { return condaProgram("shellcheck", "shellcheck=0.11.0") }

// Govulncheck returns the path of govulncheck.
func Govulncheck() (string, error) { return program("govulncheck") }
