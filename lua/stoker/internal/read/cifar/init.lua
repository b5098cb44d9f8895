-- CIFAR-10 and CIFAR-100: finds the data or fetches it, and reads it into memory.

local check = require("stoker.internal.base.check")
local download = require("stoker.internal.read.download")
local errors = require("stoker.internal.base.errors")
local files = require("stoker.internal.read.files")
local layouts = require("stoker.internal.read.cifar.layouts")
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

---Rules for a script's `accepts`: its own, and those of `load`.
---@param own table<string, stoker.Rule>?
---@return table<string, stoker.Rule>
function cifar.accepts(own)
  return tables.merged(RULES, check.type(own or {}, "cifar.accepts: the rules", "table"))
end

---The files of one part, which are fetched if they are missing and that is allowed.
---@param part "train"|"test"
---@param options table<string, any>
---@return { layout: stoker.internal.CifarLayout, folder: string, paths: string[] }
local function locate(part, options)
  local root, variant = options.root, options.variant or (options.coarse and 100 or nil)
  local wanted, url = layouts.source(options.url, variant)
  if options.download and not layouts.find(root, variant, part) then
    download({ url = url, folder = root, md5 = options.md5 or wanted.md5, unpack = true })
  end
  local found = layouts.find(root, variant, part)
  if not found then
    local cause = "no complete CIFAR data, such as %s/{%s}; fetch %s and unpack it here, or set download = true"
    errors.bad_data(root, cause:format(wanted.folder, table.concat(wanted[part], ","), url))
  end
  ---@cast found -nil
  return found
end

---@param split "train"|"val"|"test"|string
---@param options table those of `accepts`; other keys are passed over
---@return stoker.Tensor images uint8, N x 3 x 32 x 32
---@return stoker.Tensor labels int64
---@return string[] classes
function cifar.load(split, options)
  local part = check.choice(split, "cifar: the split", PARTS)
  local given = schema.pick(options, RULES, "cifar.load")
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
