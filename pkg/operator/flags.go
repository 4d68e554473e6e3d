package operator

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"time"

	"github.com/spf13/pflag"

	"github.com/disruptionstatus/disruption-status/pkg/controller"
	"github.com/disruptionstatus/disruption-status/pkg/internal/extension"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

const (
	addressOff       = "0"
	podNamespaceFile = "/var/run/secrets/kubernetes.io/serviceaccount/namespace"
)

type controllerFlags struct {
	interval         time.Duration
	progressDeadline time.Duration
	historyRetention time.Duration
	historyLimit     int
	extendCRD        bool
	columns          extension.Layout
	budgetedRepair   bool
	leaderElect      bool
	leaseNamespace   string
	metricsAddress   string
	probeAddress     string
	logLevel         slog.Level
}

func (f *controllerFlags) bind(flags *pflag.FlagSet) {
	bindDuration(flags, &f.interval, "interval", controller.DefaultInterval, "time between passes, 1s or more")
	bindDuration(flags, &f.progressDeadline, "progress-deadline", controller.DefaultProgressDeadline,
		"how long a rollout may go without replacing a node before it is Stalled, or 0 for no deadline")
	bindDuration(flags, &f.historyRetention, "history-retention", controller.DefaultHistoryRetention,
		"how long DisruptionRecords are kept, such as 3d, or 0 to record and delete nothing")
	flags.IntVar(&f.historyLimit, "history-limit", controller.DefaultHistoryLimit, "how many DisruptionRecords are kept at most")
	flags.BoolVar(&f.extendCRD, "extend-crd", true, "add status.disruption and the columns to the NodePool CRD")
	bindColumns(flags, &f.columns)
	flags.BoolVar(&f.budgetedRepair, "budgeted-repair", false,
		"report Unhealthy too: Karpenter is 1.15 or later, with the NodeRepair gate and without --legacy-node-repair")
	flags.BoolVar(&f.leaderElect, "leader-elect", false, "run only while holding the Lease disruption-status")
	flags.StringVar(&f.leaseNamespace, "leader-election-namespace", "", "the `namespace` of that Lease (default: the pod's own)")
	flags.StringVar(&f.metricsAddress, "metrics-bind-address", addressOff, "the `address` that serves /metrics, or 0 for none")
	flags.StringVar(&f.probeAddress, "health-probe-bind-address", addressOff,
		"the `address` that serves /healthz and /readyz, or 0 for none")
	flags.TextVar(&f.logLevel, "log-level", slog.LevelInfo, "the minimum log `level`: debug, info or error")
}

// durationValue is a flag that takes days too.
type durationValue time.Duration

func (d *durationValue) String() string { return time.Duration(*d).String() }
func (d *durationValue) Type() string   { return "duration" }

func (d *durationValue) Set(text string) error {
	parsed, err := words.ParseDuration(text)
	*d = durationValue(parsed)
	return err
}

func bindDuration(flags *pflag.FlagSet, target *time.Duration, name string, byDefault time.Duration, usage string) {
	*target = byDefault
	flags.Var((*durationValue)(target), name, usage)
}

func bindColumns(flags *pflag.FlagSet, layout *extension.Layout) {
	flags.TextVar(layout, "columns", extension.Full, "the `layout` of the columns: full, or compact to leave all but ROLLOUT to -o wide")
}

// complete checks the flags, and fills in the pod's namespace.
func (f *controllerFlags) complete() error {
	if f.interval < time.Second {
		return fmt.Errorf("--interval is %s, but must be 1s or more", f.interval)
	}
	if f.progressDeadline < 0 {
		return fmt.Errorf("--progress-deadline is %s, but must not be negative", f.progressDeadline)
	}
	if f.historyRetention < 0 {
		return fmt.Errorf("--history-retention is %s, but must not be negative", f.historyRetention)
	}
	if f.historyLimit < 1 {
		return fmt.Errorf("--history-limit is %d, but must be 1 or more; --history-retention=0 stops the recording", f.historyLimit)
	}
	if f.leaderElect && f.leaseNamespace == "" {
		namespace, err := os.ReadFile(podNamespaceFile)
		if err != nil {
			return errors.New("outside a pod, --leader-elect needs --leader-election-namespace")
		}
		f.leaseNamespace = string(namespace)
	}
	if err := checkAddress("--metrics-bind-address", f.metricsAddress); err != nil {
		return err
	}
	return checkAddress("--health-probe-bind-address", f.probeAddress)
}

func checkAddress(flag, address string) error {
	if _, _, err := net.SplitHostPort(address); err != nil && address != addressOff {
		return fmt.Errorf("%s is %q, but must be an address such as :8080, or 0 for none", flag, address)
	}
	return nil
}
