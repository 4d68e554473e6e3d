package main

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	. "github.com/onsi/gomega"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/samber/lo"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

// running is the controller under measurement. Each has a user of its own, by whom the audit log tells its requests.
type running struct {
	process
	started              time.Time
	user, metricsAddress string
}

func (b *bench) newUser() cluster.User {
	lease := rbacv1.PolicyRule{
		APIGroups: []string{"coordination.k8s.io"}, Resources: []string{"leases"},
		Verbs: []string{"get", "create", "update"},
	}
	user, err := b.AddUser("bench-"+rand.String(6), append(slices.Clone(fixtures.ControllerPermissions), lease)...)
	Expect(err).NotTo(HaveOccurred())
	return user
}

// launch starts the binary with default settings, but for metrics, which the chart turns on.
func (b *bench) launch(user cluster.User, args ...string) running {
	r := running{user: user.Name, metricsAddress: fmt.Sprint("127.0.0.1:", lo.Must(cluster.FreePort()))}
	args = append(args, "--kubeconfig", user.Kubeconfig, "--metrics-bind-address", r.metricsAddress)
	r.started = time.Now()
	r.process = b.start(b.Command(program("disruption-status"), args...))
	return r
}

func (b *bench) startController(args ...string) running {
	return b.startControllerAs(b.newUser(), args...)
}

// startControllerAs returns when the controller has read everything, and every pool has a status.
func (b *bench) startControllerAs(user cluster.User, args ...string) running {
	r := b.launch(user, args...)
	if err := attempt(func() {
		Eventually(func() (int, error) {
			r.mustRun()
			so, err := r.scrapePasses()
			return so.count, err
		}).WithPolling(500 * time.Millisecond).ShouldNot(BeZero())
		b.awaitLists(r, r.started, "pods")
		b.awaitAll(func(fixtures.Pool) bool { return true })
	}); err != nil {
		r.Kill()
		panic(failure(err.Error()))
	}
	return r
}

// awaitLists waits until the controller has listed the resources, and has read those lists.
func (b *bench) awaitLists(r running, since time.Time, resources ...string) {
	Eventually(func() []string {
		requests := b.requestsSince(r, since)
		return lo.Filter(resources, func(resource string, _ int) bool { return countLists(requests, resource) == 0 })
	}).WithPolling(time.Second).Should(BeEmpty(), "these were not listed")
	r.awaitQuiet()
}

// passes says how many have run, and the time that they took together.
type passes struct {
	count int
	time  time.Duration
}

func (r running) scrapePasses() (passes, error) {
	response, err := http.Get("http://" + r.metricsAddress + "/metrics")
	if err != nil {
		return passes{}, err
	}
	defer func() { _ = response.Body.Close() }()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(response.Body)
	summary := lo.FirstOr(families["disruption_status_pass_duration_seconds"].GetMetric(), &dto.Metric{}).GetSummary()
	return passes{int(summary.GetSampleCount()), time.Duration(summary.GetSampleSum() * float64(time.Second))}, err
}

func (r running) passes() passes {
	r.mustRun()
	return lo.Must(r.scrapePasses())
}

// medianPass looks at the metrics so many times, a period apart. The passes between two looks count with their mean.
func (r running) medianPass(looks int, period time.Duration) time.Duration {
	var times []time.Duration
	before := r.passes()
	for range looks {
		time.Sleep(period)
		after := r.passes()
		if after.count > before.count {
			times = append(times, (after.time-before.time)/time.Duration(after.count-before.count))
		}
		before = after
	}
	Expect(times).NotTo(BeEmpty(), "no pass ran")
	return short(median(times))
}
