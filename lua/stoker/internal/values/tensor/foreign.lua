-- Tensors whose memory is shared with the host or with another library.

local C = require("stoker.internal.base.runtime")
local base = require("stoker.internal.values.tensor.base")
local check = require("stoker.internal.base.check")
local dtypes = require("stoker.internal.base.dtypes")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local handles = require("stoker.internal.base.handles")
local next = require("stoker.internal.base.traversal").next
local pairs = require("stoker.internal.base.traversal").pairs
local schema = require("stoker.internal.base.schema")

---@class stoker.Tensor
local Tensor = base.methods

local foreign = {}

local DLPACK_RULES = { versioned = { type = "boolean", default = false } }
local WRAP_RULES = { owner = {}, read_only = { type = "boolean", default = false } }

---Checks that `value` is a C pointer or array, and says how many bytes an array has.
---@param value any
---@param what string
---@return integer?
local function check_address(value, what)
  local declaration = type(value) == "cdata" and tostring(ffi.typeof(value)) or ""
  local is_pointer = type(value) == "userdata" or declaration:find("%*[%l ]*>$") or declaration:find("(*)", 1, true)
  if not (is_pointer or declaration:find("%]>$")) or ffi.cast("const void *", value) == nil then
    check.fail(value, what, "a C pointer or array")
  end
  return not is_pointer and ffi.sizeof(value) or nil
end

---A `DLManagedTensor *`, as a `void *`. It holds the memory until its receiver calls its deleter.
---@param options { versioned: boolean? }? `versioned` gives a `DLManagedTensorVersioned *`
---@return ffi.cdata*
function Tensor:to_dlpack(options)
  local what = "tensor:to_dlpack"
  local versioned = schema.apply(options, DLPACK_RULES, what).versioned
  local export = versioned and C.stk_tensor_to_dlpack_versioned or C.stk_tensor_to_dlpack
  return (ffi.cast("void *", errors.checked(export(base.class.unwrap(self, what)), what)))
end

---Takes over a `DLManagedTensor *`, whose deleter is called when the last view is gone.
---@param managed ffi.cdata*|lightuserdata
---@param options { versioned: boolean? }? `versioned` takes a `DLManagedTensorVersioned *`
---@return stoker.Tensor
function foreign.from_dlpack(managed, options)
  local what = "tensor.from_dlpack"
  check_address(managed, what .. ": the argument")
  local versioned = schema.apply(options, DLPACK_RULES, what).versioned
  local import = versioned and C.stk_tensor_from_dlpack_versioned or C.stk_tensor_from_dlpack
  return base.class.wrap(import(ffi.cast("void *", managed)), what)
end

-- A buffer's last view may go on any thread, where Lua cannot be told. So we hold a reference
-- beside the memory's owner, and after each collection let go of those that only we still hold.
---@type table<any, table>
local owners = {}
local watching = false

local function watch_owners()
  watching = next(owners) ~= nil
  if watching then
    ffi.gc(ffi.new("char[1]"), function()
      for buffer in pairs(owners) do
        if buffer.object.references == 1 then
          owners[buffer] = nil
          C.stk_release(buffer)
        end
      end
      watch_owners()
    end)
  end
end

---A contiguous tensor over the host's memory. `data` and `owner` stay reachable for as long as any view does.
---@param data ffi.cdata*|lightuserdata
---@param dtype stoker.Dtype
---@param shape integer[]
---@param options { owner: any, read_only: boolean? }?
---@return stoker.Tensor
function foreign.wrap(data, dtype, shape, options)
  local what = "tensor.wrap"
  local available = check_address(data, what .. ": the memory")
  local code = dtypes.code(dtype, what .. ": the type")
  local dims, sizes = base.c_shape(check.type(shape, what .. ": the shape", "table"), what)
  options = schema.apply(options, WRAP_RULES, what)

  local tensor = base.class.wrap(C.stk_tensor_borrow(ffi.cast("void *", data), code, dims, sizes), what, 0)
  local buffer = tensor._object.buffer
  if available and buffer.size > available then
    local needed = tonumber(buffer.size)
    handles.release_all(tensor)
    local wanted = dtype .. " " .. table.concat(shape, "x")
    errors.raise("%s: %s needs %d bytes, but the array has %d", what, wanted, needed, available)
  end
  buffer.read_only = options.read_only
  C.stk_retain(buffer)
  owners[buffer] = { data, options.owner }
  if not watching then
    watch_owners()
  end
  return tensor
end

return foreign
