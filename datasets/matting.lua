-- Transparent-object matting, as in TOM-Net: a background, the object in front of it, and the
-- object's mask, attenuation and refractive flow.

local stoker = require("stoker")
local image, map, random = stoker.image, stoker.spatial.map, stoker.random

local Matting = {
  accepts = {
    root = { type = "path", help = "holds the lists, train/Images and val/Images (required)" },
    data_dir = { type = "path", help = "another name for root" },
    train_list = { type = "path", default = "train.txt" },
    val_list = { type = "path", default = "val.txt" },
    data_aug = { type = "boolean", default = true, help = "augment, in validation too" },
    scale_h = { type = "integer", min = 1, default = 512 },
    scale_w = { type = "integer", min = 1, default = 512 },
    crop_h = { type = "integer", min = 1, default = 448 },
    crop_w = { type = "integer", min = 1, default = 448 },
    noise = { type = "number", min = 0, default = 0.05 },
    data_rot = { type = "boolean", default = false, help = "rotate training samples" },
    rot_ang = { type = "number", min = 0, default = 0.3, help = "by up to this many radians" },
    in_bg = { type = "boolean", default = false, help = "also jitter the background alone" },
    in_trimap = { type = "boolean", default = false, help = "add a trimap" },
    filter = { one_of = { "bilinear", "torch7" }, default = "bilinear" },
    exif = { type = "boolean", default = false, help = "turn pictures upright; true if the flow was made so" },
  },
  final_geometry = true,
  fields = {
    mask = { dtype = "float32", preview = "mask" },
    trimap = { dtype = "float32", preview = "mask", optional = true },
    flow = { preview = { { as = "flow", order = "yx" }, { as = "map", select = { 3 }, title = "flow weight" } } },
  },
}

local FILES = { mask = "_mask.png", rho = "_rho.png", background = "_ref.jpg", flow = "_flow.flo" }
local DARK = 0.7

---@param options table
---@param split string
function Matting:init(options, split)
  self.options, self.training = options, stoker.is_training(split)
  self.color, self.grey = { exif = options.exif }, { exif = options.exif, channels = 1 }
  local root = assert(options.root or options.data_dir, 'matting: the option "root", or "data_dir", is required')
  if root ~= (options.data_dir or root) then
    error("matting: root and data_dir are one option, but they differ", 0)
  elseif not self.training and split ~= "val" then
    error(('matting: the split must be "train" or "val", got %q'):format(split), 0)
  elseif self.training and (options.crop_w > options.scale_w or options.crop_h > options.scale_h) then
    local sizes = { options.crop_w, options.crop_h, options.scale_w, options.scale_h }
    error(("matting: the crop, %dx%d, is larger than the scale, %dx%d"):format(unpack(sizes)), 0)
  end
  self.folder = stoker.files.join(root, self.training and "train" or "val", "Images")
  local list = stoker.files.resolve(root, options[self.training and "train_list" or "val_list"])
  self.lines = stoker.lists.paths(list)
  if #self.lines == 0 then
    stoker.bad_data(list, "it lists no samples")
  end
end

---@return integer
function Matting:size()
  return #self.lines
end

---@param i integer
---@return integer width, integer height
function Matting:image_size(i)
  return image.size(self:path(i, ".jpg"), self.color)
end

