package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
)

var _ = Describe("a stored condition", func() {
	const (
		list      = `{}`
		rolledOut = `{'k:{"type":"RolledOut"}': {.: {}, 'f:reason': {}, 'f:status': {}}}`
		butReason = `{'k:{"type":"RolledOut"}': {.: {}, 'f:type': {}}}`
		blocked   = `{'k:{"type":"DisruptionBlocked"}': {.: {}, 'f:reason': {}}}`
	)
	managed := func(manager, conditions string) string {
		return fmt.Sprintf(`{manager: %s, fieldsV1: {'f:status': {'f:conditions': %s}}}`, manager, conditions)
	}

	DescribeTable("is", func(reason, managers string, isOurs bool) {
		status := trimPool(overlaid[nodePoolObject](fmt.Sprintf(`{metadata: {managedFields: [%s]},
			status: {conditions: [{type: Ready, reason: Ready}, {type: RolledOut, reason: %s}]}}`, managers, reason), "")).Status
		Expect(status.Condition("RolledOut") != nil).To(Equal(isOurs))
		Expect(status.Foreign).To(Equal(lo.Ternary(isOurs, nil, []string{"RolledOut"})))
		Expect(status.Condition("Ready")).NotTo(BeNil())
		Expect(status.RawConditions).To(HaveExactElements(ContainSubstring("Ready"), ContainSubstring(reason)))
	},
		Entry("ours as we wrote it", "Stalled", managed("disruption-status", rolledOut), true),
		Entry("ours without managed fields", "Stalled", "", true),
		Entry("ours after Karpenter has written the list back", "Stalled", managed("karpenter", list), true),
		Entry("ours after a restore from a backup", "Complete", managed("velero", rolledOut), true),
		Entry("ours with the reason of a later release", "Paused", managed("disruption-status", rolledOut), true),
		Entry("another's with its own reason", "Done", managed("karpenter", rolledOut), false),
		Entry("another's without managed fields", "Done", "", false),
		Entry("another's once it has overwritten ours", "Done", managed("disruption-status", butReason), false),
		Entry("another's beside our other one", "Done", managed("disruption-status", blocked), false),
		Entry("another's after we have written the list back", "Done", managed("disruption-status", list), false),
	)

	It("is ours with every reason that the API names", func() {
		constant := regexp.MustCompile(`(?:\w +(?:Rollout)?State|ConditionReason\w+) += "(\w+)"`)
		var named []string
		for _, file := range lo.Must(filepath.Glob("../../apis/v1/*.go")) {
			for _, match := range constant.FindAllStringSubmatch(string(lo.Must(os.ReadFile(file))), -1) {
				named = append(named, match[1])
			}
		}
		Expect(named).To(ContainElements("ZeroBudget", "Stalled", "AwaitingPods"))
		Expect(ourReasons).To(ContainElements(named))
	})
})
