-- The four forms in which CIFAR is published, and finding one on disk.

local errors = require("stoker.internal.base.errors")
local files = require("stoker.internal.read.files")

local layouts = {}

---@class stoker.internal.CifarLayout
---@field variant 10|100
---@field archive string
---@field md5 string the archive's
---@field folder string what the archive unpacks to
---@field train string[]
---@field test string[]
---@field names table<integer, string> the file of class names, by their number

---@type stoker.internal.CifarLayout[]
local LAYOUTS = {
  {
    variant = 10,
    archive = "cifar-10-binary.tar.gz",
    md5 = "c32a1d4ab5d03f1284b67883e8d87530",
    folder = "cifar-10-batches-bin",
    train = { "data_batch_1.bin", "data_batch_2.bin", "data_batch_3.bin", "data_batch_4.bin", "data_batch_5.bin" },
    test = { "test_batch.bin" },
    names = { [10] = "batches.meta.txt" },
  },
  {
    variant = 10,
    archive = "cifar-10-python.tar.gz",
    md5 = "c58f30108f718f92721af3b95e74349a",
    folder = "cifar-10-batches-py",
    train = { "data_batch_1", "data_batch_2", "data_batch_3", "data_batch_4", "data_batch_5" },
    test = { "test_batch" },
    names = { [10] = "batches.meta" },
  },
  {
    variant = 100,
    archive = "cifar-100-binary.tar.gz",
    md5 = "03b5dce01913d631647c71ecec9e9cb8",
    folder = "cifar-100-binary",
    train = { "train.bin" },
    test = { "test.bin" },
    names = { [20] = "coarse_label_names.txt", [100] = "fine_label_names.txt" },
  },
  {
    variant = 100,
    archive = "cifar-100-python.tar.gz",
    md5 = "eb9058c3a382ffc7106e4002c42a8d85",
    folder = "cifar-100-python",
    train = { "train" },
    test = { "test" },
    names = { [20] = "meta", [100] = "meta" },
  },
}

---The paths of the named files in `folder`, if all are there.
---@param folder string
---@param names string[]
---@return string[]?
local function all_in(folder, names)
  local paths = {}
  for i, name in ipairs(names) do
    paths[i] = files.join(folder, name)
    if not files.exists(paths[i]) or files.is_folder(paths[i]) then
      return nil
    end
  end
  return paths
end

---@param root string
---@param variant integer?
---@param part "train"|"test"
---@return { layout: stoker.internal.CifarLayout, folder: string, paths: string[] }?
function layouts.find(root, variant, part)
  local found
  for _, layout in ipairs(LAYOUTS) do
    for _, folder in ipairs({ files.join(root, layout.folder), root }) do
      local paths = layout.variant == (variant or layout.variant) and all_in(folder, layout[part])
      if paths and found and found.layout.variant ~= layout.variant then
        errors.raise("cifar: %s holds both CIFAR-10 and CIFAR-100; set variant to 10 or 100", root)
      end
      found = found or paths and { layout = layout, folder = folder, paths = paths } or nil
    end
  end
  return found
end

---The layout that `url` names, or else the binary one, and its archive's address.
---@param url string
---@param variant integer?
---@return stoker.internal.CifarLayout layout
---@return string address
function layouts.source(url, variant)
  local name = url:match("[^/]+%.tar%.gz$")
  local wanted = ("cifar-%d-binary.tar.gz"):format(variant or 10)
  local chosen
  for _, layout in ipairs(LAYOUTS) do
    chosen = (layout.archive == name or not chosen and layout.archive == wanted) and layout or chosen
  end
  return chosen, name and url or url:gsub("/*$", "/", 1) .. chosen.archive
end

return layouts
