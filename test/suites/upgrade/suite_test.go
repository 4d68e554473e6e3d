// Package upgrade_test holds the checkout to the promises of the last release, which it builds from its commit.
package upgrade_test

import (
	"path/filepath"
	"testing"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/test/internal/suite"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

func TestUpgrade(t *testing.T) { suite.Run(t, "Upgrade") }

// released is the path of a file or folder of the last release.
func released(path string) string { return filepath.Join(lo.Must(tools.ReleaseSource()), path) }
