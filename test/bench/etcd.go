package main

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"path"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// Admitting the whole load would take the API server ten minutes, and 200 updates a second most of the machine.
// So it admits one object of each sort, and the copies go straight into etcd, from where it serves them as any other.

// The folders in which the API server keeps each kind.
const (
	nodesFolder   = "/registry/minions/"
	podsFolder    = "/registry/pods/"
	eventsFolder  = "/registry/events/"
	pdbsFolder    = "/registry/poddisruptionbudgets/"
	claimsFolder  = "/registry/karpenter.sh/nodeclaims/"
	poolsFolder   = "/registry/karpenter.sh/nodepools/"
	recordsFolder = "/registry/disruption-status.disruptionstatus.github.io/disruptionrecords/"
)

type etcdOperation struct {
	Put    *etcdKeys `json:"requestPut,omitempty"`
	Delete *etcdKeys `json:"requestDeleteRange,omitempty"`
}

type etcdKeys struct {
	Key      []byte `json:"key"`
	RangeEnd []byte `json:"rangeEnd,omitempty"`
	Value    []byte `json:"value,omitempty"`
}

// copyAs returns a copy of an object that is an object of its own.
func copyAs[T client.Object](original T, name string) T {
	object := original.DeepCopyObject().(T)
	object.SetName(name)
	object.SetUID(uuid.NewUUID())
	return object
}

// store writes objects of one kind, and waits until the API server's cache has them.
func store[T client.Object](b *bench, folder string, objects []T) {
	// A transaction may have 128 operations and 1.5 MiB.
	for _, batch := range lo.Chunk(objects, 50) {
		revision := b.transact(lo.Map(batch, func(object T, _ int) etcdOperation { return put(folder, object) })...)
		b.awaitCache(batch[0], revision)
	}
}

// awaitCache waits until the API server's cache of the object's kind has reached the revision.
func (b *bench) awaitCache(object client.Object, revision string) {
	fromCache := &client.GetOptions{Raw: &metav1.GetOptions{ResourceVersion: revision}}
	Eventually(func() error {
		into := object.DeepCopyObject().(client.Object)
		return client.IgnoreNotFound(b.Client.Get(ctx, client.ObjectKeyFromObject(object), into, fromCache))
	}).Should(Succeed())
}

// erase deletes the objects whose keys start with the prefix.
func (b *bench) erase(prefix string) {
	b.transact(etcdOperation{Delete: &etcdKeys{Key: []byte(prefix), RangeEnd: []byte(prefix + "\xff")}})
}

// storeEach is for objects that a controller is watching. The changes of one transaction share a resource version, so
// a watch that resumed among them would lose the rest.
func storeEach[T client.Object](b *bench, folder string, objects []T) {
	var revision string
	for _, object := range objects {
		revision = b.transact(put(folder, object))
	}
	b.awaitCache(objects[0], revision)
}

// removeEach deletes objects as storeEach writes them.
func removeEach[T client.Object](b *bench, folder string, objects []T) {
	var revision string
	for _, object := range objects {
		key := path.Join(folder, object.GetNamespace(), object.GetName())
		revision = b.transact(etcdOperation{Delete: &etcdKeys{Key: []byte(key)}})
	}
	b.awaitCache(objects[0], revision)
}

// put encodes an object as the API server does: its own kinds as protobuf, and custom ones as JSON.
func put(folder string, object client.Object) etcdOperation {
	kind := lo.Must(apiutil.GVKForObject(object, scheme.Scheme))
	object.GetObjectKind().SetGroupVersionKind(kind)
	object.SetResourceVersion("")
	keys := &etcdKeys{Key: []byte(path.Join(folder, object.GetNamespace(), object.GetName()))}
	if kind.Group == "" {
		keys.Value = lo.Must(runtime.Encode(protobuf.NewSerializer(scheme.Scheme, scheme.Scheme), object))
	} else {
		keys.Value = lo.Must(json.Marshal(object))
	}
	return etcdOperation{Put: keys}
}

// transact goes through etcd's JSON gateway, and returns the new revision.
func (b *bench) transact(operations ...etcdOperation) string {
	request := lo.Must(json.Marshal(map[string][]etcdOperation{"success": operations}))
	response, err := http.Post(b.EtcdURL()+"/v3/kv/txn", "application/json", bytes.NewReader(request))
	Expect(err).NotTo(HaveOccurred())
	defer func() { _ = response.Body.Close() }()
	body := lo.Must(io.ReadAll(response.Body))
	Expect(response.StatusCode).To(Equal(http.StatusOK), "etcd answered %s", body)
	var answer struct{ Header struct{ Revision string } }
	Expect(json.Unmarshal(body, &answer)).To(Succeed())
	return answer.Header.Revision
}
