-- Where frames come from: a video file or a folder of images, with the same methods.

local C = require("stoker.internal.base.runtime")
local Tensor = require("stoker.internal.values.tensor.class")
local check = require("stoker.internal.base.check")
local files = require("stoker.internal.read.files")
local folders = require("stoker.internal.read.folders")
local handles = require("stoker.internal.base.handles")
local image = require("stoker.internal.values.image")
local loading = require("stoker.internal.values.image.loading")
local methods = require("stoker.internal.base.methods")
local paths = require("stoker.internal.base.paths")
local pattern = require("stoker.internal.read.video.pattern")
local schema = require("stoker.internal.base.schema")

local sources = {}

-- A guess at a decoder's frames. It also keeps forgotten videos from using up the descriptors.
local OPEN_VIDEO_BYTES = 8 * 2 ^ 20

---Each distinct frame is read once, in ascending order.
---@param source stoker.Video|stoker.FrameFolder
---@param numbers integer[]
---@return stoker.Image[]
local function read_frames(source, numbers)
  check.type(numbers, "frames: the numbers", "table")
  check.no_gaps(numbers, "frames")
  local count, ascending = source:count(), {}
  for i = 1, #numbers do
    ascending[i] = check.integer(numbers[i], "frames: each number", 1, count)
  end
  table.sort(ascending)
  local by_number, frames = {}, {}
  for _, number in ipairs(ascending) do
    by_number[number] = by_number[number] or source:frame(number)
  end
  for i = 1, #numbers do
    frames[i] = by_number[numbers[i]]
  end
  return frames
end

---@class stoker.Video
local Video = {}

local Handle = handles.class({
  noun = "a video",
  ctype = "stk_video",
  methods = Video,
  metatable = {
    __index = Video,
    __tostring = function()
      return "a video"
    end,
  },
  weigh = function()
    return OPEN_VIDEO_BYTES
  end,
})

---@return integer
function Video:count()
  return tonumber(Handle.unwrap(self, "count").count) --[[@as integer]]
end

---Frames per second, or nil if the file does not say.
---@return number?
function Video:frame_rate()
  local rate = Handle.unwrap(self, "frame_rate").frame_rate
  return rate > 0 and rate or nil
end

---@param number integer from 1
---@return stoker.Image
function Video:frame(number)
  check.integer(number, "frame: the number", 1, Video.count(self))
  local pixels = Tensor.wrap(C.stk_video_read(Handle.unwrap(self, "frame"), number - 1), "frame")
  local frame = loading.from_tensor(pixels, C.STK_UINT8, "frame", Handle.unwrap(self, "frame").path)
  handles.release_all(pixels)
  handles.hold(self)
  return frame
end

---The first frame's size.
---@return integer width
---@return integer height
function Video:frame_size()
  local frame = Video.frame(self, 1)
  return frame:width(), frame:height()
end

---@param numbers integer[]
---@return stoker.Image[]
function Video:frames(numbers)
  Handle.unwrap(self, "frames")
  return read_frames(self, numbers)
end

---@return stoker.Video
function Video:keep()
  return Handle.keep(self)
end

---Frees the decoder and the descriptor now. Frames already read stay valid.
function Video:close()
  if not Handle.is(self) then
    check.fail(self, "close: self", "a video")
  end
  handles.release_all(self)
end

---@param path string
---@return stoker.Video
function sources.open(path)
  return Handle.wrap(C.stk_video_open(check.path(path, "video.open: the path")), "video.open")
end

---@class stoker.FrameFolder
---@field _path string
---@field _count integer
---@field _names stoker.internal.FramePattern
---@field _first integer? the number in the first frame's name, once it is known
local Folder = { frames = read_frames }
Folder.__index = Folder

---@param path string
---@param names stoker.internal.FramePattern
---@return integer count
---@return integer? lowest of the numbers in their names
local function survey_frames(path, names)
  local count, lowest = 0, nil
  for _, name in ipairs(folders.list(path)) do
    local number = names.number(name)
    if number then
      count, lowest = count + 1, math.min(number, lowest or number)
    end
  end
  return count, lowest
end

---FFmpeg numbers frames from 1, and most Python scripts from 0. Only other starts cost a listing.
---@param folder stoker.FrameFolder
---@return integer
local function find_first(folder)
  local function has(number)
    return files.exists(files.join(folder._path, folder._names.name(number)))
  end
  if has(folder._count) and has(1) then
    return 1
  elseif has(0) then
    return 0
  elseif not (paths.can_list(folder._path) and files.is_folder(folder._path)) then
    return 1
  end
  local count, lowest = survey_frames(folder._path, folder._names)
  return count >= folder._count and lowest or 1 -- With too few, the first may be among those lost.
end

---@param folder stoker.FrameFolder
---@param number integer from 1
---@return string
local function frame_path(folder, number)
  check.integer(number, "frame: the number", 1, folder._count)
  folder._first = folder._first or find_first(folder)
  return files.join(folder._path, folder._names.name(folder._first + number - 1))
end

---@return integer
function Folder:count()
  return self._count
end

---@param number integer from 1
---@return stoker.Image
function Folder:frame(number)
  return image.load(frame_path(self, number))
end

---The first frame's size, from its header.
---@return integer width
---@return integer height
function Folder:frame_size()
  return image.size(frame_path(self, 1))
end

local FOLDER_RULES = { pattern = pattern.RULE, count = { type = "integer", min = 1 } }

---A folder of numbered images. Without a `count`, the files that the pattern names are counted.
---@param path string
---@param options { count: integer?, pattern: string? }?
---@return stoker.FrameFolder
function sources.folder(path, options)
  check.path(path, "video.folder: the path")
  local chosen = schema.apply(options, FOLDER_RULES, "video.folder")
  local names = pattern.parse(chosen.pattern, "video.folder")
  local count, first = chosen.count, nil
  if not count then
    count, first = survey_frames(path, names)
  end
  return setmetatable({ _path = path, _count = count, _names = names, _first = first }, Folder)
end

methods.guard(Folder, "a folder of frames")

return sources
