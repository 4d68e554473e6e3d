package plan

import (
	"encoding/json"
	"fmt"

	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// NodeClass is a manifest of one, with what the cluster has of it.
type NodeClass struct {
	snapshot.NodeClassRef
	snapshot.Location
	Edit
	// Live is nil if it is new, or if no pool uses its kind.
	Live *snapshot.NodeClass
}

// nodeClassEdit is a manifest that can be compared with the live NodeClass.
type nodeClassEdit struct {
	NodeClass
	before, after map[string]snapshot.NodeClassField
	changed       []string
	// imageIDs are those that the selector names, or nil if it also selects in another way.
	imageIDs []string
}

// compareNodeClasses returns the edits, and a warning for each manifest that edits nothing in use.
func compareNodeClasses(manifests []NodeClass) (edits map[snapshot.NodeClassRef]*nodeClassEdit, warnings []string) {
	edits = map[snapshot.NodeClassRef]*nodeClassEdit{}
	for _, class := range manifests {
		if class.Live == nil {
			warnings = append(warnings, fmt.Sprintf("%s: %s is new, or no pool uses its kind, so it replaces no node.",
				class.Origin(), class.NodeClassRef))
			continue
		}
		spec := fieldsOf(class.After)
		edit := &nodeClassEdit{
			NodeClass: class, imageIDs: imageIDsIn(spec[karpenter.FieldAMISelector]),
			before: snapshot.NodeClassFields(fieldsOf(class.Before)), after: snapshot.NodeClassFields(spec),
		}
		edit.changed = snapshot.ChangedFields(edit.before, edit.after)
		edits[class.NodeClassRef] = edit
	}
	return edits, warnings
}

func imageIDsIn(selector json.RawMessage) (ids []string) {
	var terms []struct{ ID string }
	_ = json.Unmarshal(selector, &terms)
	for _, term := range terms {
		if term.ID == "" {
			return nil
		}
		ids = append(ids, term.ID)
	}
	return ids
}
