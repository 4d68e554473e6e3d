package kube

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
)

// These tests are about when Follow decides what. test/suites/faults has the same faults on a real API server.

const (
	added     = `{"type":"ADDED","object":{"apiVersion":"v1","kind":"Node","metadata":{"name":"a","resourceVersion":"7"}}}`
	bookmark  = `{"type":"BOOKMARK","object":{"apiVersion":"v1","kind":"Node","metadata":{"resourceVersion":"7","annotations":{"k8s.io/initial-events-end":"true"}}}}`
	throttled = `{"type":"ERROR","object":{"apiVersion":"v1","kind":"Status","status":"Failure","reason":"TooManyRequests","code":429}}`
	expired   = `{"type":"ERROR","object":{"apiVersion":"v1","kind":"Status","status":"Failure","reason":"Expired","code":410}}`
	page      = `{"apiVersion":"v1","kind":"NodeList","metadata":{"resourceVersion":"7"},"items":[{"metadata":{"name":"a"}}]}`
)

type answer func(*http.Request) (*http.Response, error)

func respond(code int, body io.Reader) *http.Response {
	return &http.Response{StatusCode: code, Header: http.Header{"Content-Type": {runtime.ContentTypeJSON}}, Body: io.NopCloser(body)}
}

func forbidden(*http.Request) (*http.Response, error) {
	return respond(http.StatusForbidden, strings.NewReader("")), nil
}

func refused(*http.Request) (*http.Response, error) { return nil, errors.New("connection refused") }

// serve answers a streaming list with the events, and ends each watch after the given time with the error.
func serve(lasts time.Duration, end error, events ...string) answer {
	return func(request *http.Request) (*http.Response, error) {
		if !request.URL.Query().Has("watch") {
			return respond(http.StatusOK, strings.NewReader(page)), nil
		}
		rest, writer := io.Pipe()
		go func() {
			sleep(request.Context(), lasts)
			writer.CloseWithError(end)
		}()
		if !request.URL.Query().Has("sendInitialEvents") {
			return respond(http.StatusOK, rest), nil
		}
		return respond(http.StatusOK, io.MultiReader(strings.NewReader(strings.Join(events, "\n")), rest)), nil
	}
}

var healthy = serve(watchTimeout, nil, added, bookmark)

// script is both ends of Follow: the server, and the sink.
type script struct {
	mu     sync.Mutex
	answer answer
	seen   observed
}

type observed struct {
	Requests, Lists int
	Last            error
	// Failures counts the reports that are neither nil nor a gap.
	Failures int
}

func (s *script) change(apply func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	apply()
}

func (s *script) RoundTrip(request *http.Request) (*http.Response, error) {
	var next answer
	s.change(func() { s.seen.Requests++; next = s.answer })
	return next(request)
}

func (s *script) Put(string)       {}
func (s *script) Delete(string)    {}
func (s *script) Replace([]string) { s.change(func() { s.seen.Lists++ }) }

func (s *script) report(err error) {
	s.change(func() {
		if s.seen.Last = err; err != nil && !errors.Is(err, ErrGap) {
			s.seen.Failures++
		}
	})
}

// play answers new requests in one way for some time, and returns all that has been seen by then.
func (s *script) play(next answer, duration time.Duration) (seen observed) {
	s.change(func() { s.answer = next })
	time.Sleep(duration)
	synctest.Wait()
	s.change(func() { seen = s.seen })
	return seen
}

func following(t *testing.T, first answer, test func(Gomega, *script)) {
	followingSource(t, Source[*corev1.Node, string]{}, first, test)
}

func resuming(t *testing.T, first answer, test func(Gomega, *script)) {
	followingSource(t, Source[*corev1.Node, string]{Resumes: true}, first, test)
}

func followingSource(t *testing.T, source Source[*corev1.Node, string], first answer, test func(Gomega, *script)) {
	synctest.Test(t, func(t *testing.T) {
		s := &script{answer: first}
		kinds := Kinds{"Node": &corev1.Node{}, "NodeList": &corev1.NodeList{}}
		source.Client = lo.Must(NewClient(&rest.Config{Transport: s, QPS: -1}, corev1.SchemeGroupVersion, runtime.ContentTypeJSON, kinds))
		source.Resource, source.Trim = "nodes", func(node *corev1.Node) string { return node.Name }
		go source.Follow(t.Context(), s, s.report)
		synctest.Wait()
		test(NewWithT(t), s)
	})
}

var beForbidden = Satisfy(apierrors.IsForbidden)

func TestRenewedWatchesListOnlyOnce(t *testing.T) {
	following(t, healthy, func(g Gomega, s *script) {
		g.Expect(s.play(healthy, 10*watchTimeout+time.Second)).To(Equal(observed{Requests: 11, Lists: 1}))
	})
}

