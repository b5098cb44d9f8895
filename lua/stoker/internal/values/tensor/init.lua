-- Making tensors. Their methods are in the files beside this one.

local C = require("stoker.internal.base.runtime")
local base = require("stoker.internal.values.tensor.base")
local check = require("stoker.internal.base.check")
local class = require("stoker.internal.values.tensor.class")
local contents = require("stoker.internal.values.tensor.contents")
local dtypes = require("stoker.internal.base.dtypes")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local foreign = require("stoker.internal.values.tensor.foreign")
local hold = require("stoker.internal.base.handles").hold

---@class stoker.tensor
local tensor = {}

tensor.is = class.is
tensor.from_dlpack = foreign.from_dlpack
tensor.from_torch7 = require("stoker.internal.values.tensor.torch7").from_torch7
tensor.wrap = foreign.wrap

---@param dtype stoker.Dtype
---@param ... integer|integer[]|stoker.Shape the sizes, or a list of them
---@return stoker.Tensor
function tensor.zeros(dtype, ...)
  return base.new(dtype, base.shape_argument(...), "tensor.zeros"):fill(0)
end

---@param values table|number nested lists of numbers
---@param dtype stoker.Dtype? float32 by default
---@return stoker.Tensor
function tensor.from(values, dtype)
  return contents.from_lists(values, dtype == nil and "float32" or dtype, "tensor.from")
end

local SWAPS = { little = ffi.abi("be"), big = ffi.abi("le") }

---A one-dimensional tensor of the values that some bytes hold. It shares a tensor's memory where it can.
---@param bytes string|stoker.Tensor a string, or a uint8 tensor
---@param dtype stoker.Dtype? uint8 by default
---@param byte_order "little"|"big"? this machine's by default
---@return stoker.Tensor
function tensor.from_bytes(bytes, dtype, byte_order)
  local what = "tensor.from_bytes"
  local code = dtypes.code(dtype == nil and "uint8" or dtype, what .. ": the type")
  local swap = byte_order ~= nil and check.choice(byte_order, what .. ": the byte order", SWAPS)
  local source
  if type(bytes) == "string" then
    source = class.wrap(C.stk_tensor_of_bytes(bytes, #bytes), what)
  elseif class.is(bytes) and bytes:dtype() == "uint8" then
    source = bytes:contiguous()
  else
    check.fail(bytes, what .. ": the bytes", "a string or a uint8 tensor")
  end
  if code == C.STK_UINT8 and source:dim() == 1 then
    return source
  end
  local result = class.wrap(C.stk_tensor_reinterpret(source._object, code, swap), what)
  hold(source)
  return result
end

---A file's bytes, as a one-dimensional uint8 tensor.
---@param path string
---@return stoker.Tensor
function tensor.from_file(path)
  return class.wrap(C.stk_tensor_read(check.path(path, "tensor.from_file: the file")), "tensor.from_file")
end

---Joins tensors of one type that differ in size only along `dim`.
---@param parts stoker.Tensor[]
---@param dim integer? 1 by default
---@return stoker.Tensor
function tensor.concat(parts, dim)
  local what = "tensor.concat"
  check.list(parts, what .. ": the first argument", "tensors")
  dim = base.axis(base.array(parts[1], what), dim == nil and 1 or dim, what .. ": the dimension") + 1
  local dtype, shape, total = parts[1]:dtype(), parts[1]:size(), 0
  for i, part in ipairs(parts) do
    class.unwrap(part, what)
    shape[dim] = part:size()[dim] or shape[dim]
    if part:dtype() ~= dtype or tostring(part:size()) ~= tostring(shape) then
      local message = "%s: tensor %d (%s %s) does not fit the first (%s %s)"
      errors.raise(message, what, i, part:dtype(), part:size(), dtype, parts[1]:size())
    end
    total = total + shape[dim]
  end
  shape[dim] = total
  local joined, first = base.new(dtype, shape, what), 1
  for _, part in ipairs(parts) do
    joined:narrow(dim, first, part:size(dim)):copy(part)
    first = first + part:size(dim)
  end
  return joined
end

return tensor
