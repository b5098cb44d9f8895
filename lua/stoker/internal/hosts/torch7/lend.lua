-- Gives a stoker tensor to Torch7 without copying it.

local C = require("stoker.internal.base.runtime")
local ffi = require("ffi")
local hold = require("stoker.internal.base.handles").hold

local REFCOUNTED, FREES_MEMORY = 1, 4 -- Flags of a THStorage.

---The storage holds the memory, so the result and its views live as long as Torch7 needs them.
---@param torch any
---@param tensor stoker.Tensor
---@return any floats a torch.FloatTensor
return function(torch, tensor)
  if tensor:count() == 0 then
    return torch.FloatTensor()
  elseif tensor:dtype() ~= "float32" or not tensor:is_contiguous() or tensor:is_read_only() then
    tensor = tensor:clone("float32")
  end
  local storage = torch.FloatStorage()
  local header = storage:cdata()
  header.data, header.size = tensor:data(), tensor:count()
  header.allocator = ffi.cast("THAllocator *", C.stk_torch7_allocator())
  header.allocatorContext, header.flag = C.stk_retain(tensor._object), REFCOUNTED + FREES_MEMORY
  hold(tensor)
  return torch.FloatTensor(storage, 1, torch.LongStorage(tensor:dim() > 0 and tensor:size():totable() or { 1 }))
end
