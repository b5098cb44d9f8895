-- The class names of a set of boxes.

local categories = require("stoker.internal.read.annotations.coco.categories")
local check = require("stoker.internal.base.check")
local data_yaml = require("stoker.internal.read.annotations.yolo.data_yaml")
local errors = require("stoker.internal.base.errors")
local lists = require("stoker.internal.read.text.lists")
local paths = require("stoker.internal.base.paths")
local yaml = require("stoker.internal.read.yaml")

local classes = {}

classes.MOST = 2 ^ 20

-- The first lines of files that tools export beside a list of names, and that would pass for one.
local LOOKALIKES = {
  { "^classes%s*=%s*%d+$", "it has Darknet's settings; give the file that its line `names` points to" },
  { "^item%s*{", "it is a TensorFlow label map; give a file with one name on each line" },
}

---@param path string
---@return string[]
local function read_list(path)
  local names = {}
  for _, name in lists.lines(path) do
    names[#names + 1] = name
  end
  local first = names[1] or ""
  for _, lookalike in ipairs(LOOKALIKES) do
    if first:find(lookalike[1]) then
      errors.bad_data(path, lookalike[2])
    end
  end
  if first:find("^# label:color_rgb") then -- CVAT's labelmap.txt.
    table.remove(names, 1)
    for i, line in ipairs(names) do
      names[i] = line:match("^[^:]*")
    end
  end
  return names
end

---@param path string
---@return string[]|integer
local function read_file(path)
  local found
  if yaml.is_named(path) then
    found = data_yaml.read(path):classes(classes.MOST)
  else
    found = paths.extension(path) == "json" and categories.read(path).names or read_list(path)
  end
  if type(found) == "table" and #found == 0 then
    errors.bad_data(path, "it names no classes")
  end
  return found
end

---@param given string[]|integer|string the names, their count, or a file of them
---@param what string
---@return string[]
function classes.read(given, what)
  given = type(given) == "string" and read_file(given) or given
  local names = {}
  for i = 1, type(given) == "table" and #given or given do
    names[i] = type(given) == "number" and tostring(i - 1) or check.type(given[i], what .. ": a class", "string")
  end
  if #names == 0 then
    errors.raise("%s: there must be at least one class", what)
  end
  return names
end

---The class, from 1, that a line of a text file counts from 0.
---@param path string
---@param line integer
---@param written number
---@param count integer
---@return integer
function classes.from_zero(path, line, written, count)
  if written < 0 or written >= count or written % 1 ~= 0 then
    errors.bad_line(path, line, "the class must be a whole number from 0 to %d, but is %.14g", count - 1, written)
  end
  return written + 1
end

return classes
