-- Optical flow: a field of vectors that scale, flip and turn with their image.

local C = require("stoker.internal.base.runtime")
local Mask = require("stoker.internal.values.mask.class")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local filters = require("stoker.internal.values.image.filters")
local image = require("stoker.internal.values.image")
local loading = require("stoker.internal.values.image.loading")
local schema = require("stoker.internal.base.schema")

---@class stoker.flow
local flow = {}

---@class stoker.Flow
---@field _vectors stoker.Image horizontal and vertical; 0 where unknown
---@field _known stoker.Mask? nil when every pixel is
---@field _fill number
---@field _filled stoker.Image? the result of `image`, once it is asked for
local Flow = {}
Flow.__index = Flow

---@class stoker.FlowOptions
---@field fill number? what unknown pixels read as; NaN by default, so that none can pass for data
---@field valid stoker.Mask? for `from`: 0 where the flow is unknown
---@field name string? for `decode`, as in image.decode

local FILL = { type = "number", default = 0 / 0 }
local LOAD_RULES = { fill = FILL }
local DECODE_RULES = { fill = FILL, name = { type = "path" } }
local FROM_RULES = { fill = FILL, valid = { type = "table" } }

---@param vectors stoker.Image
---@param known stoker.Mask?
---@param fill number
---@return stoker.Flow
local function new(vectors, known, fill)
  return setmetatable({ _vectors = vectors, _known = known, _fill = fill }, Flow)
end

---@param value any
---@return boolean
function flow.is(value)
  return type(value) == "table" and getmetatable(value) == Flow
end

---@param stored stoker.Image with a third channel if the format can mark pixels unknown
---@param fill number
---@return stoker.Flow
local function from_stored(stored, fill)
  if stored:channels() == 2 then
    return (new(stored, nil, fill))
  end
  return (new(stored:select({ 1, 2 }), stored:select(3):gt(0), fill))
end

---Reads .flo (float32, or int16 with the vertical first), KITTI's 16-bit PNG, or PFM.
---@param path string
---@param options stoker.FlowOptions?
---@return stoker.Flow
function flow.load(path, options)
  options = schema.apply(options, LOAD_RULES, "flow.load")
  return (from_stored(loading.from_file(path, C.STK_READ_FLOW, options, "flow.load"), options.fill))
end

---@param bytes string|stoker.Tensor a file's contents
---@param options stoker.FlowOptions?
---@return stoker.Flow
function flow.decode(bytes, options)
  options = schema.apply(options, DECODE_RULES, "flow.decode")
  return (from_stored(loading.from_bytes(bytes, C.STK_READ_FLOW, options, "flow.decode"), options.fill))
end

---@param vectors stoker.Image
---@param known stoker.Mask
---@return stoker.Image
local function zero_unless(vectors, known)
  return (image.new(vectors:width(), vectors:height(), { 0, 0 }, "float32"):blend(vectors, known))
end

---@param tensor stoker.Tensor 2 x height x width, horizontal first; NaN is unknown
---@param options stoker.FlowOptions?
---@return stoker.Flow
function flow.from(tensor, options)
  options = schema.apply(options, FROM_RULES, "flow.from")
  local vectors = loading.from_tensor(tensor, C.STK_FLOAT32, "flow.from")
  if vectors:channels() ~= 2 then
    errors.raise("flow.from: expected 2 x height x width, got %s", tostring(tensor:size()))
  end
  local length = vectors:mul(vectors):mix({ { 1, 1 } })
  local known = length:lt(math.huge)
  known = options.valid and known:intersection(options.valid) or known
  return (new(zero_unless(vectors, known), known, options.fill))
end

---@return string
function Flow:__tostring()
  return self._vectors._object == nil and "a freed flow" or ("flow %dx%d"):format(self:width(), self:height())
end

---@return integer
function Flow:width()
  return (self._vectors:width())
end

---@return integer
function Flow:height()
  return (self._vectors:height())
end

