-- A labelled contact sheet of a loader's batches, for the command and for hosts.

local fields = require("stoker.internal.tools.fields")
local image = require("stoker.internal.values.image")
local labels = require("stoker.internal.tools.labels")
local panels = require("stoker.internal.tools.preview.panels")
local resolve_rules = require("stoker.internal.values.fields").resolve
local sheet = require("stoker.internal.tools.preview.sheet")
local tensor = require("stoker.internal.values.tensor")

---Makes a field give its samples with their channels where the painters expect them.
---@param field stoker.internal.Field
local function undo_channels_last(field)
  local stored = field.sample
  field.sample = function(row)
    local value, order = stored(row), {}
    if not (tensor.is(value) and value:dim() >= 3) then
      return value
    end
    for dim = 1, value:dim() - 1 do
      order[dim] = dim
    end
    table.insert(order, value:dim() == 3 and 1 or 2, value:dim()) -- A clip's frames come first.
    return value:permute(unpack(order))
  end
end

---@class stoker.internal.PreviewOptions
---@field title string[]
---@field side integer the longer side of each panel
---@field count integer? the most samples to show
---@field index_base integer what the first sample is called

---@param loader stoker.Loader
---@param settings stoker.LoaderSettings
---@param batches { batch: table, info: stoker.BatchInfo }[]
---@param options stoker.internal.PreviewOptions
---@return stoker.Image
return function(loader, settings, batches, options)
  local rules, class_name =
    resolve_rules(loader:dataset().fields, settings.fields), labels.class_names(loader, settings)
  local cards = {}
  for _, shown in ipairs(batches) do
    local found = fields.of(shown.batch, shown.info, rules)
    for _, field in ipairs(found) do
      if (shown.info.kinds[field.name] or {}).channels_last then
        undo_channels_last(field)
      end
    end
    for row = 1, math.min(#shown.info.indices, (options.count or math.huge) - #cards) do
      cards[#cards + 1] = panels.of_sample(found, row, options.side, class_name)
      table.insert(cards[#cards].notes, 1, "#" .. shown.info.indices[row] - 1 + options.index_base)
    end
  end
  return image.from(sheet.draw(options.title, cards))
end
