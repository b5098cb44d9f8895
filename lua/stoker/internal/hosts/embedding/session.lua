-- The ordinary loader, as libstoker (embed/) drives it: counting from 0, and answering in JSON.

local C = require("stoker.internal.base.runtime")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local export = require("stoker.internal.hosts.embedding.export")
local ffi = require("ffi")
local new_loader = require("stoker.internal.loader.consumer")
local pairs = require("stoker.internal.base.traversal").pairs
local release = require("stoker.internal.base.handles").release_all
local samplers = require("stoker.internal.loader.order.samplers")
local schema = require("stoker.internal.base.schema")
local script = require("stoker.internal.loader.script")

---@class stoker.internal.Session
---@field private _loader stoker.Loader
---@field private _has_run boolean?
---@field private _batch table?
---@field private _lent stoker.internal.ExportedField[]?
local Session = {}
Session.__index = Session

-- As stoker.h has them.
local END, PENDING, NEXT_EPOCH = 1, 2, -1

-- An stk_runtime (embed/internal.h).
Session.runtime = ffi.new("void *[6]", {
  C.stk_retain,
  C.stk_release,
  C.stk_tensor_clone,
  C.stk_tensor_to_dlpack,
  C.stk_tensor_to_dlpack_versioned,
  C.stk_last_error,
})

local SAMPLER_RULES = {
  kind = { one_of = { "weighted", "class_balanced" }, required = true },
  values = { type = "table" },
  count = {},
  replacement = {},
}

---JSON cannot hold a function, so it describes a call to one of stoker.samplers.
---@param description table
---@return stoker.Sampler
local function make_sampler(description)
  local given = schema.apply(description, SAMPLER_RULES, "loader: sampler")
  return samplers[given.kind](given.values, { count = given.count, replacement = given.replacement })
end

---@param settings table<string, any>
local function count_labels_from_zero(settings)
  local accepts = script.accepts(settings.dataset)
  settings.options = settings.options or {}
  if accepts and accepts.label_base and type(settings.options) == "table" then
    settings.options.label_base = settings.options.label_base or 0
  end
end

---@param bad_samples stoker.BadSample[]
---@return table[] copy
local function with_indices_from_zero(bad_samples)
  local copy = {}
  for i, bad in ipairs(bad_samples) do
    copy[i] = { index = bad.index - 1, file = bad.file, cause = bad.cause }
  end
  return copy
end

---@param dataset string
---@param settings table<string, any>?
---@param state stoker.LoaderState?
---@param sampler stoker.Sampler?
---@return stoker.internal.Session
function Session.open(dataset, settings, state, sampler)
  settings = settings == nil and {} or check.type(settings, "loader: the settings", "table") --[[@as table]]
  for key, argument in pairs({ dataset = dataset, resume = state, sampler = sampler }) do
    if settings[key] ~= nil then
      errors.raise("loader: %s is given twice, in the settings and as an argument", key)
    end
    settings[key] = argument
  end
  if type(settings.sampler) == "table" then
    settings.sampler = make_sampler(settings.sampler --[[@as table]])
  end
  count_labels_from_zero(settings)
  return setmetatable({ _loader = new_loader(settings) }, Session)
end

---@param epoch integer
function Session:run(epoch)
  self._loader:run({ epoch = epoch ~= NEXT_EPOCH and check.integer(epoch, "the epoch", 0) + 1 or nil })
  self._has_run = true
end

---@param milliseconds integer negative to wait for as long as it takes
---@return table|integer batch for stk_embed_read_batch, or a status
function Session:next(milliseconds)
  if not self._has_run then
    errors.raise("stoker_next: no run has begun; call stoker_run first")
  end
  local number, batch, info = self._loader:_next(milliseconds >= 0 and milliseconds / 1000 or math.huge)
  if not (number and info) then
    return number == false and PENDING or END
  end
  rawset(info, "number", number)
  info.epoch, info.errors = info.epoch - 1, with_indices_from_zero(info.errors)
  for i, index in ipairs(info.indices) do
    info.indices[i] = index - 1
  end
  self._batch, self._lent = batch, {}
  return {
    number = number,
    epoch = info.epoch,
    indices = info.indices,
    repeated = info.repeated,
    fields = self._lent,
    json = '{"batch":' .. export.json(batch, self._lent) .. ',"info":' .. export.json(info) .. "}",
  }
end

---Leaves the last batch's tensors to the host.
function Session:let_go()
  release(self._batch)
  self._batch, self._lent = nil, nil
end

---@return integer
function Session:size()
  return self._loader:size()
end

---@return integer
function Session:batches()
  return self._loader:batches()
end

---@return string
function Session:state()
  return export.json(self._loader:state())
end

---@return string
function Session:stats()
  local stats = self._loader:stats()
  stats.errors = with_indices_from_zero(stats.errors)
  return export.json(stats)
end

---@param name string
---@return string
function Session:attribute(name)
  local value = self._loader:dataset()[check.type(name, "the attribute's name", "string")]
  if value == nil then
    errors.raise("the dataset has no attribute %s", check.show(name))
  end
  return export.json(value)
end

function Session:close()
  self._loader:close()
end

function Session:drop()
  self._loader:_stop()
end

return Session
