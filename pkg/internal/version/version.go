// Package version tells which build is running.
package version

import "runtime/debug"

// release is set by the linker in release builds.
var release string

// String returns the release or, after `go install`, the module's version.
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return info.Main.Version
	}
	return release
}
