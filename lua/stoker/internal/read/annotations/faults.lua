-- The bad labels that a reader meets. It reads on, so that one run names them all, and the option `bad_labels`
-- then says whether they stop it.

local errors = require("stoker.internal.base.errors")
local notices = require("stoker.internal.base.notices")

local faults = {}

faults.rule = { one_of = { "raise", "skip" }, default = "raise" }

local MOST_LISTED = 20
local ADVICE = 'The option bad_labels = "skip" leaves out the samples whose labels are bad.'

---@class stoker.internal.LabelFaults
---@field private _skipping boolean
---@field private _found { file: string, cause: string, is_stray: boolean? }[]
local Faults = {}
Faults.__index = Faults

---@param bad_labels "raise"|"skip"
---@return stoker.internal.LabelFaults
function faults.new(bad_labels)
  return setmetatable({ _skipping = bad_labels == "skip", _found = {} }, Faults)
end

---Notes why one sample cannot be made.
---@param file string
---@param cause string
function Faults:add(file, cause)
  table.insert(self._found, { file = file, cause = cause })
end

---Notes a bad label that belongs to no sample.
---@param file string
---@param cause string
function Faults:add_stray(file, cause)
  table.insert(self._found, { file = file, cause = cause, is_stray = true })
end

---Gives the result of a function that reads one sample's labels. If that meets bad data, notes it and gives nil.
---@generic T
---@param read fun(...): T
---@param ... any
---@return T?
function Faults:attempt(read, ...)
  local succeeded, result = pcall(read, ...)
  if succeeded then
    return result
  end
  local bad = errors.as_bad_data(result) or error(result, 0)
  self:add(bad.file, bad.cause)
end

---What was last raised, for `faults.together` to recognise.
---@type { cause: string, found: table[], conclusion: string? }?
local latest

---@param found { file: string, cause: string }[]
---@param conclusion string?
local function raise(found, conclusion)
  local lines = { found[1].cause }
  for i = 2, math.min(#found, MOST_LISTED) do
    lines[i] = found[i].file .. ": " .. found[i].cause
  end
  if #found > MOST_LISTED then
    lines[#lines + 1] = ("and %d more, of %d in all"):format(#found - MOST_LISTED, #found)
  end
  lines[#lines + 1] = conclusion
  latest = { cause = table.concat(lines, "\n"), found = found, conclusion = conclusion }
  errors.bad_data(found[1].file, latest.cause)
end

---A list in which each function has given way to the set that it reads. One error has the bad labels of them all.
---@param items any[]
---@return any[] sets
function faults.together(items)
  local sets, found = {}, {}
  local conclusion = ADVICE ---@type string?
  for i, item in ipairs(items) do
    local succeeded, result = true, item
    if type(item) == "function" then
      succeeded, result = pcall(item)
    end
    if succeeded then
      sets[i] = result or false
    elseif latest and (errors.as_bad_data(result) or {}).cause == latest.cause then
      table.move(latest.found, 1, #latest.found, #found + 1, found)
      if latest.conclusion ~= ADVICE then
        conclusion = latest.conclusion and #items > 1 and ("No sample of set %d has good labels."):format(i)
          or latest.conclusion
      end
    else
      error(result, 0)
    end
  end
  if #found > 0 then
    raise(found, conclusion)
  end
  return sets
end

---Raises what was noted, or else reports it to the loader.
---@param any_left boolean whether some sample is good
function Faults:settle(any_left)
  local found, strays = self._found, {}
  if #found > 0 and not any_left then
    raise(found, self._skipping and "No sample has good labels." or nil)
  elseif #found > 0 and not self._skipping then
    raise(found, ADVICE)
  end
  for _, fault in ipairs(found) do
    if fault.is_stray then
      strays[#strays + 1] = fault
    else
      notices.leave_out(fault.file, fault.cause)
    end
  end
  if #strays > 0 then
    local format = "%s: labels that belong to no sample were passed over, %d in all. The first is %s"
    notices.warn(format, strays[1].file, #strays, strays[1].cause)
  end
end

return faults
