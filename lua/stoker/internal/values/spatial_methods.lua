-- The methods that every spatial value has, written once over its kind.

local C = require("stoker.internal.base.runtime")
local Tensor = require("stoker.internal.values.tensor.class")
local check = require("stoker.internal.base.check")
local dtypes = require("stoker.internal.base.dtypes")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local handles = require("stoker.internal.base.handles")
local kinds = require("stoker.internal.values.kinds")
local schema = require("stoker.internal.base.schema")
local steps = require("stoker.internal.values.steps")
local traversal = require("stoker.internal.base.traversal")

---A value that lies on a picture, and moves with it. It never changes: each method returns a new one.
---@class stoker.Spatial
local Spatial = {}

local spatial_methods = { shared = Spatial }

local Array = ffi.typeof("stk_array")

---@param value any
---@param what string
---@return any kind
local function kind_of(value, what)
  local kind = kinds.of(value)
  if not (kind and kind.move) then
    errors.raise("%s: expected a spatial value, got %s; call it with a colon", what, check.show(value))
  end
  return kind
end

---@param value any
---@param name string the step's
---@return any
local function moved(value, name, a, b, c, d, e, f)
  local kind = kind_of(value, name)
  local width, height = kind.size(value)
  return (kind.move(value, steps[name](width, height, a, b, c, d, e, f)))
end

local PAD_RULES, WARP_RULES = { fill = {}, mode = {} }, { filter = {}, fill = {}, mode = {} }

---The options that say how pixels are drawn. Rules are slow for a call in every sample, so they only explain a mistake.
---@param options any
---@param rules table<string, stoker.Rule>
---@param what string
---@return any filter, any fill, any mode
local function drawing(options, rules, what)
  if options == nil then
    return nil, nil, nil
  end
  check.type(options, what .. ": the options", "table")
  local filter, fill, mode = rules.filter and options.filter, options.fill, options.mode
  if traversal.count(options) ~= (filter and 1 or 0) + (fill and 1 or 0) + (mode and 1 or 0) then
    schema.apply(options, rules, what)
  end
  return filter, fill, mode
end

---@return integer
function Spatial:width()
  return (kind_of(self, "width").size(self))
end

---@return integer
function Spatial:height()
  return (select(2, kind_of(self, "height").size(self)))
end

---@generic T
---@param self T
---@param x integer the left edge, from 0
---@param y integer the top edge, from 0
---@param width integer
---@param height integer
---@return T
function Spatial:crop(x, y, width, height)
  return (moved(self, "crop", x, y, width, height, self))
end

---@generic T
---@param self T
---@param width integer
---@param height integer
---@param filter stoker.Filter?
---@param box number[]? { x, y, width, height }: the part to resample, in real-valued pixels
---@return T
function Spatial:resize(width, height, filter, box)
  return (moved(self, "resize", width, height, filter, box))
end

---@generic T
---@param self T
---@return T
function Spatial:hflip()
  return (moved(self, "hflip"))
end

---@generic T
---@param self T
---@return T
function Spatial:vflip()
  return (moved(self, "vflip"))
end

---Exchanges rows and columns.
---@generic T
---@param self T
---@return T
function Spatial:transpose()
  return (moved(self, "transpose"))
end

---@generic T
---@param self T
---@param left integer
---@param top integer
---@param right integer
---@param bottom integer
---@param options { fill: number|number[]?, mode: stoker.Border? }?
---@return T
function Spatial:pad(left, top, right, bottom, options)
  local _, fill, mode = drawing(options, PAD_RULES, "pad")
  return (moved(self, "pad", left, top, right, bottom, fill, mode))
end

---@class stoker.WarpOptions
---@field filter stoker.Filter?
---@field fill number|number[]?
---@field mode stoker.Border? what lies outside the picture

---An affine warp, without antialiasing.
---@generic T
---@param self T
---@param matrix number[] { a, b, c, d, e, f }: the point (x, y) lands at (a x + b y + c, d x + e y + f)
---@param width integer
---@param height integer
---@param options stoker.WarpOptions?
---@return T
function Spatial:warp(matrix, width, height, options)
  return (moved(self, "warp", matrix, width, height, drawing(options, WARP_RULES, "warp")))
end

---A perspective warp, without antialiasing.
---@generic T
---@param self T
---@param matrix number[] 3x3, row by row: it takes (x, y, 1) to (X, Y, W), and the point lands at (X / W, Y / W)
---@param width integer
---@param height integer
---@param options stoker.WarpOptions?
---@return T
function Spatial:perspective(matrix, width, height, options)
  return (moved(self, "perspective", matrix, width, height, drawing(options, WARP_RULES, "perspective")))
end

---A warp in which each pixel shows the point that the field's vector there leads to.
---@generic T
---@param self T
---@param field stoker.Image of the same size, with two float channels: across and down, in pixels
---@param options stoker.WarpOptions?
---@return T
function Spatial:displace(field, options)
  return (moved(self, "displace", field, drawing(options, WARP_RULES, "displace")))
end

---Lets the value outlive the sample that made it.
---@generic T
---@param self T
---@return T
function Spatial:keep()
  kind_of(self, "keep")
  for handle, class in traversal.pairs(handles.within(self)) do
    class.keep(handle)
  end
  return self
end

---A new tensor of what a batch would hold for a value of any kind.
---@param value any
---@return stoker.Tensor
function spatial_methods.tensor(value)
  local own = kinds.of(value) or kind_of(value, "tensor")
  local simple, kind = kinds.collated(value, own, own.name or "the value")
  local array = Array(nil, C.STK_FLOAT64) --[[@as any]]
  if kind then
    kind.describe(simple, array)
    kind.want(simple)
  end
  local dtype = own.field and dtypes.codes[own.field.dtype] or array.dtype
  local tensor = Tensor.wrap(C.stk_tensor_new(dtype, array.dims, array.shape), "tensor")
  if not kind then
    return tensor:fill(simple)
  end
  kind.write(simple, tensor._object.array)
  return tensor
end

---@type fun(self: stoker.Spatial): stoker.Tensor
Spatial.tensor = spatial_methods.tensor

---Defines a spatial kind, and adds to its methods those of the above that they lack.
---@param class table the metatable of its values, or their handle class
---@param own table its methods
---@param kind stoker.internal.Kind
function spatial_methods.define(class, own, kind)
  kinds.define(class, kind)
  for name, method in traversal.pairs(Spatial) do
    local is_inherited = not kinds.BUILT_IN[kind.name] and own[name] ~= nil
    if not (is_inherited or rawget(own, name)) then
      own[name] = method
    end
  end
end

return spatial_methods
