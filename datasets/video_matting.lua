-- Video matting on VideoMatte240K and its like, as RobustVideoMatting trains on it.

local stoker = require("stoker")
local T, clip, image, random, video = stoker.transforms, stoker.clip, stoker.image, stoker.random, stoker.video

---@class stoker.datasets.VideoMatting
local VideoMatting = {
  accepts = {
    root = { type = "path", required = true, help = "the folder that holds fgr and pha, or splits that do" },
    bg_images = { type = "path", help = "a folder of still backgrounds" },
    bg_videos = { type = "path", help = "a folder with a folder of frames for each moving background" },
    size = { type = "integer", default = 512, min = 8, help = "the side of the frames" },
    length = { type = "integer", default = 15, min = 1, help = "the frames in a clip" },
    augment = { type = "boolean", help = "change speed, motion and colour; by default, in training" },
    composite = { type = "boolean", default = true, help = "also give the foreground over the background" },
    exif = { type = "boolean", default = true, help = "turn pictures upright" },
    index_cache = { type = "path|boolean", help = "the folder for the index cache, or false for none" },
  },
  final_geometry = true,
}

local SPEEDS = { 0.5, 1, 2, 3, 4, 5 }

---@param options table<string, any>
---@param split string
function VideoMatting:init(options, split)
  if not (options.bg_images or options.bg_videos) then
    error('video_matting: the option "bg_images" or "bg_videos" is required', 0)
  end
  self.options, self.augmenting = options, options.augment or options.augment == nil and stoker.is_training(split)
  self.decoding, self.luma_decoding = { exif = options.exif }, { exif = options.exif, alpha_channel = false }
  local of_split, wanted =
    stoker.folders.of_split, { extensions = stoker.folders.image_extensions, index_cache = options.index_cache }
  local root = of_split(options.root, split)
  local foregrounds, spans = video.scan(stoker.files.join(root, "fgr"), wanted)
  self.foregrounds = foregrounds
  self.alphas = stoker.folders.pair(foregrounds, stoker.files.join(root, "fgr"), stoker.files.join(root, "pha"), wanted)
  local starts = {} -- Each sample's clip, and how far into that it begins.
  for _, span in ipairs(spans:totable()) do
    for offset = 0, span[2] - 1, options.length do
      starts[#starts + 1] = { span[1], span[2], offset }
    end
  end
  self.starts = stoker.tensor.from(starts, "int64")
  if options.bg_images then
    self.stills = stoker.folders.scan(of_split(options.bg_images, split), wanted)
    if #self.stills == 0 then
      stoker.bad_data(options.bg_images, "it has no pictures")
    end
  end
  if options.bg_videos then
    self.scenes, self.scene_spans = video.scan(of_split(options.bg_videos, split), wanted)
  end
end

---@return integer
function VideoMatting:size()
  return #self.starts
end

---The places of a clip's frames, which go round its end. Training changes their speed, start and direction.
---@param first integer the place of the whole clip's first frame
---@param count integer of its frames
---@param offset integer
---@return integer[]
function VideoMatting:draw_frames(first, count, offset)
  local length, speed, is_reversed, places = self.options.length, 1, false, {}
  if self.augmenting then
    speed, offset, is_reversed = random.choice(SPEEDS), offset + random.integer(0, length - 1), random.chance(0.5)
  end
  for t = 0, length - 1 do
    places[is_reversed and length - t or t + 1] = first + (offset + math.floor(t * speed)) % count
  end
  return places
end

---Reads each frame once, and shrinks the clip if its shorter side is above the size.
---@param paths stoker.Strings
---@param places integer[]
---@param load function
---@param options table?
---@return stoker.Clip shrunk
---@return stoker.Clip whole
function VideoMatting:read(paths, places, load, options)
  local by_place, frames = {}, {}
  for t, place in ipairs(places) do
    by_place[place] = by_place[place] or load(paths[place], options or self.decoding)
    frames[t] = by_place[place]
  end
  local whole = clip(frames)
  local width, height = whole:width(), whole:height()
  local scale = self.options.size / math.min(width, height)
  return scale < 1 and whole:resize(math.floor(scale * width), math.floor(scale * height), "bicubic") or whole, whole
end

---@param i integer
---@return stoker.Clip fg, stoker.Clip alpha
function VideoMatting:subject(i)
  local places = self:draw_frames(unpack(self.starts[i]:totable()))
  local fg, whole_fg = self:read(self.foregrounds, places, image.load)
  local is_jpeg = self.alphas[places[1]]:lower():find("%.jpe?g$") -- Then only its luma need be decoded.
  local alpha, whole_alpha = self:read(self.alphas, places, stoker.alpha.load, is_jpeg and self.luma_decoding)
  stoker.spatial.size({ fg = whole_fg, alpha = whole_alpha }) -- It names both files if their sizes differ.
  return fg, alpha
end

---@return stoker.Clip
function VideoMatting:background()
  if self.stills and (not self.scenes or random.chance(0.5)) then
    return (self:read(self.stills, self:draw_frames(random.integer(1, #self.stills), 1, 0), image.load))
  end
  local first, count = unpack(self.scene_spans[random.integer(1, #self.scene_spans)]:totable())
  local offset = random.integer(0, math.max(count - self.options.length - 1, 0))
  return (self:read(self.scenes, self:draw_frames(first, count, offset), image.load))
end

---Eases between two poses. Clips of other sizes take the same shifts in pixels.
---@param clips stoker.Clip[]
---@return stoker.Clip ...
local function drift(clips)
  local function draw_pose()
    local x, y = clips[1]:width() * random.uniform(-0.1, 0.1), clips[1]:height() * random.uniform(-0.1, 0.1)
    return {
      math.floor(x + 0.5),
      math.floor(y + 0.5),
      random.uniform(-10, 10),
      random.uniform(0.9, 1.1),
      random.uniform(-5, 5),
    }
  end
  return video.ease(clips, draw_pose(), draw_pose(), function(frame, x, y, angle, scale, shear)
    local width, height = frame:width(), frame:height()
    local from, to = { width / 2, height / 2 }, { width / 2 + x, height / 2 + y }
    return frame:warp(
      stoker.geometry.affine({ from = from, to = to, angle = angle, scale = scale, shear = shear }),
      width,
      height
    )
  end)
end

---Saturation takes the factor of brightness, as it does in the original.
---@param frames stoker.Clip
---@return stoker.Clip
local function jitter(frames)
  local first, last, strength = {}, {}, random.uniform(0, 0.2)
  for i = 1, 3 do
    first[i] = random.normal(0, 0.1)
    last[i] = first[i] + strength * (random.normal(0, 0.1) - first[i])
  end
  return (
    video.ease({ frames }, first, last, function(frame, brightness, contrast, hue)
      brightness, contrast = math.max(1 + brightness, 0.1), math.max(1 + contrast, 0.1)
      return frame
        :float()
        :brightness(brightness)
        :clamp()
        :contrast(contrast)
        :clamp()
        :saturation(brightness)
        :clamp()
        :hue(hue / 10)
    end)
  )
end

---@param frames stoker.Clip
---@param grain number in pixels
---@param is_grey boolean
---@return stoker.Clip
local function add_grain(frames, grain, is_grey)
  local side, deviation = frames:width(), random.uniform(0, 0.2) / grain
  local grains = math.floor(side / grain + 0.5)
  local zeros = image.new(grains, grains, is_grey and 0 or { 0, 0, 0 }, "float32")
  return frames:map(function(frame)
    local noise = zeros:noise("gaussian", deviation, random.integer(0, 2 ^ 31))
    return frame:float():add(noise:resize(side, side, "opencv_bilinear")):clamp()
  end)
end

---@param clips stoker.Clip[]
---@return stoker.Clip ...
local function blur(clips)
  return video.ease(clips, { random.uniform(0, 10) }, { random.uniform(0, 10) }, function(frame, sigma)
    return sigma > 0.5 and frame:blur(2 * math.floor(sigma) + 1, sigma) or frame
  end)
end

---Holds one frame for a while.
---@param parts table<string, stoker.Clip>
---@return table<string, stoker.Clip>
local function pause(parts)
  local length = parts.fg:count()
  local held = random.integer(1, math.max(length - 1, 1))
  local last = held + random.integer(0, length - held) - 1
  return stoker.spatial.map(parts, function(moving)
    local frames = moving:frames()
    return moving:map(function(frame, t)
      return t > held and t <= last and frames[held] or frame
    end)
  end)
end

---@param fg stoker.Clip
---@param alpha stoker.Clip
---@param bg stoker.Clip
---@return table<string, stoker.Clip>
local function spoil(fg, alpha, bg)
  if random.chance(0.1) then
    local grain, is_grey = random.uniform(1, 4), random.chance(0.5)
    fg, bg = add_grain(fg, grain, is_grey), add_grain(bg, grain, is_grey)
  end
  fg = random.chance(0.3) and jitter(fg) or fg
  bg = random.chance(0.3) and jitter(bg) or bg
  fg, bg = unpack(T.RandomGrayscale(0.02)({ fg, bg }))
  if random.chance(0.1) then
    local sharpen = T.RandomAdjustSharpness(random.uniform(0, 8), 1)
    fg, bg = sharpen(fg), sharpen(bg)
    alpha = alpha:map(function(frame)
      return stoker.alpha.from(sharpen(frame:image()))
    end)
  end
  if random.chance(0.02 / 3) then
    fg, alpha = blur({ fg, alpha })
  end
  bg = random.chance(0.02 / 3) and blur({ bg }) or bg
  if random.chance(0.02 / 3) then
    fg, alpha, bg = blur({ fg, alpha, bg })
  end
  local parts = { fg = fg, alpha = alpha, bg = bg }
  return random.chance(0.03) and pause(parts) or parts
end

---Turns, shifts and scales all frames alike, crops them about square, and in training mirrors half of them.
---@param scales number[]
---@return stoker.Transform
function VideoMatting:framing(scales)
  return T.Compose({
    T.RandomAffine(10, { 0.1, 0.1 }, scales, { -5, 5 }, "bilinear"),
    T.RandomResizedCrop(self.options.size, { 1, 1 }, { 0.9, 1.1 }, { antialias = false }),
    T.RandomHorizontalFlip(self.augmenting and 0.5 or 0),
  })
end

---@param i integer
---@param ctx stoker.SampleContext
---@return table
function VideoMatting:get(i, ctx)
  assert(not ctx.size, "video_matting: multiscale does not apply; its frames have the option size")
  local bg, fg, alpha = self:background(), self:subject(i)
  if self.augmenting then
    if random.chance(0.3) then
      fg, alpha = drift({ fg, alpha })
    end
    bg = random.chance(0.15) and drift({ bg }) or bg
    if random.chance(0.15) then
      fg, alpha, bg = drift({ fg, alpha, bg })
    end
  end
  fg, alpha = unpack(self:framing({ 0.5, 1 })({ fg, alpha }))
  bg = self:framing({ 1, 1.5 })(bg)
  local sample = T.ToTensor()(self.augmenting and spoil(fg, alpha, bg) or { fg = fg, alpha = alpha, bg = bg })
  sample.image = self.options.composite and sample.bg:blend(sample.fg, sample.alpha) or nil
  return sample
end

return VideoMatting
