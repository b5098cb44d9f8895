-- Video: frames from files and folders, temporal segments, crops of clips, and lists of videos.

local crops = require("stoker.internal.augment.crops")
local easing = require("stoker.internal.augment.easing")
local lists = require("stoker.internal.read.video.lists")
local pairing = require("stoker.internal.read.pairing")
local segments = require("stoker.internal.read.video.segments")
local sources = require("stoker.internal.read.video.sources")
local views = require("stoker.internal.augment.views")

---@class stoker.video
local video = {
  open = sources.open,
  folder = sources.folder,
  scan = pairing.clips,

  segments = segments.sampler,

  easing = easing.curve,
  ease = easing.ease,

  CenterCrop = views.ClipCenterCrop,
  MultiScaleCrop = crops.MultiScaleCrop,
  TenCrop = views.ClipTenCrop,
  ThreeCrop = views.ClipThreeCrop,

  read_list = lists.read,
  read_split = lists.read_split,
  write_list = lists.write,
}

return video
