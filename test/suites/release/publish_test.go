//go:build release

package release_test

import (
	"debug/buildinfo"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/deploy"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

// script returns what a step of the release workflow runs.
func script(job, id string) string {
	GinkgoHelper()
	type step struct{ ID, Run string }
	jobs := read[struct {
		Jobs map[string]struct{ Steps []step }
	}](tools.Root(), ".github", "workflows", "release.yaml").Jobs
	found, ok := lo.Find(jobs[job].Steps, func(s step) bool { return s.ID == id })
	Expect(ok).To(BeTrue(), "the job %s has no step %s", job, id)
	return found.Run
}

// imagesOf lists the images that a chart runs by default.
func imagesOf(env []string, chart ...string) []string {
	GinkgoHelper()
	rendered := run("/", env, lo.Must(tools.Helm()), append([]string{"template", deploy.Name}, chart...)...)
	matches := regexp.MustCompile(`(?m)^[ -]+image: "?([^"\n]+)`).FindAllStringSubmatch(rendered, -1)
	return lo.Uniq(lo.Map(matches, func(match []string, _ int) string { return match[1] }))
}

var _ = Describe("the release workflow", Ordered, ContinueOnFailure, func() {
	const server, repository = "https://forge.example", "team/project"
	var local registry
	var dist, version, destination string
	step := func(job, id string, env ...string) error {
		command := exec.Command("bash", "-e", "-c", script(job, id))
		command.Dir, command.Env = tools.Root(), lo.Flatten([][]string{os.Environ(), local.env, {
			"GITHUB_SERVER_URL=" + server, "GITHUB_REPOSITORY=" + repository, "GITHUB_REF_NAME=v" + version,
			"REGISTRY=" + destination, "MAKEFLAGS=DIST=" + dist + " PLATFORMS=linux/" + runtime.GOARCH,
		}, env})
		_, err := cluster.Output(command)
		return err
	}
	unpack := func(program string) string { return deploy.Unpack(filepath.Join(dist, archiveName(program, version))) }

	BeforeAll(func() {
		local, dist = startRegistry(), GinkgoT().TempDir()
		version, destination = read[struct{ Version string }](deploy.Chart(), "Chart.yaml").Version, local.host+"/team"
		Expect(step("tag", "check")).To(Succeed())
		Expect(step("publish", "publish")).To(Succeed())
	})

	DescribeTable("refuses", func(variable, message string) {
		Expect(step("tag", "check", variable)).To(MatchError(ContainSubstring(message)))
		Expect(step("publish", "publish", variable)).To(MatchError(ContainSubstring(message)))
	},
		Entry("a tag that is not the chart's version", "GITHUB_REF_NAME=v0.0.2", `TAG is "v0.0.2", but Chart.yaml asks for v`),
		Entry("to guess a registry", "REGISTRY=", "REGISTRY is empty"),
	)

	It("pushes a chart whose default image it has pushed too, with the binary of the archive", func() {
		image := destination + "/" + deploy.Name + ":" + version
		Expect(imagesOf(local.env, "oci://"+destination+"/charts/"+deploy.Name, "--version", version, "--plain-http")).To(ConsistOf(image))
		binary := filepath.Join(local.pull(image), deploy.Name)
		Expect(run("/", nil, binary, "--version")).To(HaveSuffix(" v" + version))
		Expect(run("/", nil, "cmp", binary, filepath.Join(unpack(deploy.Name), deploy.Name))).To(BeEmpty())
	})

	It("leaves just the files to attach, with their checksums", func() {
		controller, kubectl := archiveName(deploy.Name, version), archiveName(plugin, version)
		summed := []string{controller, controller + ".sbom.json", kubectl, kubectl + ".sbom.json", deploy.Name + "-" + version + ".tgz"}
		Expect(strings.Fields(run(dist, nil, "ls"))).To(ConsistOf(append(summed, "checksums.txt", "karpenter-budgets.yaml")))
		checked := run(dist, []string{"LC_ALL=C"}, "sha256sum", "--check", "--strict", "checksums.txt")
		Expect(strings.Fields(strings.ReplaceAll(checked, ": OK", ""))).To(ConsistOf(summed))
	})

	It("has Krew fetch the plugin from the release", func() {
		Expect(krewDownload(dist, version)).To(Equal(
			server + "/" + repository + "/releases/download/v" + version + "/" + archiveName(plugin, version)))
	})

	DescribeTable("gives the licence and an entry in the SBOM for each module that is linked into", func(program string) {
		folder := unpack(program)
		Expect(filepath.Join(folder, "LICENSE")).To(BeARegularFile())
		licences := string(lo.Must(os.ReadFile(filepath.Join(folder, "THIRD_PARTY_LICENSES"))))
		Expect(licences).To(ContainSubstring("Copyright 2009 The Go Authors"))
		titles := regexp.MustCompile(`(?m)^==== .*`).FindAllString(licences, -1)
		type entry struct{ Name, VersionInfo string }
		sbom := read[struct{ Packages []entry }](dist, archiveName(program, version)+".sbom.json")

		modules := lo.Must(buildinfo.ReadFile(filepath.Join(folder, program))).Deps
		Expect(modules).NotTo(BeEmpty())
		for _, linked := range modules {
			Expect(titles).To(ContainElement(HavePrefix("==== " + linked.Path + "@" + linked.Version + "/")))
			Expect(sbom.Packages).To(ContainElement(entry{linked.Path, linked.Version}))
		}
	},
		Entry("the controller", deploy.Name),
		Entry("the plugin", plugin),
	)
})

var _ = It("packages the chart for an IMAGE that has a port and a tag", func() {
	const image = "localhost:5000/team/controller:1.10"
	run(tools.Root(), nil, "make", "dist-chart", "IMAGE="+image, "VERSION="+version)
	Expect(imagesOf(nil, filepath.Join(tools.Root(), "bin", "release", deploy.Name+"-"+version+".tgz"))).To(ConsistOf(image))
})
