-- Stores the values of one key of a sample in the batch's column for that key.

local C = require("stoker.internal.base.runtime")
local Tensor = require("stoker.internal.values.tensor.class")
local check = require("stoker.internal.base.check")
local dtypes = require("stoker.internal.base.dtypes")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local handles = require("stoker.internal.base.handles")
local pairs = require("stoker.internal.base.traversal").pairs
local parcel = require("stoker.internal.loader.script.parcel")

---@class stoker.internal.Collation
---@field fields table<string, stoker.FieldRule>
---@field dtype stoker.Dtype?
---@field channels_last boolean
---@field size_divisible integer?

---@class stoker.internal.Leaf
---@field key string|number in its table
---@field name string
---@field column_key string
---@field is_list boolean whether whole tables are items of a list
---@field value any the current sample's
---@field column any in the current job
---@field private _rule stoker.FieldRule
---@field private _collation stoker.internal.Collation
---@field private _form any an stk_form
---@field private _kind string? the kind that the form is set up for
---@field private _dtype integer? the type to store that kind in, if not its own
---@field private _class stoker.internal.HandleClass? of the last handle seen
local Leaf = {}
Leaf.__index = Leaf

local IS_PICTURE = { image = true, clip = true }
local IS_RAGGED = { boxes = true, keypoints = true }
local IS_SPATIAL = { image = true, clip = true, mask = true, flow = true }

local element = ffi.new("int64_t[1]")

---Floating types may round it, but whole ones must hold it exactly.
---@param dtype any
---@param number number
---@return boolean
local function can_hold(dtype, number)
  C.stk_element_set(dtype, element, number)
  return dtype >= C.STK_FLOAT16 or C.stk_element_get(dtype, element) == number
end

---Whole types would flatten a float picture to black, and 65535 is beyond int16 and float16.
---@param dtype integer
---@param range any the picture's own type
---@return boolean
local function can_hold_picture(dtype, range)
  if range == C.STK_FLOAT32 then
    return dtype >= C.STK_FLOAT16
  end
  return range == C.STK_UINT8 or (dtype ~= C.STK_INT16 and dtype ~= C.STK_FLOAT16)
end

---Converting saturates, which would silently turn one label into another.
---@param value any
---@param own any its type
---@param dtype integer
---@param name string
local function check_range(value, own, dtype, name)
  if own == dtype or own == C.STK_UINT8 or dtype >= C.STK_INT64 then
    return
  end
  local summary = (Tensor.is(value) and value or value:tensor()):summary()
  local extremes = summary.nans > 0 and { 0 / 0 } or summary.count > 0 and { summary.min, summary.max } or {}
  for _, extreme in ipairs(extremes) do
    if not can_hold(dtype, (math.modf(extreme))) then
      errors.raise("%s: %s cannot hold %.14g", name, dtypes.name(dtype), extreme)
    end
  end
end

---@param key string|number
---@param name string
---@param column_key string
---@param rule stoker.FieldRule
---@param collation stoker.internal.Collation
---@return stoker.internal.Leaf
function Leaf.new(key, name, column_key, rule, collation)
  return setmetatable({
    key = key,
    name = name,
    column_key = column_key,
    is_list = rule.collate == "list",
    _rule = rule,
    _collation = collation,
    _form = ffi.new("stk_form"),
  }, Leaf)
end

---Whether a value is a table of further values, and not an object such as a set of boxes.
---@param value any
---@return boolean
function Leaf.is_branch(value)
  return type(value) == "table" and not (getmetatable(value) and value._describe)
end

---Whether a value becomes a tensor.
---@private
---@param value any
---@return boolean
function Leaf:_is_array(value)
  if type(value) ~= "cdata" then
    return type(value) == "table" and not Leaf.is_branch(value)
  elseif not (self._class and self._class.is(value)) then
    self._class = handles.class_of(value)
  end
  return self._class ~= nil and value._describe ~= nil
end

