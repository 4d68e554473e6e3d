package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

const (
	snapshotTimes               = 2
	snapshotFileParts           = 10
	replayMemory      mebibytes = 300
)

// snapshotOfStall is judged against blockers, which reads nearly the same.
func (b *bench) snapshotOfStall(blockers cost) {
	path := filepath.Join(b.Dir, "snapshot.json")
	// The shell gives way to the plugin, and only keeps the warning out of the file.
	taken := b.runToEnd(b.Command("sh", "-c", `exec "$0" snapshot >"$1"`, program("kubectl-karpenter_budgets"), path))
	times, memory := ratio(taken.time, blockers.time), ratio(taken.peak, blockers.peak)
	b.judge("`snapshot` with every node held", "twice the time and memory of `blockers`",
		times <= snapshotTimes && memory <= snapshotTimes,
		"%s and %s, which are %.1f and %.1f times those", taken.time, taken.peak, times, memory)

	file := lo.Must(os.ReadFile(path))
	pods := bytes.Count(file, []byte("\n"+`{"kind":"Pod",`))
	Expect(pods).To(BeNumerically(">", b.loaded.nodes*appsPerPool/2), "pods in the snapshot")
	judgeShare(b.report, "size of that snapshot", snapshotFileParts, sizeOf(len(file)),
		"kubectl's JSON", b.sizeOfDump(pods))

	replayed := b.runPlugin("status", "--snapshot", path)
	Expect(replayed.output()).To(ContainSubstring(string(v1.HoldPodDisruptionBudget)))
	b.judge("`status --snapshot` on that file", fmt.Sprint("under ", replayMemory), replayed.peak < replayMemory,
		"%s, in %s", replayed.peak, replayed.time)
}

// sizeOfDump takes the size of a pod from one namespace. All are copies, and kubectl cannot hold them at once.
func (b *bench) sizeOfDump(pods int) mebibytes {
	sample := lo.Must(b.Kubectl("get", "pods", "-n", namespaceOf(0), "-o", "json"))
	perPod := len(sample) / bytes.Count([]byte(sample), []byte(`"kind": "Pod"`))
	kinds := "nodepools,ec2nodeclasses,nodeclaims,nodes,pdb,events," + v1.RecordResource
	return sizeOf(pods*perPod + len(lo.Must(b.Kubectl("get", kinds, "-A", "-o", "json"))))
}

func sizeOf(length int) mebibytes { return mebibytes(length) / (1 << 20) }
