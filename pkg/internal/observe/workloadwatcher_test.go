package observe

import (
	"io"
	"net/http"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	"k8s.io/client-go/rest"
)

// emptyCluster answers streaming lists and watches, on the simulated clock.
type emptyCluster struct{ requests, podLists atomic.Int32 }

func (c *emptyCluster) RoundTrip(request *http.Request) (*http.Response, error) {
	c.requests.Add(1)
	resource, list := path.Base(request.URL.Path), ""
	if request.URL.Query().Has("sendInitialEvents") {
		kind := map[string]string{"pods": `"v1","kind":"Pod"`, "events": `"v1","kind":"Event"`, "poddisruptionbudgets": `"policy/v1","kind":"PodDisruptionBudget"`}[resource]
		list = `{"type":"BOOKMARK","object":{"apiVersion":` + kind + `,"metadata":{"resourceVersion":"7","annotations":{"k8s.io/initial-events-end":"true"}}}}`
		if resource == "pods" {
			c.podLists.Add(1)
		}
	}
	changes, writer := io.Pipe()
	go func() {
		select {
		case <-request.Context().Done():
		case <-time.After(50 * time.Second):
		}
		_ = writer.Close()
	}()
	body := io.NopCloser(io.MultiReader(strings.NewReader(list), changes))
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: body}, nil
}

func TestNodesThatDriftOneByOneShareOneListOfPods(t *testing.T) {
	for _, period := range []time.Duration{100 * time.Second, 9 * time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			g, cluster := NewWithT(t), &emptyCluster{}
			watcher := lo.Must(NewWorkloadWatcher(&rest.Config{Transport: cluster, QPS: -1}))
			go watcher.Run(t.Context())
			watcher.SetNeeded("web", false)
			time.Sleep(time.Hour)
			g.Expect(cluster.requests.Load()).To(BeZero(), "requests before any node has drifted")

			for range 7 {
				watcher.SetNeeded("web", true)
				time.Sleep(10 * time.Second)
				g.Expect(watcher.Workloads("web", nil)).To(HaveField("Unread", BeEmpty()))
				watcher.SetNeeded("web", false)
				time.Sleep(period - 10*time.Second)
			}
			g.Expect(cluster.podLists.Load()).To(BeEquivalentTo(1))

			time.Sleep(workloadLinger)
			atRest := cluster.requests.Load()
			time.Sleep(time.Hour)
			g.Expect(cluster.requests.Load()).To(Equal(atRest), "requests long after the last node")
		})
	}
}
