// Command image makes the controller's image from the binaries that `make image` has built, and saves
// or pushes it. It is a module of its own, so that the product does not depend on a registry client.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

const program = "disruption-status"

type request struct {
	dist, version, repository string
	platforms                 []string
}

func main() {
	log.SetFlags(0)
	var r request
	flag.StringVar(&r.dist, "dist", "dist", "the `folder` that has the licences in bin/ and the binaries in bin/linux/ARCH/, and gets the tarball")
	flag.StringVar(&r.version, "version", "", "the image's tag")
	flag.StringVar(&r.repository, "push", "", "the `repository` to push to, with an optional :tag, in place of saving a tarball")
	flag.Parse()
	r.platforms = flag.Args()
	if err := r.run(os.Stdout); err != nil {
		log.Fatal("error: ", err)
	}
}

func (r request) run(out io.Writer) error {
	if len(r.platforms) == 0 {
		return errors.New("PLATFORMS names no Linux platform, such as linux/amd64")
	}
	index, err := r.index()
	if err != nil {
		return err
	}
	if r.repository == "" {
		path := filepath.Join(r.dist, program+"_"+r.version+"_image.tar")
		if err := save(index, r.version, path); err != nil {
			return err
		}
		_, err := fmt.Fprintf(out, "Saved %s:%s in %s\n", program, r.version, path)
		return err
	}

	tag, err := r.destination()
	if err != nil {
		return err
	}
	if err := remote.WriteIndex(tag, index, remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return fmt.Errorf("cannot push %s: %w", tag.Name(), err)
	}
	_, err = fmt.Fprintf(out, "Pushed %s. Install the chart with\n  --set-string image.repository=%s,image.tag=%s\n",
		tag.Name(), strings.TrimSuffix(r.repository, ":"+tag.TagStr()), tag.TagStr())
	return err
}

// destination refuses a name without a host, which would go to a registry that the user has not named.
func (r request) destination() (name.Tag, error) {
	tag, err := name.NewTag(r.repository, name.WithDefaultTag(r.version), name.WithDefaultRegistry(""))
	if err != nil || tag.RegistryStr() == "" {
		return name.Tag{}, fmt.Errorf("IMAGE is %q, but must be a registry's host and a repository, as in HOST/%s", r.repository, program)
	}
	return tag, nil
}
