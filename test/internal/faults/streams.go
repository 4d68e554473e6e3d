package faults

import (
	"context"
	"io"
	"sync"
	"sync/atomic"
)

// streams are the open watches of one resource.
type streams struct {
	mu  sync.Mutex
	lag *Lag
	// cut is closed, and replaced, to end them.
	cut chan struct{}
}

// Lag holds back what the watches of a resource deliver.
type Lag struct {
	ended      chan struct{}
	held       atomic.Int32
	holdsLists atomic.Bool
}

// Lag makes the controller's cache of a resource stand still, though its watches stay open.
func (l *Link) Lag(resource string) *Lag {
	s := l.streamsOf(resource)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lag = &Lag{ended: make(chan struct{})}
	return s.lag
}

// Held is how many watches have had something held back.
func (l *Lag) Held() int { return int(l.held.Load()) }

// HoldLists makes paged lists wait too, on which the controller falls back when a streaming list is silent.
func (l *Lag) HoldLists() { l.holdsLists.Store(true) }

// End delivers what was held back.
func (l *Lag) End() { close(l.ended) }

// Cut ends the open watches of a resource. What they still hold back is lost.
func (l *Link) Cut(resource string) {
	s := l.streamsOf(resource)
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.cut)
	s.cut = make(chan struct{})
}

func (l *Link) streamsOf(resource string) *streams {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.streams[resource] == nil {
		l.streams[resource] = &streams{cut: make(chan struct{})}
	}
	return l.streams[resource]
}

func (s *streams) currentLag() *Lag {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lag
}

func (s *streams) holdList(ctx context.Context) {
	if lag := s.currentLag(); lag != nil && lag.holdsLists.Load() {
		select {
		case <-lag.ended:
		case <-ctx.Done():
		}
	}
}

func (s *streams) tap(ctx context.Context, body io.ReadCloser) io.ReadCloser {
	s.mu.Lock()
	defer s.mu.Unlock()
	tapped := &stream{ReadCloser: body, of: s, cut: s.cut, abandoned: ctx.Done()}
	go func() {
		select {
		case <-tapped.cut:
			_ = body.Close()
		case <-tapped.abandoned:
		}
	}()
	return tapped
}

type stream struct {
	io.ReadCloser
	of             *streams
	cut, abandoned <-chan struct{}
}

func (s *stream) Read(p []byte) (int, error) {
	n, err := s.ReadCloser.Read(p)
	if lag := s.of.currentLag(); lag != nil && n > 0 && !isClosed(lag.ended) {
		lag.held.Add(1)
		select {
		case <-lag.ended:
		case <-s.cut:
		case <-s.abandoned:
		}
	}
	if isClosed(s.cut) || isClosed(s.abandoned) {
		return 0, io.EOF
	}
	return n, err
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
