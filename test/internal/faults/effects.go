package faults

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"github.com/samber/lo"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Effect is what becomes of a call.
type Effect func(*Call) (*http.Response, error)

var errCut = errors.New("the connection was cut")

// Refuse answers with an error of the given HTTP status, in the server's place.
func Refuse(code int) Effect {
	return func(c *Call) (*http.Response, error) {
		return reply(c, code, status(apierrors.NewGenericServerResponse(code, "", schema.GroupResource{}, "", "injected", 0, false))), nil
	}
}

// Throttle answers as a server that sheds load does, which has client-go send the same call again.
func Throttle(c *Call) (*http.Response, error) {
	response, err := Refuse(http.StatusTooManyRequests)(c)
	response.Header.Set("Retry-After", "1")
	return response, err
}

// Expire answers a watch as a server does that no longer has its resource version.
func Expire(c *Call) (*http.Response, error) {
	return endedWatch(c, apierrors.NewResourceExpired("too old resource version")), nil
}

// Interrupt opens a watch, and ends it at once with an error that asks the client to wait before the next.
func Interrupt(c *Call) (*http.Response, error) {
	return endedWatch(c, apierrors.NewTooManyRequests("storage is initializing", 1)), nil
}

// DropBookmarks forwards a watch as a proxy does that knows no bookmarks, so a streaming list never ends.
func DropBookmarks(c *Call) (*http.Response, error) {
	c.Header.Set("Accept", runtime.ContentTypeJSON)
	response, err := c.Forward()
	if err != nil {
		return nil, err
	}
	body := response.Body
	filtered, writer := io.Pipe()
	response.Body = filtered
	go func() {
		defer func() { _ = errors.Join(body.Close(), writer.Close()) }()
		for lines := bufio.NewReader(body); err == nil; {
			var line []byte
			if line, err = lines.ReadBytes('\n'); err == nil && !bytes.HasPrefix(line, []byte(`{"type":"BOOKMARK"`)) {
				_, err = writer.Write(line)
			}
		}
	}()
	return response, nil
}

// Panic stands for a bug, in whichever goroutine makes the call.
func Panic(*Call) (*http.Response, error) { panic("injected") }

// Hang never answers.
func Hang(c *Call) (*http.Response, error) {
	<-c.Context().Done()
	return nil, c.Context().Err()
}

// LoseReply lets the call succeed, and tells the caller that it failed.
func LoseReply(c *Call) (*http.Response, error) {
	if response, err := c.Forward(); err == nil {
		_ = response.Body.Close()
	}
	return nil, errCut
}

// CrashBefore ends the process just before it would have sent the call.
func CrashBefore(c *Call) (*http.Response, error) {
	if !c.process.crashed.Swap(true) {
		c.process.onCrash()
	}
	return nil, errCrashed
}

// CrashAfter ends the process once the server has served the call.
func CrashAfter(c *Call) (*http.Response, error) {
	_, _ = LoseReply(c)
	return CrashBefore(c)
}

// After forwards the call once something else has happened.
func After(happen func()) Effect {
	return func(c *Call) (*http.Response, error) {
		happen()
		return c.Forward()
	}
}

// Hold forwards the call once the gate is closed, unless the caller gives up first.
func Hold(gate <-chan struct{}) Effect {
	return func(c *Call) (*http.Response, error) {
		select {
		case <-gate:
			return c.Forward()
		case <-c.Context().Done():
			return nil, c.Context().Err()
		}
	}
}

// Postpone fails the call at once, and hands it over so that it can still arrive later.
func Postpone(calls chan<- *Call) Effect {
	return func(c *Call) (*http.Response, error) {
		calls <- c
		return nil, errCut
	}
}

func endedWatch(c *Call, err *apierrors.StatusError) *http.Response {
	return reply(c, http.StatusOK, lo.Must(json.Marshal(metav1.WatchEvent{Type: "ERROR", Object: runtime.RawExtension{Raw: status(err)}})))
}

func status(err *apierrors.StatusError) []byte {
	err.ErrStatus.APIVersion, err.ErrStatus.Kind = "v1", "Status"
	return lo.Must(json.Marshal(err.ErrStatus))
}

func reply(c *Call, code int, body []byte) *http.Response {
	return &http.Response{
		Request:    c.Request,
		StatusCode: code,
		Header:     http.Header{"Content-Type": {runtime.ContentTypeJSON}},
		Body:       io.NopCloser(bytes.NewReader(body)),
	}
}
