-- Finds the one channel that a file of opacities or of a trimap holds, however it was saved.

local base = require("stoker.internal.values.image.base")
local dtypes = require("stoker.internal.base.dtypes")

require("stoker.internal.values.image")

local levels = {}

-- Compression tints a grey picture by less than this share of white.
local MOST_TINT = 16 / 255

---The luma of a picture with 3 or 4 channels, or nil if it is in colour. This computes it.
---@param picture stoker.Image
---@return stoker.Image?
function levels.grey(picture)
  local colours, most = picture:select({ 1, 2, 3 }), MOST_TINT * dtypes.WHITE[picture:dtype()]
  local tints = base.cast(colours, "float32", "load"):mix({ { 1, -1, 0 }, { 0, 1, -1 } })
  local squares = tints:mul(tints):mix({ { 1, 1 } })
  return not squares:gt(most ^ 2):any() and colours:grayscale() or nil
end

---The fourth channel, unless there is none or all of it is opaque. This computes it.
---@param picture stoker.Image
---@return stoker.Image?
function levels.transparency(picture)
  local fourth = picture:channels() == 4 and picture:select(4)
  return fourth and fourth:lt(dtypes.WHITE[picture:dtype()]):any() and fourth or nil
end

---Whether a picture's transparency may be an accident, and its grey levels the matte: nothing is even half clear, or
---only black is, by a key. This computes it.
---@param picture stoker.Image
---@param opacity stoker.Image its fourth channel
---@return boolean
function levels.is_ambiguous(picture, opacity)
  local white = dtypes.WHITE[picture:dtype()]
  local function has_partial(channel)
    return channel:gt(0):intersection(channel:lt(white)):any()
  end
  local is_nearly_opaque = not opacity:lt(white / 2):any()
  local grey = (is_nearly_opaque or not has_partial(opacity)) and levels.grey(picture)
  if not (grey and has_partial(grey)) then
    return false
  end
  return is_nearly_opaque and grey:lt(white / 2):any() or not grey:gt(0):ne(opacity:gt(0)):any()
end

return levels
