-- Makers of functions for a loader's `sampler` setting.

local C = require("stoker.internal.base.runtime")
local check = require("stoker.internal.base.check")
local config = require("stoker.internal.loader.order.config")
local errors = require("stoker.internal.base.errors")
local numbers = require("stoker.internal.loader.order.numbers")
local schema = require("stoker.internal.base.schema")
local stream = require("stoker.internal.base.stream")
local tensor = require("stoker.internal.values.tensor")

---@class stoker.samplers
local samplers = {}

---@class stoker.SamplerContext
---@field size integer how many samples there are, after `limit`
---@field seed integer
---@field dataset table the script's object

---@alias stoker.Sampler fun(epoch: integer, context: stoker.SamplerContext): any a list or tensor of indices

---@class stoker.SamplerOptions
---@field count integer? draws in an epoch, for all ranks together; by default one for each sample
---@field replacement boolean? whether a sample may come twice in an epoch; true by default

local RULES = {
  count = { type = "integer", min = 1, max = config.LARGEST_COUNT },
  replacement = { type = "boolean", default = true },
}

---@param weights ffi.cdata*
---@param size integer
---@param options stoker.SamplerOptions
---@param what string
---@return any indices an int32 tensor
local function draw(weights, size, options, what)
  local positive = 0
  for i = 0, size - 1 do
    positive = positive + (weights[i] > 0 and 1 or 0)
  end
  local count = options.count or (options.replacement and size or positive)
  if positive == 0 then
    errors.raise("%s: no sample has a weight above 0", what)
  elseif count > positive and not options.replacement then
    errors.raise("%s: cannot draw %d of %d samples without replacement", what, count, positive)
  end
  local indices = tensor.zeros("int32", count)
  local method = options.replacement and C.stk_order_draw_with_replacement or C.stk_order_draw_without_replacement
  errors.checked(method(indices:data(), count, weights, size, stream), what)
  return indices
end

---@param count integer how many values were given
---@param context stoker.SamplerContext
---@param what string
local function check_one_each(count, context, what)
  local size = check.integer(check.type(context, what .. ": the context", "table").size, what .. ": the size", 0)
  local limited = count > size and context.dataset and count == context.dataset:size()
  if count ~= size and not limited then
    errors.raise("%s: there are %d for %d samples", what, count, size)
  end
end

---Draws each sample with a chance in proportion to its weight.
---@param weights any a list or tensor, with one for each sample
---@param options stoker.SamplerOptions?
---@return stoker.Sampler
function samplers.weighted(weights, options)
  local checked = schema.apply(options, RULES, "samplers.weighted")
  local array, count = numbers.read(weights, "samplers.weighted: the weights")
  for i = 0, count - 1 do
    if not (array[i] >= 0 and array[i] < math.huge) then
      errors.raise("samplers.weighted: weight %d must be finite and not negative, got %.14g", i + 1, array[i])
    end
  end
  return function(_, context)
    check_one_each(count, context, "samplers.weighted: the weights")
    return draw(array, context.size, checked, "samplers.weighted")
  end
end

---Replaces each label by one over the size of its class.
---@param labels ffi.cdata*
---@param size integer
local function turn_into_weights(labels, size)
  local members = {}
  for i = 0, size - 1 do
    local label = labels[i]
    if label ~= math.floor(label) then
      errors.raise("samplers.class_balanced: label %d must be a whole number, got %.14g", i + 1, label)
    end
    members[label] = (members[label] or 0) + 1
  end
  for i = 0, size - 1 do
    labels[i] = 1 / members[labels[i]]
  end
end

---Draws every class equally often, on average.
---@param labels any? a list or tensor, with one for each sample; by default the dataset's `labels`
---@param options stoker.SamplerOptions?
---@return stoker.Sampler
function samplers.class_balanced(labels, options)
  local checked, what = schema.apply(options, RULES, "samplers.class_balanced"), "samplers.class_balanced: the labels"
  return function(_, context)
    local source = labels or check.type(context, what .. ": the context", "table").dataset and context.dataset.labels
    if source == nil then
      errors.raise("samplers.class_balanced: the dataset has no field `labels`, so give them")
    end
    local array, count = numbers.read(source, what)
    check_one_each(count, context, what)
    turn_into_weights(array, context.size)
    return draw(array, context.size, checked, "samplers.class_balanced")
  end
end

return samplers
