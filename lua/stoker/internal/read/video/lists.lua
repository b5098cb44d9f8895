-- Lists of labelled videos: the "path count label" form, and UCF101's official split files.

local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local files = require("stoker.internal.read.files")
local listed_paths = require("stoker.internal.read.text.listed_paths")
local lists = require("stoker.internal.read.text.lists")
local notices = require("stoker.internal.base.notices")
local paths = require("stoker.internal.base.paths")
local pattern = require("stoker.internal.read.video.pattern")
local read_lines = require("stoker.internal.read.video.list_lines")
local schema = require("stoker.internal.base.schema")
local sources = require("stoker.internal.read.video.sources")
local strings = require("stoker.internal.values.strings")
local tensor = require("stoker.internal.values.tensor")

local video_lists = {}

local LARGEST = 2 ^ 31 - 2

local LIST_RULES = { root = { type = "path", default = "." }, allow_urls = listed_paths.rule }
local SPLIT_RULES = { root = LIST_RULES.root, classes = { type = "path" }, pattern = pattern.RULE }

---@class stoker.VideoList
---@field root string
---@field paths any a stoker.strings, relative to the root, or else URLs
---@field counts stoker.Tensor frames in each; 0 for a video file that has not been opened
---@field labels stoker.Tensor from 1
---@field classes string[]? the names, if they are known
---@field missing string[]? the videos of a split file that were left out

---@param path string
---@param line integer
---@param text string
---@param what string
---@param least integer
---@return integer
local function whole_number(path, line, text, what, least)
  local number = tonumber(text:match("^(%d+)%.?0*$") or "")
  if not number or number < least or number > LARGEST then
    errors.bad_line(path, line, "%s must be a whole number from %d, got %s", what, least, check.show(text))
  end
  return number --[[@as integer]]
end

---@param root string
---@param rows table[] each a path, a count and a label
---@return stoker.VideoList
local function collect(root, rows)
  local names, counts, labels = strings(), {}, {}
  for i, row in ipairs(rows) do
    names:append(row[1])
    counts[i], labels[i] = row[2], row[3]
  end
  return { root = root, paths = names, counts = tensor.from(counts, "int32"), labels = tensor.from(labels, "int32") }
end

---Reads lines of a path, a frame count and a label from 0.
---@param path string
---@param options { root: string?, allow_urls: boolean? }?
---@return stoker.VideoList
function video_lists.read(path, options)
  local chosen = schema.apply(options, LIST_RULES, "video.read_list")
  local root, rows = chosen.root, {}
  for i, line in ipairs(read_lines(check.path(path, "video.read_list: the path"), root)) do
    listed_paths.check(line.name, chosen.allow_urls, path, line.line)
    rows[i] = {
      listed_paths.usable(line.name),
      whole_number(path, line.line, line.count, "the frame count", 1),
      whole_number(path, line.line, line.label, "the label", 0) + 1,
    }
  end
  if #rows == 0 then
    errors.bad_data(path, "lists no videos")
  end
  return collect(root, rows)
end

---@param path string
---@return table<string, integer> labels
---@return string[] names
local function read_classes(path)
  local labels, names = {}, {}
  for line, text in lists.lines(path) do
    local number, name = text:match("^(%S+)%s+(.+)$")
    if not number then
      errors.bad_line(path, line, "expected a number and a class, got %s", check.show(text))
    end
    local label = whole_number(path, line, number, "the class's number", 1)
    if labels[name] or names[label] then
      errors.bad_line(path, line, "the class or the number of %s is already taken", check.show(text))
    end
    labels[name], names[label] = label, name
  end
  return labels, names
end

---Builds a list from lines such as "Archery/v_Archery_g08_c01.avi 3". Each video is its folder of frames under
---the root, or else its file. One with neither is left out.
---@param path string
---@param options { root: string?, classes: string?, pattern: string? }? `classes` is classInd.txt beside `path`
---@return stoker.VideoList
function video_lists.read_split(path, options)
  check.path(path, "video.read_split: the path")
  local chosen = schema.apply(options, SPLIT_RULES, "video.read_split")
  local classes_path = chosen.classes or files.join(paths.split(path), "classInd.txt")
  local labels, names = read_classes(classes_path)
  local rows, missing = {}, {}
  for line, text in lists.lines(path) do
    local file = listed_paths.usable((text:gsub("%s+%d+$", "")))
    if paths.is_url(file) then
      errors.bad_line(path, line, "%s is a URL, not a video under the root", file)
    end
    local label = labels[file:match("([^/]+)/[^/]*$")]
    if not label then
      errors.bad_line(path, line, "%s is not in the folder of a class that %s names", check.show(file), classes_path)
    end
    local folder = file:gsub("%.[^./]*$", "")
    local location = files.join(chosen.root, folder)
    if files.exists(location) then
      local count = files.is_folder(location) and sources.folder(location, { pattern = chosen.pattern }):count()
      rows[#rows + 1] = { folder, count or 0, label }
    elseif files.exists(files.join(chosen.root, file)) then
      rows[#rows + 1] = { file, 0, label }
    else
      missing[#missing + 1] = file
    end
  end
  if #rows == 0 then
    errors.bad_data(path, "none of its videos has a folder of frames or a file under " .. chosen.root)
  elseif #missing > 0 then
    notices.warn("%s: %d of its videos, such as %s, are missing and left out", path, #missing, missing[1])
  end
  local list = collect(chosen.root, rows)
  list.classes, list.missing = names, missing
  return list
end

---@param list stoker.VideoList
---@param i integer
---@return integer
local function frame_count(list, i)
  if list.counts[i] > 0 then
    return list.counts[i]
  end
  local video = sources.open(files.resolve(list.root, list.paths[i]))
  local count = video:count()
  video:close()
  return count
end

---Writes a list in the form that `read` takes.
---@param path string
---@param list stoker.VideoList
function video_lists.write(path, list)
  if type(list) ~= "table" or not (list.root and list.paths and list.counts and list.labels) then
    check.fail(list, "video.write_list: the list", "what read_list or read_split gives")
  end
  local lines = {}
  for i = 1, #list.paths do
    local name = list.paths[i]:find("%s") and '"' .. list.paths[i] .. '"' or list.paths[i]
    lines[i] = ("%s %d %d\n"):format(name, frame_count(list, i), list.labels[i] - 1)
  end
  files.write(path, table.concat(lines))
end

return video_lists
