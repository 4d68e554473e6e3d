apiVersion: v2
name: disruption-status
description: Reports on every Karpenter NodePool what its disruption budgets allow, and whether its rollout is done, moving or stalled.
type: application
version: 0.3.0
appVersion: 0.3.0
# Karpenter 1.0 needs 1.25. The -0 admits the versions of managed clusters, such as v1.33.1-eks-abc123.
kubeVersion: ">=1.25.0-0"
keywords: [karpenter, nodepool, disruption, budgets]
