# Installs the chart from its rendered manifests. The folder also needs the Namespace. docs/gitops.md has the commands.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: disruption-status
  namespace: flux-system
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./disruption-status
  interval: 10m
  prune: true
