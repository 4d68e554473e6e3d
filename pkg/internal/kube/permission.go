package kube

import (
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// ForbiddenGrace is how long a 403 must last to be believed. An API server that has just started
// forbids everything until it has loaded its RBAC rules.
const ForbiddenGrace = 15 * time.Second

// Permission tells a missing RBAC permission from a passing 403, for one kind of request. A 403 is
// believed once it has lasted, or at once if it is the very first answer, since nothing then suggests a restart.
type Permission struct {
	// Required makes even the first answer wait, for a permission that the controller is known to need.
	Required bool

	mu             sync.Mutex
	answered       bool
	forbiddenSince time.Time
}

// IsDenied records the outcome of a request, and reports whether the permission is missing.
func (p *Permission) IsDenied(err error) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case !apierrors.IsForbidden(err):
		p.forbiddenSince = time.Time{}
	case !p.answered && !p.Required:
		p.forbiddenSince = time.Now().Add(-ForbiddenGrace)
	case p.forbiddenSince.IsZero():
		p.forbiddenSince = time.Now()
	}
	p.answered = true
	return !p.forbiddenSince.IsZero() && time.Since(p.forbiddenSince) >= ForbiddenGrace
}
