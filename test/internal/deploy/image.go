package deploy

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
)

// Image is an unpacked container image.
type Image struct {
	// Root is the folder with its file system.
	Root       string
	User       string
	Entrypoint []string
}

// Unpack returns a new folder with an archive's content.
func Unpack(archive string) string {
	GinkgoHelper()
	dir := GinkgoT().TempDir()
	Expect(cluster.Output(exec.Command("tar", "-C", dir, "-xf", archive))).To(BeEmpty())
	return dir
}

// UnpackImage unpacks the one image of an OCI archive.
func UnpackImage(archive string) Image {
	GinkgoHelper()
	type reference struct{ Digest string }
	var manifest struct {
		Manifests, Layers []reference
		Config            reference
	}
	var config struct{ Config Image }
	layout := Unpack(archive)
	blob := func(r reference) string {
		return filepath.Join(layout, "blobs", strings.Replace(r.Digest, ":", "/", 1))
	}

	// An index leads to another index, and that to the manifest.
	lo.Must0(json.Unmarshal(lo.Must(os.ReadFile(filepath.Join(layout, "index.json"))), &manifest))
	for len(manifest.Layers) == 0 {
		lo.Must0(json.Unmarshal(lo.Must(os.ReadFile(blob(manifest.Manifests[0]))), &manifest))
	}
	lo.Must0(json.Unmarshal(lo.Must(os.ReadFile(blob(manifest.Config))), &config))
	Expect(manifest.Layers).To(HaveLen(1))
	config.Config.Root = Unpack(blob(manifest.Layers[0]))
	return config.Config
}
