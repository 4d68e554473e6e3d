package explain

import (
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/outages"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// withOutages takes the view of all pools, since the pod's workload can have replicas in any.
func withOutages(r *Report, view fleet.View, pod *snapshot.Pod) *Report {
	s := r.Subject
	s.Outages = outages.OfPod(view, pod)
	for _, outage := range s.Outages {
		s.Summary += "; its workload would go down (" + string(outage.Kind) + ")"
	}
	return r
}
