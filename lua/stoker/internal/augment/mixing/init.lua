-- MixUp and CutMix, which mix the samples of a collated batch in place, and give it soft labels.

local arguments = require("stoker.internal.augment.arguments")
local batches = require("stoker.internal.augment.mixing.batch")
local define = require("stoker.internal.augment.catalogue").define
local draw = require("stoker.internal.augment.draw")
local errors = require("stoker.internal.base.errors")
local pairs = require("stoker.internal.base.traversal").pairs
local random = require("stoker.internal.base.random")
local release = require("stoker.internal.base.handles").release_all
local transform = require("stoker.internal.augment.transform")

local mixing = {}

local floor, max, min = math.floor, math.max, math.min

local LARGEST_ALPHA = 1e6
local CLASSES = { "num_classes", type = "integer", min = 1 }
local GETTER = { "labels_getter", type = "string|function", default = "default" }
local BASE = { "label_base", one_of = { 0, 1 } }

---What a sample takes of another. Without a box it is that share of every pixel.
---@class stoker.internal.Mix
---@field share number
---@field box { x: integer, y: integer, width: integer, height: integer }?

---@param default number
---@return stoker.internal.Parameter
local function smoothing(default)
  return { "label_smoothing", type = "number", min = 0, max = 1, default = default }
end

---@param pictures stoker.internal.Pictures[]
---@return integer width, integer height
local function shared_size(pictures)
  local width, height
  for _, part in ipairs(pictures) do
    local w, h = part.tensor:size(part.rows + 1), part.tensor:size(part.rows)
    if width and (w ~= width or h ~= height) then
      errors.raise("CutMix: sizes differ: %dx%d and %dx%d (T.On restricts a transform)", width, height, w, h)
    end
    width, height = w, h
  end
  return width, height
end

---@type fun(x: integer, y: integer, w: integer, h: integer, width: integer, height: integer): stoker.internal.Mix
local function boxed(x, y, w, h, width, height)
  return { share = w * h / (width * height), box = { x = x, y = y, width = w, height = h } }
end

---A box of about this share of the area around a random pixel, less what overhangs.
---@param share number
---@param width integer
---@param height integer
---@return stoker.internal.Mix
local function cut_anywhere(share, width, height)
  local x, y = draw.up_to(width - 1), draw.up_to(height - 1)
  local across, down = floor(math.sqrt(share) * width / 2), floor(math.sqrt(share) * height / 2)
  local left, top = max(x - across, 0), max(y - down, 0)
  return boxed(left, top, min(x + across, width) - left, min(y + down, height) - top, width, height)
end

---@param alpha number
---@return number
local function draw_share(alpha)
  return (random.beta(alpha, alpha))
end

---The part of one sample's picture that a mix concerns.
---@param part stoker.internal.Pictures
---@param i integer
---@param mix stoker.internal.Mix
---@return stoker.Tensor
local function area_of(part, i, mix)
  local picture, box = part.tensor[i], mix.box
  return box and picture:narrow(part.rows - 1, box.y + 1, box.height):narrow(part.rows, box.x + 1, box.width) or picture
end

---@param target stoker.Tensor
---@param source stoker.Tensor
---@param mix stoker.internal.Mix
local function take(target, source, mix)
  if mix.box then
    target:copy(source)
  elseif mix.share > 0 then
    target:lerp(source, mix.share)
  end
end

