package karpenter_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/deploy"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

const prometheusConfig = `
global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: [%q]
scrape_configs:
- job_name: disruption-status
  static_configs: [{targets: [%q]}]
  metric_relabel_configs: [{action: keep, source_labels: [nodepool], regex: "|%s"}]
`

type prometheus struct{ promv1.API }

// startPrometheus scrapes a pod and evaluates the chart's alerts, until the calling node ends. Of the pools, it keeps
// only those given.
func startPrometheus(pod *deploy.Pod, pools ...string) prometheus {
	GinkgoHelper()
	config, address := filepath.Join(env.Dir, "prometheus.yaml"), fmt.Sprint("127.0.0.1:", lo.Must(cluster.FreePort()))
	rules := filepath.Join(deploy.Chart(), "files", "alerts.yaml")
	Expect(os.WriteFile(config, fmt.Appendf(nil, prometheusConfig, rules, pod.MetricsAddress(), strings.Join(pools, "|")), 0o600)).To(Succeed())
	server, err := env.Run(env.Command(lo.Must(tools.Prometheus()), "--config.file="+config, "--web.listen-address="+address,
		"--storage.tsdb.path="+filepath.Join(env.Dir, "tsdb")))
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(server.Kill)
	p := prometheus{promv1.NewAPI(lo.Must(api.NewClient(api.Config{Address: "http://" + address})))}
	Eventually(p.now).WithArguments("disruption_status_nodes").ShouldNot(BeEmpty(), server.Log)
	return p
}

// now returns the values of an instant query, by their labels.
func (p prometheus) now(query string) (map[string]float64, error) {
	result, _, err := p.Query(ctx, query, time.Now())
	vector, _ := result.(model.Vector)
	return lo.SliceToMap(vector, func(s *model.Sample) (string, float64) { return s.Metric.String(), float64(s.Value) }), err
}

// lately returns the values of a range query over the last ten minutes, by their labels.
func (p prometheus) lately(query string) (map[string][]float64, error) {
	result, _, err := p.QueryRange(ctx, query, promv1.Range{Start: time.Now().Add(-10 * time.Minute), End: time.Now(), Step: time.Second})
	matrix, _ := result.(model.Matrix)
	return lo.SliceToMap(matrix, func(s *model.SampleStream) (string, []float64) {
		return s.Metric.String(), lo.Map(s.Values, func(pair model.SamplePair, _ int) float64 { return float64(pair.Value) })
	}), err
}

type panel struct {
	Title       string
	Targets     []target
	FieldConfig struct {
		Defaults struct {
			Mappings []struct {
				Options map[string]struct{ Text string }
			}
		}
	}
}

type target struct {
	Expr    string
	Instant bool
}

// dashboardPanels returns the panels of the chart's dashboard, by title.
func dashboardPanels() map[string]panel {
	var dashboard struct{ Panels []panel }
	lo.Must0(json.Unmarshal(lo.Must(os.ReadFile(filepath.Join(deploy.Chart(), "files", "dashboard.json"))), &dashboard))
	return lo.KeyBy(dashboard.Panels, func(p panel) string { return p.Title })
}

// query fills in Grafana's variables.
func (t target) query(pool string) string {
	return strings.NewReplacer("$nodepool", pool, "$__rate_interval", "1m", "$__range", "10m").Replace(t.Expr)
}

// shown is the text that the panel shows for a value.
func (p panel) shown(value float64) string {
	return p.FieldConfig.Defaults.Mappings[0].Options[fmt.Sprint(value)].Text
}
