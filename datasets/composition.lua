-- Alpha matting on Composition-1k and its like, as GCA-Matting, MatteFormer and ViTMatte train on it.

local stoker = require("stoker")
local T, folders, image, random, trimap = stoker.transforms, stoker.folders, stoker.image, stoker.random, stoker.trimap

---@class stoker.datasets.Composition
local Composition = {
  accepts = {
    fg = { type = "path", help = "for training: the folder of foregrounds" },
    alpha = { type = "path", help = "the folder of alphas, named as their pictures; RGBA foregrounds need none" },
    bg = { type = "path", help = "for training: the folder of backgrounds" },
    merged = { type = "path", help = "for evaluation: the folder of merged images" },
    trimap = { type = "path", help = "for evaluation: the folder of their trimaps" },
    size = { type = "integer", default = 512, min = 8, help = "the side of a training crop" },
    recipe = { one_of = { "vitmatte", "gca" }, default = "vitmatte", help = "whose filters and trimaps" },
    trimap_as = { one_of = { "levels", "labels", "one_hot" }, default = "levels", help = "the trimap's form" },
    normalize = { type = "boolean", default = false, help = "normalise the pictures as for ImageNet" },
    alpha_channel = { type = "boolean", help = "true takes the alpha files' alpha channel, and false their luma" },
    exif = { type = "boolean", default = true, help = "turn pictures upright; false if the mattes fit them as stored" },
    index_cache = { type = "path|boolean", help = "the folder for the index cache, or false for none" },
  },
  final_geometry = true,
  fields = { trimap = { preview = "map" } },
}

local FILTERS = { "opencv_nearest", "opencv_bilinear", "opencv_bicubic", "opencv_lanczos" }
local SMALL_SIDE, MULTIPLE = 640, 32

---@param options table<string, any>
---@param split string
function Composition:init(options, split)
  self.options, self.training = options, stoker.is_training(split)
  for _, name in ipairs(self.training and { "fg", "bg" } or { "merged", "trimap" }) do
    if not options[name] then
      error(('composition: the split "%s" needs the option "%s"'):format(split, name), 0)
    end
  end
  if self.training and not options.alpha then
    options.alpha, options.alpha_channel = options.fg, true
  end
  self.decoding, self.alpha_decoding =
    { exif = options.exif }, { exif = options.exif, alpha_channel = options.alpha_channel }
  local wanted = { extensions = folders.image_extensions, index_cache = options.index_cache }
  local function pictures_in(folder)
    local paths = folders.scan(folder, wanted)
    return #paths > 0 and paths or stoker.bad_data(folder, "it has no pictures")
  end
  local folder = self.training and options.fg or options.merged
  self.pictures = pictures_in(folder)
  self.alphas = options.alpha and folders.pair(self.pictures, folder, options.alpha, wanted)
  if self.training then
    self.backgrounds = pictures_in(options.bg)
  else
    self.trimaps = folders.pair(self.pictures, folder, options.trimap, wanted)
  end
end

