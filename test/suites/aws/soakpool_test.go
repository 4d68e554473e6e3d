package aws_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/kubelet"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
)

// soakPool goes through rollouts that the seed draws, all of which a cluster heals by itself.
type soakPool struct {
	*scene
	*rand.Rand
	cloud    fixtures.Cloud
	revision int
	// startTime is how long after a move its slowest pod counts as Ready.
	startTime time.Duration

	edits []soakEdit
	// rollouts are the times from the first edit of each until after its end, and drawn what has happened in them.
	rollouts [][2]time.Time
	drawn    []string
}

// soakEdit outdates the NodeClaims that there were. It has the new generation of the pool or of the NodeClass.
type soakEdit struct {
	pool, nodeClass int64
	old             []string
}

func (e soakEdit) isCoveredBy(v suite.Version) bool {
	return v.Generation >= e.pool && v.Rollout().NodeClassGeneration >= e.nodeClass
}

func newSoakPool(n int) *soakPool {
	p := &soakPool{Rand: rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), uint64(n))), cloud: fixtures.Cloud{Published: 1}}
	p.scene = &scene{
		name: fmt.Sprint("soak-", n), nodes: int32(1 + p.IntN(3)),
		spec:      fmt.Sprintf("{disruption: {budgets: [{nodes: %q}]}}", []string{"1", "2", "10%", "50%", "100%"}[p.IntN(5)]),
		classSpec: fmt.Sprintf("{amiSelectorTerms: [{tags: {family: soak-%d}}]}", n),
		prepare: func(s *scene) {
			env.SetCloud(s.name, p.cloud)
			p.drawPods()
		},
		act: func(*scene) {
			time.Sleep(between(p.Rand, time.Second, 45*time.Second))
			for range soakRounds {
				p.roll()
			}
		},
	}
	// A refusal hides its offering from every pool, so only these are refused, and their first choice is none of the others'.
	if p.IntN(10) == 0 {
		p.instanceTypes = "t3.large, m7i-flex.large"
	}
	return p
}

func (p *soakPool) draws(what string, oneIn int) bool {
	isDrawn := p.IntN(oneIn) == 0
	if isDrawn {
		p.drawn = append(p.drawn, what)
	}
	return isDrawn
}

// drawPods may add a workload that starts badly on every image. None is a reason to stop a rollout.
func (p *soakPool) drawPods() {
	switch replicas := int32(1 + p.IntN(2)); {
	case p.draws("broken workloads", 6):
		p.addSmallWorkload(replicas, kubelet.Start{CrashFor: kubelet.Forever, CannotPull: p.IntN(3) == 0})
	case p.instanceTypes != "":
		// A refusal makes these pools the last to finish as it is.
	case p.draws("slow workloads", 4):
		p.startTime = between(p.Rand, 5*time.Second, time.Minute)
		p.addSmallWorkload(replicas, kubelet.Start{ReadyAfter: p.startTime})
	case p.draws("flaky workloads", 3):
		// Such a pod restarts up to twice, in 16 seconds, and then has to stay up for a minute.
		p.startTime = 76 * time.Second
		crashFor := between(p.Rand, time.Second, 15*time.Second)
		p.addSmallWorkload(replicas, kubelet.Start{CrashFor: crashFor, NoProbe: p.IntN(2) == 0})
	}
}

func (p *soakPool) roll() {
	p.old = claimNames(p.name)
	p.cloud.BootTime, p.cloud.ShutdownTime = between(p.Rand, 0, 30*time.Second), between(p.Rand, 0, 40*time.Second)
	if p.instanceTypes != "" && p.draws("refusals", 2) {
		p.cloud.Refusals++
	}
	env.SetCloud(p.name, p.cloud)
	release, heldFor := p.hold(), between(p.Rand, 20*time.Second, 150*time.Second-p.startTime)
	started := time.Now()
	p.edit()
	released := inBackground(func() { release(heldFor) })

	if p.draws("second edits", 5) {
		// This is drawn even if it is not used, so that Karpenter's pace changes no later draw.
		kind := p.IntN(4)
		p.awaitReplacement()
		// Only while an old node has yet to go is it the same rollout.
		if slices.ContainsFunc(env.NodeClaims(p.name), func(c karpv1.NodeClaim) bool { return slices.Contains(p.old, c.Name) && c.DeletionTimestamp == nil }) {
			p.editSpec(kind)
		}
	} else if p.draws("interruptions", 5) {
		env.Interrupt(p.awaitReplacement())
	}
	<-released
	Eventually(func() bool {
		last := lo.LastOrEmpty(history.Of(p.name))
		isLeft := func(life suite.Life) bool {
			return life.Gone.IsZero() && (slices.Contains(p.old, life.Name) || !life.Marked.IsZero())
		}
		return isTrueOfItsGeneration(last, 0) && lo.LastOrEmpty(p.edits).isCoveredBy(last) &&
			last.RolledOut().LastTransitionTime.After(started) && !slices.ContainsFunc(claims.Of(p.name), isLeft)
	}, 12*time.Minute, time.Second).Should(BeTrue(), p.describe)
	time.Sleep(reaction)
	p.rollouts = append(p.rollouts, [2]time.Time{started, time.Now()})
}

// hold may put something in the way, which the returned function takes away after a time.
func (p *soakPool) hold() (release func(after time.Duration)) {
	switch {
	case p.draws("Jobs", 6):
		p.addPod(corev1.RestartPolicyNever, "true")
		return func(after time.Duration) {
			time.Sleep(after)
			kubectl("delete", "pod", p.name)
		}
	case p.draws("operators' PodDisruptionBudgets", 6):
		p.setPDB(0, true)
		return func(after time.Duration) {
			time.Sleep(after)
			p.setPDB(1, true)
		}
	default:
		return func(time.Duration) {}
	}
}

func (p *soakPool) edit() {
	if !p.draws("published images", 4) {
		p.editSpec(p.IntN(4))
		return
	}
	p.cloud.Published++
	env.SetCloud(p.name, p.cloud)
}

func (p *soakPool) editSpec(kind int) {
	p.revision++
	edit := soakEdit{old: claimNames(p.name)}
	if kind == 0 {
		edit.pool, p.drawn = env.Drift(p.name), append(p.drawn, "edits of pools")
	} else {
		patch := []string{`{userData: "echo %d"}`, `{tags: {revision: "%d"}}`, `{blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {volumeSize: 2%dGi}}]}`}[kind-1]
		edit.nodeClass, p.drawn = env.EditEC2NodeClass(p.name, fmt.Sprintf(patch, p.revision)), append(p.drawn, "edits of NodeClasses")
	}
	p.edits = append(p.edits, edit)
}
