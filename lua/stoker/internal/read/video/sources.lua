-- Where frames come from: a video file or a folder of images, with the same methods.

local C = require("stoker.internal.base.runtime")
local Tensor = require("stoker.internal.values.tensor.class")
local check = require("stoker.internal.base.check")
local files = require("stoker.internal.read.files")
local handles = require("stoker.internal.base.handles")
local image = require("stoker.internal.values.image")
local methods = require("stoker.internal.base.methods")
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
  local frame = image.from(pixels)
  handles.release_all(pixels)
  return frame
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
---@field _name fun(number: integer): string
local Folder = { frames = read_frames }
Folder.__index = Folder

---@return integer
function Folder:count()
  return self._count
end

---@param number integer from 1
---@return stoker.Image
function Folder:frame(number)
  return image.load(files.join(self._path, self._name(check.integer(number, "frame: the number", 1, self._count))))
end

local FOLDER_RULES = { pattern = pattern.RULE, count = { type = "integer", min = 1 } }

---A folder of numbered images. Without a `count`, the files that begin as the pattern does are counted.
---@param path string
---@param options { count: integer?, pattern: string? }?
---@return stoker.FrameFolder
function sources.folder(path, options)
  check.path(path, "video.folder: the path")
  local chosen = schema.apply(options, FOLDER_RULES, "video.folder")
  local names = pattern.parse(chosen.pattern, "video.folder")
  local count = chosen.count
  if not count then
    count = 0
    for _, name in ipairs(files.list(path)) do
      count = count + (name:sub(1, #names.prefix) == names.prefix and 1 or 0)
    end
  end
  return setmetatable({ _path = path, _count = count, _name = names.name }, Folder)
end

methods.guard(Folder, "a folder of frames")

return sources
