-- Faults in the records of a JSON file, in the JSON reader's words.

local pairs = require("stoker.internal.base.traversal").pairs

local records = {}

-- A side only guards against the wrong picture, so one that cannot be read counts as not stated.
records.SIDE = { type = "int32", default = 0 }

---@param list string?
---@param record integer
---@param cause string
---@return string
function records.place(list, record, cause)
  return ("record %d%s: %s"):format(record, list and " of " .. list or "", cause)
end

---For each record in which one of these fields could not be read, the first such field and the cause.
---@param faults stoker.JsonFaults
---@param fields string[]
---@return table<integer, string>
function records.unreadable(faults, fields)
  local causes = {}
  for _, field in ipairs(fields) do
    for record, cause in pairs(faults[field] or {}) do
      causes[record] = causes[record] or field .. " " .. cause
    end
  end
  return causes
end

---Whether a joint has all its numbers. Python writes NaN or null for those of a joint that is not labelled, and
---these become 0.
---@param numbers any a pointer to the joint's
---@param count integer
---@param is_labelled boolean
---@return boolean
function records.fill_joint(numbers, count, is_labelled)
  for i = 0, count - 1 do
    if numbers[i] ~= numbers[i] then
      if is_labelled then
        return false
      end
      numbers[i] = 0
    end
  end
  return true
end

return records
