# The Application that holds Karpenter's CRDs. Copy ignoreDifferences and syncOptions into yours.
#
# Never add RespectIgnoreDifferences=true: Karpenter's CRD upgrades would not be applied, while syncs say Succeeded.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: karpenter-crds
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform.git
    targetRevision: main
    path: karpenter-crds
  destination:
    server: https://kubernetes.default.svc
    namespace: kube-system
  ignoreDifferences:
    - group: apiextensions.k8s.io
      kind: CustomResourceDefinition
      name: nodepools.karpenter.sh
      jqPathExpressions:
        - .spec.versions[].schema.openAPIV3Schema.properties.status.properties.disruption
        - .spec.versions[].additionalPrinterColumns[]? | select(.description // "" | contains("Added by disruption-status"))
  syncPolicy:
    automated: {selfHeal: true}
    syncOptions:
      - ServerSideApply=true
      # Without this, every sync applies the CRD again and strips the extension.
      - ApplyOutOfSyncOnly=true
