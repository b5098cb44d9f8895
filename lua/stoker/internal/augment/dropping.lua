-- Drops some objects from a sample: the same ones from every value that has an item for each.

local Tensor = require("stoker.internal.values.tensor.class")
local arguments = require("stoker.internal.augment.arguments")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local keypoints = require("stoker.internal.values.coordinates.keypoints")
local new_tensor = require("stoker.internal.values.tensor.base").new

local dropping = {}

-- Beside "labels", what detection datasets customarily hold for each object, and whether that is its class.
local USUAL_KEYS = { class = true, classes = true, target = true }
for key in ("area areas iscrowd crowd crowds difficult masks scores weights"):gmatch("%S+") do
  USUAL_KEYS[key] = false
end

---@alias stoker.LabelsGetter "default"|string|(string|integer)[]|false|fun(sample: any): any

---@param place stoker.internal.Place
---@param value any
---@return boolean
local function is_sequence(place, value)
  return Tensor.is(value) and value:dim() > 0 or place.size ~= nil and place.size == #value
end

---@param place stoker.internal.Place
---@param value any
---@return boolean
local function is_set(place, value)
  return place.kind and place.kind.move and type(value) == "table" and value.count and value.filter and true or false
end

---Whether a spatial value has an item for each object. A single list of keypoints has joints, not objects.
---@param place stoker.internal.Place
---@param value any
---@return boolean
function dropping.has_objects(place, value)
  return is_set(place, value) and not (keypoints.is(value) and #value._shape == 2)
end

---@alias stoker.internal.LabelFinder fun(sample: stoker.internal.Sample, layout: stoker.internal.Layout): integer[]

---As in torchvision, a key called "labels" is preferred to those that only contain "label".
---@param sample stoker.internal.Sample
---@param layout stoker.internal.Layout
---@return integer[] found
---@return integer? doubtful if no class was found, the place of something else that might hold the classes
local function usual_labels(sample, layout)
  local holds_objects = {}
  for at = #layout, 2, -1 do
    local parent = layout[at].parent
    holds_objects[parent] = holds_objects[parent] or holds_objects[at] or dropping.has_objects(layout[at], sample[at])
  end
  local found, exact, alike, has_class, doubtful = {}, {}, {}, false, nil
  for at = 2, #layout do
    local place, value = layout[at], sample[at]
    local key = type(place.key) == "string" and place.key:lower() or ""
    if is_sequence(place, value) and not holds_objects[at] then
      if USUAL_KEYS[key] ~= nil then
        found[#found + 1], has_class = at, has_class or USUAL_KEYS[key]
      elseif key:find("label", 1, true) then
        table.insert(key == "labels" and exact or alike, at)
      elseif Tensor.is(value) or type(value[1]) == "number" or type(value[1]) == "string" then
        doubtful = doubtful or at
      end
    end
  end
  local labels = exact[1] and exact or alike
  return table.move(labels, 1, #labels, #found + 1, found), not (has_class or labels[1]) and doubtful or nil
end

---The default finder where objects have no class of their own. Labels that it missed would fall out of step with their
---objects, and nothing else would show it.
---@type stoker.internal.LabelFinder
function dropping.certain_labels(sample, layout)
  local found, doubtful = usual_labels(sample, layout)
  if doubtful then
    local message = '%s cannot tell whether "%s" holds the labels: name them in labels_getter, or set it to false'
    errors.raise(message, sample.what, layout[doubtful].name)
  end
  return found
end

---@param keys (string|integer)[] dotted, for nested ones
---@param what string
---@return stoker.internal.LabelFinder
local function named_labels(keys, what)
  local names = {}
  for i, key in ipairs(keys) do
    names[i] = tostring(type(key) == "number" and key or check.type(key, what .. ": each key", "string"))
  end
  return function(_, layout)
    local found = {}
    for i, name in ipairs(names) do
      for at, place in ipairs(layout) do
        found[i] = place.name == name and at or found[i]
      end
      if not found[i] then
        errors.raise("%s: the sample has no %s", what, check.show(name))
      end
    end
    return found
  end
end

---@param getter fun(sample: any): any
---@param what string
---@return stoker.internal.LabelFinder
local function returned_labels(getter, what)
  return function(sample, layout)
    local function places_of(value, found)
      local count = #found
      for at = 2, #layout do
        found[#found + 1] = rawequal(sample[at], value) and at or nil
      end
      return #found > count
    end
    local given, found = getter(sample[1]), {}
    if given ~= nil and not places_of(given, found) then
      for _, value in ipairs(type(given) == "table" and given or { given }) do
        if not places_of(value, found) then
          check.fail(value, what .. ": what it returns", "a value of the sample, or a list of them")
        end
      end
    end
    return found
  end
end

---@param getter stoker.LabelsGetter
---@param name string the transform's
---@return stoker.internal.LabelFinder
function dropping.label_finder(getter, name)
  local what = name .. ": labels_getter"
  if getter == "default" then
    return usual_labels
  elseif check.is_callable(getter) then
    return returned_labels(getter --[[@as function]], what)
  elseif getter == false then
    return named_labels({}, what)
  end
  return named_labels(
    type(getter) == "string" and { getter } or check.list(arguments.no_names(getter, what), what, "keys"),
    what
  )
end

---@param value any a tensor, a list, or a spatial value that has `filter`
---@param is_kept boolean[]
---@return any
local function kept_of(value, is_kept)
  if getmetatable(value) and not Tensor.is(value) then
    return value:filter(function(_, i)
      return is_kept[i]
    end)
  end
  local items = {}
  for i, wanted in ipairs(is_kept) do
    if wanted then
      items[#items + 1] = value[i]
    end
  end
  if not Tensor.is(value) then
    return items
  end
  local kept, row = new_tensor(value:dtype(), { #items, unpack(value:size(), 2) }, "dropping objects"), 0
  for i, wanted in ipairs(is_kept) do
    if wanted then
      row = row + 1
      kept:narrow(1, row, 1):copy(value:narrow(1, i, 1))
    end
  end
  return kept
end

---Keeps the items for which `is_kept` is true, of the value that was judged and of all that follow it.
---@param sample stoker.internal.Sample which is open
---@param judged integer that value's place
---@param is_kept boolean[]
---@param find_labels stoker.internal.LabelFinder
---@param are_objects boolean whether its items are objects, so that the spatial values with objects follow
function dropping.keep(sample, judged, is_kept, find_labels, are_objects)
  local layout, what = assert(sample.layout), sample.what
  local whole = sample:get() -- Its tables are new, so they may be changed.
  local follows = { [judged] = true }
  for _, at in ipairs((find_labels(sample, layout))) do
    follows[at] = true
  end
  for at, place in ipairs(layout) do
    local value = sample[at]
    if follows[at] or are_objects and dropping.has_objects(place, value) then
      local count = is_set(place, value) and value:count() or is_sequence(place, value) and #value
      if not count then
        check.fail(value, ("%s: %s"):format(what, check.show(place.name)), "a tensor or a list, with an item for each")
      elseif count ~= #is_kept then
        local message = '%s: "%s" has %d items, but "%s" has %d (see labels_getter and T.On)'
        errors.raise(message, what, layout[judged].name, #is_kept, place.name, count)
      elseif at == 1 then
        whole = kept_of(value, is_kept)
      else
        sample[place.parent][place.key] = kept_of(value, is_kept)
      end
    end
  end
  sample:set(whole)
end

return dropping
