package nodepool

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const testInterval = 10 * time.Second

var conflict = apierrors.NewConflict(schema.GroupResource{}, "web", errors.New("changed"))

// writeLog records the tries to write one pool, each of which meets the outcome.
type writeLog struct {
	*writers
	mu      sync.Mutex
	outcome func() error
	tries   int
	logged  []string
}

func (l *writeLog) set(outcome func() error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.outcome = outcome
}

// passes finds the pool due at each regular pass for so long, and returns the number of tries in that time.
func (l *writeLog) passes(duration time.Duration, wanted verdicts) int {
	for range duration / testInterval {
		l.enqueue("web", wanted)
		time.Sleep(testInterval)
	}
	synctest.Wait()
	l.mu.Lock()
	defer l.mu.Unlock()
	defer func() { l.tries = 0 }()
	return l.tries
}

func writing(t *testing.T, err error, test func(Gomega, *writeLog)) {
	synctest.Test(t, func(t *testing.T) {
		l := &writeLog{outcome: func() error { return err }}
		l.writers = newWriters(testInterval, func(context.Context, string, bool) error {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.tries++
			return l.outcome()
		})
		ctx := logr.NewContext(t.Context(), funcr.New(func(_, line string) { l.logged = append(l.logged, line) }, funcr.Options{}))
		go l.run(ctx, ctx)
		test(NewWithT(t), l)
	})
}

func TestFailingWriteIsLoggedOnceAndTriedAtEachPass(t *testing.T) {
	writing(t, errors.New("etcd is down"), func(g Gomega, l *writeLog) {
		g.Expect(l.passes(testInterval, verdicts{})).To(Equal(7), "after 0, 0.1, 0.3, 0.7, 1.5, 3.1 and 6.3 s")
		g.Expect(l.passes(time.Hour, verdicts{})).To(BeNumerically("~", 370, 10))
		g.Expect(l.anyFailing()).To(BeTrue())
		g.Expect(l.logged).To(HaveExactElements(ContainSubstring("etcd is down")))

		l.set(func() error { return nil })
		l.passes(testInterval, verdicts{})
		g.Expect(l.anyFailing()).To(BeFalse())
	})
}

func TestPassingFailuresAreRoutine(t *testing.T) {
	forbidden := apierrors.NewForbidden(schema.GroupResource{}, "web", errors.New("no"))
	for _, err := range []error{conflict, forbidden, &alteredError{error: ErrFieldAltered}} {
		writing(t, err, func(g Gomega, l *writeLog) {
			l.enqueue("web", verdicts{})
			time.Sleep(5 * time.Second)
			synctest.Wait()
			g.Expect(l.anyFailing()).To(BeFalse())
			g.Expect(l.logged).To(BeEmpty())

			l.passes(2*testInterval, verdicts{})
			g.Expect(l.anyFailing()).To(BeTrue())
			g.Expect(l.logged).To(HaveLen(1))
		})
	}
}

func TestAlteredWriteBacksOffUntilThereIsNews(t *testing.T) {
	writing(t, &alteredError{error: ErrConditionAltered}, func(g Gomega, l *writeLog) {
		g.Expect(l.passes(6*time.Minute, verdicts{})).To(Equal(5), "after 0, 20, 60, 140 and 300 s")
		g.Expect(l.passes(time.Hour, verdicts{})).To(Equal(12))
		g.Expect(l.logged).To(HaveExactElements(ContainSubstring("mutating webhook")))

		g.Expect(l.passes(testInterval, verdicts{rollout: "1/2 Progressing"})).To(Equal(1))
		l.retryAltered()
		g.Expect(l.passes(0, verdicts{})).To(Equal(1))
	})
}

func TestPanicInWriteIsFailure(t *testing.T) {
	writing(t, nil, func(g Gomega, l *writeLog) {
		l.set(func() error { panic("a bug") })
		g.Expect(l.passes(testInterval, verdicts{})).To(Equal(7))
		g.Expect(l.anyFailing()).To(BeTrue())
	})
}
