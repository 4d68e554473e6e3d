package karpenter_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	kubectlplugin "github.com/disruptionstatus/disruption-status/pkg/plugin"
	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
)

const (
	poolHead       = "apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {name: tried}\nspec:\n"
	requiredFields = "nodeClassRef: {group: karpenter.kwok.sh, kind: KWOKNodeClass, name: default}, requirements: []"
	plainTemplate  = "  template: {spec: {" + requiredFields + "}}\n"
)

// admit returns the pool as the real CRD would store it, or nothing if it refuses.
func admit(manifest string) string {
	GinkgoHelper()
	pool := &unstructured.Unstructured{}
	Expect(yaml.Unmarshal([]byte(manifest), pool)).To(Succeed())
	err := env.Client.Create(ctx, pool, client.DryRunAll, client.FieldValidation("Strict"))
	if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
		return ""
	}
	Expect(err).NotTo(HaveOccurred())
	return string(lo.Must(pool.MarshalJSON()))
}

func runInProcess(stdin string, args ...string) (code int, stdout string) {
	streams, in, out, _ := genericiooptions.NewTestIOStreams()
	in.WriteString(stdin)
	return kubectlplugin.Run(ctx, args, streams), out.String()
}

// specs returns the lines of many specs, of which the cluster refuses most.
func specs() []string {
	all := lo.Map(disruptions(), func(disruption string, _ int) string { return plainTemplate + "  disruption: " + disruption })
	all = append(all, plainTemplate)
	for _, field := range []string{"expireAfter", "terminationGracePeriod"} {
		for _, value := range []string{"null", "Never", "never", "0s", "720h", "1h30m10s", "30d", "1.5h", "10ms", "3600", "'0'", "''", "-1h", "[]"} {
			all = append(all, fmt.Sprintf("  template: {spec: {%s, %s: %s}}", requiredFields, field, value))
		}
	}
	for _, field := range []string{
		"expireAfter: 1h", "expiresAfter: 1h", "terminationGracePeriod: 1h", "terminationGracePeriodSeconds: 30",
		"consolidateAfter: 1h", "consolidationPolicy: WhenEmpty", "budgets: []", "ttlSecondsUntilExpired: 60",
	} {
		all = append(all,
			plainTemplate+"  "+field,
			plainTemplate+"  disruption: {"+field+"}",
			"  template: {"+field+", spec: {"+requiredFields+"}}",
			"  template: {metadata: {"+field+"}, spec: {"+requiredFields+"}}",
			"  template: {spec: {"+field+", "+requiredFields+"}}",
		)
	}
	return all
}

func disruptions() []string {
	all := []string{"null", "{}", "[]", "text", "{budget: []}", "{budgets: {nodes: '1'}}", "{budgets: [null]}", "{budgets: ['1']}"}
	vary := func(shape string, values ...string) {
		all = append(all, lo.Map(values, func(value string, _ int) string { return fmt.Sprintf(shape, value) })...)
	}
	vary("{consolidateAfter: %s}", "null", "Never", "never", "0s", "0", "'0'", "1h30m10s", "1d", "1.5h", "10ms", "''", "-1s")
	vary("{consolidationPolicy: %s}", "null", "WhenEmpty", "Balanced", "WhenEmptyOrUnderutilized", "WhenUnderutilized", "whenempty", "''")
	vary("{budgets: %s}", "null", "[]", "[{}]", "[{node: '1'}]", "["+strings.Repeat("{},", 50)+"]", "["+strings.Repeat("{},", 51)+"]",
		"[{schedule: '@daily'}]", "[{duration: 1h}]", "[{schedule: null, duration: null}]", "[{schedule: null, duration: 1h}]")
	vary("{budgets: [{nodes: %s}]}", "null", "10", "'10'", "!!str 10", "010", "09", "'007'", "0%", "100%", "101%", "05%", "1.5%",
		"'-1'", "''", "'10 %'", "true", "yes", `"1\n"`, "'99999999999999999999'", "[]")
	vary("{budgets: [{reasons: %s}]}", "null", "[]", "[Drifted]", "[drifted]", "[Unhealthy]", "[Expired]",
		"[Empty, Empty]", "[Empty, Underutilized]", "Drifted", "[null]", "[1]")
	vary("{budgets: [{schedule: %s, duration: 1h}]}", "'@daily'", "'@Daily'", "'@dailyish'", "'@every 1h'", "'0 9 * *'", "'0 9 * * *'",
		"'0 0 9 * * *'", "'a b c d e'", "'CRON_TZ=UTC 0 9 * * *'", `"0\t9 * * *"`, `"0 9 * * *\n"`, "''", "5")
	vary("{budgets: [{schedule: '@daily', duration: %s}]}", "0m", "0s", "90m", "1h30m", "8h0m0s", "8h0s",
		"30m1h", "30s", "1d", "1.5h", "8H", "8", "''", "99999999999h")
	return all
}

