package records

import (
	"context"
	_ "embed"
	"encoding/json"
	"time"

	"github.com/go-logr/logr"
	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

//go:embed disruption-status.disruptionstatus.github.io_disruptionrecords.yaml
var crdYAML []byte

// schemaDelay is how long the API server may take to use a new schema.
const schemaDelay = 2 * time.Second

// upgradeCRD is for a CRD that lacks some of our fields, and so is an older one. The chart allows it only where a release
// of another name has left the CRD, which Helm would refuse to take over.
func (c *client) upgradeCRD(ctx context.Context) {
	var patch struct {
		Spec struct {
			Versions json.RawMessage `json:"versions"`
		} `json:"spec"`
	}
	lo.Must0(yaml.Unmarshal(crdYAML, &patch))
	name := v1.RecordResource + "." + v1.RecordGroup
	log := logr.FromContextOrDiscard(ctx).WithValues("crd", name)
	err := c.rest.Patch(types.MergePatchType).AbsPath("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", name).
		Param("fieldManager", v1.Reporter).Body(lo.Must(json.Marshal(patch))).Do(ctx).Error()
	if err != nil {
		log.Info("the records will lack some fields, since their CRD is from an older release; apply that of this "+
			"release's chart", "cause", err.Error())
		return
	}
	log.Info("upgraded the CRD of the records, which was from an older release")
	select {
	case <-ctx.Done():
	case <-time.After(schemaDelay):
	}
}
