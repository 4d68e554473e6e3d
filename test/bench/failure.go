package main

import (
	"errors"
	"fmt"
	"runtime/debug"
	"sync"

	"github.com/samber/lo"
)

// failure is what a failed assertion panics with. It means that a measurement could not be made.
type failure string

// attempt turns a panic into an error.
func attempt(work func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = errors.New(string(cause))
		default:
			err = fmt.Errorf("%v\n%s", cause, debug.Stack())
		}
	}()
	work()
	return nil
}

// together runs all at once, and fails in the caller's goroutine when they have ended.
func together(works ...func()) {
	errs := make([]error, len(works))
	var group sync.WaitGroup
	for i, work := range works {
		group.Go(func() { errs[i] = attempt(work) })
	}
	group.Wait()
	if err := errors.Join(errs...); err != nil {
		panic(failure(err.Error()))
	}
}

// inParallel shares the numbers of a half-open range among a few goroutines.
func inParallel(from, to int, do func(i int)) {
	const workers = 4
	together(lo.Times(workers, func(worker int) func() {
		return func() {
			for i := from + worker; i < to; i += workers {
				do(i)
			}
		}
	})...)
}
