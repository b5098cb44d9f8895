-- Files for the recipes, made once and kept in the build folder.

local ffi = require("ffi")
local files = require("stoker.files")
local settings = require("bench.frame.settings")
local shell = require("bench.frame.shell")
local synthetic = require("stoker.synthetic")

ffi.cdef("int symlink(const char *target, const char *path);")

local data = {}

local GENERATED_PHOTOS, CLASSES = 128, 8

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

---As data.folder, for a dataset that grows with THREADS so that every worker has batches enough in an epoch.
---@param name string
---@param count_each integer samples for each thread
---@param make fun(folder: string, count: integer)
---@return string
function data.epoch_folder(name, count_each, make)
  local count = count_each * settings.threads
  return data.folder(("%s_%d"):format(name, count), function(folder)
    make(folder, count)
  end)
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
    local link = ("%s/%05d.jpg"):format(class, i)
    assert(ffi.C.symlink(paths[index + 1], link) == 0, "cannot make " .. link)
  end
end

---Brings a folder's files into the page cache, so that no first epoch waits for the disk.
---@param folder string
function data.warm(folder)
  shell.output({ "find", "-L", folder, "-type", "f", "-exec", "sh", "-c", 'cat -- "$@" >/dev/null', "sh", "{}", "+" })
end

---An image folder of links to the photographs, so that an epoch's length does not depend on DATA.
---@param count_each integer links for each thread
---@return string
function data.image_folder(count_each)
  return data.epoch_folder("imagefolder", count_each, function(folder, count)
    data.link_classes(folder, data.photos(), count)
  end)
end

return data
