-- MNIST and Fashion-MNIST: grey images from 0 to 1, without augmentation.

local stoker = require("stoker")
local files = stoker.files

local Mnist = {
  accepts = {
    root = { type = "path", required = true, help = "the folder of IDX files, plain or gzipped" },
    variant = { one_of = { "digits", "fashion" }, default = "digits", help = "which classes to name and to download" },
    label_base = { one_of = { 0, 1 }, default = 1, help = "the first class's label" },
    download = { type = "boolean", default = false, help = "fetch the files that are missing" },
    url = { type = "string", help = "a mirror's folder" },
    md5 = { type = "table", default = {}, help = "checksums by file name, if they are not the published ones" },
  },
  fields = { target = { dtype = "int64" } },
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
    stoker.bad_data(path, ("missing; fetch %s into %s, or set download = true"):format(url, options.root))
  end
  stoker.download({ url = url, folder = options.root, md5 = options.md5[name .. ".gz"] or variant.md5[name] })
  return path
end

---@param path string
---@param dims integer
---@return stoker.Tensor
local function load_bytes(path, dims)
  local values = stoker.idx.load(path)
  if values:dtype() ~= "uint8" or values:dim() ~= dims then
    stoker.bad_data(path, ("expected %d-dimensional uint8 data, got %s %s"):format(dims, values:dtype(), values:size()))
  end
  return values
end

function Mnist:init(options, split)
  local prefix = PREFIXES[split]
    or error(('mnist: the split must be "train", "val" or "test", not "%s"'):format(split), 0)
  self.classes = VARIANTS[options.variant].classes
  self.images = load_bytes(locate(prefix .. "-images-idx3-ubyte", options), 3)
  local path = locate(prefix .. "-labels-idx1-ubyte", options)
  local labels = load_bytes(path, 1)
  if #labels ~= #self.images then
    stoker.bad_data(path, ("it has %d labels for %d images"):format(#labels, #self.images))
  elseif labels:gt(9):any() then
    local record = select(2, labels:max(1))[1]
    stoker.bad_data(path, ("record %d: the label %d is not from 0 to 9"):format(record, labels[record]))
  end
  self.labels = labels + options.label_base
end

function Mnist:size()
  return #self.labels
end

---@param i integer
---@return integer width, integer height
function Mnist:image_size(i)
  return self.images[i]:size(2), self.images[i]:size(1)
end

function Mnist:get(i)
  return { input = stoker.image.from(self.images[i]):float(), target = self.labels[i] }
end

return Mnist