---Each of a ring of samples takes of the next, as that was before. Only the first needs a copy.
---@param part stoker.internal.Pictures
---@param ring integer[]
---@param mixes stoker.internal.Mix[] by sample
local function mix_ring(part, ring, mixes)
  local last = ring[#ring]
  local first = area_of(part, ring[1], mixes[last]):clone()
  for at = 1, #ring - 1 do
    local mix = mixes[ring[at]]
    take(area_of(part, ring[at], mix), area_of(part, ring[at + 1], mix), mix)
  end
  take(area_of(part, last, mixes[last]), first, mixes[last])
  release(first)
end

---A transform that does what `plan` draws: rings of samples, and what each sample takes.
---@param name string
---@param given table<string, any>
---@param plan fun(count: integer, pictures: stoker.internal.Pictures[]): integer[][], stoker.internal.Mix[]
---@return stoker.Transform
local function mixer(name, given, plan)
  local recent = {}
  return transform.of_batches(function(batch, info)
    batch:open(recent, name)
    local pictures, labels = batches.prepare(batch, given, info)
    local rings, mixes = plan(#labels, pictures)
    local shares = {}
    for i, mix in pairs(mixes) do
      shares[i] = { share = mix.share }
    end
    for _, ring in ipairs(rings) do
      mix_ring({ tensor = labels, rows = 0 }, ring, shares)
      for _, part in ipairs(pictures) do
        mix_ring(part, ring, mixes)
      end
    end
  end)
end

---torchvision's pairing: every sample takes the same of the one before it, and the first of the last.
---@param name string
---@param draw_mix fun(share: number, pictures: stoker.internal.Pictures[]): stoker.internal.Mix
---@return fun(alpha: number|table?, ...: any): stoker.Transform
local function define_rolling(name, draw_mix)
  local alpha = { "alpha", type = "number", min = 1e-6, max = LARGEST_ALPHA, default = 1 }
  return define(name, { alpha, CLASSES, GETTER, smoothing(0), BASE }, function(given)
    return mixer(name, given, function(count, pictures)
      local ring, mixes, mix = {}, {}, draw_mix(draw_share(given.alpha), pictures)
      for i = 1, count do
        ring[i], mixes[i] = count + 1 - i, mix
      end
      return { ring }, mixes
    end)
  end)
end

mixing.MixUp = define_rolling("MixUp", function(share)
  return { share = share }
end)

mixing.CutMix = define_rolling("CutMix", function(share, pictures)
  return cut_anywhere(share, shared_size(pictures))
end)

---@param side integer
---@param least number
---@param most number
---@return integer start, integer length
local function draw_span(side, least, most)
  local shortest = floor(side * least)
  local length = shortest + draw.up_to(max(floor(side * most) - shortest - 1, 0))
  return draw.up_to(max(side - length - 1, 0)), length
end

---@param given table<string, any>
---@param name string
---@return fun(pictures: stoker.internal.Pictures[]): stoker.internal.Mix
local function read_switch(given, name)
  local least, most
  if given.cutmix_minmax ~= nil then
    least, most = arguments.range(given.cutmix_minmax, name .. ": cutmix_minmax", 0, 1)
  end
  local may_blend, may_cut = given.mixup_alpha > 0, given.cutmix_alpha > 0 or least
  if not (may_blend or may_cut) then
    errors.raise("%s: mixup_alpha or cutmix_alpha must be above 0, or cutmix_minmax given", name)
  end
  return function(pictures)
    if not draw.chance(given.prob) then
      return { share = 0 }
    elseif not may_cut or may_blend and not draw.chance(given.switch_prob) then
      return { share = draw_share(given.mixup_alpha) }
    end
    local width, height = shared_size(pictures)
    if least then
      local x, w = draw_span(width, least, most)
      local y, h = draw_span(height, least, most)
      return boxed(x, y, w, h, width, height)
    end
    local share = draw_share(given.cutmix_alpha)
    local mix = cut_anywhere(share, width, height)
    return given.correct_lam and mix or { share = share, box = mix.box }
  end
end

---timm's Mixup, which switches between the two, and pairs the first sample with the last, and so on inward.
---@type fun(mixup_alpha: number|table?, ...: any): stoker.Transform
mixing.MixUpOrCutMix = define("MixUpOrCutMix", {
  { "mixup_alpha", type = "number", min = 0, max = LARGEST_ALPHA, default = 1 },
  { "cutmix_alpha", type = "number", min = 0, max = LARGEST_ALPHA, default = 0 },
  { "cutmix_minmax" },
  { "prob", type = "number", min = 0, max = 1, default = 1 },
  { "switch_prob", type = "number", min = 0, max = 1, default = 0.5 },
  { "mode", one_of = { "batch", "pair", "elem" }, default = "batch" },
  { "correct_lam", type = "boolean", default = true },
  smoothing(0.1),
  CLASSES,
  GETTER,
  BASE,
}, function(given, name)
  local draw_mix = read_switch(given, name)
  return mixer(name, given, function(count, pictures)
    local rings, mixes = {}, {}
    for i = 1, floor(count / 2) do
      local partner = count + 1 - i
      rings[i], mixes[i] = { i, partner }, given.mode == "batch" and mixes[1] or draw_mix(pictures)
      mixes[partner] = given.mode == "elem" and draw_mix(pictures) or mixes[i]
    end
    return rings, mixes
  end)
end)

return mixing
