# Installs the chart from a copy in your repository. Set repoURL and image.repository.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: disruption-status
  namespace: argocd
  finalizers: [resources-finalizer.argocd.argoproj.io]
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform.git
    targetRevision: main
    path: charts/disruption-status
    helm:
      valuesObject:
        image:
          repository: registry.example.com/disruption-status
  destination:
    server: https://kubernetes.default.svc
    namespace: disruption-status
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [CreateNamespace=true]
