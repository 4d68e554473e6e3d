package main

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// nonRoot is numeric, since that is how a kubelet can check runAsNonRoot.
const nonRoot = "65532:65532"

// index has one image for each platform. Nothing in it carries a time, so its digest is repeatable.
func (r request) index() (v1.ImageIndex, error) {
	var index v1.ImageIndex = empty.Index
	for _, platform := range r.platforms {
		arch := path.Base(platform)
		image, err := r.image(arch)
		if err != nil {
			return nil, err
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{
			Add: image, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: arch}},
		})
	}
	return index, nil
}

func (r request) image(arch string) (v1.Image, error) {
	layer, err := layerOf([]file{
		{filepath.Join(r.dist, "bin", "linux", arch, program), 0o555},
		{filepath.Join(r.dist, "bin", "LICENSE"), 0o444},
		{filepath.Join(r.dist, "bin", "THIRD_PARTY_LICENSES"), 0o444},
	})
	if err != nil {
		return nil, err
	}
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	base, err = mutate.ConfigFile(base, &v1.ConfigFile{
		OS: "linux", Architecture: arch, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			User:       nonRoot,
			Entrypoint: []string{"/" + program},
			Labels: map[string]string{
				"org.opencontainers.image.title":    program,
				"org.opencontainers.image.version":  r.version,
				"org.opencontainers.image.licenses": "Apache-2.0",
			},
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}

// file goes into the root of the image.
type file struct {
	path string
	mode int64
}

func layerOf(files []file) (v1.Layer, error) {
	var packed bytes.Buffer
	writer := tar.NewWriter(&packed)
	for _, f := range files {
		content, err := os.ReadFile(f.path)
		if err != nil {
			return nil, err
		}
		headerErr := writer.WriteHeader(&tar.Header{Name: filepath.Base(f.path), Mode: f.mode, Size: int64(len(content))})
		if _, err = writer.Write(content); headerErr != nil || err != nil {
			return nil, errors.Join(headerErr, err)
		}
	}
	if err := writer.Close(); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(packed.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching, tarball.WithCompressionLevel(6))
}
