-- Argo CD's health check for a ConsumerGroup. Argo CD sets `obj`, and opens no string library.
local status = obj.status or {}
if status.observedGeneration ~= obj.metadata.generation then
  return { status = "Progressing", message = "The operator has not seen this spec yet" }
end

local conditions = {}
for _, condition in ipairs(status.conditions or {}) do
  conditions[condition.type] = condition
end

local function describe(condition)
  if condition.message == nil or condition.message == "" then
    return condition.reason
  end
  return condition.reason .. ": " .. condition.message
end

local stalled, ready = conditions.Stalled, conditions.Ready
if stalled ~= nil and stalled.status == "True" then
  return { status = "Degraded", message = describe(stalled) }
end
if ready == nil then
  return { status = "Progressing", message = "The operator has not reported yet" }
end
return { status = ready.status == "True" and "Healthy" or "Progressing", message = describe(ready) }
