package cluster

import (
	"net/http"
	"net/url"
)

func (r Request) query() url.Values {
	uri, err := url.Parse(r.RequestURI)
	if err != nil {
		return nil
	}
	return uri.Query()
}

func (r Request) reads(resource string) bool {
	return r.ObjectRef.Resource == resource && r.Status.Code == http.StatusOK
}

// ListsAll reports whether the request began a list of a whole resource, streaming or paged. A page of one
// object only asks for the server's resource version.
func (r Request) ListsAll(resource string) bool {
	query := r.query()
	return r.reads(resource) && (query.Has("sendInitialEvents") || r.Verb == "list" && !query.Has("continue") && query.Get("limit") != "1")
}

// ResumedFrom returns the resource version from which the request watched a resource, or nothing.
func (r Request) ResumedFrom(resource string) string {
	if !r.reads(resource) || r.Verb != "watch" {
		return ""
	}
	return r.query().Get("resourceVersion")
}
