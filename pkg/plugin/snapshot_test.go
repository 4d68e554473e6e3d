package plugin_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

func fromFile(text, line string) outcome { return run(text, strings.Fields(line+" --snapshot -")...) }

// expectSameFromSnapshot compares all that the commands print.
func (w *world) expectSameFromSnapshot(flags string, lines ...string) {
	GinkgoHelper()
	taken := w.run("", "snapshot "+flags)
	Expect(taken.code).To(BeZero(), taken.err)
	timeless := func(o outcome) string { return fmt.Sprint(o.code, observedTime.ReplaceAllString(o.out, ""), o.err) }
	for _, line := range lines {
		line += " --at " + monday
		live, replayed := w.run("", line+" "+flags), fromFile(taken.out, line)
		Expect(timeless(replayed)).To(BeComparableTo(timeless(live)), line)
	}
}

var _ = Describe("A snapshot", func() {
	everyAnswer := []string{
		"status --check", "explain -o json", "blockers -o json --check", "blockers -n shop --by node",
		"history -o json", "history -n shop", "estimate --per-node 5m -o json",
	}
	aboutEachObject := func(w *world) (lines []string) {
		for _, resource := range []string{"nodeclaims", "nodes", "pods"} {
			for _, object := range lo.Slice(w.objects[resource], 0, 3) {
				namespace := lo.CoalesceOrEmpty(object.GetNamespace(), "default")
				lines = append(lines, fmt.Sprintf("explain %s/%s -n %s -o json", resource, object.GetName(), namespace))
			}
		}
		return lines
	}

	for _, path := range lo.Must(filepath.Glob("testdata/clusters/*.yaml")) {
		if name := strings.TrimSuffix(filepath.Base(path), ".yaml"); filepath.Ext(name) == "" {
			It("gives the answers of the cluster "+name, func() {
				w := recorded(name)
				w.expectSameFromSnapshot("", append(aboutEachObject(w), everyAnswer...)...)
			})
		}
	}

	DescribeTable("lacks what its user may not read, as the live answers do", func(forbidden ...string) {
		w := fleet()
		w.forbidden = forbidden
		w.expectSameFromSnapshot("-n shop", append(everyAnswer[:2:2], "blockers -n shop", "history -n shop",
			"explain pod/queue-on-grace-1 -n shop -o json")...)
		Expect(strings.Count(w.run("", "snapshot").Text(), "the snapshot is not complete")).To(Equal(len(forbidden)))
	},
		Entry("nothing"),
		Entry("nodes", "nodes"),
		Entry("other namespaces", "pods", "poddisruptionbudgets"),
		Entry("all but one namespace", "nodepools", "nodeclaims", "nodes", "pods", "poddisruptionbudgets", "leases"),
	)

	It("has the images of a NodeClass and no other value, which changes no answer", func() {
		w, class := classWorld("ec2nodeclasses")
		lo.Must0(unstructured.SetNestedField(class.Object, secret, "spec", "userData"))
		lo.Must0(unstructured.SetNestedField(class.Object, secret, "status", "instanceProfile"))
		terms := []any{map[string]any{"id": "new"}, map[string]any{"name": secret}}
		lo.Must0(unstructured.SetNestedSlice(class.Object, terms, "spec", "amiSelectorTerms"))
		lo.Must0(unstructured.SetNestedSlice(class.Object, terms[:1], "status", "amis"))
		class.SetGeneration(2)
		owned := []byte(`{"f:spec": {"f:amiSelectorTerms": {}, "f:tags": {"f:` + secret + `": {}}}}`)
		class.SetManagedFields([]metav1.ManagedFieldsEntry{
			{Manager: "pipeline", Time: new(ago(time.Minute)), FieldsV1: &metav1.FieldsV1{Raw: owned}},
		})
		Expect(w.onMonday("explain web").prose()).
			To(And(ContainSubstring("from old to new"), ContainSubstring("pipeline")))
		w.expectSameFromSnapshot("", everyAnswer...)
		Expect(w.run("", "snapshot").Text()).NotTo(ContainSubstring(secret))
	})

	It("lets nothing act on the terminal, and says what it has", func() {
		w := newWorld()
		w.machine(w.pool("web", "{}"), 1).event("DisruptionBlocked", "a\x1b[2J\u202eb\x7f", time.Minute)
		o := w.run("", "snapshot")
		Expect(o.out).To(ContainSubstring(`a\u001b[2J\u202eb\u007f`))
		Expect(o.Text()).To(ContainSubstring("Look through it before you share it"))
	})

	It("tells the version of Karpenter", func() {
		w := newWorld()
		pod := w.machine(w.pool("web", "{}"), 1).pod("karpenter")
		pod.Labels["app.kubernetes.io/name"] = "karpenter"
		pod.Spec.Containers = []corev1.Container{{Image: "images.example.com:5000/controller:1.8.2@sha256:0123"}}
		w.documents = map[string]string{"/version": `{"gitVersion": "v1.34.1"}`}
		Expect(w.run("", "snapshot").out).
			To(ContainSubstring(`"versions":{"karpenter":"1.8.2","kubernetes":"v1.34.1","plugin":`))
	})

	It("is not valid if the cluster could not be read to the end", func() {
		w := fleet()
		w.documents = map[string]string{"/api/v1/pods": "{"}
		o := w.run("", "snapshot")
		Expect(o).To(And(HaveField("Code()", 2), HaveField("Text()", ContainSubstring("error: listing pods"))))
		Expect(fromFile(o.out, "status")).To(refusal("was it cut short?"))
	})
})

