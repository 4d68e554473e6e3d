apiVersion: v2
name: disruption-status
description: Reports on every Karpenter NodePool what its disruption budgets allow, and whether its rollout is done, moving or stuck.
type: application
version: 0.3.0
appVersion: 0.3.0
keywords: [karpenter, nodepool, disruption, budgets]
