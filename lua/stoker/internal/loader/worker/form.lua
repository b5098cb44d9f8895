-- Works out the type, shape and joining that a value has in a batch, from its kind and its field's rule.

local C = require("stoker.internal.base.runtime")
local Tensor = require("stoker.internal.values.tensor.class")
local dtypes = require("stoker.internal.base.dtypes")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local kinds = require("stoker.internal.values.kinds")
local tables = require("stoker.internal.base.tables")

---@class stoker.internal.Collation
---@field fields table<string, stoker.FieldRule>
---@field dtype stoker.Dtype?
---@field channels_last boolean
---@field size_divisible integer?

---@class stoker.internal.Form
---@field shape any an stk_form, for the value that was last described
---@field private _name string
---@field private _rule stoker.FieldRule
---@field private _collation stoker.internal.Collation
---@field private _kind stoker.internal.Kind? the one that the rest is set up for
---@field private _simple stoker.internal.Kind? the kind that it collates as
---@field private _is_picture boolean
---@field private _dtype integer? the type to store it in, if not its own
local Form = {}
Form.__index = Form

---Numbers need no definition but this.
---@type stoker.internal.Kind
Form.NUMBER = { name = "number", field = { dtype = "float64" } }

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

---@param name string
---@param rule stoker.FieldRule
---@param collation stoker.internal.Collation
---@return stoker.internal.Form
function Form.new(name, rule, collation)
  return setmetatable({ shape = ffi.new("stk_form"), _name = name, _rule = rule, _collation = collation }, Form)
end

---@private
---@param kind stoker.internal.Kind
---@param simple stoker.internal.Kind
function Form:_adopt(kind, simple)
  local shape, collation = self.shape, self._collation
  local rule = tables.merged(tables.merged(simple.field or {}, kind.field), self._rule)
  local pixels = kind.has_pixels and kind or simple
  local is_picture = pixels.channel_dim ~= nil
  local joining = simple ~= Form.NUMBER and (rule.collate or is_picture and collation.size_divisible and "pad")
  ffi.fill(shape.kind, C.STK_KIND_BYTES)
  shape.kind = kind.name or simple.name or "tensor"
  shape.joining = "STK_JOIN_" .. (joining ~= "list" and joining or "stack"):upper()
  shape.channel_dim, shape.channels_last = pixels.channel_dim or 0, is_picture and collation.channels_last
  shape.multiple, shape.pad_value = pixels.has_pixels and collation.size_divisible or 0, rule.pad_value or 0
  self._kind, self._simple, self._is_picture = kind, simple, is_picture
  self._dtype = dtypes.codes[rule.dtype or is_picture and collation.dtype]
  shape.range, shape.array.dtype, shape.array.dims, shape.normalization.applied = 0, self._dtype or 0, 0, false
end

---@param image stoker.Image
---@return stoker.Image
local function to_bytes(image)
  return (image:uint8())
end

---What is to be written for a value, which is announced.
---@param value any
---@param kind stoker.internal.Kind
---@return any simple
---@return stoker.internal.Kind kind its own
function Form:want(value, kind)
  local simple
  if kind ~= Form.NUMBER then
    value, simple = kinds.collated(value, kind, self._name)
  end
  simple = simple or Form.NUMBER
  if kind ~= self._kind or simple ~= self._simple then
    self:_adopt(kind, simple)
  end
  if self._is_picture and self._dtype == C.STK_UINT8 then
    value = simple.recolor(value, to_bytes)
  end
  if simple.want then
    simple.want(value)
  end
  return value, simple
end

---Completes the shape for what `want` last gave, unless that is a number.
---@param value any
---@return any shape
function Form:describe(value)
  local shape, dtype, name = self.shape, self._dtype, self._name
  local array = shape.array
  local normalization = self._simple.describe(value, array)
  shape.range = self._is_picture and array.dtype or 0
  if dtype and not self._is_picture then
    check_range(value, array.dtype, dtype, name)
  elseif dtype and not can_hold_picture(dtype, array.dtype) then
    local kind = ffi.string(shape.kind)
    errors.raise("%s: a %s %s cannot be stored as %s", name, dtypes.name(array.dtype), kind, dtypes.name(dtype))
  end
  array.dtype = dtype or array.dtype
  if shape.pad_value ~= 0 and shape.joining == C.STK_JOIN_PAD and not can_hold(array.dtype, shape.pad_value) then
    local message = "%s: %s cannot hold the pad_value %.14g; give the field a dtype that can"
    errors.raise(message, name, dtypes.name(array.dtype), shape.pad_value)
  end
  shape.normalization.applied = false
  if normalization ~= nil then
    shape.normalization = normalization
  end
  return shape
end

---A value of any kind as a new tensor that may reach the consumer.
---@param value any
---@param pinned boolean
---@return stoker.Tensor|number|nil nil for any other value
function Form:tensor(value, pinned)
  local kind = kinds.of(value)
  if kind then
    value, kind = self:want(value, kind)
    if kind == Form.NUMBER then
      return value
    end
    local tensor = Tensor.wrap(C.stk_form_new_tensor(self:describe(value), pinned), self._name)
    kind.write(value, self.shape.array)
    return tensor
  end
end

return Form
