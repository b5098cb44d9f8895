-- Finds the pictures and the labels in a collated batch, and makes the labels soft.

local Tensor = require("stoker.internal.values.tensor.class")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local tensor = require("stoker.internal.values.tensor")

local batches = {}

local USUAL_LABELS = { target = 1, labels = 2, label = 3 }
local IS_PICTURE, IS_PLAIN = { image = true, clip = true }, { tensor = true, number = true, list = true }

---A tensor of pictures, with the dimension of its rows. That of its columns is the next.
---@alias stoker.internal.Pictures { tensor: stoker.Tensor, rows: integer }

---@param batch stoker.internal.Sample open
---@param getter string|function
---@return integer place
local function find_labels(batch, getter)
  local wanted = type(getter) == "function" and getter(batch[1])
  local found, best = nil, math.huge
  for at, place in ipairs(batch.layout) do
    local rank = getter == "default" and USUAL_LABELS[place.name]
      or (place.name == getter or rawequal(batch[at], wanted)) and 0
    if rank and rank < best and Tensor.is(batch[at]) then
      found, best = at, rank
    end
  end
  if not found then
    local sought = getter == "default" and '"target", "labels" or "label"' or wanted == false and check.show(getter)
    errors.raise("%s: labels_getter finds no tensor of the batch%s", batch.what, sought and " called " .. sought or "")
  end
  return found --[[@as integer]]
end

---Those that were images or clips, or else the tensor `input`.
---@param batch stoker.internal.Sample open
---@param kinds table<string, stoker.FieldKind>
---@param count integer of samples
---@return stoker.internal.Pictures[]
local function find_pictures(batch, kinds, count)
  local places, input = {}, nil
  for at, place in ipairs(batch.layout) do
    local kind = kinds[place.name] and kinds[place.name].kind or "tensor"
    if not (IS_PICTURE[kind] or IS_PLAIN[kind]) then
      errors.raise(
        '%s cannot mix "%s", which is of the kind %s (T.On restricts a transform)',
        batch.what,
        place.name,
        kind
      )
    end
    places[#places + 1] = IS_PICTURE[kind] and at or nil
    input = place.name == "input" and at or input
  end
  places[1] = places[1] or input or errors.raise('%s: the batch has no images, and no tensor "input"', batch.what)

  local found = {}
  for i, at in ipairs(places) do
    local name, value = batch.layout[at].name, batch[at]
    if not Tensor.is(value) or value:dim() < 3 or #value ~= count then
      errors.raise('%s: "%s" must be one tensor with a picture for each of the %d labels', batch.what, name, count)
    end
    found[i] = { tensor = value, rows = value:dim() - (kinds[name] and kinds[name].channels_last and 2 or 1) }
  end
  return found
end

---@param labels stoker.Tensor a class for each sample
---@param classes integer?
---@param first integer the first class's label
---@param name string
---@return stoker.Tensor
local function one_hot(labels, classes, first, name)
  if not classes then
    errors.raise("%s: num_classes is needed, since the labels are class numbers", name)
  end
  local rows = tensor.zeros("float32", #labels, classes)
  for i = 1, #labels do
    local column = labels[i] - first + 1
    if column % 1 ~= 0 or column < 1 or column > classes then
      local message =
        "%s: with label_base = %d and num_classes = %d, a label must be a whole number from %d to %d, got %.14g"
      errors.raise(message, name, first, classes, first, first + classes - 1, labels[i])
    end
    rows[i][column] = 1
  end
  return rows
end

---@param labels stoker.Tensor
---@param given table<string, any> with num_classes, label_base and label_smoothing
---@param info table
---@param name string
---@return stoker.Tensor a new float32 row for each sample
local function soften(labels, given, info, name)
  local rows
  if labels:dim() == 1 then
    rows = one_hot(labels, given.num_classes, given.label_base or info.label_base or 1, name)
  elseif labels:dim() == 2 and labels:size(2) == (given.num_classes or labels:size(2)) then
    rows = labels:clone("float32")
  else
    errors.raise(
      "%s: each label must be a number or a row of num_classes numbers, but they are %s",
      name,
      labels:size()
    )
  end
  local smoothing = given.label_smoothing
  return smoothing > 0 and rows:mul(1 - smoothing):add(smoothing / rows:size(2)) or rows
end

---Gives the batch soft labels.
---@param batch stoker.internal.Sample open
---@param given table<string, any> the transform's arguments
---@param info table?
---@return stoker.internal.Pictures[]
---@return stoker.Tensor labels
function batches.prepare(batch, given, info)
  if batch.layout.spatial[1] then
    errors.raise("%s mixes a batch, not one sample: it belongs in postprocess", batch.what)
  end
  info = info or {}
  local at, kinds = find_labels(batch, given.labels_getter), info.kinds or {}
  local labels = soften(batch[at], given, info, batch.what)
  local pictures = find_pictures(batch, kinds, #labels)
  batch[at] = labels
  if kinds[batch.layout[at].name] then
    kinds[batch.layout[at].name] = { kind = "tensor" }
  end
  return pictures, labels
end

return batches
