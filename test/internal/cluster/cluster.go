// Package cluster runs a real Kubernetes cluster on loopback, without containers, in a temporary
// folder with its own kubeconfig. It imports tools and kubelet.
package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	_ "sigs.k8s.io/karpenter/pkg/apis/v1" // registers NodePool and NodeClaim in client-go's scheme

	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

// Options say what kind of cluster to start. The zero value is an API server with Karpenter's CRDs.
type Options struct {
	// Kubernetes is tools.Kubernetes134, tools.Kubernetes136, or empty for whichever is at hand.
	Kubernetes string
	// Karpenter is the release of the CRDs and of the program. The default is tools.DefaultKarpenter.
	Karpenter string
	NoCRDs    bool
	// RunKarpenter also starts the scheduler, the controller manager, kwok, package kubelet and Karpenter.
	RunKarpenter bool
	// AWS adds the CRD of EC2NodeClass, and has Karpenter run with the AWS provider in place of its kwok provider.
	AWS bool
	// Azure does the same with AKSNodeClass and the Azure provider.
	Azure bool
	// Records adds the CRD of DisruptionRecord, which the chart would bring.
	Records bool
	// KarpenterEnv adds to Karpenter's environment, as in FEATURE_GATES=StaticCapacity=true.
	KarpenterEnv []string
	// AdmissionPolicy makes Kubernetes 1.34 serve MutatingAdmissionPolicy. 1.36 always does.
	AdmissionPolicy bool
	// APIServerFlags adds flags, named without their dashes.
	APIServerFlags map[string]string
}

// Cluster is a running cluster. Kubeconfig, Config and Client are its administrator's.
type Cluster struct {
	Dir        string
	Kubeconfig string
	Config     *rest.Config
	Client     client.WithWatch

	options     Options
	programs    programs
	environment *envtest.Environment
	karpenter   *Process
	metricsPort int

	mu       sync.Mutex
	cleanups []func() error
}

// Start starts a cluster. On a small machine two would starve each other, so it waits for any other
// to stop, in this process too.
func Start(options Options) (*Cluster, error) {
	options.Karpenter = cmp.Or(options.Karpenter, tools.DefaultKarpenter)
	c := &Cluster{options: options}
	for _, step := range []func() error{c.findPrograms, c.takeTurn, c.tether, c.startControlPlane, c.connect, c.startWorkers} {
		if err := step(); err != nil {
			return nil, errors.Join(err, c.Stop())
		}
	}
	return c, nil
}

// Stop ends all that was started, last first, and removes the folder. It can be called again.
func (c *Cluster) Stop() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	var errs []error
	for _, cleanup := range slices.Backward(c.cleanups) {
		errs = append(errs, cleanup())
	}
	c.cleanups = nil
	return errors.Join(errs...)
}

func (c *Cluster) onStop(cleanup func() error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cleanups = append(c.cleanups, cleanup)
}

func (c *Cluster) takeTurn() error {
	unlock, err := tools.Lock("cluster", "Waiting for another local cluster to stop")
	if err != nil {
		return err
	}
	c.onStop(func() error { unlock(); return nil })
	c.Dir, err = os.MkdirTemp("", "disruption-status-")
	c.onStop(func() error { return os.RemoveAll(c.Dir) })
	return err
}

func (c *Cluster) startControlPlane() error {
	log, err := os.Create(filepath.Join(c.Dir, "kube-apiserver.log"))
	if err != nil {
		return err
	}
	c.onStop(log.Close)
	apiServerPath, apiServerErr := c.tied(c.programs.kubernetes("kube-apiserver"))
	etcdPath, etcdErr := c.tied(c.programs.etcd)
	if err := errors.Join(apiServerErr, etcdErr); err != nil {
		return err
	}
	// A folder of our own keeps the certificates through a restart.
	apiServer := &envtest.APIServer{Path: apiServerPath, CertDir: c.Dir, Out: log, Err: log}
	flags := apiServer.Configure().
		// Open watches would hold up a stop for a minute.
		Set("shutdown-send-retry-after", "true").Set("shutdown-watch-termination-grace-period", "1s").
		Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	if c.options.AdmissionPolicy {
		flags.Set("feature-gates", "MutatingAdmissionPolicy=true").Set("runtime-config", "admissionregistration.k8s.io/v1beta1=true")
	}
	for name, value := range c.options.APIServerFlags {
		flags.Append(name, value)
	}
	if err := c.enableAudit(apiServer); err != nil {
		return err
	}

	c.environment = &envtest.Environment{
		UseExistingCluster:       ptr.To(false),
		ControlPlane:             envtest.ControlPlane{APIServer: apiServer, Etcd: &envtest.Etcd{Path: etcdPath, DataDir: c.etcdDir()}},
		ControlPlaneStartTimeout: 2 * time.Minute,
		ControlPlaneStopTimeout:  time.Minute,
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: time.Minute},
	}
	if !c.options.NoCRDs {
		c.environment.CRDDirectoryPaths = c.programs.crds
	}
	c.onStop(c.environment.WebhookInstallOptions.Cleanup)
	c.onStop(c.environment.ControlPlane.Stop)
	if c.Config, err = c.environment.Start(); err != nil {
		return fmt.Errorf("starting the control plane: %w\n%s", err, tail(log.Name()))
	}
	return nil
}

func (c *Cluster) connect() (err error) {
	c.Kubeconfig = filepath.Join(c.Dir, "kubeconfig")
	c.Client, err = client.NewWithWatch(c.Config, client.Options{})
	return errors.Join(err, os.WriteFile(c.Kubeconfig, c.environment.KubeConfig, 0o600))
}

func init() {
	if err := apiextensionsv1.AddToScheme(scheme.Scheme); err != nil {
		panic(err)
	}
}
