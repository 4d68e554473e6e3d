# A NodePool whose rollout holds back the next Argo CD wave, or a dependent Flux Kustomization.
# Add the annotations to a NodePool of yours. The spec is only an example.
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: web
  annotations:
    disruption-status/wait-for-rollout: "true"
    # For Argo CD: after its NodeClass, and before the default wave, which is 0.
    argocd.argoproj.io/sync-wave: "-1"
spec:
  disruption:
    consolidateAfter: 1h
    budgets: [{nodes: "10%"}]
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: web}
      requirements:
        - {key: node.kubernetes.io/instance-type, operator: In, values: [m5.large]}
        - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
