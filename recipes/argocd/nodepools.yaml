# An Application with NodeClasses in one wave, gated NodePools in the next, and what must wait for them in the last.
# It needs health-check.yaml.
#
# Never add ApplyOutOfSyncOnly=true here: a retry would skip the stalled NodePool, and go on to the next wave.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: nodepools
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform.git
    targetRevision: main
    path: nodepools
  destination:
    server: https://kubernetes.default.svc
    namespace: default
  syncPolicy:
    automated: {}
    # A stall fails the sync. Each retry takes the newest commit, so a revert gets through.
    retry:
      limit: -1
      refresh: true
      backoff: {duration: 10s, factor: 2, maxDuration: 2m}
