package plugin_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

// onMonday runs a command at the time for which worlds are built. It takes a server only if a file will not do.
func (w *world) onMonday(line string) outcome {
	args := strings.Fields(line + " --at " + monday)
	takesFile := slices.Contains([]string{"status", "explain", "blockers", "history", "estimate"}, args[0])
	if len(w.forbidden) > 0 || !takesFile {
		return w.run("", strings.Join(args, " "))
	}
	return run(w.dump()+w.contents(), append(args, "--snapshot", "-")...)
}

// dump has the whole objects, as kubectl prints them.
func (w *world) dump() string {
	list := struct {
		Items []metav1.Object `json:"items"`
		metav1.TypeMeta
	}{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "List"}}
	for _, resource := range slices.Sorted(maps.Keys(w.objects)) {
		list.Items = append(list.Items, w.objects[resource]...)
	}
	return string(lo.Must(json.MarshalIndent(list, "", "    "))) + "\n"
}

// contents says what a snapshot would: that every kind has just been read, but the NodeClasses that are not served.
func (w *world) contents() string {
	type list struct {
		Refusal *metav1.Status `json:"refusal"`
	}
	notServed := list{&metav1.Status{Code: http.StatusNotFound, Reason: metav1.StatusReasonNotFound}}
	lists := map[string]list{"PodEvent": {}, "Class.example.com": notServed}
	for _, served := range servedKinds {
		kind := served.GroupVersionKind().GroupKind()
		isServed := !strings.HasSuffix(kind.Kind, "Class") || w.documents["/apis/"+kind.Group] != ""
		lists[kind.String()] = lo.Ternary(isServed, list{}, notServed)
	}
	return string(lo.Must(json.Marshal(struct {
		metav1.TypeMeta
		Time  time.Time       `json:"time"`
		Lists map[string]list `json:"lists"`
	}{metav1.TypeMeta{APIVersion: v1.RecordGroupVersion.String(), Kind: "Snapshot"}, time.Now(), lists})))
}
