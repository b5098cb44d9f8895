-- MNIST and Fashion-MNIST: finds the data or fetches it, and reads it into memory.

local check = require("stoker.internal.base.check")
local download = require("stoker.internal.read.download")
local errors = require("stoker.internal.base.errors")
local files = require("stoker.internal.read.files")
local idx = require("stoker.internal.read.arrays.idx")
local notices = require("stoker.internal.base.notices")
local schema = require("stoker.internal.base.schema")
local tables = require("stoker.internal.base.tables")

---@class stoker.mnist
local mnist = {}

local RULES = {
  root = { type = "path", required = true, help = "the folder of IDX files, plain or gzipped" },
  variant = { one_of = { "digits", "fashion" }, default = "digits", help = "which classes to name and to download" },
  label_base = { one_of = { 0, 1 }, default = 1, help = "the first class's label" },
  download = { type = "boolean", default = false, help = "fetch the files that are missing" },
  url = { type = "string", help = "a mirror's folder" },
  md5 = { type = "table", default = {}, help = "checksums by file name, if they are not the published ones" },
}
local PREFIXES = { train = "train", val = "t10k", test = "t10k" }

local VARIANTS = {
  digits = {
    classes = { "0", "1", "2", "3", "4", "5", "6", "7", "8", "9" },
    url = "https://ossci-datasets.s3.amazonaws.com/mnist/",
    md5 = {
      ["train-images-idx3-ubyte"] = "f68b3c2dcbeaaa9fbdd348bbdeb94873",
      ["train-labels-idx1-ubyte"] = "d53e105ee54ea40749a09fcbcd1e9432",
      ["t10k-images-idx3-ubyte"] = "9fb629c4189551a2d022fa330f9573f3",
      ["t10k-labels-idx1-ubyte"] = "ec29112dd5afa0611ce80d1b7f02629c",
    },
  },
  fashion = {
    classes = {
      "T-shirt/top",
      "Trouser",
      "Pullover",
      "Dress",
      "Coat",
      "Sandal",
      "Shirt",
      "Sneaker",
      "Bag",
      "Ankle boot",
    },
    url = "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",
    md5 = {
      ["train-images-idx3-ubyte"] = "8d4fb7e6c68d591d4c3dfef9ec88bf0d",
      ["train-labels-idx1-ubyte"] = "25c81989df183df01b3e8a0aad5dffbe",
      ["t10k-images-idx3-ubyte"] = "bef4ecab320f06d8554ea6380940ec79",
      ["t10k-labels-idx1-ubyte"] = "bb300cfdad3c16e7a12a480ee83cd310",
    },
  },
}

---Rules for a script's `accepts`: its own, and those of `load`.
---@param own table<string, stoker.Rule>?
---@return table<string, stoker.Rule>
function mnist.accepts(own)
  return tables.merged(RULES, check.type(own or {}, "mnist.accepts: the rules", "table"))
end

---The path of a file, which is fetched if it is missing and that is allowed.
---@param name string
---@param options table
---@return string
local function locate(name, options)
  -- Some unpacking tools write "images.idx3" for "images-idx3".
  for _, spelling in ipairs({ name, name .. ".gz", (name:gsub("%-idx", ".idx")) }) do
    local path = files.join(options.root, spelling)
    if files.exists(path) and not files.is_folder(path) then
      return path
    end
  end
  local variant, path = VARIANTS[options.variant], files.join(options.root, name .. ".gz")
  local url = (options.url or variant.url):gsub("/*$", "/", 1) .. name .. ".gz"
  if not options.download then
    errors.bad_data(path, ("missing; fetch %s into %s, or set download = true"):format(url, options.root))
  end
  download({ url = url, folder = options.root, md5 = options.md5[name .. ".gz"] or variant.md5[name] })
  return path
end

---@param path string
---@param dims integer
---@return stoker.Tensor
local function load_bytes(path, dims)
  local values = idx.load(path)
  if values:dtype() ~= "uint8" or values:dim() ~= dims then
    errors.bad_data(path, ("expected %d-dimensional uint8 data, got %s %s"):format(dims, values:dtype(), values:size()))
  end
  return values
end

---@param split "train"|"val"|"test"|string
---@param options table those of `accepts`; other keys are passed over
---@return stoker.Tensor images uint8, N x height x width
---@return stoker.Tensor labels int64
---@return string[] classes
function mnist.load(split, options)
  local prefix = check.choice(split, "mnist: the split", PREFIXES)
  local given = schema.pick(options, RULES, "mnist.load")
  notices.check_label_base(options, "mnist.load")
  local images = load_bytes(locate(prefix .. "-images-idx3-ubyte", given), 3)
  local path = locate(prefix .. "-labels-idx1-ubyte", given)
  local labels = load_bytes(path, 1)
  if #labels ~= #images then
    errors.bad_data(path, ("it has %d labels for %d images"):format(#labels, #images))
  elseif labels:gt(9):any() then
    local record = select(2, labels:max(1))[1]
    errors.bad_data(path, ("record %d: the label %d is not from 0 to 9"):format(record, labels[record]))
  end
  return images, labels:clone("int64"):add(given.label_base), { unpack(VARIANTS[given.variant].classes) }
end

return mnist
