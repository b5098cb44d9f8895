-- The least that a script can do, which leaves only the loader's own cost for each sample.

local Number = {}

---@return integer
function Number:size()
  return 2 ^ 19
end

---@param i integer
---@return table
function Number:get(i)
  return { value = i }
end

return Number
