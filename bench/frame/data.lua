-- Files for the recipes, made once and kept in the build folder.

local files = require("stoker.files")
local settings = require("bench.frame.settings")
local shell = require("bench.frame.shell")
local synthetic = require("stoker.synthetic")

local data = {}

local EPOCH_PHOTOS, GENERATED_PHOTOS, CLASSES = 1024, 128, 8

---The folder `name`, which `make` fills unless an earlier run with the same DATA has done so.
---@param name string
---@param make fun(folder: string)
---@return string
function data.folder(name, make)
  local folder = files.join(settings.folder, "data", name)
  local stamp, source = folder .. ".source", settings.data or ""
  if not (files.exists(stamp) and files.is_folder(folder) and files.read(stamp) == source) then
    io.stderr:write("making ", folder, "\n")
    shell.output({ "rm", "-rf", "--", folder, stamp })
    files.make_folder(folder)
    make(folder)
    files.write(stamp, source)
  end
  return folder
end

---@param folder string
---@return string[] absolute paths
local function jpeg_files(folder)
  local root = shell.output({ "realpath", "-e", "--", folder }):sub(1, -2)
  local paths = {}
  for path in shell.output({ "find", "-L", root, "-type", "f", "!", "-name", ".*", "-print0" }):gmatch("%Z+") do
    paths[#paths + 1] = path:lower():find("%.jpe?g$") and path or nil
  end
  if #paths == 0 then
    error(folder .. " holds no JPEG files", 0)
  end
  table.sort(paths)
  return paths
end

---The JPEG files under DATA, or generated ones of ImageNet's usual size and weight.
---@return string[]
function data.photos()
  return jpeg_files(settings.data or data.folder("generated", function(folder)
    for i = 1, GENERATED_PHOTOS do
      synthetic.texture(500, 375, i):save(("%s/%04d.jpg"):format(folder, i), { quality = 97 })
    end
  end))
end

---Fills `folder` with class folders of `count` links, spread evenly over `paths` and repeating if they are few.
---@param folder string
---@param paths string[]
---@param count integer
function data.link_classes(folder, paths, count)
  for i = 0, count - 1 do
    local class = ("%s/class%d"):format(folder, i % CLASSES)
    local index = #paths < count and i % #paths or math.floor(i * #paths / count)
    files.make_folder(class)
    shell.output({ "ln", "-s", "--", paths[index + 1], ("%s/%05d.jpg"):format(class, i) })
  end
end

---An image folder of 1,024 of the photographs, so that an epoch takes about a second whatever DATA is.
---@return string
function data.image_folder()
  return data.folder("imagefolder", function(folder)
    data.link_classes(folder, data.photos(), EPOCH_PHOTOS)
  end)
end

return data
