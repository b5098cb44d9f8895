-- Recognising the names of splits.

local check = require("stoker.internal.base.check")

local splits = {}

local USUAL = {}
for name in ("train training trainval val valid validation test testing"):gmatch("%S+") do
  USUAL[name] = true
end

---@param name string
---@return boolean
function splits.is_usual(name)
  return USUAL[name:lower()] == true
end

---Whether a split's name begins with "train", in any case.
---@param name string
---@return boolean
function splits.is_training(name)
  return check.type(name, "is_training: the split", "string"):lower():find("^train") ~= nil
end

---The name in `present` that is `split`, exactly or else in another case.
---@param present string[]
---@param split string
---@return string?
function splits.find(present, split)
  local found
  for _, name in ipairs(present) do
    if name == split or (not found and name:lower() == split:lower()) then
      found = name
    end
  end
  return found
end

return splits
