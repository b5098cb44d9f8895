-- Image methods that compute the pixels.

local C = require("stoker.internal.base.runtime")
local Tensor = require("stoker.internal.values.tensor.class")
local base = require("stoker.internal.values.image.base")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local hold = require("stoker.internal.base.handles").hold
local owned = require("stoker.internal.base.owned")
local schema = require("stoker.internal.base.schema")

---@class stoker.Image
local Image = base.methods

local unwrap = base.class.unwrap

---@param array any an stk_array
---@return string kind
---@return any normalization
function Image:_describe(array)
  local object = unwrap(self, "collating")
  array.dtype, array.dims = object.dtype, 3
  array.shape[0], array.shape[1], array.shape[2] = object.channels, object.height, object.width
  return "image", object.normalization
end

function Image:_want()
  C.stk_image_want(unwrap(self, "collating"))
end

---Writes the numbers as they are, into channels x height x width or, for one channel, height x width.
---@param array any an stk_array
function Image:_write_values(array)
  errors.checked(C.stk_image_write(unwrap(self, "collating"), array))
  hold(self)
end

---@param array any an stk_array
function Image:_write(array)
  local picture = array.dtype == C.STK_UINT8 and self:uint8() or self
  picture:_write_values(array)
end

---The pixels as a new tensor of channels x height x width.
---@return stoker.Tensor
function Image:tensor()
  local object = unwrap(self, "tensor")
  local shape = ffi.new("int64_t[3]", object.channels, object.height, object.width)
  local tensor = Tensor.wrap(C.stk_tensor_new(object.dtype, 3, shape), "tensor")
  self:_write_values(tensor._object.array)
  return tensor
end

local ENCODE_RULES = { quality = { type = "integer", min = 1, max = 100, default = 90 } }
local FORMATS = { png = "png", jpg = "jpeg", jpeg = "jpeg" }

---The bytes of a file. Floats from 0 to 1 are stored in 8 bits.
---@param format "png"|"jpeg"
---@param options { quality: integer? }?
---@return string
function Image:encode(format, options)
  unwrap(self, "encode")
  format = check.choice(format, "encode: the format", FORMATS)
  local quality = schema.apply(options, ENCODE_RULES, "encode").quality
  local picture = format == "png" and self:dtype() == "uint16" and self or self:uint8()
  local encoded = format == "png" and C.stk_image_to_png(picture._object)
    or C.stk_image_to_jpeg(picture._object, quality)
  hold(picture)
  return owned.string(encoded, "encode")
end

---Writes a PNG or a JPEG file, as its name says.
---@param path string
---@param options { quality: integer? }?
function Image:save(path, options)
  unwrap(self, "save")
  local format = FORMATS[check.path(path, "save: the path"):lower():match("%.(%a+)$")]
  if not format then
    check.fail(path, "save: the path", "a name that ends in .png, .jpg or .jpeg")
  end
  require("stoker.internal.read.files").write(path, self:encode(format, options))
end