func TestBrokenConnectionLeadsToFreshList(t *testing.T) {
	following(t, breaking, func(g Gomega, s *script) {
		g.Expect(s.play(healthy, 10*time.Second)).To(Equal(observed{Requests: 2, Lists: 2}))
	})
}

func TestOutageEndsWithFreshListWithinHalfAMinute(t *testing.T) {
	for _, outage := range []time.Duration{4 * time.Second, 24 * time.Second, time.Hour} {
		following(t, healthy, func(g Gomega, s *script) {
			g.Expect(s.play(refused, watchTimeout+outage).Last).To(MatchError(ContainSubstring("connection refused")))
			g.Expect(s.play(healthy, 30*time.Second)).To(And(HaveField("Lists", 2), HaveField("Last", BeNil())))
		})
	}
}

func TestPassingForbiddenIsNoFailure(t *testing.T) {
	following(t, healthy, func(g Gomega, s *script) {
		g.Expect(s.play(forbidden, watchTimeout+10*time.Second).Last).To(And(MatchError(ErrGap), Not(beForbidden)))
		g.Expect(s.play(healthy, 5*time.Second)).To(And(HaveField("Failures", 0), HaveField("Last", BeNil())))
	})
}

func TestLastingForbiddenIsReportedWithin20Seconds(t *testing.T) {
	following(t, healthy, func(g Gomega, s *script) {
		g.Expect(s.play(forbidden, watchTimeout+20*time.Second).Last).To(beForbidden)
		g.Expect(s.play(forbidden, time.Hour).Requests).To(BeNumerically("<", 80))
		g.Expect(s.play(healthy, 70*time.Second).Last).To(Succeed())
	})
}

func TestFirstAnswerForbiddenIsReportedAtOnce(t *testing.T) {
	following(t, forbidden, func(g Gomega, s *script) {
		g.Expect(s.play(forbidden, 0).Last).To(beForbidden)
	})
}

func TestThrottledWatchIsReportedAndBacksOff(t *testing.T) {
	throttle := serve(watchTimeout, nil, throttled)
	following(t, throttle, func(g Gomega, s *script) {
		g.Expect(s.play(throttle, 10*time.Second).Last).To(Satisfy(apierrors.IsTooManyRequests))
		g.Expect(s.play(throttle, time.Minute)).To(And(HaveField("Requests", BeNumerically("<", 15)), HaveField("Lists", 0)))
	})
}

func TestBlackHoleIsNoticed(t *testing.T) {
	following(t, serve(24*time.Hour, nil, added, bookmark), func(g Gomega, s *script) {
		g.Expect(s.play(healthy, 65*time.Second).Last).To(MatchError(errNoAnswer))
		g.Expect(s.play(healthy, 5*time.Second)).To(And(HaveField("Lists", 2), HaveField("Last", BeNil())))
	})
}

func TestMissingBookmarkLeadsToPagedList(t *testing.T) {
	noBookmark := serve(watchTimeout, nil, added)
	following(t, noBookmark, func(g Gomega, s *script) {
		g.Expect(s.play(noBookmark, 11*time.Second)).To(Equal(observed{Requests: 3, Lists: 1}))
	})
}

// when answers the requests that have the parameter in one way, and the rest in another.
func when(parameter string, then, otherwise answer) answer {
	return func(request *http.Request) (*http.Response, error) {
		return lo.Ternary(request.URL.Query().Has(parameter), then, otherwise)(request)
	}
}

func always(code int, body string) answer {
	return func(*http.Request) (*http.Response, error) { return respond(code, strings.NewReader(body)), nil }
}

func hanging(request *http.Request) (*http.Response, error) {
	<-request.Context().Done()
	return nil, request.Context().Err()
}

// trickle sends an event each second, and ends the watch some time after the last.
func trickle(events []string, lingers time.Duration) answer {
	return func(request *http.Request) (*http.Response, error) {
		body, writer := io.Pipe()
		context.AfterFunc(request.Context(), func() { writer.CloseWithError(request.Context().Err()) })
		go func() {
			for _, event := range events {
				sleep(request.Context(), time.Second)
				_, _ = io.WriteString(writer, event)
			}
			sleep(request.Context(), lingers)
			_ = writer.Close()
		}()
		return respond(http.StatusOK, body), nil
	}
}

