# Merge into argocd-cm: kubectl -n argocd patch configmap argocd-cm --patch-file health.yaml
data:
  resource.customizations.health.platform.refplat.org_ServiceGrant: |
    local conditions = {}
    for _, condition in ipairs(obj.status and obj.status.conditions or {}) do
      conditions[condition.type] = condition
    end

    local function is(name, status)
      return conditions[name] ~= nil and conditions[name].status == status
    end

    local function report(status, name)
      local condition = conditions[name]
      return { status = status, message = (condition.reason or name) .. ": " .. (condition.message or "") }
    end

    -- Expiry is a grant's planned end. Any other state would fail a sync or leave it waiting.
    if is("Accepted", "False") and conditions.Accepted.reason == "Expired" then
      return report("Healthy", "Accepted")
    end
    if is("Synced", "False") then
      return report("Degraded", "Synced")
    end
    if is("Accepted", "False") then
      return report("Degraded", "Accepted")
    end
    if is("PoliciesValid", "False") then
      return report("Degraded", "PoliciesValid")
    end
    if is("Ready", "True") then
      return { status = "Healthy", message = "Both policies are in place" }
    end
    return { status = "Progressing", message = "Waiting for both policies" }
