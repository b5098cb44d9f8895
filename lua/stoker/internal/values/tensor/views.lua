-- Tensor methods that give another view of the same elements.

local C = require("stoker.internal.base.runtime")
local base = require("stoker.internal.values.tensor.base")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")

---@class stoker.Tensor
local Tensor = base.methods

---`count` slices along `dim`, starting at `first`.
---@param dim integer
---@param first integer
---@param count integer
---@return stoker.Tensor
function Tensor:narrow(dim, first, count)
  local view, array = base.alias(self, "tensor:narrow")
  local axis = base.axis(array, dim, "tensor:narrow: the dimension")
  local size = tonumber(array.shape[axis])
  check.integer(first, "tensor:narrow: the first index", 1, count == 0 and size + 1 or size)
  check.integer(count, "tensor:narrow: the count", 0, size - first + 1)
  C.stk_array_narrow(array, axis, first - 1, count)
  return view
end

---One slice along `dim`, without that dimension.
---@param dim integer
---@param index integer
---@return stoker.Tensor
function Tensor:select(dim, index)
  local view, array = base.alias(self, "tensor:select")
  local axis = base.axis(array, dim, "tensor:select: the dimension")
  C.stk_array_select(array, axis, check.integer(index, "tensor:select: the index", 1, tonumber(array.shape[axis])) - 1)
  return view
end

---`shape` with its -1, if it has one, replaced by the size that makes `count` elements.
---@param shape any[]
---@param count integer
---@return integer[]?
local function complete_shape(shape, count)
  local sizes, known, free = {}, 1, nil
  for i = 1, #shape do
    sizes[i] = shape[i]
    if shape[i] == -1 and not free then
      free = i
    else
      known = known * check.integer(shape[i], "tensor:view: a size", 0)
    end
  end
  if free and known > 0 and count % known == 0 then
    sizes[free] = count / known
    return sizes
  end
  return not free and known == count and sizes or nil
end

---A contiguous tensor's elements in another shape. One size may be -1, for whatever is left.
---@param ... integer|integer[]|stoker.Shape
---@return stoker.Tensor
function Tensor:view(...)
  local view, array = base.alias(self, "tensor:view")
  if not self:is_contiguous() then
    errors.raise("tensor:view: the tensor is not contiguous; call contiguous() first")
  end
  local wanted = base.shape_argument(...)
  local shape = complete_shape(wanted, self:count())
    or errors.raise("tensor:view: cannot view %s as %s", self:size(), table.concat(wanted, "x"))
  errors.checked(C.stk_array_reshape(array, base.c_shape(shape --[[@as table]], "tensor:view")), "tensor:view")
  return view
end

---Dimension i of the result is the one that the ith argument names.
---@param ... integer|integer[]
---@return stoker.Tensor
function Tensor:permute(...)
  local view, array = base.alias(self, "tensor:permute")
  local order, sizes, strides, used = base.shape_argument(...), self:size(), self:stride(), {}
  if #order ~= array.dims then
    errors.raise("tensor:permute: expected %d dimensions, got %d", array.dims, #order)
  end
  for i = 1, #order do
    local dim = base.axis(array, order[i], "tensor:permute: a dimension") + 1
    if used[dim] then
      errors.raise("tensor:permute: dimension %d is given twice", dim)
    end
    used[dim], array.shape[i - 1], array.strides[i - 1] = true, sizes[dim], strides[dim]
  end
  return view
end

---Exchanges two dimensions.
---@param a integer
---@param b integer
---@return stoker.Tensor
function Tensor:transpose(a, b)
  local view, array = base.alias(self, "tensor:transpose")
  local i, j =
    base.axis(array, a, "tensor:transpose: a dimension"), base.axis(array, b, "tensor:transpose: a dimension")
  array.shape[i], array.shape[j] = array.shape[j], array.shape[i]
  array.strides[i], array.strides[j] = array.strides[j], array.strides[i]
  return view
end

---Drops `dim` if its size is 1; without `dim`, every dimension of size 1.
---@param dim integer?
---@return stoker.Tensor
function Tensor:squeeze(dim)
  local view, array = base.alias(self, "tensor:squeeze")
  local only = dim ~= nil and base.axis(array, dim, "tensor:squeeze: the dimension")
  for axis = only or array.dims - 1, only or 0, -1 do
    if array.shape[axis] == 1 then
      C.stk_array_select(array, axis, 0)
    end
  end
  return view
end

---Inserts a dimension of size 1, which becomes `dim`.
---@param dim integer
---@return stoker.Tensor
function Tensor:unsqueeze(dim)
  local view, array = base.alias(self, "tensor:unsqueeze")
  local axis = check.integer(dim, "tensor:unsqueeze: the dimension", 1, array.dims + 1) - 1
  if array.dims == C.STK_MAX_DIMS then
    errors.raise("tensor:unsqueeze: a tensor has at most %d dimensions", C.STK_MAX_DIMS)
  end
  for i = array.dims, axis + 1, -1 do
    array.shape[i], array.strides[i] = array.shape[i - 1], array.strides[i - 1]
  end
  array.dims, array.shape[axis], array.strides[axis] = array.dims + 1, 1, 1
  return view
end
