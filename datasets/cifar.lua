-- CIFAR-10 and CIFAR-100, with the augmentation of wide residual networks.

local stoker = require("stoker")
local T, files = stoker.transforms, stoker.files

local Cifar = {
  accepts = {
    root = { type = "path", required = true, help = "the unpacked folder, or the one above it" },
    variant = { one_of = { 10, 100 }, help = "CIFAR-10 or CIFAR-100; by default whichever is in root" },
    coarse = { type = "boolean", default = false, help = "label CIFAR-100 with its 20 superclasses" },
    augment = { type = "boolean", help = "mirror, pad and crop; by default when training" },
    label_base = { one_of = { 0, 1 }, default = 1, help = "the first class's label" },
    download = { type = "boolean", default = false, help = "fetch the data if it is missing" },
    url = { type = "string", default = "https://www.cs.toronto.edu/~kriz/", help = "a mirror's folder, or an archive" },
    md5 = { type = "string", help = "the archive's checksum, if it is not a published one" },
  },
  fields = { target = { dtype = "int64" } },
}

local MEAN, DEVIATION = { 125.3 / 255, 123.0 / 255, 113.9 / 255 }, { 63.0 / 255, 62.1 / 255, 66.7 / 255 }
local SPLITS = { train = "train", val = "test", test = "test" }

---@type table<string, any>[]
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
local TEN_CLASSES = { "airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck" }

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
---@return { layout: table, folder: string, paths: string[] }?
local function find(root, variant, part)
  local found
  for _, layout in ipairs(LAYOUTS) do
    for _, folder in ipairs({ files.join(root, layout.folder), root }) do
      local paths = layout.variant == (variant or layout.variant) and all_in(folder, layout[part])
      if paths and found and found.layout.variant ~= layout.variant then
        error(("cifar: %s holds both CIFAR-10 and CIFAR-100; set variant to 10 or 100"):format(root), 0)
      end
      found = found or paths and { layout = layout, folder = folder, paths = paths } or nil
    end
  end
  return found
end

---The layout that `url` names, or else the binary one, and its archive's address.
---@param url string
---@param variant integer?
---@return table layout
---@return string address
local function source(url, variant)
  local name = url:match("[^/]+%.tar%.gz$")
  local wanted = ("cifar-%d-binary.tar.gz"):format(variant or 10)
  local chosen
  for _, layout in ipairs(LAYOUTS) do
    chosen = (layout.archive == name or not chosen and layout.archive == wanted) and layout or chosen
  end
  return chosen, name and url or url:gsub("/*$", "/", 1) .. chosen.archive
end

function Cifar:init(options, split)
  local part = SPLITS[split] or error(('cifar: the split must be "train", "val" or "test", not "%s"'):format(split), 0)
  local root, variant = options.root, options.variant or (options.coarse and 100 or nil)
  if options.coarse and variant == 10 then
    error("cifar: only CIFAR-100 has coarse labels", 0)
  end
  local wanted, url = source(options.url, variant)
  if options.download and not find(root, variant, part) then
    stoker.download({ url = url, folder = root, md5 = options.md5 or wanted.md5, unpack = true })
  end
  local found = find(root, variant, part)
  if not found then
    local cause = "no complete CIFAR data, such as %s/{%s}; fetch %s and unpack it here, or set download = true"
    return stoker.bad_data(root, cause:format(wanted.folder, table.concat(wanted[part], ","), url))
  end

  local classes = options.coarse and 20 or found.layout.variant
  local names = files.join(found.folder, found.layout.names[classes])
  self.classes = classes == 10 and not files.exists(names) and TEN_CLASSES or stoker.cifar.names(names, classes)
  self.images, self.labels = stoker.cifar.load(found.paths, classes)
  self.labels:add(options.label_base)
  self.augment = options.augment or (options.augment == nil and part == "train")
end

function Cifar:size()
  return #self.labels
end

---@param i integer
---@return integer width, integer height
function Cifar:image_size(i)
  return self.images[i]:size(3), self.images[i]:size(2)
end

function Cifar:get(i)
  return { input = stoker.image.from(self.images[i]), target = self.labels[i] }
end

function Cifar:preprocess()
  if not self.augment then
    return T.Normalize(MEAN, DEVIATION)
  end
  return T.Compose({
    T.RandomHorizontalFlip(),
    T.Pad(4, { padding_mode = "symmetric" }),
    T.RandomCrop(32),
    T.Normalize(MEAN, DEVIATION),
  })
end

return Cifar
