-- A float32 target that is drawn only when it is written, straight into its batch.
-- Targets are large and mostly zero, so making one and then copying it would double the cost.

local C = require("stoker.internal.base.runtime")
local base = require("stoker.internal.values.tensor.base")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local handles = require("stoker.internal.base.handles")

local drawing = {}

local MOST_ELEMENTS = 2 ^ 31

---@class stoker.Target
---@field _shape integer[]
---@field _count integer
---@field _draw fun(data: any) sets every element behind a float pointer
local Target = {}
Target.__index = Target

---@param shape integer[]
---@param draw fun(data: any)
---@param what string
---@return stoker.Target
local function new(shape, draw, what)
  local count = 1
  for _, size in ipairs(shape) do
    count = count * size
  end
  if count > MOST_ELEMENTS or #shape >= C.STK_MAX_DIMS then
    errors.raise("%s: a target of %s is too large", what, table.concat(shape, "x"))
  end
  return setmetatable({ _shape = shape, _count = count, _draw = draw }, Target)
end

---@param shape integer[]
---@param mark fun(data: any) sets the elements that are not zero
---@param what string
---@return stoker.Target
function drawing.sparse(shape, mark, what)
  local target
  target = new(shape, function(data)
    ffi.fill(data, target._count * 4)
    mark(data)
  end, what)
  return target
end

---Lays targets one after another. They must agree in every dimension from `first_shared` on.
---@param given any
---@param first_shared integer
---@param what string
---@return integer[] shape of the first
---@return fun(data: any) draw
local function in_sequence(given, first_shared, what)
  check.list(given, what .. ": the argument", "targets")
  local parts = {}
  for i = 1, #given do
    parts[i] = getmetatable(given[i]) == Target and given[i] or check.fail(given[i], what .. ": item " .. i, "a target")
    if table.concat(parts[i]._shape, "x", first_shared) ~= table.concat(parts[1]._shape, "x", first_shared) then
      errors.raise("%s: %s and %s do not match", what, tostring(parts[1]), tostring(parts[i]))
    end
  end
  local function draw(data)
    for _, part in ipairs(parts) do
      part._draw(data)
      data = data + part._count
    end
  end
  return parts[1]:size(), draw
end

---Joins targets of one shape along a new first dimension.
---@param parts stoker.Target[]
---@return stoker.Target
function drawing.stack(parts)
  local shape, draw = in_sequence(parts, 1, "targets.stack")
  return new({ #parts, unpack(shape) }, draw, "targets.stack")
end

---Joins targets along their first dimension.
---@param parts stoker.Target[]
---@return stoker.Target
function drawing.concat(parts)
  local shape, draw = in_sequence(parts, 2, "targets.concat")
  for i = 2, #parts do
    shape[1] = shape[1] + parts[i]._shape[1]
  end
  return new(shape, draw, "targets.concat")
end

---@return integer[]
function Target:size()
  return { unpack(self._shape) }
end

---@return stoker.Tensor
function Target:tensor()
  local tensor = base.new("float32", self._shape, "target:tensor")
  self._draw(tensor:data())
  return tensor
end

---A target holds only Lua data, so it outlives its sample anyway.
---@return stoker.Target
function Target:keep()
  return self
end

---@return string
function Target:__tostring()
  return "target " .. table.concat(self._shape, "x")
end

---@param array any an stk_array
---@return string kind
function Target:_describe(array)
  array.dtype, array.dims = C.STK_FLOAT32, #self._shape
  for d, size in ipairs(self._shape) do
    array.shape[d - 1] = size
  end
  return "tensor"
end

function Target._want() end

---@param array any an stk_array
function Target:_write(array)
  if array.dtype == C.STK_FLOAT32 and C.stk_array_is_contiguous(array) then
    self._draw(ffi.cast("float *", array.data))
  else
    local drawn = self:tensor()
    drawn:_write(array)
    handles.release_all(drawn)
  end
end

check.receivers(Target, "a target")

return drawing
