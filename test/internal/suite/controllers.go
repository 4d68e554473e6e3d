package suite

import (
	"context"
	"slices"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/disruptionstatus/disruption-status/pkg/controller"
	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

// NewUser adds a user with a name of its own and exactly the given RBAC permissions.
func (e *Env) NewUser(rules ...[]rbacv1.PolicyRule) cluster.User {
	GinkgoHelper()
	user, err := e.AddUser("user-"+rand.String(8), slices.Concat(rules...)...)
	Expect(err).NotTo(HaveOccurred())
	return user
}

// ControllerUser adds a user with all the RBAC permissions that the controller uses, and no more.
func (e *Env) ControllerUser() cluster.User {
	GinkgoHelper()
	return e.NewUser(fixtures.ControllerPermissions)
}

// RunController runs the real binary until the calling node ends. Its log shows if the spec fails.
func (e *Env) RunController(user cluster.User, args ...string) *cluster.Process {
	GinkgoHelper()
	process, err := e.Run(e.Command(e.RaceBinary(), append([]string{"--kubeconfig", user.Kubeconfig}, args...)...))
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() {
		process.Stop()
		GinkgoWriter.Print(process.Log())
	})
	return process
}

// EmbedController runs the controller in this process, where the race detector sees it and a test can
// set its clock, until stop is called or the calling node ends.
func EmbedController(config *rest.Config, options ...controller.Option) (c *controller.Controller, stop func()) {
	GinkgoHelper()
	m, err := manager.New(config, manager.Options{Logger: GinkgoLogr, Metrics: metricsserver.Options{BindAddress: "0"}})
	Expect(err).NotTo(HaveOccurred())
	ctx, cancel := context.WithCancel(context.Background())
	c = controller.New(options...)
	stopped := make(chan error, 1)
	stop = sync.OnceFunc(func() {
		cancel()
		Expect(<-stopped).To(Succeed())
	})
	Expect(c.Register(ctx, m)).To(Succeed())
	go func() { stopped <- m.Start(ctx) }()
	DeferCleanup(stop)
	return c, stop
}
