-- Takes samples apart into the columns of a batch.
--
-- Samples nearly always have the same keys as the one before, so the tree of keys is worked out once
-- and afterwards only compared.

local C = require("stoker.internal.base.runtime")
local Leaf = require("stoker.internal.loader.worker.leaf")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local fields = require("stoker.internal.loader.worker.fields")
local pairs = require("stoker.internal.base.traversal").pairs
local tables = require("stoker.internal.base.tables")

---@class stoker.internal.Branch
---@field key string|number|nil
---@field children (stoker.internal.Branch|stoker.internal.Leaf)[]

---@class stoker.internal.Layout
---@field private _collation stoker.internal.Collation
---@field private _root stoker.internal.Branch
---@field private _leaves stoker.internal.Leaf[] in the order of their keys
---@field private _job any
---@field private _bound boolean whether the leaves have that job's columns
local Layout = {}
Layout.__index = Layout

---@param collation stoker.internal.Collation
---@return stoker.internal.Layout
function Layout.new(collation)
  return setmetatable({ _collation = collation, _root = { children = {} }, _leaves = {}, _bound = false }, Layout)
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
function Layout.path_of(column_key)
  local path = {}
  for tag, text in column_key:gmatch("/(.)([^/]*)") do
    path[#path + 1] = tag == "n" and tonumber(text)
      or text:gsub("%%(..)", function(code)
        return string.char(tonumber(code, 16))
      end)
  end
  return path
end

---@class stoker.internal.Place
---@field name string?
---@field column_key string
---@field rule stoker.FieldRule? nested keys inherit it
---@field depth integer

---@param values table
---@param place stoker.internal.Place
---@param collation stoker.internal.Collation
---@param leaves stoker.internal.Leaf[] added to
---@return (stoker.internal.Branch|stoker.internal.Leaf)[]
local function plan(values, place, collation, leaves)
  if place.depth > C.stk_limit_get(C.STK_MAX_NESTING) then
    errors.raise("%s is nested too deeply, or contains itself (see stoker.limits)", check.show(place.name))
  end
  local children = {}
  for i, key in ipairs(tables.sorted_keys(values)) do
    local column_key = place.column_key .. encode_step(key, place.name)
    local name = fields.name(place.name, key)
    local rule = fields.merge(place.rule, collation.fields[name])
    if rule.collate ~= "list" and Leaf.is_branch(values[key]) then
      local inner = { name = name, column_key = column_key, rule = rule, depth = place.depth + 1 }
      children[i] = { key = key, children = plan(values[key], inner, collation, leaves) }
    else
      children[i] = Leaf.new(key, name, column_key, rule, collation)
      leaves[#leaves + 1] = children[i]
    end
  end
  return children
end

---Gives each leaf its value, or returns false if the keys are not those of the tree.
---@param children any[]
---@param values table
---@return boolean
local function distribute(children, values)
  local count = 0
  for _ in pairs(values) do
    count = count + 1
  end
  for i = 1, #children do
    local child = children[i]
    local value = rawget(values, child.key)
    if child.children then
      if not (Leaf.is_branch(value) and distribute(child.children, value)) then
        return false
      end
    elseif type(value) == "nil" or (Leaf.is_branch(value) and not child.is_list) then
      return false
    else
      child.value = value
    end
  end
  return count == #children
end

---Names the job that the next samples belong to.
---@param job any an stk_job
function Layout:begin(job)
  self._job, self._bound = job, false
end

---@private
---@param sample table
function Layout:_replan(sample)
  local leaves = {}
  local children = plan(sample, { column_key = "", depth = 1 }, self._collation, leaves)
  self._root, self._leaves, self._bound = { children = children }, leaves, false
  distribute(children, sample)
end

---@private
function Layout:_bind()
  for _, leaf in ipairs(self._leaves) do
    leaf.column = errors.checked(C.stk_job_column(self._job, leaf.column_key, leaf.name))
  end
  self._bound = true
end

---@param slot integer
---@param sample table
function Layout:store(slot, sample)
  if not distribute(self._root.children, sample) then
    self:_replan(sample)
  end
  if not self._bound then
    self:_bind()
  end
  local leaves = self._leaves
  for i = 1, #leaves do
    leaves[i]:want()
  end
  for i = 1, #leaves do
    leaves[i]:store(slot)
  end
end

return Layout
