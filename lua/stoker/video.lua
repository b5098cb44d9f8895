-- Video: frames from files and folders, temporal segments, crops of clips, and lists of videos.

local crops = require("stoker.internal.augment.crops")
local lists = require("stoker.internal.read.video.lists")
local segments = require("stoker.internal.read.video.segments")
local sources = require("stoker.internal.read.video.sources")
local views = require("stoker.internal.augment.views")

---@class stoker.video
local video = {
  open = sources.open,
  folder = sources.folder,

  segments = segments.sampler,

  CenterCrop = views.ClipCenterCrop,
  MultiScaleCrop = crops.MultiScaleCrop,
  TenCrop = views.ClipTenCrop,
  ThreeCrop = views.ClipThreeCrop,

  read_list = lists.read,
  read_split = lists.read_split,
  write_list = lists.write,
}

return video
