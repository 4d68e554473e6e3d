# A Kustomization with gated NodePools, one before it with their NodeClasses, and one that waits for it.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: nodepools
  namespace: flux-system
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./nodepools
  interval: 10m
  prune: false
  dependsOn:
    - name: nodeclasses
  wait: true
  # Flux takes no new commit while it waits. So it waits briefly, and tries again until the rollout ends.
  timeout: 2m
  retryInterval: 30s
  healthCheckExprs:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      # Some releases of Karpenter set no observedGeneration.
      current: >-
        status.conditions.exists(c, c.type == 'Ready' && c.status == 'True') &&
        (metadata.?annotations[?'disruption-status/wait-for-rollout'].orValue('') != 'true' ||
        status.conditions.filter(c, c.type in ['Ready', 'RolledOut']).all(c,
        c.status == 'True' && c.?observedGeneration.orValue(metadata.generation) == metadata.generation) &&
        status.?disruption.?rollout.?nodeClassGeneration.optMap(g, g >= status.?nodeClassObservedGeneration.orValue(0)).orValue(true))
      failed: >-
        metadata.?annotations[?'disruption-status/wait-for-rollout'].orValue('') == 'true' &&
        status.conditions.exists(c, c.?observedGeneration.orValue(metadata.generation) == metadata.generation &&
        (c.type == 'Ready' && c.status == 'False' || c.type == 'RolledOut' && c.reason == 'Stalled'))
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: nodeclasses
  namespace: flux-system
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./nodeclasses
  interval: 10m
  prune: false
  wait: true
  timeout: 2m
  retryInterval: 30s
  healthCheckExprs:
    # For another provider, change these two lines.
    - apiVersion: karpenter.k8s.aws/v1
      kind: EC2NodeClass
      current: >-
        status.conditions.exists(c, c.type == 'Ready' && c.status == 'True' &&
        c.?observedGeneration.orValue(metadata.generation) == metadata.generation)
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: workloads
  namespace: flux-system
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./workloads
  interval: 10m
  prune: true
  dependsOn:
    - name: nodepools
