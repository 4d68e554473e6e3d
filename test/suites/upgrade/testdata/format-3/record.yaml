# As the controller of 2361bee stored it, for the node that has gone.
apiVersion: disruption-status.disruptionstatus.github.io/v1
capacityType: on-demand
cause: Drifted
detail: NodePoolDrifted
endTime: "2026-12-31T12:29:44Z"
instanceType: c-2x-amd64-linux
kind: DisruptionRecord
launchTime: "2026-12-31T12:29:32Z"
lifetime: 7s
metadata:
  creationTimestamp: "2026-12-31T12:29:44Z"
  generation: 1
  labels:
    karpenter.sh/nodepool: format-3
  name: format-3-0-8458e034
  resourceVersion: "355"
  uid: 09dc79b6-4896-4db4-9417-4fc02d8d18f8
nodeClaim: format-3-0
nodeName: format-3-0
nodePool: format-3
startTime: "2026-12-31T12:29:39Z"
workloads:
- forced: false
  kind: StatefulSet
  name: queue
  namespace: default
  pods: 1
