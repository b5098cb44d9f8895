-- A float32 target that is drawn only when it is written, straight into its batch.
-- Targets are large and mostly zero, so making one and then copying it would double the cost.

local C = require("stoker.internal.base.runtime")
local base = require("stoker.internal.values.tensor.base")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local handles = require("stoker.internal.base.handles")
local kinds = require("stoker.internal.values.kinds")
local methods = require("stoker.internal.base.methods")

local drawing = {}

local MOST_ELEMENTS = 2 ^ 31

---The same target, drawn from a mirror image of its keypoints or boxes.
---@alias stoker.internal.Redraw fun(flip: "hflip"|"vflip"): stoker.Target

---@class stoker.Target
---@field _shape integer[]
---@field _count integer
---@field _draw fun(data: any) sets every element behind a float pointer
---@field _redraw stoker.internal.Redraw
local Target = {}
Target.__index = Target

---@param shape integer[]
---@param draw fun(data: any)
---@param redraw stoker.internal.Redraw
---@param what string
---@return stoker.Target
local function new(shape, draw, redraw, what)
  local count = 1
  for _, size in ipairs(shape) do
    count = count * size
  end
  if count > MOST_ELEMENTS or #shape >= C.STK_MAX_DIMS then
    errors.raise("%s: a target of %s is too large", what, table.concat(shape, "x"))
  end
  return setmetatable({ _shape = shape, _count = count, _draw = draw, _redraw = redraw }, Target)
end

---@param shape integer[]
---@param mark fun(data: any) sets the elements that are not zero
---@param redraw stoker.internal.Redraw
---@param what string
---@return stoker.Target
function drawing.sparse(shape, mark, redraw, what)
  local target
  target = new(shape, function(data)
    ffi.fill(data, target._count * 4)
    mark(data)
  end, redraw, what)
  return target
end

---Lays targets one after another.
---@param given any
---@param is_stack boolean whether along a new first dimension
---@param what string
---@return stoker.Target
local function joined(given, is_stack, what)
  local parts, rows, first_shared = {}, 0, is_stack and 1 or 2
  for i, part in ipairs(check.list(given, what .. ": the argument", "targets")) do
    parts[i] = getmetatable(part) == Target and part or check.fail(part, what .. ": item " .. i, "a target")
    if table.concat(part._shape, "x", first_shared) ~= table.concat(parts[1]._shape, "x", first_shared) then
      errors.raise("%s: %s and %s do not match", what, tostring(parts[1]), tostring(part))
    end
    rows = rows + (is_stack and 1 or part._shape[1])
  end
  local function draw(data)
    for _, part in ipairs(parts) do
      part._draw(data)
      data = data + part._count
    end
  end
  local function redraw(flip)
    local redrawn = {}
    for i, part in ipairs(parts) do
      redrawn[i] = part._redraw(flip)
    end
    return joined(redrawn, is_stack, what)
  end
  return new({ rows, unpack(parts[1]._shape, first_shared) }, draw, redraw, what)
end

---Joins targets of one shape along a new first dimension.
---@param parts stoker.Target[]
---@return stoker.Target
function drawing.stack(parts)
  return joined(parts, true, "targets.stack")
end

---Joins targets along their first dimension.
---@param parts stoker.Target[]
---@return stoker.Target
function drawing.concat(parts)
  return joined(parts, false, "targets.concat")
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

methods.guard(Target, "a target")

kinds.define(Target, {
  flip = function(target, flip)
    return target._redraw(flip)
  end,
  describe = function(target, array)
    array.dtype, array.dims = C.STK_FLOAT32, #target._shape
    for d, size in ipairs(target._shape) do
      array.shape[d - 1] = size
    end
  end,
  want = function() end,
  write = function(target, array)
    if array.dtype == C.STK_FLOAT32 and C.stk_array_is_contiguous(array) then
      target._draw(ffi.cast("float *", array.data))
    else
      local drawn = target:tensor()
      C.stk_array_copy(array, drawn._object.array)
      handles.release_all(drawn)
    end
  end,
})

return drawing
