# The Kustomization that holds Karpenter's CRDs. It needs no special setting, but one of these must hold:
# the CRD in Git has been through `disruption-status extend-crd`, or the chart's admission policy is installed.
#
# Never add spec.ignore for /spec/versions: Karpenter's CRD upgrades would not be applied, while Flux says Ready.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: karpenter-crds
  namespace: flux-system
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./karpenter-crds
  interval: 10m
  # Deleting the CRD would delete every NodePool.
  prune: false