func crdSpecs() {
	It("a file is refused exactly where the cluster refuses it, and gets the same defaults", func() {
		explain := func(manifest string) (int, string) {
			return runInProcess(manifest, "explain", "-f", "-", "--nodes=20", "--at=2026-03-02T09:00:00Z", "-o", "json")
		}
		type item struct{ Budgets, Disruption, Expiry any }
		itemIn := func(out string) item {
			var report struct{ Items []item }
			Expect(json.Unmarshal([]byte(out), &report)).To(Succeed())
			Expect(report.Items).To(HaveExactElements(HaveField("Disruption", Not(BeNil()))))
			return report.Items[0]
		}
		var verdicts []bool
		var disagreements []string
		for _, spec := range specs() {
			stored := admit(poolHead + spec)
			code, fromFile := explain(poolHead + spec)
			verdicts = append(verdicts, stored != "")
			if stored == "" && code != 2 || stored != "" && code != 0 {
				disagreements = append(disagreements, fmt.Sprintf("exit code %d for %s", code, spec))
			} else if stored != "" {
				_, fromServer := explain(stored)
				Expect(itemIn(fromFile)).To(Equal(itemIn(fromServer)), spec)
			}
		}
		Expect(disagreements).To(BeEmpty())
		AddReportEntry("specs tried", fmt.Sprintf("%d admitted, %d refused", lo.Count(verdicts, true), lo.Count(verdicts, false)))
	})

	It("a field that only a later Karpenter could accept is a note", func() {
		manifest := poolHead + plainTemplate + "  disruption: {budgets: [{nodes: '1', topologyKey: zone}]}"
		Expect(admit(manifest)).To(BeEmpty())
		code, out := runInProcess(manifest, "lint", "-f", "-")
		Expect(out).To(ContainSubstring("note: UnknownField"))
		Expect(code).To(BeZero())
	})

	It("the budgets of window and freeze are accepted", func() {
		random := rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0))
		pick := func(from ...string) string { return from[random.IntN(len(from))] }
		for range 50 {
			start := random.IntN(1440)
			end := (start + 61 + random.IntN(1379)) % 1440
			args := []string{
				"window", "--start", fmt.Sprintf("%02d:%02d", start/60, start%60), "--end", fmt.Sprintf("%02d:%02d", end/60, end%60),
				"--days", pick("daily", "sun", "fri-mon", "mon-fri", "tue,thu,sat"), "--nodes", pick("1", "7", "10%", "100%"),
				"--reasons", pick("Drifted", "Empty,Underutilized", "Drifted,Unhealthy"), "--timezone", pick("UTC", "Europe/Berlin", "Asia/Kathmandu", "America/St_Johns"),
			}
			code, patch := runInProcess("", args...)
			Expect(code).To(BeZero(), "%v", args)
			from := time.Date(2036, 1, 1, 0, random.IntN(366*1440), 0, 0, time.UTC)
			to := from.Add(time.Duration(1+random.IntN(1<<random.IntN(18))) * time.Minute)
			code, patch = runInProcess(patch, "freeze", "-f", "-", "--from", from.Format(time.RFC3339), "--to", to.Format(time.RFC3339))
			Expect(code).To(BeZero(), "%s to %s", from, to)
			_, disruption, _ := strings.Cut(patch, "\nspec:\n")
			Expect(admit(poolHead+plainTemplate+disruption)).To(ContainSubstring(`"schedule"`), "%v", args)
		}
	})

	It("the output of window and freeze is a patch that kubectl applies, and that lint and timeline then read", func() {
		env.CreatePool("windowed", one)
		patch := filepath.Join(GinkgoT().TempDir(), "window.yaml")
		out := lo.Must(cluster.Output(command("window", "--days=sat", "--start=02:00", "--end=06:00", "--nodes=3")))
		Expect(os.WriteFile(patch, []byte(out), 0o600)).To(Succeed())
		Expect(env.Kubectl("patch", "nodepool", "windowed", "--type=merge", "--patch-file", patch)).To(ContainSubstring("patched"))
		Expect(prose("lint", "windowed")).To(Equal("No findings in 1 NodePool."))
		Expect(prose("timeline", "windowed", "--from=2026-03-02")).To(ContainSubstring("Sat 2026-03-07 02:00 UTC 4h 3 at a time"))

		By("keeping the live pool's window under a freeze")
		out = lo.Must(cluster.Output(command("freeze", "windowed", "--from=2026-03-06", "--to=2026-03-08", "-o", "json")))
		Expect(env.Kubectl("patch", "nodepool", "windowed", "--type=merge", "--patch", out)).To(ContainSubstring("patched"))
		Expect(prose("timeline", "windowed", "--from=2026-03-02", "--days=14")).To(And(
			Not(ContainSubstring("Sat 2026-03-07 02:00 UTC 4h 3 at a time")), ContainSubstring("Sat 2026-03-14 02:00 UTC 4h 3 at a time")))
	})
}
