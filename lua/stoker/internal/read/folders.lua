-- Finding a dataset's files, in torchvision's order: in parallel, and from the index cache where nothing has changed.

local C = require("stoker.internal.base.runtime")
local Strings = require("stoker.internal.values.strings.class")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local files = require("stoker.internal.read.files")
local handles = require("stoker.internal.base.handles")
local index_cache = require("stoker.internal.read.index_cache")
local new_strings = require("stoker.internal.values.strings")
local notices = require("stoker.internal.base.notices")
local owned = require("stoker.internal.base.owned")
local schema = require("stoker.internal.base.schema")
local splits = require("stoker.internal.base.splits")
local tensor = require("stoker.internal.values.tensor")

---@class stoker.folders
---@field pair fun(paths: stoker.Strings|string[], root: string, other: string, options: table?): stoker.Strings
local folders = {}

---The extensions that torchvision takes for images.
folders.image_extensions = { "jpg", "jpeg", "png", "ppm", "bmp", "pgm", "tif", "tiff", "webp" }

local SCAN_RULES = { extensions = { type = "table" }, index_cache = index_cache.rule }
local CLASS_RULES = {
  extensions = { type = "table", default = folders.image_extensions },
  index_cache = index_cache.rule,
  split = { type = "path" },
  allow_empty = { type = "boolean", default = false },
  label_base = { one_of = { 0, 1 }, default = 1 },
}

---@param extensions any[]?
---@param what string
---@return stoker.Strings? endings each with its dot
local function endings_of(extensions, what)
  if not extensions then
    return nil
  elseif #extensions == 0 then
    check.fail(extensions, what .. ": extensions", 'a list such as { "jpg", "png" }')
  end
  local endings = new_strings()
  for _, extension in ipairs(extensions) do
    endings:append("." .. check.path(extension, what .. ": each extension"):gsub("^%.", ""))
  end
  return endings
end

---@param scan ffi.cdata*
---@param what string
local function finish_scan(scan, what)
  repeat
    errors.checked(C.stk_scan_advance(scan), what)
  until C.stk_scan_is_done(scan)
end
jit.off(finish_scan) -- Compiled loops do not notice Ctrl-C.

---@param root string
---@param options table
---@param with_loose_files boolean whether those directly in the root count
---@param what string
---@return stoker.Strings paths
---@return string[] names of the folders in the root
---@return integer[] counts of the paths in each
local function scan_groups(root, options, with_loose_files, what)
  local endings, paths, names, counts = endings_of(options.extensions, what), new_strings(), {}, {}
  owned.consume(C.stk_scan_new(root, index_cache.folder(options.index_cache)), what, function(scan)
    finish_scan(scan, what)
    for group = 0, tonumber(C.stk_scan_group_count(scan)) - 1 do
      local before, wanted = #paths, endings and Strings.unwrap(endings, what)
      -- Unwanted loose files are gone through all the same, in case one is a folder that cannot be examined.
      local list = (group > 0 or with_loose_files) and paths or new_strings()
      errors.checked(C.stk_scan_append_paths(scan, group, wanted, Strings.unwrap(list, what)), what)
      handles.hold(list, endings)
      if group > 0 then
        names[group], counts[group] = ffi.string(C.stk_scan_group_name(scan, group)), #paths - before
      end
    end
  end)
  return paths, names, counts
end

---The paths of the files under a folder, at any depth.
---@param root string
---@param options { extensions: string[]?, index_cache: string|boolean? }?
---@return stoker.Strings
function folders.scan(root, options)
  local what = "folders.scan"
  return (scan_groups(check.path(root, what .. ": the root"), schema.apply(options, SCAN_RULES, what), true, what))
end