---@private
---@param kind string
function Leaf:_adopt(kind)
  local form, rule, collation = self._form, self._rule, self._collation
  local is_padded = IS_RAGGED[kind] or (IS_PICTURE[kind] and collation.size_divisible)
  local joining = kind ~= "number" and not self.is_list and (rule.collate or is_padded and "pad") or "stack"
  local dtype = rule.dtype or (IS_PICTURE[kind] and collation.dtype) or (kind == "number" and "float64")
  form.kind, form.joining = "STK_KIND_" .. kind:upper(), "STK_JOIN_" .. joining:upper()
  form.channels_last = IS_PICTURE[kind] and collation.channels_last or false
  form.multiple = IS_SPATIAL[kind] and collation.size_divisible or 0
  form.pad_value, form.range = rule.pad_value or 0, 0
  self._kind, self._dtype = kind, dtype and dtypes.codes[dtype] or nil
end

---@private
---@param value any
---@return any form
function Leaf:_describe(value)
  local form = self._form
  local kind, normalization = value:_describe(form.array)
  if kind ~= self._kind then
    self:_adopt(kind)
  end
  local array = form.array
  if IS_PICTURE[kind] then
    form.range = self._dtype == C.STK_UINT8 and C.STK_UINT8 or array.dtype
  end
  if self._dtype then
    if IS_PICTURE[kind] and not can_hold_picture(self._dtype, form.range) then
      local own, wanted = dtypes.name(array.dtype), dtypes.name(self._dtype)
      errors.raise("%s: a %s %s cannot be stored as %s", self.name, own, kind, wanted)
    elseif not IS_PICTURE[kind] then
      check_range(value, array.dtype, self._dtype, self.name)
    end
    array.dtype = self._dtype
  end
  if form.pad_value ~= 0 and form.joining == C.STK_JOIN_PAD and not can_hold(array.dtype, form.pad_value) then
    local advice = "give the field a dtype that can"
    errors.raise(
      "%s: %s cannot hold the pad_value %.14g; %s",
      self.name,
      dtypes.name(array.dtype),
      form.pad_value,
      advice
    )
  end
  if normalization ~= nil then
    ffi.copy(form.normalization, normalization, ffi.sizeof("stk_normalization") --[[@as integer]])
  else
    form.normalization.applied = false
  end
  return form
end

---@private
---@param value any
---@param seen table<table, boolean>
function Leaf:_want_within(value, seen)
  if self:_is_array(value) then
    value:_want()
  elseif type(value) == "table" and not seen[value] then
    seen[value] = true
    for _, item in pairs(value) do
      self:_want_within(item, seen)
    end
  end
end

---Announces the value, before any of the sample's values is stored.
function Leaf:want()
  local value = self.value
  if self:_is_array(value) then
    value:_want()
  elseif type(value) == "table" then
    self:_want_within(value, {})
  end
end

---@private
---@param slot integer
function Leaf:_store_item(slot)
  local packed = parcel.pack(self.value, self.name, function(value)
    if self:_is_array(value) then
      local form = self:_describe(value)
      local tensor = Tensor.wrap(C.stk_column_new_item(self.column, form), self.name)
      value:_write(form.array)
      return tensor
    end
  end)
  errors.checked(C.stk_column_put_item(self.column, slot, packed), self.name)
end

---@private
---@param slot integer
function Leaf:_store_number(slot)
  if self._kind ~= "number" then
    self:_adopt("number")
    self._form.array.dtype, self._form.array.dims, self._form.normalization.applied = self._dtype, 0, false
  end
  if not C.stk_column_put_number(self.column, slot, self._form, self.value) then
    errors.raise_last(self.name)
  end
end

---@param slot integer
function Leaf:store(slot)
  local value = self.value
  if self.is_list or type(value) == "string" or type(value) == "boolean" then
    self:_store_item(slot)
  elseif type(value) == "number" then
    self:_store_number(slot)
  elseif self:_is_array(value) then
    local form = self:_describe(value)
    if not C.stk_column_place(self.column, slot, form) then
      errors.raise_last(self.name)
    end
    value:_write(form.array)
  else
    errors.raise("cannot collate %s, which is %s", check.show(self.name), check.show(value))
  end
  self.value = false
end

return Leaf
