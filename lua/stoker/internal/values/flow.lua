-- Optical flow: a field of vectors that scale, flip and turn with their image.

local C = require("stoker.internal.base.runtime")
local Mask = require("stoker.internal.values.mask.class")
local base = require("stoker.internal.values.image.base")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local filters = require("stoker.internal.values.filters")
local image = require("stoker.internal.values.image")
local kinds = require("stoker.internal.values.kinds")
local loading = require("stoker.internal.values.image.loading")
local matrices = require("stoker.internal.values.matrices")
local methods = require("stoker.internal.base.methods")
local pixels = require("stoker.internal.values.image.kind")
local schema = require("stoker.internal.base.schema")
local spatial_methods = require("stoker.internal.values.spatial_methods")

---@class stoker.flow
local flow = {}

---@class stoker.Flow: stoker.Spatial
---@field _vectors stoker.Image horizontal and vertical; 0 where unknown
---@field _known stoker.Mask? nil when every pixel is
---@field _fill number
---@field _is_sparse boolean
local Flow = {}
Flow.__index = Flow

---@class stoker.FlowOptions
---@field fill number? what unknown pixels read as; NaN by default, so that none can pass for data
---@field sparse boolean? move each known vector whole, as RAFT does, and never interpolate
---@field valid stoker.Mask? for `from`: 0 where the flow is unknown
---@field name string? for `decode`, as in image.decode

local move_mask = assert(kinds.find("mask")).move --[[@as function]]

-- The sign of 0 / 0 depends on the processor.
local FILL, SPARSE = { type = "number", default = tonumber("nan") }, { type = "boolean", default = false }
local LOAD_RULES = { fill = FILL, sparse = SPARSE }
local DECODE_RULES = { fill = FILL, sparse = SPARSE, name = { type = "path" } }
local FROM_RULES = { fill = FILL, sparse = SPARSE, valid = { type = "table" } }

---@param vectors stoker.Image
---@param known stoker.Mask?
---@param fill number
---@param is_sparse boolean
---@return stoker.Flow
local function new(vectors, known, fill, is_sparse)
  return setmetatable({ _vectors = vectors, _known = known, _fill = fill, _is_sparse = is_sparse }, Flow)
end

flow.is = kinds.test(Flow)

---@param stored stoker.Image with a third channel if the format can mark pixels unknown
---@param fill number
---@param is_sparse boolean
---@return stoker.Flow
local function from_stored(stored, fill, is_sparse)
  if stored:channels() == 2 then
    return (new(stored, nil, fill, is_sparse))
  end
  return (new(stored:select({ 1, 2 }), stored:select(3):gt(0), fill, is_sparse))
end

---Reads .flo (float32, or int16 with the vertical first), KITTI's 16-bit PNG, or PFM.
---@param path string
---@param options stoker.FlowOptions?
---@return stoker.Flow
function flow.load(path, options)
  options = schema.apply(options, LOAD_RULES, "flow.load")
  return (from_stored(loading.from_file(path, C.STK_READ_FLOW, options, "flow.load"), options.fill, options.sparse))
end

---@param bytes string|stoker.Tensor a file's contents
---@param options stoker.FlowOptions?
---@return stoker.Flow
function flow.decode(bytes, options)
  options = schema.apply(options, DECODE_RULES, "flow.decode")
  return (from_stored(loading.from_bytes(bytes, C.STK_READ_FLOW, options, "flow.decode"), options.fill, options.sparse))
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
  return (new(zero_unless(vectors, known), known, options.fill, options.sparse))
end

---@return string
function Flow:__tostring()
  return self._vectors._object == nil and "a freed flow" or ("flow %dx%d"):format(self:width(), self:height())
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
  end
  local background = image.new(self:width(), self:height(), { self._fill, self._fill }, "float32")
  return (background:blend(self._vectors, self._known))
end

local WARPS = { warp = true, perspective = true, displace = true }

---The flow moved as a picture. Pixels that a step adds are unknown, whatever border the images get.
---@type fun(self: stoker.Flow, step: stoker.Step): stoker.Image, stoker.Mask?
local function resampled(self, step)
  local filter, is_warp = filters.named(step.filter, step.name), WARPS[step.name]
  local blends = filter.blends and not self._is_sparse and (is_warp or step.name == "resize")
  step = step:_drawn(not is_warp and filter.for_flow or blends and "bilinear" or "nearest")
  local vectors = pixels.move(self._vectors, step)
  local known = (self._known or is_warp or step.name == "pad") and move_mask(self:valid(), step) or nil
  if known and self._known and blends then
    -- Unknown pixels were blended in as zeros, so dividing by the known ones' share takes them out again.
    local share = pixels.move(image.new(self:width(), self:height(), 0, "float32"):blend(1, self._known), step)
    known = known:intersection(share:gt(1e-6))
    vectors = zero_unless(vectors:div(share), known)
  end
  return vectors, known
end

---The same for resizing a sparse flow.
---@type fun(self: stoker.Flow, step: stoker.Step): stoker.Image, stoker.Mask?
local function scattered(self, step)
  local joined = image.concat({ self._vectors, base.cast(self:valid():image(), "float32", "resize") })
  local box = step.box and ffi.new("stk_box", step.box)
  local resized = base.made(C.stk_image_scatter(joined._object, step.width, step.height, box), "resize", joined)
  return resized:select({ 1, 2 }), resized:select(3):gt(0)
end

---Vectors that are already in their new places, with their heads moved by the step too.
---@type fun(vectors: stoker.Image, step: stoker.Step): stoker.Image
local function carried(vectors, step)
  if not step.matrix then
    local matrix = ffi.new("double[9]", step.homography or matrices.IDENTITY)
    local inverse, field = ffi.new("double[9]", step:_inverse()), step.field and pixels.pixels(step.field)
    return (base.made(C.stk_image_carry_vectors(vectors._object, matrix, inverse, field), step.name, vectors, step))
  end
  local a, b, _, d, e = unpack(step.matrix, 1, 5)
  if b ~= 0 or d ~= 0 then
    return (vectors:mix({ { a, b }, { d, e } }))
  end
  return (a ~= 1 or e ~= 1) and vectors:linear({ a, e }) or vectors
end

---@param self stoker.Flow
---@param step stoker.Step
---@return stoker.Flow
local function move(self, step)
  local scatters = self._is_sparse and step.name == "resize"
  if scatters and not step.box and step.width == self:width() and step.height == self:height() then
    return self
  end
  local vectors, known = (scatters and scattered or resampled)(self, step)
  return (new(carried(vectors, step), known, self._fill, self._is_sparse))
end

methods.guard(Flow, "a flow")

spatial_methods.define(Flow, Flow, {
  name = "flow",
  has_pixels = true,
  has_unknowns = true,
  size = function(self)
    return pixels.size(self._vectors)
  end,
  pixels = function(self)
    return (pixels.pixels(self._vectors))
  end,
  move = move,
  collate = Flow.image,
})

return flow
