-- The dataset that `stoker pack` runs: each sample is what goes into a shard.

local files = require("stoker.internal.read.files")
local folders = require("stoker.internal.read.folders")
local image = require("stoker.internal.values.image")

---@class stoker.internal.PackScript
local Pack = {}

local LOSSY = { jpg = true, webp = true }

---@param options { root: string, max_side: integer?, quality: integer, allow_empty: boolean }
---@param split string
function Pack:init(options, split)
  self.options = options
  self.paths, self.labels, self.classes =
    folders.scan_classes(options.root, { split = split, allow_empty = options.allow_empty, label_base = 0 })
end

---@return integer
function Pack:size()
  return #self.paths
end

---The picture, upright and with its longer side at `side`; or nil if it is no larger than that.
---@param picture any
---@param side integer
---@return any
local function shrunk(picture, side)
  local width, height = picture:width(), picture:height()
  local scale = side / math.max(width, height)
  if scale < 1 then
    return picture:resize(math.max(1, math.floor(width * scale + 0.5)), math.max(1, math.floor(height * scale + 0.5)))
  end
end

---@param i integer
---@return { bytes: string, extension: string, label: string }
function Pack:get(i)
  local path, side = self.paths[i], self.options.max_side
  local bytes, extension = files.read(path), path:match("[^.]*$"):lower():gsub("^jpeg$", "jpg")
  local picture = image.decode(bytes, { name = path }) -- Even for a copy, to catch an empty or cut file.
  local smaller = side and shrunk(picture, side)
  if smaller and LOSSY[extension] then
    bytes, extension = smaller:encode("jpeg", { quality = self.options.quality }), "jpg"
  elseif smaller then
    bytes, extension = smaller:encode("png"), "png"
  end
  return { bytes = bytes, extension = extension, label = tostring(self.labels[i]) }
end

return Pack
