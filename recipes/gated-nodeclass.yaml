# The NodeClass of a gated NodePool. Add the annotation to a NodeClass of yours. The spec is only an example.
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata:
  name: web
  annotations:
    # For Argo CD: before its pools.
    argocd.argoproj.io/sync-wave: "-2"
spec:
  amiSelectorTerms: [{alias: al2023@v20260115}]
  role: node
  subnetSelectorTerms: [{tags: {karpenter.sh/discovery: prod}}]
  securityGroupSelectorTerms: [{tags: {karpenter.sh/discovery: prod}}]
