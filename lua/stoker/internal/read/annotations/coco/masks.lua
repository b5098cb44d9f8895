-- The segmentations of a COCO file, which stay packed until a sample is made.

local errors = require("stoker.internal.base.errors")
local json = require("stoker.internal.read.json")
local notices = require("stoker.internal.base.notices")
local segmentation = require("stoker.internal.values.mask.segmentation")
local set_of_masks = require("stoker.internal.values.mask.set")
local strings = require("stoker.internal.values.strings")
local tensor = require("stoker.internal.values.tensor")

local masks = {}

masks.FIELD = { type = "segmentation", default = "" }

local WANTED = { annotations = { segmentation = masks.FIELD } }

---Why a record's segmentation is of no use on a picture of this size, or nil.
---@param columns table of the annotations
---@param faults stoker.JsonFaults
---@param record integer
---@param width integer 0 if it is not stated
---@param height integer
---@return string?
function masks.fault(columns, faults, record, width, height)
  if faults.segmentation[record] then
    return "segmentation " .. faults.segmentation[record]
  end
  local own_width, own_height = segmentation.size(columns.segmentation[record])
  if own_width and width > 0 and height > 0 and (own_width ~= width or own_height ~= height) then
    local format = "segmentation has the size [%d, %d], but its image's [height, width] is [%d, %d]"
    return format:format(own_height, own_width, height, width)
  end
end

---@param path string
---@param columns table of the annotations
---@param records stoker.Tensor those to take, in order
---@return stoker.Strings segmentations
---@return stoker.Tensor crowds
function masks.gather(path, columns, records)
  local packed, crowds, absent = strings(), tensor.zeros("uint8", #records), 0
  for row = 1, #records do
    local record = records[row]
    local text = columns.segmentation[record]
    packed:append(text)
    crowds[row], absent = math.min(columns.iscrowd[record], 1), absent + (text == "" and 1 or 0)
  end
  if absent > 0 and absent == #records then
    errors.bad_data(path, "masks were asked for, but no annotation has a segmentation")
  elseif absent > 0 then
    notices.warn("%s: annotations without a segmentation were given blank masks, %d in all", path, absent)
  end
  return packed, crowds
end

---Returns a function that gives the x, y, width and height of a record's RLE, if it has one. It reads the file
---when it is first called.
---@param path string
---@return fun(record: integer): number?, number?, number?, number?
function masks.measurer(path)
  local column
  return function(record)
    column = column or json.tables(path, WANTED, { lenient = true }).annotations.segmentation
    local width, height = segmentation.size(column[record])
    if width and height then
      local mask = segmentation.unpack(column[record], width, height, "record " .. record, path)
      local left, top, right, bottom = unpack(set_of_masks({ mask }):boxes():totable()[1])
      return left, top, right - left, bottom - top
    end
  end
end

return masks
