package publish

import (
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/crd/extension"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Settled has, by pool, the last update that was not needed. To compare a status with the stored one is most of
// the work of a steady pass, whereas two assessments share most of their memory and compare quickly.
type Settled map[string]settledUpdate

// settledUpdate leaves out the rest of the assessment, which would keep pods in memory.
type settledUpdate struct {
	pool       *snapshot.Pool
	served     extension.Served
	conditions []metav1.Condition
	status     *v1.DisruptionStatus
}

// IsNeeded gives the same answer as the update's own.
func (s Settled) IsNeeded(u Update) bool {
	last := s[u.Pool.Name]
	if last.pool == u.Pool && last.served == u.Served &&
		slices.Equal(last.conditions, u.Assessment.Conditions) && reflect.DeepEqual(last.status, &u.Assessment.Status) {
		return false
	}
	if u.IsNeeded() {
		delete(s, u.Pool.Name)
		return true
	}
	s[u.Pool.Name] = settledUpdate{u.Pool, u.Served, u.Assessment.Conditions, new(u.Assessment.Status)}
	return false
}
