package plan_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"

	"github.com/samber/lo"
)

// In these templates, «a¦b» is a choice. Many of the choices spell the same value.
const (
	poolTemplate = `apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: NAME}
spec:
  «¦weight: 10¦weight: 0xA¦weight: 012¦weight: 1_0¦weight: 10.0¦weight: 20¦weight: ~»
  «¦limits: {cpu: 3000}¦limits: {cpu: 3_000}¦limits: {cpu: 0xBB8, memory: 1Gi}¦limits: {cpu: 3e3}¦limits: {cpu: 9}»
  disruption:
    consolidateAfter: «0s¦"0s"¦Never¦!!str 1h»
    «¦consolidationPolicy: WhenEmptyOrUnderutilized¦consolidationPolicy: WhenEmpty¦consolidationPolicy:»
    «¦budgets: [{nodes: 10%}]¦budgets: [{}]¦budgets: [{nodes: '1'}, {nodes: "0", schedule: "@daily", duration: 1h}]»
  template:
    metadata:
      labels:
        team: &team «web¦"web"¦api¦"yes"¦2026-03-02¦"2026-03-02"»
        «¦owner: *team¦on: a¦"true": a¦1.10: a¦<<: {team: merged, tier: a}¦team: twice¦gone: null»
      «¦annotations: {note: "${HOSTNAME}"}¦annotations: {note: '{{ x }}'}¦annotations: {note: $(NAME)}¦annotations: {}»
    spec:
      «¦expireAfter: 720h¦expireAfter: 43200m¦expireAfter: Never¦expireAfter: null»
      «¦terminationGracePeriod: 1h¦taints: []¦taints: [{key: a, effect: NoSchedule}]¦taints: [{effect: NoSchedule, key: a, value: ~}]»
      nodeClassRef: {group: GROUP, kind: KIND, name: NAME}
      requirements:
      - {key: kubernetes.io/arch, operator: In, values: «[amd64]¦["amd64"]¦[amd64, arm64]»«¦, minValues: 1¦, minValues: 0b1»}
      «¦- {key: example.com/rack, operator: Exists}»
`
	ec2Template = `apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: NAME}
spec:
  role: «node¦'node'¦node-${cluster}»
  amiSelectorTerms: [{alias: «al2023@v20260101¦al2023@latest»}]
  subnetSelectorTerms: &terms [{tags: {cluster: «demo¦"no"»}}]
  securityGroupSelectorTerms: «*terms¦[{tags: {cluster: demo}}]»
  «¦detailedMonitoring: off¦detailedMonitoring: false¦detailedMonitoring: Y»
  «¦metadataOptions: {}¦metadataOptions: {httpTokens: required}¦metadataOptions: {httpPutResponseHopLimit: +2}»
  blockDeviceMappings:
  - deviceName: /dev/xvda
    ebs: {volumeSize: 50Gi, encrypted: «true¦yes¦on¦True¦no», iops: «3000¦0xBB8¦3_000¦05670¦4000»}
  userData: «|¦>¦|-¦|+»
    echo «${HOSTNAME}¦$HOME¦{{ ds.meta_data }}» ` + secret + `
`
	oddTemplate = `apiVersion: test.invalid/v1
kind: OddNodeClass
metadata: {name: NAME}
spec:
  image: «a¦b»
  «¦nested: {}¦nested: {depth: 1}¦nested: {depth: 2}¦nested: null»
  «¦text: ""¦text: a»
  «¦flag: n¦flag: y»
  «¦list: []¦list: [{}]¦list: [{size: 1}]»
  «¦port: 80¦port: "80"¦port: 0x50»
  «¦ratio: 0.5¦ratio: .5¦ratio: 5e-1¦ratio: 1.0¦ratio: 1»
  «¦free: {a: [yes, 1_0]}¦free: {a: [true, 10]}¦free: {b: c}»
  «¦embedded: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}»
`
)

const secret = "hunter2-planted"

// oddCRD has what could get lost when a schema is published: empty defaults, and what the server adds to it.
const oddCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: oddnodeclasses.test.invalid}
spec:
  group: test.invalid
  scope: Cluster
  names: {kind: OddNodeClass, plural: oddnodeclasses}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            required: [image]
            properties:
              image: {type: string}
              nested: {type: object, default: {}, properties: {depth: {type: integer, default: 1}}}
              text: {type: string, default: ""}
              flag: {type: boolean, default: false}
              list: {type: array, default: [], items: {type: object, properties: {size: {type: integer, default: 1}}}}
              set: {type: array, x-kubernetes-list-type: set, items: {type: string}}
              port: {x-kubernetes-int-or-string: true}
              ratio: {type: number}
              free: {type: object, x-kubernetes-preserve-unknown-fields: true}
              embedded: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
`

var choice = regexp.MustCompile(`«.*?»`)

// pair gives a pool and its NodeClass, both of that name. pick chooses one of so many.
func pair(name string, isOdd bool, pick func(int) int) (pool, class string) {
	fill := func(template string) string {
		chosen := choice.ReplaceAllStringFunc(template, func(all string) string {
			options := strings.Split(strings.Trim(all, "«»"), "¦")
			return options[pick(len(options))]
		})
		return strings.NewReplacer("name: NAME", "name: "+name,
			"GROUP", lo.Ternary(isOdd, "test.invalid", "karpenter.k8s.aws"),
			"KIND", lo.Ternary(isOdd, "OddNodeClass", "EC2NodeClass")).Replace(chosen)
	}
	return fill(poolTemplate), fill(lo.Ternary(isOdd, oddTemplate, ec2Template))
}

// version gives the documents of so many pairs. Any version but 0 makes a third of that one's choices anew.
func version(prefix string, pairs int, seed, number uint64) []string {
	first, anew := rand.New(rand.NewPCG(seed, 0)), rand.New(rand.NewPCG(seed, number))
	return lo.FlatMap(lo.Range(pairs), func(n, _ int) []string {
		pool, class := pair(fmt.Sprint(prefix, "-", n), n%3 == 0, func(options int) int {
			if chosen := first.IntN(options); number == 0 || anew.IntN(3) > 0 {
				return chosen
			}
			return anew.IntN(options)
		})
		return []string{pool, class}
	})
}

func plain(documents []string) string { return strings.Join(documents, "---\n") }

// forms are the ways in which documents make a file.
var forms = []func([]string) string{
	plain,
	func(documents []string) string { return strings.TrimSuffix(plain(documents), "\n") },
	func(documents []string) string {
		return "\ufeff" + strings.ReplaceAll("# Saved on Windows\n---\n"+strings.Join(documents, "--- # next\n---\n"), "\n", "\r\n")
	},
	func(documents []string) string {
		items := lo.Map(documents, func(document string, _ int) string {
			return "- " + strings.ReplaceAll(strings.TrimSuffix(document, "\n"), "\n", "\n  ") + "\n"
		})
		return "apiVersion: v1\nkind: List\nitems:\n" + strings.Join(items, "")
	},
}