var _ = Describe("--snapshot on kubectl's output", func() {
	type report struct {
		At     time.Time
		Unread []struct {
			Section, Error string
			Forbidden      bool
		}
	}

	It("answers as of the newest thing that has happened, and counts --at from there", func() {
		w := newWorld()
		m := w.machine(w.pool("web", "{}"), 1).drifted()
		m.claim.Annotations[karpv1.NodeClaimTerminationTimestampAnnotationKey] = "2026-03-09T09:00:00Z"
		pod := m.pod("slow")
		pod.DeletionTimestamp, pod.DeletionGracePeriodSeconds = new(ago(-time.Hour)), new(int64(2*60*60))
		o := fromFile(w.dump(), "status -o json")
		Expect(decode[report](o).At).To(BeTemporally("==", ago(time.Hour).Time))
		Expect(o.Text()).To(And(ContainSubstring("as of 2026-03-02T08:00:00Z"),
			ContainSubstring("If kubectl was not given -A")))
		Expect(decode[report](fromFile(w.dump(), "status -o json --at +1h")).At).To(BeTemporally("==", ago(0).Time))
	})

	It("takes a kind that the file lacks as not read", func() {
		w := fleet()
		delete(w.objects, "poddisruptionbudgets")
		Expect(decode[report](fromFile(w.dump(), "status -o json")).Unread).To(ConsistOf(And(
			HaveField("Section", "PodDisruptionBudgets"), HaveField("Error", "the file has no PodDisruptionBudget"),
			HaveField("Forbidden", false),
		)))
		Expect(fromFile(w.dump(), "blockers done --check").code).To(Equal(2))
		delete(w.objects, "nodepools")
		Expect(fromFile(w.dump(), "status")).To(refusal("the file has no NodePool"))
	})

	It("leaves out what the cluster would not have been asked for", func() {
		w := newWorld()
		finished := w.machine(w.pool("web", "{}"), 1).pod("job")
		finished.Annotations, finished.Status.Phase = annotated("true"), corev1.PodSucceeded
		foreign := `{"apiVersion": "example.com/v1", "kind": "Pod", "metadata": {"name": 1}, "status": "up"}`
		Expect(decode[struct{ Items []blocker }](fromFile(w.dump()+foreign, "blockers -o json")).Items).To(BeEmpty())
	})

	It("is what -f points to", func() {
		Expect(run(fleet().dump(), "explain", "-f", "-").Text()).
			To(ContainSubstring("has Nodes in it, but -f reads no node"))
		Expect(run(strings.Repeat(" ", 17<<20), "explain", "-f", "-")).To(refusal("is read with --snapshot"))
		Expect(run(pool(), "explain", "-f", "-").err).To(BeEmpty())
	})

	DescribeTable("is refused", func(line, cause string) {
		Expect(run("", strings.Fields(line)...)).To(refusal(cause))
	},
		Entry(nil, "status --snapshot=", "the value is empty"),
		Entry(nil, "status --snapshot a --snapshot b", "given twice"),
		Entry(nil, "status --snapshot a -w", "leave out --snapshot"),
		Entry(nil, "explain --snapshot a -f b", "leave out -f"),
		Entry(nil, "history --snapshot missing.json", "missing.json: no such file"),
		Entry(nil, "status --snapshot testdata", "is a directory"),
		Entry(nil, "status --snapshot testdata/pools.yaml", "manifests are read with -f"),
	)

	It("refuses a file past the limit without reading it", func() {
		path := filepath.Join(GinkgoT().TempDir(), "huge.json")
		Expect(os.WriteFile(path, nil, 0o600)).To(Succeed())
		Expect(os.Truncate(path, 4<<30+1)).To(Succeed())
		Expect(run("", "status", "--snapshot", path)).To(refusal("larger than the limit of 4 GiB"))
	})
})
