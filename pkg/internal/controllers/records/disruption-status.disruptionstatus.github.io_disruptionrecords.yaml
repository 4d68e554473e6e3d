---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: disruptionrecords.disruption-status.disruptionstatus.github.io
spec:
  group: disruption-status.disruptionstatus.github.io
  names:
    kind: DisruptionRecord
    listKind: DisruptionRecordList
    plural: disruptionrecords
    singular: disruptionrecord
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .nodePool
      name: NodePool
      type: string
    - jsonPath: .nodeName
      name: Node
      type: string
    - jsonPath: .cause
      name: Cause
      type: string
    - jsonPath: .lifetime
      name: Lifetime
      type: string
    - jsonPath: .startTime
      name: Age
      type: date
    - jsonPath: .detail
      name: Detail
      priority: 1
      type: string
    - jsonPath: .instanceType
      name: Type
      priority: 1
      type: string
    - jsonPath: .zone
      name: Zone
      priority: 1
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: DisruptionRecord tells what happened to a NodeClaim that had
          an instance and went.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          capacityType:
            description: Whether it was on-demand, spot or reserved.
            type: string
          cause:
            description: |-
              Why it went: the reason that Karpenter picked it for (such as Drifted), Expired, Interrupted, Unhealthy for
              node repair, InstanceLost, FailedToStart, or Deleted if nothing showed another cause.
            type: string
          change:
            description: For a node that went as Drifted, the entry of the NodePool's
              rollout.changes that outdated it.
            properties:
              after:
                description: The new value, likewise.
                type: string
              before:
                description: |-
                  The old value, cut short. Absent if it was not set or is not known, for annotations, and for all of a
                  NodeClass but images and versions.
                type: string
              field:
                description: |-
                  The path of the field, or image or kubernetesVersion. It is spec or spec.template if the field is not known,
                  and hash if the provider's hash of the NodeClass has changed and no edit is known.
                type: string
              manager:
                description: The field manager that changed it. Absent if that is
                  not known, or the cloud has found an image by itself.
                type: string
              object:
                description: The kind and the name, such as EC2NodeClass/web.
                type: string
              time:
                description: When it changed.
                format: date-time
                type: string
            type: object
          detail:
            description: The reason of the drift, or the cloud's word for the interruption.
            type: string
          drainedTime:
            description: When it was drained, and stopped using up budget.
            format: date-time
            type: string
          endTime:
            description: When it was gone. Absent while it goes, and if that was not
              seen.
            format: date-time
            type: string
          goneByTime:
            description: When it was found gone, if its end was not seen.
            format: date-time
            type: string
          heldBy:
            description: What held the node, as far as the NodePool listed that.
            items:
              description: Something that kept the node from going.
              properties:
                kind:
                  description: As in the NodePool's holds.
                  type: string
                lastTime:
                  description: Until when the seconds are counted.
                  format: date-time
                  type: string
                object:
                  description: The first of its objects.
                  type: string
                seconds:
                  description: For how long in all, as far as that was seen.
                  format: int64
                  type: integer
              type: object
            type: array
            x-kubernetes-list-type: atomic
          imageID:
            description: The image that it was launched from.
            type: string
          instanceType:
            description: The type of the instance.
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          launchTime:
            description: When the NodeClaim was created.
            format: date-time
            type: string
          lifetime:
            description: From launchTime to startTime, for display.
            type: string
          metadata:
            type: object
          nodeClaim:
            description: The name of the NodeClaim.
            type: string
          nodeName:
            description: The name of the Node. Absent if it never registered.
            type: string
          nodePool:
            description: The NodePool of the node. It is the label karpenter.sh/nodepool
              too.
            type: string
          startTime:
            description: When it was picked or deleted.
            format: date-time
            type: string
          unwatched:
            description: |-
              Whether its pods went unwatched for a while, as in a restart of the controller. An outage can then be missing, and
              its times are worked out afterwards.
            type: boolean
          used:
            description: For a node that went as Empty, whether it ever had a pod
              that was not a DaemonSet's.
            type: boolean
          workloads:
            description: Up to 50 workloads that had pods on the node, without DaemonSets.
            items:
              description: The pods of one owner on the node.
              properties:
                forced:
                  description: Whether one was deleted without an eviction, since
                    the terminationGracePeriod left it no more time.
                  type: boolean
                kind:
                  description: The kind of their owner, or Pod for one that has none.
                  type: string
                movedTime:
                  description: When the last of the others was evicted, deleted or
                    stopped. Absent if that was not seen.
                  format: date-time
                  type: string
                name:
                  description: Its name.
                  type: string
                namespace:
                  description: Their namespace.
                  type: string
                outage:
                  description: Present if the workload had no Ready pod left anywhere
                    once these had gone.
                  properties:
                    endTime:
                      description: When a pod was Ready again. Absent until then.
                      format: date-time
                      type: string
                    startTime:
                      description: When its last Ready pod was evicted, deleted or
                        lost with its node.
                      format: date-time
                      type: string
                  type: object
                pods:
                  description: How many there were.
                  format: int32
                  type: integer
                remaining:
                  description: How many of them had been neither evicted nor deleted
                    when the record was last written. Absent once it has an endTime.
                  format: int32
                  type: integer
                revision:
                  description: A hash of the revision of those that were Ready, or
                    "none". Scripts should not read it.
                  type: string
                stopped:
                  description: Whether one was never evicted, since it tolerates karpenter.sh/disrupted,
                    and so stopped with the node.
                  type: boolean
              type: object
            type: array
            x-kubernetes-list-type: atomic
          workloadsPartial:
            description: Whether some pods may have gone before they were listed,
              or could not be read.
            type: boolean
          zone:
            description: The zone of the instance.
            type: string
        type: object
    served: true
    storage: true
    subresources: {}