---The names that `files.list` gives, without what archivers, file servers and operating systems leave behind.
---@param folder string
---@param only "files"|"folders"?
---@return string[]
function folders.list(folder, only)
  local names = {}
  for _, name in ipairs(files.list(folder, only)) do
    names[#names + 1] = not C.stk_is_litter(name) and name or nil
  end
  return names
end

---A class may be called "train" or "test" too, but it holds files where a split holds folders.
---@param folder string
---@return boolean
local function holds_classes(folder)
  local count = #folders.list(folder, "folders")
  return count > 0 and count >= #folders.list(folder, "files")
end

---Desktops zip a folder itself, and not its contents. Taken for the only class, it would give every file one label.
---A lone folder of files may well be a class or a clip, so it is wrapping only if the archive is named after it.
---@param root string
---@param is_one_set boolean? no split will be looked for, so even train.zip/train is wrapping
---@return string
local function without_wrapping(root, is_one_set)
  local archive = root:gsub("/+$", "")
  if not C.stk_zip_is_archive(archive) then
    return root
  end
  local names, namesake = folders.list(root, "folders"), select(2, files.split(archive)):sub(1, -#".zip" - 1)
  while #names == 1 and (not splits.is_usual(names[1]) or is_one_set and names[1] == namesake) do
    local inner, is_namesake = files.join(root, names[1]), names[1] == namesake
    names, namesake = folders.list(inner, "folders"), ""
    root = (is_namesake or #names > 0) and inner or root
  end
  return root
end
folders._without_wrapping = without_wrapping

---The folders in `root`, if it is laid out in splits; otherwise nil.
---@param root string
---@param split string? a name to take for a split's, beside the usual ones
---@return string[]?
function folders.splits(root, split)
  root = without_wrapping(check.path(root, "folders.splits: the root"))
  local asked = split ~= nil and check.type(split, "folders.splits: the split", "string"):lower()
  local present, named = folders.list(root, "folders"), {}
  for _, name in ipairs(present) do
    if splits.is_usual(name) or name:lower() == asked then
      named[#named + 1] = name
    end
  end
  if #named > 1 or (#named == 1 and (#present == 1 or holds_classes(files.join(root, named[1])))) then
    return named
  end
end

---@param root string
---@param split string?
---@return string folder where the split's classes are
---@return string? training the folder that numbers the classes, if it is another
local function locate_split(root, split)
  local present = split and folders.splits(root, split)
  if not (split and present) then
    return root
  end
  local found = splits.find(present, split)
  if not found then
    errors.bad_data(root, ('it has no folder for the split "%s", only %s'):format(split, table.concat(present, ", ")))
  end
  ---@cast found -nil
  for _, name in ipairs(present) do
    if splits.is_usual(name) and splits.is_training(name) then
      return files.join(root, found), name ~= found and files.join(root, name) or nil
    end
  end
  return files.join(root, found)
end

---The split's own folder if `root` is laid out in splits, and otherwise `root`.
---@param root string
---@param split string
---@return string
function folders.of_split(root, split, ...)
  check.no_more("folders.of_split", 2, ...)
  root = without_wrapping(check.path(root, "folders.of_split: the root"))
  return (locate_split(root, check.type(split, "folders.of_split: the split", "string")))
end

---@class stoker.ClassOptions
---@field split string? read `root/split` if the root is laid out in splits
---@field extensions string[]? those of images by default
---@field allow_empty boolean?
---@field label_base integer?
---@field index_cache string|boolean?

---The files under a folder that has a folder for each class.
---@param root string
---@param options stoker.ClassOptions?
---@return stoker.Strings paths
---@return stoker.Tensor labels int64
---@return string[] classes
function folders.scan_classes(root, options)
  local what = "folders.scan_classes"
  local given = schema.apply(options, CLASS_RULES, what)
  notices.check_label_base(options, what)
  local folder, training = locate_split(without_wrapping(check.path(root, what .. ": the root")), given.split)
  local paths, names, counts = scan_groups(folder, given, false, what)
  if #names == 0 then
    errors.bad_data(folder, "it has no class folders; each class needs a folder of its own")
  end
  local classes, places = training and folders.list(training, "folders") or names, {}
  for place, name in ipairs(classes) do
    places[name] = place
  end
  local labels, first = tensor.zeros("int64", #paths), 1
  for group, name in ipairs(names) do
    local path = files.join(folder, name)
    if not places[name] then
      local cause = "%s lacks this class, so it has no label; to number this split by itself, make it the root"
      errors.bad_data(path, cause:format(training))
    elseif counts[group] > 0 then
      labels:narrow(1, first, counts[group]):fill(places[name] - 1 + given.label_base)
      first = first + counts[group]
    elseif not given.allow_empty then
      local cause = "this class has no files ending in %s; set allow_empty to accept that"
      errors.bad_data(path, cause:format(table.concat(given.extensions, ", ")))
    end
  end
  return paths, labels, classes
end

return folders
