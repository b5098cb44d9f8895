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
local tensor = require("stoker.internal.values.tensor")

---@class stoker.internal.Session
---@field private _loader stoker.Loader
---@field private _settings stoker.LoaderSettings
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

local PREVIEW_RULES = {
  count = { type = "integer", min = 1, max = 1024, default = 8 },
  side = { type = "integer", min = 16, max = 2048, default = 224 },
  epoch = { type = "integer", min = 0, default = 0 },
}

---@param epoch integer
---@return integer
local function epoch_from_one(epoch)
  return check.integer(epoch, "the epoch", 0) + 1
end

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

---@param dataset string?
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
  if settings.tensors ~= nil then
    errors.raise("loader: tensors is a setting for Lua programs only")
  end
  count_labels_from_zero(settings)
  return setmetatable({ _loader = new_loader(settings), _settings = settings }, Session)
end

---@param changes any
function Session:rearrange(changes)
  self._loader:_rearrange(check.type(changes, "rearrange: the settings", "table"))
  self._has_run = false
end

---@param epoch integer
---@param after integer
function Session:run(epoch, after)
  self._loader:run({ epoch = epoch ~= NEXT_EPOCH and epoch_from_one(epoch) or nil, after = after })
  self._has_run = true
end

---Holds the values until `let_go`.
---@private
---@param values any
---@param info table with number, epoch, indices and repeated, all as the host counts
---@return table batch for stk_embed_read_batch
function Session:_lend(values, info)
  self._batch, self._lent = values, {}
  return {
    number = info.number,
    epoch = info.epoch,
    indices = info.indices,
    repeated = info.repeated,
    fields = self._lent,
    json = '{"batch":' .. export.json(values, self._lent) .. ',"info":' .. export.json(info) .. "}",
  }
end

---@param milliseconds integer negative to wait for as long as it takes
---@return table|integer batch or a status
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
  return self:_lend(batch, info)
end

---@param index integer
---@param epoch integer
---@return table batch
function Session:sample(index, epoch)
  check.integer(index, "sample: the index", 0, self._loader:size() - 1)
  local sample = self._loader:sample(index + 1, { epoch = epoch_from_one(epoch) })
  return self:_lend(sample, { number = 0, epoch = epoch, indices = { index }, repeated = { false } })
end

---@param options table?
---@param draw function stoker.internal.tools.preview, which lies in a later layer
---@return table batch
function Session:preview(options, draw)
  local given, settings = schema.apply(options, PREVIEW_RULES, "preview"), self._settings
  local batches = self._loader:_first_batches(given.epoch + 1, given.count)
  if #batches == 0 then
    errors.raise("preview: there is no batch to show")
  end
  local name = type(settings.dataset) == "table" and (settings.dataset.name or "source") or settings.dataset
  given.title = { name, settings.split or "train", "seed " .. (settings.seed or 0), "epoch " .. given.epoch }
  given.index_base = 0
  local png = draw(self._loader, settings, batches, given):encode("png")
  release(batches)
  return self:_lend({ png = tensor.from_bytes(png) }, { number = 0, epoch = given.epoch, indices = {}, repeated = {} })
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
function Session:extent()
  return export.json(self._loader:_extent())
end

---@return string
function Session:state()
  return export.json(self._loader:state())
end

---@return string
function Session:stats()
  local stats = self._loader:stats()
  stats.errors = with_indices_from_zero(stats.errors)
  rawset(stats, "labels_from_one", self._loader:_notices().labels_from_one)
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