---@param i integer
---@return string[]
function Matting:will_read(i)
  local paths = { self:path(i, ".jpg") }
  for _, suffix in pairs(FILES) do
    paths[#paths + 1] = self:path(i, suffix)
  end
  return paths
end

---@param i integer
---@param suffix string
---@return string
function Matting:path(i, suffix)
  return stoker.files.join(self.folder, self.lines[i]:gsub("%.[^./]*$", "") .. suffix)
end

---@param mask stoker.Mask
---@return boolean
local function has_shape(mask)
  return mask:bounding_box() ~= nil and mask:invert():bounding_box() ~= nil
end

---Any colour but black is the object, so grey, RGB and palette files all serve. Where that gives no shape, alpha may.
---@param i integer
---@return stoker.Mask
function Matting:load_mask(i)
  local path = self:path(i, FILES.mask)
  local colored = image.load(path, self.grey):gt(0)
  if has_shape(colored) then
    return colored
  end
  local painted = image.load(path, { exif = self.options.exif, channels = 4 }):select(4):gt(0)
  return has_shape(painted) and painted or colored
end

---@param i integer
---@return table
function Matting:load(i)
  local target = image.load(self:path(i, ".jpg"), self.color):float()
  local parts = {
    target = target,
    background = image.load(self:path(i, FILES.background), self.color):float(),
    mask = self:load_mask(i),
    rho = image.load(self:path(i, FILES.rho), self.grey):float(),
    flow = stoker.flow.load(self:path(i, FILES.flow), { fill = 0 }),
  }
  for _, key in ipairs({ "background", "mask", "rho", "flow" }) do
    local width, height = parts[key]:width(), parts[key]:height()
    if width ~= target:width() or height ~= target:height() then
      local cause = "its size is %dx%d, but %s is %dx%d"
      if width == target:height() and height == target:width() then
        cause = cause .. "; if an EXIF orientation turns one of them, set exif = " .. tostring(not self.options.exif)
      end
      stoker.bad_data(
        self:path(i, FILES[key]),
        cause:format(width, height, self:path(i, ".jpg"), target:width(), target:height())
      )
    end
  end
  return parts
end

---Anticlockwise about the centre of `part`, by `angle` radians.
---@param part stoker.Mask
---@param angle number
---@return number[] matrix
---@return integer width
---@return integer height
local function rotation(part, angle)
  local middle = { part:width() / 2, part:height() / 2 }
  return stoker.geometry.affine({ from = middle, to = middle, angle = -math.deg(angle) }), part:width(), part:height()
end

---Draws one brightness, contrast and saturation change, in a random order.
---@return fun(picture: stoker.Image): stoker.Image
local function draw_jitter()
  local order, factors = random.permutation(3), {}
  for i = 1, 3 do
    factors[i] = 1 + random.uniform(-0.2, 0.2)
  end
  return function(picture)
    for i, change in ipairs(order) do
      picture = picture[({ "brightness", "contrast", "saturation" })[change]](picture, factors[i])
    end
    return picture
  end
end

---Softens the object's outline and its dark parts, then adds noise and changes the colours.
---@param parts table
---@param dark stoker.Mask
---@param complex boolean
function Matting:augment(parts, dark, complex)
  local mask, target, background = parts.mask, parts.target, parts.background
  target = target:add(image.new(mask:width(), mask:height(), 0, "float32"):blend(random.uniform(0.01, 0.2), dark))
  local region = mask:difference(mask:erode(3)):union(dark)
  if random.uniform() > 0.5 then
    region = region:dilate(3)
  end

  local whole = complex and random.uniform() > 0.5
  local size = 2 * random.integer(1, whole and 2 or 4) + 1
  target = target:blend(target:blur(size, size * random.uniform(0.25, 0.5), "constant"), whole and mask or region)

  if self.options.in_bg then
    background = draw_jitter()(background)
  end
  local amount, seed = self.options.noise / 2, random.integer(0, 2 ^ 52)
  local jitter = draw_jitter()
  parts.background = jitter(background:noise("uniform", amount, seed)):clamp()
  parts.target = jitter(target:noise("uniform", amount, seed)):clamp()
  parts.rho = parts.rho:blend(parts.target:select(1):cmax(parts.target:select(2)):cmax(parts.target:select(3)), region)
end

---The part of the mask that the trimap will call certain, before erosion.
---@param mask stoker.Mask
---@return stoker.Mask
function Matting:draw_foreground(mask)
  local kind = random.uniform()
  if kind < 0.3 then
    local other = self:load_mask(random.integer(1, #self.lines))
    if other:bounding_box() then
      local x, y, width, height = mask:bounding_box()
      other = other:crop(other:bounding_box()):resize(width, height, self.options.filter)
      return mask:intersection(other:pad(x, y, mask:width() - x - width, mask:height() - y - height))
    end
  elseif kind < 0.7 then
    local turned = mask:warp(rotation(mask, random.uniform(-1.2, 1.2)))
    local right, down = random.integer(0, 20), random.integer(0, 20)
    return mask:intersection(turned:pad(right, down, 0, 0):crop(0, 0, mask:width(), mask:height()))
  end
  return mask
end

---@param mask stoker.Mask
---@return stoker.Mask
function Matting:draw_trimap(mask)
  if not mask:bounding_box() then
    return mask
  end
  local foreground = self:draw_foreground(mask)
  return stoker.trimap.from_box(mask, foreground:erode(random.integer(2, 30)))
end

---@param i integer
---@return table
function Matting:get(i)
  local options, line = self.options, self.lines[i]
  local augmenting, complex = options.data_aug, line:find("_cplx", 1, true) ~= nil
  local width, height = options.scale_w, options.scale_h
  if augmenting and self.training then
    width = random.integer(options.crop_w, math.floor(1.05 * width))
    height = random.integer(options.crop_h, math.floor(1.05 * height))
  end

  local parts = self:load(i)
  local flipping = augmenting and random.uniform() > 0.5
  parts = map(parts, function(part)
    return part:resize(width, height, options.filter)
  end)
  local dark = parts.rho:lt(DARK)
  parts.weight = image.new(width, height, complex and 0.5 or 1, "float32"):blend(0, dark)
  if augmenting then
    self:augment(parts, dark, complex)
  end

  if flipping then
    local vertically = random.uniform() > 0.8 and not line:find("water", 1, true)
    parts = map(parts, function(part)
      return vertically and part:vflip() or part:hflip()
    end)
  end
  if augmenting and self.training and options.data_rot then
    local matrix = rotation(parts.mask, random.uniform(-options.rot_ang, options.rot_ang))
    parts = map(parts, function(part)
      return part:warp(matrix, width, height, { filter = "nearest" })
    end)
  end
  if self.training then
    local top, left = random.integer(0, height - options.crop_h), random.integer(0, width - options.crop_w)
    parts = map(parts, function(part)
      return part:crop(left, top, options.crop_w, options.crop_h)
    end)
  end

  return {
    input = image.concat({ parts.background, parts.target }),
    mask = stoker.mask.from(parts.mask:image():linear(1, 1)),
    rho = stoker.mask.from(parts.rho),
    flow = image.concat({ parts.flow:image():select({ 2, 1 }), parts.weight }),
    trimap = options.in_trimap and self:draw_trimap(parts.mask) or nil,
  }
end

return Matting
