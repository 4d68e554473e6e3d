package evaluate_test

import (
	"fmt"
	"slices"
	"time"
	"unique"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// conduct gives a pod the status that it has so long after its start.
type conduct func(pod *snapshot.Pod, start time.Time, age time.Duration)

func readyAfter(delay time.Duration) conduct {
	return func(pod *snapshot.Pod, start time.Time, age time.Duration) {
		if age >= delay {
			pod.Ready, pod.ReadyChangeTime = true, start.Add(delay)
		}
	}
}

var (
	healthy    = readyAfter(20 * time.Second)
	neverReady = readyAfter(1000 * time.Hour)
	crashLoop  = crashesFor(1000*time.Hour, 0, 0)
)

// crashesFor has each run crash that begins in that time, under the kubelet's back-off. With no probe, the pod is Ready
// for as long as such a run lasts. The first run after that time is Ready after the delay.
func crashesFor(length, readyFor, delay time.Duration) conduct {
	return func(pod *snapshot.Pod, start time.Time, age time.Duration) {
		var begin, lastCrash time.Duration
		for restarts := 0; ; restarts++ {
			if restarts > 0 {
				pod.Failure = &snapshot.PodFailure{
					Reason: lo.Ternary(restarts > 1, snapshot.ReasonCrashLoop, ""), Since: start.Add(readyFor),
					CrashTime: start.Add(lastCrash), RunningSince: start.Add(begin),
				}
			}
			end := begin + readyFor
			if begin >= length {
				readyAfter(begin+delay)(pod, start, age)
				return
			} else if age < end {
				readyAfter(begin)(pod, start, age)
				return
			}
			if lastCrash, begin = end, end+min(5*time.Minute, (10*time.Second)<<min(restarts, 8)/2); age >= begin {
				continue
			}
			if pod.Failure != nil {
				pod.Failure.CrashTime, pod.Failure.RunningSince = start.Add(end), time.Time{}
			}
			if readyFor > 0 {
				pod.ReadyChangeTime, pod.HasLostReadiness = start.Add(end), true
			}
			return
		}
	}
}

func cannotPull(pod *snapshot.Pod, start time.Time, _ time.Duration) {
	pod.Failure = &snapshot.PodFailure{Reason: "ImagePullBackOff", Since: start}
}

// losesReadiness is Ready but between the two times.
func losesReadiness(from, to time.Time) conduct {
	return func(pod *snapshot.Pod, start time.Time, age time.Duration) {
		switch now := start.Add(age); {
		case now.Before(from):
			pod.Ready = true
		case now.Before(to):
			pod.ReadyChangeTime, pod.HasLostReadiness = from, true
		default:
			pod.Ready, pod.ReadyChangeTime = true, to
		}
	}
}

// livePod changes with the time.
type livePod struct {
	name, claim string
	workload    snapshot.Workload
	start       time.Time
	conduct     conduct
}

func (p *livePod) at(now time.Time) *snapshot.Pod {
	pod := &snapshot.Pod{
		Name: p.name, Workload: unique.Make(p.workload), Since: p.start, ReadyChangeTime: p.start, Drainable: true,
	}
	if p.claim != "" {
		pod.Node = "node-" + p.claim
		p.conduct(pod, p.start, now.Sub(p.start))
		pod.NotReady = !pod.Ready
	}
	return pod
}

// start runs a pod of the Deployment's first revision. With no NodeClaim, it is pending.
func (s *scene) start(deployment, claim string, how conduct) *livePod {
	s.made++
	pod := &livePod{name: fmt.Sprint(deployment, "-", s.made), claim: claim, start: s.now, conduct: how}
	pod.workload = snapshot.Workload{Namespace: "shop", Kind: "Deployment", Name: deployment, Revision: "1"}
	s.livePods = append(s.livePods, pod)
	return pod
}

func (s *scene) stop(pod *livePod) { s.livePods = lo.Without(s.livePods, pod) }

// move makes the pod again on another node.
func (s *scene) move(pod *livePod, claim string, how conduct) {
	pod.claim, pod.start, pod.conduct = claim, s.now, how
}

// replaceWith replaces a node, and returns the new one, on which its pods do as they are told.
func (s *scene) replaceWith(old string, how conduct) (claim string) {
	s.pick(old)
	s.run(interval)
	claim = s.addNode()
	for _, pod := range s.livePods {
		if pod.claim == old {
			s.recordMove(pod)
			s.move(pod, claim, how)
		}
	}
	if s.recorded.Moves != nil {
		s.recorded.Nodes = append(s.recorded.Nodes, s.now)
	}
	s.remove(old)
	s.pass()
	return claim
}

func (s *scene) recordMove(pod *livePod) {
	if seen := pod.at(s.now); s.recorded.Moves != nil && seen.IsSteady(s.now) {
		s.recorded.Moves[snapshot.Move{Workload: seen.WorkloadKey(), Revision: pod.workload.Revision}] = s.now
	}
}

func (s *scene) addLivePods(to *snapshot.Workloads) {
	to.Pods, to.Replicas = lo.Assign(to.Pods), map[snapshot.WorkloadKey][]*snapshot.Pod{}
	for _, live := range s.livePods {
		pod := live.at(s.now)
		if pod.Node != "" {
			to.Pods[pod.Node] = append(slices.Clip(to.Pods[pod.Node]), pod)
		}
		to.Replicas[pod.WorkloadKey()] = append(to.Replicas[pod.WorkloadKey()], pod)
	}
	if s.neighbor != nil {
		to.Nodes = lo.KeyBy(s.neighbor.Members, snapshot.Member.NodeName)
	}
}

// keepGathered leaves the replicas that the controller would gather: those of the members' pods, and the followed ones.
func (s *scene) keepGathered(read *snapshot.Workloads, followed []snapshot.WorkloadKey) {
	for _, member := range s.Members {
		for _, pod := range read.Pods[member.NodeName()] {
			followed = append(followed, pod.WorkloadKey())
		}
	}
	read.Replicas = lo.PickByKeys(read.Replicas, followed)
}