---@return stoker.Flow
function Flow:keep()
  self._vectors:keep()
  self._known = self._known and self._known:keep()
  self._filled = nil
  return self
end

---1 where the flow is known, and 0 elsewhere.
---@return stoker.Mask
function Flow:valid()
  return self._known or Mask._new(image.new(self:width(), self:height(), 1), 0, "valid")
end

---The vectors as two float channels, horizontal first.
---@return stoker.Image
function Flow:image()
  if not self._known or self._fill == 0 then
    return self._vectors
  elseif not self._filled or self._filled._object == nil then
    local background = image.new(self:width(), self:height(), { self._fill, self._fill }, "float32")
    self._filled = background:blend(self._vectors, self._known)
  end
  return self._filled
end

---@param x integer
---@param y integer
---@param width integer
---@param height integer
---@return stoker.Flow
function Flow:crop(x, y, width, height)
  return (
    new(self._vectors:crop(x, y, width, height), self._known and self._known:crop(x, y, width, height), self._fill)
  )
end

---@return stoker.Flow
function Flow:hflip()
  return (new(self._vectors:hflip():linear({ -1, 1 }), self._known and self._known:hflip(), self._fill))
end

---@return stoker.Flow
function Flow:vflip()
  return (new(self._vectors:vflip():linear({ 1, -1 }), self._known and self._known:vflip(), self._fill))
end

---New pixels are unknown, whatever border the images get.
---@param left integer
---@param top integer
---@param right integer
---@param bottom integer
---@return stoker.Flow
function Flow:pad(left, top, right, bottom)
  return (new(self._vectors:pad(left, top, right, bottom), self:valid():pad(left, top, right, bottom), self._fill))
end

---Unknown pixels were blended in as zeros, so dividing by the known ones' share takes them out again.
---@param vectors stoker.Image
---@param share stoker.Image
---@param known stoker.Mask
---@return stoker.Image
---@return stoker.Mask
local function among_known(vectors, share, known)
  known = known:intersection(share:gt(1e-6))
  return zero_unless(vectors:div(share), known), known
end

---@param known stoker.Mask
---@return stoker.Image
local function as_weights(known)
  return (image.new(known:width(), known:height(), 0, "float32"):blend(1, known))
end

---@param width integer
---@param height integer
---@param filter stoker.Filter?
---@return stoker.Flow
function Flow:resize(width, height, filter)
  filter = filters.named(filter, "resize: the filter").for_flow
  local vectors, known = self._vectors:resize(width, height, filter), self._known
  if known then
    local share = as_weights(known):resize(width, height, filter)
    vectors, known = among_known(vectors, share, known:resize(width, height, filter))
  end
  return (new(vectors:linear({ width / self:width(), height / self:height() }), known, self._fill))
end

---@param matrix number[]
---@param width integer
---@param height integer
---@param options { filter: stoker.Filter? }?
---@return stoker.Flow
function Flow:warp(matrix, width, height, options)
  local filter = options ~= nil and check.type(options, "warp: the options", "table").filter or nil
  local blends = filters.named(filter, "warp: the filter").blends
  local how = { filter = blends and "bilinear" or "nearest" }
  local vectors, known = self._vectors:warp(matrix, width, height, how), self:valid():warp(matrix, width, height)
  if blends and self._known then
    vectors, known = among_known(vectors, as_weights(self._known):warp(matrix, width, height, how), known)
  end
  return (new(vectors:mix({ { matrix[1], matrix[2] }, { matrix[4], matrix[5] } }), known, self._fill))
end

---The vectors as a new tensor of 2 x height x width.
---@return stoker.Tensor
function Flow:tensor()
  return (self:image():tensor())
end

---@param array any an stk_array
---@return string kind
function Flow:_describe(array)
  self._vectors:_describe(array)
  return "flow"
end

function Flow:_want()
  self:image():_want()
end

---@param array any an stk_array
function Flow:_write(array)
  self:image():_write_values(array)
end

check.receivers(Flow, "a flow")

return flow
