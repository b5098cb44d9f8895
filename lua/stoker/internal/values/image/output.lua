-- Image methods that write a file, or show what one would keep.

local C = require("stoker.internal.base.runtime")
local base = require("stoker.internal.values.image.base")
local check = require("stoker.internal.base.check")
local converted = require("stoker.internal.values.image.color").converted
local errors = require("stoker.internal.base.errors")
local hold = require("stoker.internal.base.handles").hold
local owned = require("stoker.internal.base.owned")
local schema = require("stoker.internal.base.schema")

---@class stoker.Image
local Image = base.methods

local unwrap = base.class.unwrap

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

---What is left of the image after storing it as a JPEG file with halved chroma. It keeps its type.
---@param quality integer from 1 to 100
---@param ... nil
---@return stoker.Image
function Image:jpeg(quality, ...)
  check.no_more("jpeg", 1, ...)
  unwrap(self, "jpeg")
  check.integer(quality, "jpeg: the quality", 1, 100)
  local bytes = self:uint8()
  return (converted(base.made(C.stk_image_recompress(bytes._object, quality), "jpeg", bytes), self:dtype()))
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
  local bytes = self:encode(format, options)
  errors.checked(C.stk_file_write(path, bytes, #bytes), "save")
end
