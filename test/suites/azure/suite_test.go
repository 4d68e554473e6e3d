//go:build compat

// Package azure_test checks the product beside the real Azure provider, on that provider's in-memory APIs. Each scene has
// a pool and an AKSNodeClass of its name in the one cluster, and all run side by side in real time.
package azure_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

var (
	ctx     = context.Background()
	env     *suite.Env
	history *suite.History
	claims  *suite.Lives

	pluginPath = sync.OnceValue(func() string { return lo.Must(tools.Product("kubectl-karpenter_budgets")) })
)

func TestAzure(t *testing.T) { suite.Run(t, "Azure") }

var _ = Describe("beside the Azure provider,", Ordered, ContinueOnFailure, func() {
	scenes := slices.Concat(releaseScenes, editScenes, refusalScenes, evictionScenes, badImageScenes)

	BeforeAll(func() {
		pluginPath()
		env = suite.Start(cluster.Options{
			RunKarpenter: true, Azure: true, Records: true, KarpenterEnv: []string{"FEATURE_GATES=NodeRepair=true"},
		})
		DeferCleanup(func() { GinkgoWriter.Print(env.KarpenterLog()) })
		claims = env.RecordLives()
		env.RunController(env.NewUser(fixtures.ControllerPermissions, []rbacv1.PolicyRule{{
			APIGroups: []string{"karpenter.azure.com"}, Resources: []string{"aksnodeclasses"}, Verbs: []string{"list", "watch"},
		}}), "--interval=1s")
		play(scenes)
	})

	for _, s := range scenes {
		It(s.story, func() {
			Eventually(s.acted, 8*time.Minute).Should(BeClosed())
			s.expect(s)
		})
	}

	It("a snapshot gives the same verdicts", func() {
		env.ExpectSameFromSnapshot(pluginPath(), "explain")
	})

	It("every node that went has one record with its true cause, and a refused VM has none", func() {
		for _, s := range scenes {
			s.expectRecords()
		}
	})

	It("Karpenter's events tell the same of the refused VMs, once the records are gone", func() {
		kubectl("delete", "crd", fixtures.RecordCRDName)
		told := plugin("", "history", "-o", "json").Text
		Expect(told).To(ContainSubstring(shortage.old[0]))
		for _, life := range claims.Of(shortage.name) {
			if !wasInitialized(life) {
				Expect(told).NotTo(ContainSubstring(life.Name))
			}
		}
	})
})
