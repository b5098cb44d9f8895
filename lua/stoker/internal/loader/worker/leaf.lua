-- Stores the values of one key of a sample in the batch's column for that key.

local C = require("stoker.internal.base.runtime")
local Form = require("stoker.internal.loader.worker.form")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local kinds = require("stoker.internal.values.kinds")
local pairs = require("stoker.internal.base.traversal").pairs
local parcel = require("stoker.internal.loader.script.parcel")

---@class stoker.internal.Leaf
---@field at integer its place in the sample's layout
---@field name string
---@field column_key string
---@field column any in the current job
---@field private _kind stoker.internal.Kind?
---@field private _is_list boolean
---@field private _form stoker.internal.Form
---@field private _packing stoker.internal.PackOptions?
---@field private _value any what is to be written for the current sample
---@field private _written stoker.internal.Kind|false the kind of that, unless it is an item of a list
local Leaf = {}
Leaf.__index = Leaf

local NUMBER, type = Form.NUMBER, type

---@param at integer
---@param place stoker.internal.Place
---@param column_key string
---@param rule stoker.FieldRule
---@param collation stoker.internal.Collation
---@return stoker.internal.Leaf
function Leaf.new(at, place, column_key, rule, collation)
  local name, kind = assert(place.name), place.kind
  return setmetatable({
    at = at,
    name = name,
    column_key = column_key,
    _kind = kind,
    _is_list = (rule.collate or kind and kind.field and kind.field.collate) == "list",
    _form = Form.new(name, rule, collation),
  }, Leaf)
end

---Announces the pictures in an item of a list. A kind that is written as it is knows best which pixels it needs.
---@param value any
---@param seen table<table, boolean>
local function want_within(value, seen)
  local kind = kinds.of(value)
  if kind and kind.want then
    kind.want(value)
  elseif type(value) == "table" and not seen[value] then
    seen[value] = true
    for _, part in pairs(value) do
      want_within(part, seen)
    end
  end
end

---Takes the value and announces it, before any of the sample's values is stored.
---@param sample stoker.internal.Sample
function Leaf:want(sample)
  local value = sample[self.at]
  if type(value) == "number" and self._written == NUMBER then
    self._value = value
  elseif type(value) == "string" or type(value) == "boolean" then
    self._value, self._written = value, false
  elseif self._is_list then
    self._value, self._written = value, false
    want_within(value, {})
  elseif self._kind or type(value) == "number" then
    self._value, self._written = self._form:want(value, self._kind or NUMBER)
  else
    errors.raise("cannot collate %s, which is %s", check.show(self.name), check.show(value))
  end
end

---@private
---@param slot integer
function Leaf:_store_item(slot)
  if self._is_list and not self._packing then
    self._packing = {
      convert = function(part)
        return self._form:tensor(part, self.column.pinned)
      end,
    }
  end
  local packed = parcel.pack(self._value, self.name, self._packing)
  errors.checked(C.stk_column_put_item(self.column, slot, packed), self.name)
end

---@param slot integer
function Leaf:store(slot)
  local value, kind, form = self._value, self._written, self._form
  if not kind then
    self:_store_item(slot)
  elseif kind == NUMBER then
    if not C.stk_column_put_number(self.column, slot, form.shape, value) then
      errors.raise_last(self.name)
    end
  elseif C.stk_column_place(self.column, slot, form:describe(value)) then
    kind.write(value, form.shape.array)
  else
    errors.raise_last(self.name)
  end
  self._value = false
end

return Leaf
