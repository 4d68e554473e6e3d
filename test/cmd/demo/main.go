// Command demo shows the add-on beside the real Karpenter, on a local cluster that it starts and stops.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"github.com/onsi/gomega"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

func main() {
	keep := flag.Bool("keep", false, "keep the cluster up afterwards, until Ctrl-C")
	provider := flag.String("provider", "kwok", "Karpenter's provider: kwok, or aws on its in-memory APIs")
	flag.Parse()
	ctrllog.SetLogger(logr.Discard())
	if err := run(*keep, *provider); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(keep bool, provider string) (err error) {
	tell, isKnown := map[string]func(story){"kwok": story.tell, "aws": story.tellOfImage}[strings.ToLower(provider)]
	if !isKnown {
		return fmt.Errorf("the provider is %q, but must be kwok or aws", provider)
	}
	// With SIGPIPE caught, `make demo | head` also stops the cluster.
	interrupted, release := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer release()

	fmt.Println("Building the controller and the plugin, then starting etcd, Kubernetes, kwok and Karpenter on loopback.")
	controller, controllerErr := tools.Product("disruption-status")
	plugin, pluginErr := tools.Product("kubectl-karpenter_budgets")
	kubernetes, kubernetesErr := tools.Kubernetes("")
	if err := errors.Join(controllerErr, pluginErr, kubernetesErr); err != nil {
		return err
	}
	c, err := cluster.Start(cluster.Options{RunKarpenter: true, Records: true, AWS: strings.EqualFold(provider, "aws")})
	if err != nil {
		return err
	}
	defer func() {
		err = errors.Join(err, c.Stop())
		fmt.Println("\nThe cluster is stopped and its folder removed.")
	}()
	if _, err := c.Run(c.Command(controller, "--interval=2s")); err != nil {
		return err
	}

	path := filepath.Dir(plugin) + string(os.PathListSeparator) + kubernetes
	ended := make(chan error, 1)
	gomega.SetDefaultEventuallyTimeout(5 * time.Minute)
	gomega.SetDefaultEventuallyPollingInterval(250 * time.Millisecond)
	gomega.RegisterFailHandler(func(message string, _ ...int) {
		ended <- errors.New(message)
		select {}
	})
	go func() {
		tell(story{cluster: c, Fixtures: fixtures.New(c.Client), path: path})
		ended <- nil
	}()
	select {
	case <-interrupted.Done():
		return errors.New("interrupted")
	case err = <-ended:
	}
	if err == nil && keep {
		fmt.Printf("\nThe cluster stays up until Ctrl-C. In another terminal:\n\n  export KUBECONFIG=%q PATH=%q:\"$PATH\"\n", c.Kubeconfig, path)
		<-interrupted.Done()
	}
	return err
}
