# A patch for Argo CD's settings, which replaces its built-in health check for NodePools:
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
    if rolledOut.status == "True" then
      return {status = "Healthy", message = rolledOut.message}
    end
    local statusOf = {Stalled = "Degraded", Waiting = "Suspended"}
    return {status = statusOf[rolledOut.reason] or "Progressing", message = rolledOut.message}
