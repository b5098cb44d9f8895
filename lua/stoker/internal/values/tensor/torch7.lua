-- Tensors that share their memory with Torch7's, which stoker is not linked to.

local C = require("stoker.internal.base.runtime")
local base = require("stoker.internal.values.tensor.base")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local find_torch = require("stoker.internal.base.torch7").find
local hold = require("stoker.internal.base.handles").hold
local kinds = require("stoker.internal.values.kinds")
local wrap = require("stoker.internal.values.tensor.foreign").wrap

---@class stoker.Tensor
local Tensor = base.methods

local torch7 = {}

local REFCOUNTED, RESIZABLE, FREES_MEMORY = 1, 2, 4 -- Flags of a THStorage.

-- As in torch.FloatTensor and torch.FloatStorage.
---@type table<string, stoker.Dtype>
local DTYPES = {
  Byte = "uint8",
  Short = "int16",
  Int = "int32",
  Long = "int64",
  Half = "float16",
  Float = "float32",
  Double = "float64",
}
local NAMES = { uint8 = "Byte", int16 = "Short", int32 = "Int", int64 = "Long", float16 = "Half" }
NAMES.float32, NAMES.float64 = "Float", "Double"
local WIDER = { uint16 = "int32", bfloat16 = "float32" }

---@param what string
---@return any torch
function torch7.load(what)
  local _, problem = pcall(require, "torch")
  return find_torch() or errors.raise("%s needs Torch7: %s", what, tostring(problem):match("[^\n]*"))
end

---"Float" for a torch.FloatTensor, and so on. Nil for any other value, such as a tensor on a GPU.
---@param value any
---@return string?
local function type_name(value)
  local torch = type(value) == "userdata" and find_torch()
  local name = torch and (torch.typename(value) or ""):match("^torch%.(%a+)Tensor$")
  return (DTYPES[name] or name == "Char") and name or nil
end

---@param value any
---@return boolean
function torch7.is(value)
  return type_name(value) ~= nil
end

---Any torch tensor, as plain data and a stoker tensor.
---@class stoker.internal.Torch7Parts
---@field name string of the type
---@field memory stoker.Tensor? its span of the storage, in one dimension, unless it is empty. A Char's is uint8
---@field sizes integer[]
---@field strides integer[]

---The elements from a view's first to its last.
---@param sizes integer[]
---@param strides integer[]
---@return integer
local function span(sizes, strides)
  local last = 0
  for dim, size in ipairs(sizes) do
    last = last + (size - 1) * strides[dim]
  end
  return last + 1
end

---@param value any a torch tensor
---@param what string
---@param is_brief boolean? whether the parts are done with before Torch7 next runs; else the storage is fixed
---@return stoker.internal.Torch7Parts
function torch7.take_apart(value, what, is_brief)
  local name = type_name(value) or check.fail(value, what, "a torch tensor in the host's memory")
  ---@cast name string
  if value:dim() == 0 then
    return { name = name, sizes = { 0 }, strides = { 1 } }
  end
  local sizes, strides, storage = value:size():totable(), value:stride():totable(), value:storage()
  local count = span(sizes, strides)
  if value:storageOffset() - 1 + count > storage:size() then
    errors.raise("%s reaches beyond its storage, which has been made smaller", what)
  elseif not is_brief then
    storage:cdata().flag = bit.band(storage:cdata().flag, bit.bnot(RESIZABLE))
  end
  local memory = wrap(value:data(), DTYPES[name] or "uint8", { count }, { owner = storage })
  return { name = name, memory = memory, sizes = sizes, strides = strides }
end

---The storage holds the memory, so the result and its views live as long as Torch7 needs them.
---@param parts stoker.internal.Torch7Parts only where its `memory` begins matters
---@param what string
---@return any
function torch7.put_together(parts, what)
  local torch, memory = find_torch() or torch7.load(what), parts.memory
  ---@type any
  local new_tensor = torch[parts.name .. "Tensor"] or errors.raise("%s: this Torch7 has no %sTensor", what, parts.name)
  if not memory then
    return new_tensor()
  end
  local storage = torch[parts.name .. "Storage"]()
  local header = storage:cdata()
  header.data, header.size = ffi.cast("void *", memory:data()), span(parts.sizes, parts.strides)
  header.allocator = ffi.cast("THAllocator *", C.stk_torch7_allocator())
  header.allocatorContext, header.flag = C.stk_retain(memory._object), REFCOUNTED + FREES_MEMORY
  hold(memory)
  return new_tensor(storage, 1, torch.LongStorage(parts.sizes), torch.LongStorage(parts.strides))
end

---A torch tensor over the same memory. It is a copy if this one is read-only, or of a type that Torch7 lacks.
---@return any
function Tensor:to_torch7()
  local what = "tensor:to_torch7"
  base.class.unwrap(self, what)
  local dtype = WIDER[self:dtype()] or self:dtype()
  local shared = self:is_read_only() and self:clone(dtype) or self:to(dtype)
  shared = shared:dim() == 0 and shared:view(1) or shared
  local sizes, strides = shared:size():totable(), shared:stride():totable()
  local memory = shared:count() > 0 and shared or nil
  return torch7.put_together({ name = NAMES[dtype], memory = memory, sizes = sizes, strides = strides }, what)
end

---@param value any
---@param what string
---@param is_brief boolean?
---@return stoker.Tensor
local function borrow(value, what, is_brief)
  if type_name(value) == "Char" then
    errors.raise("%s is a torch.CharTensor, a type that stoker lacks; convert it with :short()", what)
  elseif type_name(value) and value:dim() > C.STK_MAX_DIMS then
    errors.raise("%s has %d dimensions, and the most is %d", what, value:dim(), C.STK_MAX_DIMS)
  end
  local parts = torch7.take_apart(value, what, is_brief)
  if not parts.memory then
    return base.new(DTYPES[parts.name], parts.sizes, what)
  end
  local view, array = base.alias(parts.memory, what)
  array.dims = #parts.sizes
  for dim, size in ipairs(parts.sizes) do
    array.shape[dim - 1], array.strides[dim - 1] = size, parts.strides[dim]
  end
  return view
end

---A tensor over a torch tensor's memory, whose storage can no longer be resized.
---@param value any
---@return stoker.Tensor
function torch7.from_torch7(value)
  return (borrow(value, "tensor.from_torch7: the argument"))
end

---@type stoker.internal.Kind
local KIND = {
  name = "tensor",
  collate = function(value)
    return (borrow(value, "a sample's tensor", true))
  end,
}

kinds.recognize_userdata(function(value)
  return type_name(value) and KIND or nil
end)

return torch7
