-- Video classification with temporal segments (TSN), from folders of frames or from video files.

local stoker = require("stoker")
local T, files, video = stoker.transforms, stoker.files, stoker.video

local Videos = {
  accepts = {
    root = { type = "path", required = true, help = "the folder that the other paths are relative to" },
    list = { type = "path", help = "lines of path, frame count and label; by default UCF101's, in root" },
    splits = { type = "path", help = "instead of a list, the folder of UCF101's official split files" },
    fold = { type = "integer", min = 1, max = 99, default = 1, help = "which of the customary splits" },
    pattern = { type = "path", default = "img_%05d.jpg", help = "the names of a folder's frames" },
    label_base = { one_of = { 0, 1 }, default = 1, help = "the first class's label" },
    allow_urls = { type = "boolean", default = false, help = "fetch the URLs that the list gives as paths" },

    num_segments = { type = "integer", min = 1, default = 1, help = "segments in a sample" },
    new_length = { type = "integer", min = 1, default = 1, help = "frames in a segment" },
    new_step = { type = "integer", min = 1, default = 1, help = "the step between a segment's frames" },
    rule = { one_of = { "revised", "early" }, default = "revised", help = "how segments are placed" },
    temporal_jitter = { type = "boolean", default = false, help = "move each frame by less than a step" },

    new_height = { type = "integer", default = 256, help = "frames are first resized to this; 0 leaves them" },
    new_width = { type = "integer", default = 340, help = "and to this width" },
    size = {
      type = "integer|table",
      default = 224,
      for_preprocess = true,
      help = "the network's input: a side or { height, width }",
    },
    scale_ratios = {
      type = "table",
      for_preprocess = true,
      help = "training crops' sides, as parts of the shorter side",
    },
    max_distort = {
      type = "integer",
      min = 0,
      for_preprocess = true,
      help = "how far apart in scale_ratios the two sides may be",
    },
    fix_crop = { type = "boolean", for_preprocess = true, help = "crop at fixed places rather than anywhere" },
    more_fix_crop = { type = "boolean", for_preprocess = true, help = "at 13 places rather than 5" },
    crop = {
      one_of = { "center", "three", "ten" },
      default = "center",
      for_preprocess = true,
      help = "the views outside training",
    },
    layout = { one_of = { "stacked", "clip" }, default = "stacked", help = "frames as channels, or a time axis" },
  },
}

local FIXED_CROPS = { center = video.CenterCrop, three = video.ThreeCrop, ten = video.TenCrop }

---@param options table
---@param training boolean
---@return stoker.VideoList
local function read_videos(options, training)
  if options.splits then
    local name = ("%slist%02d.txt"):format(training and "train" or "test", options.fold)
    return video.read_split(
      files.resolve(options.root, options.splits, name),
      { root = options.root, pattern = options.pattern }
    )
  end
  local name = ("ucf101_%s_split_%d_rawframes.txt"):format(training and "train" or "val", options.fold)
  local list = files.resolve(options.root, options.list or name)
  return video.read_list(list, { root = options.root, allow_urls = options.allow_urls })
end

---@param options table
---@param split string
function Videos:init(options, split)
  assert(not (options.list and options.splits), "video: give either list or splits, not both")
  self.options, self.training = options, stoker.is_training(split)
  self.videos = read_videos(options, self.training)
  self.classes = self.videos.classes
  self.sampling = {
    num_segments = options.num_segments,
    new_length = options.new_length,
    new_step = options.new_step,
    rule = options.rule,
    temporal_jitter = options.temporal_jitter,
    training = self.training,
  }
  self.fields = { target = { dtype = "int64" }, input = options.layout == "stacked" and { collate = "concat" } or nil }

  -- Wrong options are better reported now than with the first sample.
  video.segments(self.sampling)
  video.folder(options.root, { count = 1, pattern = options.pattern })
end

---@return integer
function Videos:size()
  return #self.videos.paths
end

---@param i integer
---@return any source of frames
---@return string path
function Videos:open(i)
  local path = files.resolve(self.videos.root, self.videos.paths[i])
  if files.is_folder(path) or not (files.can_list(path) or files.exists(path)) then
    if self.videos.counts[i] == 0 then
      stoker.bad_data(path, "it is a folder without frames")
    end
    return video.folder(path, { count = self.videos.counts[i], pattern = self.options.pattern }), path
  elseif not files.exists(path) then
    stoker.bad_data(path, "there is no such folder of frames or video file")
  end
  return video.open(path), path
end

---@param i integer
---@return integer width, integer height
function Videos:image_size(i)
  return self:open(i):frame_size()
end

---@param i integer
---@return table
function Videos:get(i)
  local options, videos = self.options, self.videos
  local source, path = self:open(i)
  local frames = source:frames(video.segments(self.sampling)(source:count()))
  for k, frame in ipairs(frames) do
    if options.new_height > 0 and options.new_width > 0 then
      frames[k] = frame:resize(options.new_width, options.new_height, "opencv_bilinear")
    elseif frame:width() ~= frames[1]:width() or frame:height() ~= frames[1]:height() then
      stoker.bad_data(path, "its frames differ in size")
    end
  end
  return {
    input = stoker.clip(frames):arrange({ length = options.new_length, layout = options.layout }),
    target = videos.labels[i] - 1 + options.label_base,
  }
end

---@return stoker.Transform
function Videos:preprocess()
  local options = self.options
  local normalize = T.Normalize(stoker.imagenet.mean, stoker.imagenet.std)
  if not self.training then
    return T.Compose({ FIXED_CROPS[options.crop](options.size), normalize })
  end
  return T.Compose({
    video.MultiScaleCrop(
      options.size,
      options.scale_ratios,
      options.max_distort,
      options.fix_crop,
      options.more_fix_crop
    ),
    T.RandomHorizontalFlip(),
    normalize,
  })
end

return Videos
