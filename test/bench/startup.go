package main

import (
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
)

func (b *bench) startupWithNoPods() { b.startupWithoutPods = b.medianStartup() }

func (b *bench) startupWithPods() {
	with, without := b.medianStartup(), b.startupWithoutPods
	b.judge("from the start to the first `DisruptionBlocked`", "1.5 times that with no pods",
		ratio(with, without) <= 1.5, "%s, %.2f times %s", with, ratio(with, without), without)
}

// medianStartup takes the status off one pool, and times how long a new controller takes to write it again.
func (b *bench) medianStartup() time.Duration {
	pool := poolName(0)
	strip := client.RawPatch(types.MergePatchType, []byte(`{"status": {"conditions": null, "disruption": null}}`))
	// In its first start ever, the controller would also extend the CRD and write every pool.
	if !b.Pool(pool).IsCurrent() || !b.Pool(poolName(b.loaded.pools-1)).IsCurrent() {
		b.startController().Stop()
	}
	times := lo.Times(3, func(int) time.Duration {
		Expect(b.Client.Status().Patch(ctx, untypedPool(pool), strip)).To(Succeed())
		r := b.launch(b.newUser())
		defer r.Stop()
		Eventually(func() bool {
			r.mustRun()
			return b.Pool(pool).IsCurrent()
		}).Should(BeTrue())
		var writes []cluster.Request
		Eventually(func() []cluster.Request {
			writes = lo.GroupBy(b.statusWritesSince(r, r.started), nameOf)[pool]
			return writes
		}).ShouldNot(BeEmpty())
		return short(writes[0].Finished.Sub(r.started))
	})
	b.progress("three starts took %v", times)
	return median(times)
}
