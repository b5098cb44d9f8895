-- Stores samples in the columns of a batch.

local C = require("stoker.internal.base.runtime")
local Leaf = require("stoker.internal.loader.worker.leaf")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local layouts = require("stoker.internal.values.layout")
local tables = require("stoker.internal.base.tables")

---@class stoker.internal.Collator
---@field private _collation stoker.internal.Collation
---@field private _is_item stoker.internal.IsWhole whether a table is an item of a list, and so not taken apart
---@field private _layout stoker.internal.Layout? the one that the leaves were made for
---@field private _recent stoker.internal.Layout[]
---@field private _leaves stoker.internal.Leaf[]
---@field private _job any
---@field private _serial number? that job's
---@field private _bound boolean? whether the leaves have that job's columns
local Collator = {}
Collator.__index = Collator

---@param collation stoker.internal.Collation
---@return stoker.internal.Collator
function Collator.new(collation)
  local function is_item(name)
    return collation.fields[name] ~= nil and collation.fields[name].collate == "list"
  end
  return setmetatable({ _collation = collation, _is_item = is_item, _recent = {}, _leaves = {} }, Collator)
end

---One step of a column's key, which unlike its name is never ambiguous.
---@param key any
---@param parent string?
---@return string
local function encode_step(key, parent)
  if type(key) == "number" then
    return ("/n%.17g"):format(key)
  elseif type(key) ~= "string" then
    errors.raise("the keys of %s must be strings or numbers, got %s", parent or "a sample", check.show(key))
  end
  return "/s" .. key:gsub("[%z/%%]", function(character)
    return ("%%%02x"):format(character:byte())
  end)
end

---The keys that lead to a column's place in a batch.
---@param column_key string
---@return (string|number)[]
function Collator.path_of(column_key)
  local path = {}
  for tag, text in column_key:gmatch("/(.)([^/]*)") do
    path[#path + 1] = tag == "n" and tonumber(text)
      or text:gsub("%%(..)", function(code)
        return string.char(tonumber(code, 16))
      end)
  end
  return path
end

---Whether a transform took the sample apart just as far as collation would.
---@private
---@param layout stoker.internal.Layout
---@return boolean
function Collator:_agrees(layout)
  for _, place in ipairs(layout) do
    if place.is_table and self._is_item(place.name, place) ~= (place.size == nil) then
      return false
    end
  end
  return true
end

---@private
---@param layout stoker.internal.Layout
---@param sample stoker.internal.Sample
function Collator:_make_leaves(layout, sample)
  if not layout[1].size then
    check.fail(sample[1], "a sample", "a table of values")
  end
  local leaves, keys, rules = {}, { "" }, { {} }
  for at = 2, #layout do
    local place = layout[at]
    keys[at] = keys[place.parent] .. encode_step(place.key, layout[place.parent].name)
    rules[at] = tables.merged(rules[place.parent], self._collation.fields[place.name])
    leaves[#leaves + 1] = not place.size and Leaf.new(at, place, keys[at], rules[at], self._collation) or nil
  end
  self._layout, self._leaves, self._bound = layout, leaves, false
end

---Names the job that the next samples belong to.
---@param job any an stk_job
function Collator:begin(job)
  self._job, self._serial, self._bound = job, job.serial, self._bound and job.serial == self._serial
end

---@param slot integer
---@param sample stoker.internal.Sample
function Collator:store(slot, sample)
  local layout = sample.layout
  if not (layout and (layout == self._layout or self:_agrees(layout))) then
    if layout then
      sample:get()
    end
    layout = layouts.read(sample, self._is_item, self._recent)
  end
  if layout ~= self._layout then
    self:_make_leaves(layout, sample)
  end
  local leaves = self._leaves
  if not self._bound then
    for _, leaf in ipairs(leaves) do
      leaf.column = errors.checked(C.stk_job_column(self._job, leaf.column_key, leaf.name))
    end
    self._bound = true
  end
  if leaves[1] then -- The first stands apart, since LuaJIT cannot compile a loop that never repeats.
    leaves[1]:want(sample)
    for i = 2, #leaves do
      leaves[i]:want(sample)
    end
    leaves[1]:store(slot)
    for i = 2, #leaves do
      leaves[i]:store(slot)
    end
  end
end

return Collator
