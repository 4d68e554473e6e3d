# A patch for Argo CD's settings, which replaces its built-in health checks for NodePools and EC2NodeClasses:
#
#   kubectl patch configmap argocd-cm --namespace argocd --patch-file recipes/argocd/health-check.yaml
data:
  resource.customizations.health.karpenter.sh_NodePool: |
    local conditions = {}
    for _, condition in ipairs((obj.status or {}).conditions or {}) do
      conditions[condition.type] = condition
    end
    local ready, rolledOut = conditions["Ready"], conditions["RolledOut"]
    local gated = (obj.metadata.annotations or {})["disruption-status/wait-for-rollout"] == "true"

    -- Some releases of Karpenter set no observedGeneration.
    local function isStale(condition)
      return condition.observedGeneration ~= nil and condition.observedGeneration ~= obj.metadata.generation
    end

    if ready == nil then
      return {status = "Progressing", message = "Karpenter has not reported on the NodePool yet."}
    end
    if gated and isStale(ready) then
      return {status = "Progressing", message = "Karpenter has not seen the latest edit yet."}
    end
    if ready.status == "False" then
      return {status = "Degraded", message = ready.message}
    end
    if ready.status ~= "True" then
      return {status = "Progressing", message = ready.message}
    end
    if not gated or rolledOut == nil then
      return {status = "Healthy", message = ready.message}
    end
    if isStale(rolledOut) then
      return {status = "Progressing", message = "disruption-status has not seen the latest edit yet."}
    end
    local covered = ((obj.status.disruption or {}).rollout or {}).nodeClassGeneration
    if covered ~= nil and covered < (obj.status.nodeClassObservedGeneration or 0) then
      return {status = "Progressing", message = "disruption-status has not seen the latest edit of the NodeClass yet."}
    end
    if rolledOut.status == "True" then
      return {status = "Healthy", message = rolledOut.message}
    end
    local statusOf = {Stalled = "Degraded", Waiting = "Suspended"}
    return {status = statusOf[rolledOut.reason] or "Progressing", message = rolledOut.message}
  # For another provider, change the group and the kind in this key.
  resource.customizations.health.karpenter.k8s.aws_EC2NodeClass: |
    for _, condition in ipairs((obj.status or {}).conditions or {}) do
      if condition.type == "Ready" and (condition.observedGeneration or obj.metadata.generation) == obj.metadata.generation then
        local statusOf = {True = "Healthy", False = "Degraded"}
        return {status = statusOf[condition.status] or "Progressing", message = condition.message}
      end
    end
    return {status = "Progressing", message = "The provider has not resolved the latest edit yet."}
