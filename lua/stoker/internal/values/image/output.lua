-- Image methods that write a file.

local C = require("stoker.internal.base.runtime")
local base = require("stoker.internal.values.image.base")
local check = require("stoker.internal.base.check")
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
