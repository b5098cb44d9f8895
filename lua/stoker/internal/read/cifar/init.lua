-- CIFAR-10 and CIFAR-100: finds the data or fetches it, and reads it into memory.

local check = require("stoker.internal.base.check")
local download = require("stoker.internal.read.download")
local errors = require("stoker.internal.base.errors")
local files = require("stoker.internal.read.files")
local notices = require("stoker.internal.base.notices")
local records = require("stoker.internal.read.cifar.records")
local schema = require("stoker.internal.base.schema")
local tables = require("stoker.internal.base.tables")

---@class stoker.cifar
local cifar = {}

local RULES = {
  root = { type = "path", required = true, help = "the unpacked folder, or the one above it" },
  variant = { one_of = { 10, 100 }, help = "CIFAR-10 or CIFAR-100; by default whichever is in root" },
  coarse = { type = "boolean", default = false, help = "label CIFAR-100 with its 20 superclasses" },
  label_base = { one_of = { 0, 1 }, default = 1, help = "the first class's label" },
  download = { type = "boolean", default = false, help = "fetch the data if it is missing" },
  url = { type = "string", default = "https://www.cs.toronto.edu/~kriz/", help = "a mirror's folder, or an archive" },
  md5 = { type = "string", help = "the archive's checksum, if it is not a published one" },
}
local PARTS = { train = "train", val = "test", test = "test" }
local TEN_CLASSES = { "airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck" }

---One of the four forms in which CIFAR is published.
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

---@alias stoker.internal.CifarFiles { layout: stoker.internal.CifarLayout, folder: string, paths: string[] }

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
---@return stoker.internal.CifarFiles?
local function find(root, variant, part)
  local found
  for _, layout in ipairs(LAYOUTS) do
    for _, folder in ipairs({ files.join(root, layout.folder), root }) do
      local paths = layout.variant == (variant or layout.variant) and all_in(folder, layout[part])
      if paths and not found then
        found = { layout = layout, folder = folder, paths = paths }
      elseif paths and found.layout.variant ~= layout.variant then
        errors.raise("cifar: %s holds both CIFAR-10 and CIFAR-100; set variant to 10 or 100", root)
      end
    end
  end
  return found
end

---@param archive string?
---@return stoker.internal.CifarLayout?
local function layout_of(archive)
  for _, layout in ipairs(LAYOUTS) do
    if layout.archive == archive then
      return layout
    end
  end
end

---The files of one part, which are fetched if they are missing and that is allowed.
---@param part "train"|"test"
---@param options table<string, any>
---@return stoker.internal.CifarFiles
local function locate(part, options)
  local root, variant = options.root, options.variant or (options.coarse and 100 or nil)
  local archive = options.url:match("[^/]+%.tar%.gz$")
  local wanted = layout_of(archive) or assert(layout_of(("cifar-%d-binary.tar.gz"):format(variant or 10)))
  local url = archive and options.url or options.url:gsub("/*$", "/", 1) .. wanted.archive
  if options.download and not find(root, variant, part) then
    download({ url = url, folder = root, md5 = options.md5 or wanted.md5, unpack = true })
  end
  local found = find(root, variant, part)
  if not found then
    local cause = "no complete CIFAR data, such as %s/{%s}; fetch %s and unpack it here, or set download = true"
    errors.bad_data(root, cause:format(wanted.folder, table.concat(wanted[part], ","), url))
  end
  ---@cast found -nil
  return found
end

---Rules for a script's `accepts`: its own, and those of `load`.
---@param own table<string, stoker.Rule>?
---@return table<string, stoker.Rule>
function cifar.accepts(own)
  return tables.merged(RULES, check.type(own or {}, "cifar.accepts: the rules", "table"))
end

---@param split "train"|"val"|"test"|string
---@param options table those of `accepts`; other keys are passed over
---@return stoker.Tensor images uint8, N x 3 x 32 x 32
---@return stoker.Tensor labels int64
---@return string[] classes
function cifar.load(split, options)
  local part = check.choice(split, "cifar: the split", PARTS)
  local given = schema.pick(options, RULES, "cifar.load")
  notices.check_label_base(options, "cifar.load")
  if given.coarse and given.variant == 10 then
    errors.raise("cifar: only CIFAR-100 has coarse labels")
  end
  local found = locate(part, given)
  local count = given.coarse and 20 or found.layout.variant
  local names = files.join(found.folder, found.layout.names[count])
  local classes = count == 10 and not files.exists(names) and { unpack(TEN_CLASSES) }
    or records.class_names(names, count)
  local images, labels = records.load(found.paths, count)
  return images, labels:add(given.label_base), classes
end

return cifar
