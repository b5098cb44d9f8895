-- Asks a script what a batch will read.

local C = require("stoker.internal.base.runtime")
local check = require("stoker.internal.base.check")
local client = require("stoker.internal.base.client")
local errors = require("stoker.internal.base.errors")
local hinting = require("stoker.internal.read.archives.hinting")
local owned = require("stoker.internal.base.owned")
local scope = require("stoker.internal.loader.script.scope")

---@class stoker.internal.Hints
---@field has_named_url boolean?
---@field package _dataset stoker.Dataset
---@field private _workers stoker.internal.Workers
---@field private _seed integer
local Hints = {}
Hints.__index = Hints

---@param dataset stoker.Dataset one with `will_read`
---@param workers stoker.internal.Workers
---@param seed integer
---@return stoker.internal.Hints
function Hints.new(dataset, workers, seed)
  return setmetatable({ _dataset = dataset, _workers = workers, _seed = seed }, Hints)
end

---@param self stoker.internal.Hints
---@param is_wanted fun(path: string): boolean
---@param indices integer[]
---@return ffi.cdata* list an stk_hints, from `owned.take`
local function collect(self, is_wanted, indices)
  local list = owned.take(C.stk_hints_new(), "loader")
  local function add(path, offset, size)
    check.path(path, "will_read: the file")
    check.integer(offset or 0, "will_read: the offset", 0)
    check.integer(size or 0, "will_read: the size", 0)
    self.has_named_url = self.has_named_url or C.stk_is_url(path)
    if is_wanted(path) then
      errors.checked(C.stk_hints_add(list, path, offset or 0, size or 0), "loader")
    end
  end
  local dataset = self._dataset
  for _, index in ipairs(indices) do
    local answered, path, offset, size = pcall(dataset.will_read, dataset, index)
    if not answered then
      if not errors.as_bad_data(path) then -- Bad data is for `get` to meet, under on_error.
        error(path, 0)
      end
    elseif type(path) == "table" then
      for _, each in ipairs(path) do
        add(each)
      end
    elseif path ~= nil then
      add(path, offset, size)
    end
  end
  return list
end

---@param planned stoker.internal.PlannedBatch
---@param is_wanted fun(path: string): boolean
---@param use fun(list: ffi.cdata*) is lent an stk_hints
function Hints:ask(planned, is_wanted, use)
  local keys = { self._seed, planned.epoch, planned.positions[1], scope.purposes.READ_AHEAD }
  self._workers:check_usable()
  local reader = self._workers:client() -- Finding where a sample lies may take a request.
  local list = client.within(reader, hinting.run, scope.call, keys, collect, self, is_wanted, planned.indices)
  self._workers:check_usable() -- The script may have closed the loader.
  use(list)
  owned.release(list)
end

return Hints
