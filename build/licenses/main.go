// Command licenses writes THIRD_PARTY_LICENSES, with the licences and notices of all that a program is linked from.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var legalName = regexp.MustCompile(`(?i)^((un)?licen[cs]e|copying|copyright|notice|patents)([-_.].*)?$`)

// A dependency is a package as `go list` describes it.
type dependency struct {
	Dir, Root string
	Standard  bool
	Module    struct {
		Path, Version string
		Main          bool
	}
}

// legalFiles has the path of each file by its title.
type legalFiles map[string]string

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal("usage: licenses FOLDER PACKAGE [OS/ARCH...]")
	}
	if err := run(os.Args[1], os.Args[2], os.Args[3:]); err != nil {
		log.Fatal("error: ", err)
	}
}

func run(folder, program string, platforms []string) error {
	files := legalFiles{}
	for _, platform := range platforms {
		if err := files.addProgram(program, platform); err != nil {
			return err
		}
	}
	var all []byte
	for _, title := range slices.Sorted(maps.Keys(files)) {
		text, err := os.ReadFile(files[title])
		if err != nil {
			return err
		}
		all = fmt.Appendf(all, "==== %s ====\n\n%s\n", title, text)
	}
	return errors.Join(os.MkdirAll(folder, 0o750), os.WriteFile(filepath.Join(folder, "THIRD_PARTY_LICENSES"), all, 0o644))
}

func (files legalFiles) addProgram(program, platform string) error {
	goos, goarch, _ := strings.Cut(platform, "/")
	command := exec.Command("go", "list", "-deps", "-json=Dir,Root,Standard,Module", program)
	command.Env, command.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch), os.Stderr
	output, err := command.Output()
	if err != nil {
		return fmt.Errorf("listing the packages of %s for %s: %w", program, platform, err)
	}
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var d dependency
		if err := decoder.Decode(&d); err != nil {
			return err
		}
		if err := files.addPackage(d); err != nil {
			return err
		}
	}
	return nil
}

// addPackage looks in each folder from the package's up to its module's, since forked code brings its own licence.
func (files legalFiles) addPackage(d dependency) error {
	if d.Module.Main {
		return nil
	}
	module, found := d.Module.Path+"@"+d.Module.Version, false
	if d.Standard {
		module = "Go"
	}
	for dir := d.Dir; d.Root != "" && strings.HasPrefix(dir, d.Root); dir = filepath.Dir(dir) {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if name := entry.Name(); !entry.IsDir() && legalName.MatchString(name) && filepath.Ext(name) != ".go" {
				files[path.Join(module, strings.TrimPrefix(dir, d.Root), name)], found = filepath.Join(dir, name), true
			}
		}
	}
	// Some distributions move Go's licence out of its tree. The modules under golang.org/x bring the same text.
	if !found && !d.Standard {
		return fmt.Errorf("%s has no licence for %s", module, d.Dir)
	}
	return nil
}
