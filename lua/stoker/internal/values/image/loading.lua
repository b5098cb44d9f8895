-- Opening picture files, for images, masks and flow alike.

local C = require("stoker.internal.base.runtime")
local Tensor = require("stoker.internal.values.tensor.class")
local base = require("stoker.internal.values.image.base")
local check = require("stoker.internal.base.check")
local context = require("stoker.internal.base.context")
local ffi = require("ffi")
local hold = require("stoker.internal.base.handles").hold

local loading = {}

local c_options = ffi.new("stk_load_options") --[[@as any]]

---@param options table
---@param reading integer
---@return any
local function to_c(options, reading)
  local images = context.images
  c_options.request.reading = reading
  c_options.request.channels = options.channels or 0
  c_options.request.full_depth = options.depth == 16
  c_options.request.ignore_alpha = options.alpha_channel == false
  c_options.request.strict = images.strict_decode or false
  c_options.apply_orientation = options.exif or false
  c_options.may_reduce = images.fast_decode and reading == C.STK_READ_COLOR or false
  c_options.cache = images.cache
  c_options.marks = images.marks
  return c_options
end

---@param path any
---@param reading integer an stk_reading
---@param options table checked
---@param what string
---@return stoker.Image
function loading.from_file(path, reading, options, what)
  if type(path) ~= "string" or path:find("\0", 1, true) then
    check.path(path, what .. ": the path")
  end
  return (base.class.wrap(C.stk_image_load(path, to_c(options, reading)), what))
end

---@param bytes any a string or a uint8 tensor
---@param reading integer an stk_reading
---@param options table checked
---@param what string
---@return stoker.Image
function loading.from_bytes(bytes, reading, options, what)
  local data, size, owner
  if type(bytes) == "string" then
    data, size = bytes, #bytes
  elseif Tensor.is(bytes) and bytes:dtype() == "uint8" and bytes:is_contiguous() then
    data, size, owner = bytes._object.array.data, bytes:count(), bytes._object.buffer
  else
    check.fail(bytes, what .. ": the bytes", "a string or a contiguous uint8 tensor")
  end
  local object = C.stk_image_decode(data, size, owner, options.name, to_c(options, reading))
  hold(bytes)
  return (base.class.wrap(object, what))
end

---@param tensor any
---@param dtype integer
---@param what string
---@param file any the name of the file that its pixels came from, if any
---@return stoker.Image
function loading.from_tensor(tensor, dtype, what, file)
  local object = C.stk_image_from_tensor(Tensor.unwrap(tensor, what), dtype)
  object = file and C.stk_image_note_file(object, file) or object
  hold(tensor)
  return (base.class.wrap(object, what))
end

return loading
