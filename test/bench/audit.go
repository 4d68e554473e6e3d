package main

import (
	"net/http"
	"net/url"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
)

func (b *bench) requestsSince(r running, since time.Time) []cluster.Request {
	requests, err := b.Requests(r.user)
	Expect(err).NotTo(HaveOccurred())
	return lo.Filter(requests, func(request cluster.Request, _ int) bool { return request.Received.After(since) })
}

// statusWritesSince returns those that the server accepted.
func (b *bench) statusWritesSince(r running, since time.Time) []cluster.Request {
	return lo.Filter(b.requestsSince(r, since), func(request cluster.Request, _ int) bool {
		return request.IsWrite() && request.ObjectRef.Subresource == "status" && request.Status.Code == http.StatusOK
	})
}

// extraRequestsSince leaves out the Lease, and the renewals of the watches that were open before.
func (b *bench) extraRequestsSince(r running, since time.Time) []cluster.Request {
	return extraRequests(b.requestsSince(r, r.started), since)
}

func extraRequests(all []cluster.Request, since time.Time) (extra []cluster.Request) {
	watched := map[string]bool{}
	for _, request := range all {
		uri := lo.Must(url.Parse(request.RequestURI))
		query, isWatch := uri.Query(), request.Verb == "watch"
		scope := uri.Path + " " + query.Get("fieldSelector") + " " + query.Get("labelSelector")
		switch {
		case !request.Received.After(since):
			watched[scope] = watched[scope] || isWatch
		case isWatch && watched[scope] && !query.Has("sendInitialEvents"), request.ObjectRef.Resource == "leases":
		default:
			extra = append(extra, request)
		}
	}
	return extra
}

// showSome prints the first of some requests that should not have been made.
func (b *bench) showSome(requests []cluster.Request) {
	for _, request := range lo.Slice(requests, 0, 5) {
		b.progress("unexpected: %s %s", request.Verb, request.RequestURI)
	}
}

func countLists(requests []cluster.Request, resource string) int {
	return lo.CountBy(requests, func(request cluster.Request) bool { return request.ListsAll(resource) })
}

func lastFinished(requests []cluster.Request) time.Time {
	Expect(requests).NotTo(BeEmpty())
	return lo.LatestBy(requests, func(request cluster.Request) time.Time { return request.Finished }).Finished
}

func nameOf(request cluster.Request) string { return request.ObjectRef.Name }
