-- The files of CIFAR-10 and CIFAR-100, in their binary and Python versions.

local C = require("stoker.internal.base.runtime")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local extension_of = require("stoker.internal.base.paths").extension
local handles = require("stoker.internal.base.handles")
local lists = require("stoker.internal.read.text.lists")
local pickle = require("stoker.internal.read.arrays.pickle")
local tensor = require("stoker.internal.values.tensor")

local records = {}

local PIXEL_BYTES = 3 * 32 * 32

---@class stoker.internal.CifarLabelling
---@field label_bytes integer at the start of a record
---@field column integer which of them
---@field prefix string of the pickles' keys

---@type table<integer, stoker.internal.CifarLabelling>
local LABELLINGS = {
  [10] = { label_bytes = 1, column = 1, prefix = "" },
  [20] = { label_bytes = 2, column = 1, prefix = "coarse_" },
  [100] = { label_bytes = 2, column = 2, prefix = "fine_" },
}

---@param path string
---@param labelling stoker.internal.CifarLabelling
---@return stoker.Tensor pixels
---@return any[] labels
local function read_records(path, labelling)
  local bytes, record_size = tensor.from_file(path), labelling.label_bytes + PIXEL_BYTES
  if #bytes == 0 then
    errors.bad_data(path, "the file is empty")
  elseif #bytes % record_size ~= 0 then
    local cause = "record %d is partial: it has %d of %d bytes"
    errors.bad_data(path, cause:format(#bytes / record_size + 1, #bytes % record_size, record_size))
  end
  local rows = bytes:view(-1, record_size)
  return rows:narrow(2, labelling.label_bytes + 1, PIXEL_BYTES), rows:select(2, labelling.column):totable()
end

---@param path string
---@return table
local function read_dictionary(path)
  local dictionary = pickle.load(path)
  if type(dictionary) ~= "table" then
    errors.bad_data(path, "the pickle does not hold a dictionary")
  end
  return dictionary
end

---@param path string
---@param labelling stoker.internal.CifarLabelling
---@return stoker.Tensor pixels
---@return any[] labels
local function read_pickle(path, labelling)
  local dictionary, key = read_dictionary(path), labelling.prefix .. "labels"
  local pixels, labels = dictionary.data, dictionary[key]
  if not (tensor.is(pixels) and pixels:dtype() == "uint8" and pixels:dim() == 2 and pixels:size(2) == PIXEL_BYTES) then
    errors.bad_data(path, ('"data" is not an array of n x %d bytes'):format(PIXEL_BYTES))
  end
  labels = tensor.is(labels) and labels:dim() == 1 and labels:totable() or labels
  if type(labels) ~= "table" then
    errors.bad_data(path, ('"%s" is missing or is not a list'):format(key))
  elseif #labels ~= #pixels then
    errors.bad_data(path, ("it has %d images but %d labels"):format(#pixels, #labels))
  end
  return pixels, labels
end

---Reads files one after another: records if a name ends in ".bin", else a pickle.
---@param paths string[]
---@param classes 10|20|100 CIFAR-10, or the coarse or fine labels of CIFAR-100
---@return stoker.Tensor images uint8, N x 3 x 32 x 32
---@return stoker.Tensor labels int64, from 0 as stored
function records.load(paths, classes)
  local parts, all_labels = {}, {}
  for i, path in ipairs(paths) do
    local read = extension_of(path) == "bin" and read_records or read_pickle
    local pixels, labels = read(path, LABELLINGS[classes])
    for record, label in ipairs(labels) do
      if type(label) ~= "number" or not (label >= 0 and label < classes and label % 1 == 0) then
        local cause = "record %d: the label %s is not from 0 to %d"
        errors.bad_data(path, cause:format(record, check.show(label), classes - 1))
      end
      all_labels[#all_labels + 1] = label
    end
    parts[i] = pixels
  end
  local images = tensor.concat(parts):view(-1, 3, 32, 32)

  -- The files' memory is as large as the images', and no batch will ask for blocks of its size.
  handles.release_all(parts)
  collectgarbage()
  C.stk_pool_trim()
  return images, tensor.from(all_labels, "int64")
end

---Reads class names in label order: lines if the file's name ends in ".txt", else a pickle.
---@param path string
---@param classes 10|20|100
---@return string[]
function records.class_names(path, classes)
  local names = {}
  if extension_of(path) == "txt" then
    for _, line in lists.lines(path) do
      names[#names + 1] = line
    end
  else
    local listed = read_dictionary(path)[LABELLINGS[classes].prefix .. "label_names"]
    for _, name in ipairs(type(listed) == "table" and listed or {}) do
      names[#names + 1] = type(name) == "string" and name or nil
    end
  end
  if #names ~= classes then
    errors.bad_data(path, ("expected %d class names, found %d"):format(classes, #names))
  end
  return names
end

return records
