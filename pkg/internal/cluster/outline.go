package cluster

import (
	"time"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
)

// outline is what is read of an object in a file before its kind is known: what selectors ask about, and the
// timestamps that tell when something happened. Those of deadlines and forecasts are not among them.
type outline struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        struct {
		Name          string            `json:"name"`
		Namespace     string            `json:"namespace"`
		Labels        map[string]string `json:"labels"`
		Creation      string            `json:"creationTimestamp"`
		Deletion      string            `json:"deletionTimestamp"`
		GraceSeconds  int32             `json:"deletionGracePeriodSeconds"`
		ManagedFields []timestamps      `json:"managedFields"`
	} `json:"metadata"`
	Spec   timestamps `json:"spec"`
	Status struct {
		Phase      string       `json:"phase"`
		LastPod    string       `json:"lastPodEventTime"`
		Conditions []timestamps `json:"conditions"`
		Containers []struct {
			State map[string]timestamps `json:"state"`
		} `json:"containerStatuses"`
	} `json:"status"`

	Series timestamps `json:"series"`
	timestamps
}

type timestamps struct {
	Time       string `json:"time"`
	Transition string `json:"lastTransitionTime"`
	Heartbeat  string `json:"lastHeartbeatTime"`
	Started    string `json:"startedAt"`
	Finished   string `json:"finishedAt"`
	Renewed    string `json:"renewTime"`
	Event      string `json:"eventTime"`
	Last       string `json:"lastTimestamp"`
	Observed   string `json:"lastObservedTime"`
}

func (t timestamps) newest() time.Time {
	return newestOf(t.Time, t.Transition, t.Heartbeat, t.Started, t.Finished, t.Renewed, t.Event, t.Last, t.Observed)
}

func newestOf(texts ...string) (newest time.Time) {
	for _, text := range texts {
		if text != "" {
			at, _ := time.Parse(time.RFC3339, text)
			newest = lo.Latest(newest, at)
		}
	}
	return newest
}

func (o *outline) newest() time.Time {
	newest := newestOf(o.Metadata.Creation, o.Status.LastPod)
	// A pod's deletionTimestamp is the end of its grace period.
	grace := time.Duration(max(0, o.Metadata.GraceSeconds)) * time.Second
	newest = lo.Latest(newest, newestOf(o.Metadata.Deletion).Add(-grace))
	all := append([]timestamps{o.timestamps, o.Spec, o.Series}, o.Metadata.ManagedFields...)
	for _, container := range o.Status.Containers {
		all = append(all, lo.Values(container.State)...)
	}
	for _, times := range append(all, o.Status.Conditions...) {
		newest = lo.Latest(newest, times.newest())
	}
	return newest
}

func (o *outline) fields() fields.Set {
	return fields.Set{"metadata.name": o.Metadata.Name, "status.phase": o.Status.Phase}
}