func TestSlowStreamingListEndsInOneList(t *testing.T) {
	objects := func(count int) []string { return slices.Repeat([]string{added}, count) }
	for name, slow := range map[string]answer{
		"it takes five minutes":             trickle(append(objects(300), bookmark), 0),
		"it ends just before the deadline":  trickle(append(objects(63), bookmark), 5*time.Second),
		"the server ends it before its end": trickle(objects(70), 0),
		"none of its bookmarks closes it":   trickle(slices.Repeat([]string{strings.Replace(bookmark, "true", "false", 1)}, 1000), 0),
	} {
		t.Run(name, func(t *testing.T) {
			server := when("sendInitialEvents", slow, healthy)
			following(t, server, func(g Gomega, s *script) {
				g.Expect(s.play(server, 10*time.Minute)).To(And(HaveField("Lists", 1), HaveField("Failures", 0), HaveField("Last", BeNil())))
			})
		})
	}
}

func TestUnansweredStreamingListLeadsToPagedList(t *testing.T) {
	server := when("sendInitialEvents", hanging, healthy)
	following(t, server, func(g Gomega, s *script) {
		g.Expect(s.play(server, watchDeadline).Last).To(MatchError(errNoAnswer))
		g.Expect(s.play(server, 5*time.Second)).To(And(HaveField("Lists", 1), HaveField("Last", BeNil())))
	})
}

var breaking = serve(5*time.Second, io.ErrUnexpectedEOF, added, bookmark)

func TestResumingSourceListsOnlyOnce(t *testing.T) {
	for name, fault := range map[string]answer{
		"broken connections":  breaking,
		"refused connections": refused,
		"no answer":           hanging,
		"403":                 forbidden,
		"500":                 always(http.StatusInternalServerError, ""),
		"500 for watches":     when("watch", always(http.StatusInternalServerError, ""), healthy),
		"429 in watches":      when("watch", always(http.StatusOK, throttled), healthy),
	} {
		t.Run(name, func(t *testing.T) {
			resuming(t, breaking, func(g Gomega, s *script) {
				s.play(fault, 5*time.Minute)
				g.Expect(s.play(healthy, 2*time.Minute)).To(And(HaveField("Lists", 1), HaveField("Last", BeNil())))
			})
		})
	}
}

func serverAt(version string) answer {
	return when("watch", healthy, always(http.StatusOK, strings.Replace(page, "7", version, 1)))
}

// A server answers 429 while it shuts down, and the back-off can last until it is up again.
func TestRestoreBehindThrottlingIsNoticed(t *testing.T) {
	for version, lists := range map[string]int{"6": 2, "7": 1} {
		for _, follow := range []func(*testing.T, answer, func(Gomega, *script)){following, resuming} {
			follow(t, healthy, func(g Gomega, s *script) {
				s.play(always(http.StatusTooManyRequests, ""), watchTimeout+10*time.Second)
				g.Expect(s.play(serverAt(version), 30*time.Second)).To(And(HaveField("Lists", lists), HaveField("Last", BeNil())))
			})
		}
	}
}

func TestResumingSourceListsAgainWhereItMust(t *testing.T) {
	resumedWith := func(event string) answer {
		// The new list ends at a later version, from which a watch can go on.
		afterwards := serve(watchTimeout, nil, added, strings.Replace(bookmark, "7", "9", 1))
		return func(request *http.Request) (*http.Response, error) {
			return lo.Ternary(request.URL.Query().Get("resourceVersion") == "7", always(http.StatusOK, event), afterwards)(request)
		}
	}
	for name, test := range map[string]struct {
		server answer
		lists  int
	}{
		"the server is ahead":     {serverAt("10"), 1},
		"the server went back":    {serverAt("6"), 2},
		"no number":               {serverAt("x"), 2},
		"too old":                 {resumedWith(expired), 2},
		"an event cannot be read": {resumedWith(`{"type":"ADDED","object":{}}`), 2},
	} {
		t.Run(name, func(t *testing.T) {
			resuming(t, breaking, func(g Gomega, s *script) {
				// A server that starts sheds load, which must not make us forget the broken connection.
				s.play(always(http.StatusTooManyRequests, ""), 7*time.Second)
				g.Expect(s.play(test.server, 80*time.Second).Lists).To(Equal(test.lists))
			})
		})
	}
}

func TestPanicWhileFollowingIsSurvived(t *testing.T) {
	following(t, func(*http.Request) (*http.Response, error) { panic("a bug") }, func(g Gomega, s *script) {
		g.Expect(s.play(healthy, time.Second)).To(Equal(observed{Requests: 2, Lists: 1}))
	})
}

func TestGoRunsAgainAfterPanic(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var group sync.WaitGroup
		runs := 0
		Go(t.Context(), &group, func(context.Context) {
			if runs++; runs < 3 {
				panic(fmt.Sprint("run ", runs))
			}
		})
		group.Wait()
		NewWithT(t).Expect(runs).To(Equal(3))
	})
}