---Training takes each background once, and the foregrounds in turn. Whichever are fewer come round again.
---@return integer
function Composition:size()
  return math.max(#self.pictures, self.training and #self.backgrounds or 0)
end

---@param paths stoker.Strings?
---@param i integer
---@return string?
local function turn_of(paths, i)
  return paths and paths[(i - 1) % #paths + 1]
end

---@param i integer
---@return string[]
function Composition:will_read(i)
  return { turn_of(self.pictures, i), turn_of(self.backgrounds or self.trimaps, i), turn_of(self.alphas, i) }
end

---Loads what belongs to picture `i`, which must have its size.
---@generic T
---@param i integer
---@param picture stoker.Image
---@param paths stoker.Strings
---@param load fun(path: string, options: table): T
---@return T
function Composition:partner(i, picture, paths, load)
  local path = turn_of(paths, i) --[[@as string]]
  local value = load(path, paths == self.alphas and self.alpha_decoding or self.decoding) --[[@as stoker.Spatial]]
  if value:width() ~= picture:width() or value:height() ~= picture:height() then
    local sizes = { picture:width(), picture:height(), path, value:width(), value:height() }
    local is_turned = value:width() == picture:height() and value:height() == picture:width()
    local advice = is_turned and "; if an EXIF orientation turns one, set exif = " .. tostring(not self.options.exif)
      or ""
    stoker.bad_data(turn_of(self.pictures, i), ("its size is %dx%d, but %s is %dx%d"):format(unpack(sizes)) .. advice)
  end
  return value
end

---Eight bits would flatten the faint ripples that filters leave in an alpha, and with them the unknown would shrink.
---@param i integer
---@return stoker.Image, stoker.Alpha
function Composition:foreground(i)
  local fg = image.load(turn_of(self.pictures, i) --[[@as string]], self.decoding)
  return fg, stoker.alpha.from(self:partner(i, fg, self.alphas, stoker.alpha.load):image():uint16())
end

---ViTMatte draws a filter each time that it resamples anything.
---@param usual stoker.Filter? GCA-Matting's, if that is not the nearest pixel
---@return stoker.Filter
function Composition:filter(usual)
  return self.options.recipe == "gca" and (usual or "opencv_nearest") or random.choice(FILTERS)
end

---@param fg stoker.Image
---@param alpha stoker.Alpha
---@param width integer
---@param height integer
---@return stoker.Image, stoker.Alpha
function Composition:resized(fg, alpha, width, height)
  return fg:resize(width, height, self:filter()), alpha:resize(width, height, self:filter())
end

---Half of the time puts another foreground behind this one, unless the two would hide everything.
---@param fg stoker.Image
---@param alpha stoker.Alpha
---@return stoker.Image, stoker.Alpha
function Composition:merge(fg, alpha)
  if random.chance(0.5) then
    local behind, its_alpha = self:foreground(random.integer(1, #self.pictures))
    behind, its_alpha = self:resized(behind, its_alpha, fg:width(), fg:height())
    if alpha:union(its_alpha):lt(1):any() then -- Sharing this union would hold all of it.
      return behind:blend(fg, alpha), alpha:union(its_alpha)
    end
  end
  return fg, alpha
end

---Mirrors and scales each axis, shears, and turns a large picture, about a point just off its centre.
---@param width integer
---@param height integer
---@return number[] matrix
local function draw_affine(width, height)
  local turn = math.max(width, height) >= 1024 and math.rad(random.uniform(-30, 30)) or 0
  local slant = turn + math.rad(random.uniform(-10, 10))
  local across = random.uniform(0.8, 1.25) * random.choice({ -1, 1 })
  local down = random.uniform(0.8, 1.25) * random.choice({ -1, 1 })
  local a, b, d, e = across * math.cos(slant), -down * math.sin(slant), across * math.sin(turn), down * math.cos(turn)
  local x, y = width / 2 + 1, height / 2 + 1
  return { a, b, x - a * x - b * y, d, e, y - d * x - e * y }
end

---ViTMatte erodes at one size, so that its bands grow with the picture.
---@param alpha stoker.Alpha
---@return stoker.Mask
function Composition:draw_trimap(alpha)
  local eroded = self.options.recipe == "gca" and alpha or alpha:resize(SMALL_SIDE, SMALL_SIDE, self:filter())
  local labels = trimap.from_alpha(eroded, random.integer(1, 29), random.integer(1, 29), "ellipse")
  return labels:compute():resize(alpha:width(), alpha:height(), "opencv_nearest")
end

---@param parts table
---@param width integer
---@param height integer
---@return table
function Composition:all_resized(parts, width, height)
  local fg, alpha = self:resized(parts.fg, parts.alpha, width, height)
  local bg = parts.bg:resize(width, height, self:filter("opencv_bicubic"))
  return { fg = fg, alpha = alpha, bg = bg, trimap = parts.trimap:resize(width, height, "opencv_nearest") }
end

---Enlarges a small picture first. One with nothing unknown is shown whole.
---@param parts table
---@param has_unknown boolean
---@return table
function Composition:crop(parts, has_unknown)
  local side, width, height = self.options.size, parts.fg:width(), parts.fg:height()
  if math.min(width, height) <= side then
    local ratio = 1.1 * side / math.min(width, height)
    parts = self:all_resized(parts, math.floor(width * ratio), math.floor(height * ratio))
  end
  if not has_unknown then
    return self:all_resized(parts, side, side)
  end
  return T.CropAround(side, { min_pixels = 160, fallback = "anywhere" })(parts)
end

---Turns the hue, and shifts saturation and value, the less the higher they are where the foreground shows.
---@param fg stoker.Image
---@param alpha stoker.Alpha
---@return stoker.Image
local function jitter(fg, alpha)
  local hsv = fg:float():to_hsv():compute()
  local means = hsv:mean(alpha:gt(0))
  if not means then
    return fg:float()
  end
  local turn = random.integer(-40, 39) / 360
  local richer, lighter = random.uniform(-0.1, 0.1) * (1.1 - means[2]), random.uniform(-0.1, 0.1) * (1.1 - means[3])
  local shifted, mirror = hsv:linear(1, { turn, richer, lighter }), { 1, -1, -1 }
  shifted = shifted:cmax(shifted:linear(mirror)) -- A saturation or value that passes 0 is reflected,
  shifted = shifted:cmin(shifted:linear(mirror, { 0, 2, 2 })) -- and so is one that passes 1.
  return shifted:from_hsv()
end

---@param i integer
---@return table
function Composition:for_training(i)
  local fg, alpha = self:merge(self:foreground(i))
  if random.chance(0.25) then
    fg, alpha = self:resized(fg, alpha, SMALL_SIDE, SMALL_SIDE)
  end
  local width, height = fg:width(), fg:height()
  local matrix = draw_affine(width, height)
  fg = fg:warp(matrix, width, height, { filter = self:filter() })
  alpha = alpha:warp(matrix, width, height, { filter = self:filter() }):compute()
  local labels = self:draw_trimap(alpha)
  local bg = image.load(turn_of(self.backgrounds, i) --[[@as string]], self.decoding)
  bg = bg:resize(width, height, self:filter("opencv_bicubic"))

  local parts = self:crop({ fg = fg, alpha = alpha, bg = bg, trimap = labels }, labels:compute():eq(1):any())
  parts.fg, parts.bg = jitter(parts.fg, parts.alpha), parts.bg:compute():float()
  parts.image = parts.bg:blend(parts.fg, parts.alpha)
  return parts
end

---The alpha keeps its size, so that a prediction can be cut back to it.
---@param i integer
---@return table
function Composition:for_evaluation(i)
  local merged = image.load(self.pictures[i], self.decoding)
  local right, bottom, mirrored = -merged:width() % MULTIPLE, -merged:height() % MULTIPLE, { mode = "reflect" }
  return {
    image = merged:pad(0, 0, right, bottom, mirrored):float(),
    trimap = self:partner(i, merged, self.trimaps, trimap.load):pad(0, 0, right, bottom, mirrored),
    alpha = self.alphas and self:partner(i, merged, self.alphas, stoker.alpha.load),
    size = stoker.tensor.from({ merged:height(), merged:width() }, "int64"),
    name = self.pictures[i]:match("[^/]*$"),
  }
end

---@param i integer
---@param ctx stoker.SampleContext
---@return table
function Composition:get(i, ctx)
  assert(not ctx.size, "composition: multiscale does not apply; its crops have the option size")
  local sample, form = self.training and self:for_training(i) or self:for_evaluation(i), self.options.trimap_as
  if self.options.normalize then
    sample = T.Normalize(stoker.imagenet.mean, stoker.imagenet.std)(sample)
  end
  local labels = sample.trimap --[[@as stoker.Mask]]
  if form ~= "labels" then
    sample.trimap = form == "one_hot" and trimap.one_hot(labels) or stoker.alpha.from(labels:linear(0.5):image())
  end
  return sample
end

return Composition
