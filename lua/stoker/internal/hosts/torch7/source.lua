-- Turns a Torch7 program's `opt` into settings of stoker.loader.

local C = require("stoker.internal.base.runtime")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local finally = require("stoker.internal.base.finally")
local is_torch_tensor = require("stoker.internal.values.tensor.torch7").is
local next = require("stoker.internal.base.traversal").next
local script = require("stoker.internal.loader.script")

local source = {}

---The settings that depend on the kind of dataset.
---@alias stoker.internal.Torch7Source { dataset: string, options: table, threads: integer? }

---Checks the keys that every program has.
---@param opt table
---@return integer seed
function source.check(opt)
  check.type(opt, "DataLoader.create: opt", "table")
  check.path(opt.dataset, "DataLoader.create: opt.dataset")
  check.number(opt.batchSize, "DataLoader.create: opt.batchSize", 1)
  check.integer(opt.nThreads or 0, "DataLoader.create: opt.nThreads", 0)
  local seed = check.integer(opt.manualSeed or 0, "DataLoader.create: opt.manualSeed")
  return seed ~= 0 and seed or tonumber(C.stk_now() % 2 ^ 30) + 1
end

---@param opt table
---@return string module
---@return string? path of the program's own file for that dataset, if it has one
---@return boolean is_for_torch7 whether that gives a constructor, and not a stoker script
function source.find_module(opt)
  local module = "datasets/" .. opt.dataset
  local path = package.searchpath(module, package.path)
  return module, path, path ~= nil and check.is_callable(require(module))
end

---Where an object's tables hold torch tensors, and those tensors.
---@param object table
---@return { holder: table, key: any }[] places
---@return any[] tensors
local function find_tensors(object)
  local places, tensors, queue, seen = {}, {}, { object }, { [object] = true }
  for _, holder in ipairs(queue) do
    for key, value in next, holder do
      if is_torch_tensor(value) then
        places[#places + 1], tensors[#tensors + 1] = { holder = holder, key = key }, value
      elseif type(value) == "table" and not seen[value] then
        queue[#queue + 1], seen[value] = value, true
      end
    end
  end
  return places, tensors
end

---The object was built once, and workers get copies of it, as with Torch7's own loader.
---@param dataset any
---@param module string the one that defines its class
---@param opt table
---@param how { script: string, shares_tensors: boolean? }
---@return stoker.internal.Torch7Source
function source.of_object(dataset, module, opt, how)
  for _, method in ipairs({ "size", "get" }) do
    if type(dataset) ~= "table" or not dataset[method] then
      errors.raise("%s: its constructor must give an object with a method %s", module, method)
    end
  end
  local options = { module = module, in_trimap = opt.in_trimap and true, tensors = {} }
  options.size = check.integer(dataset:size(), module .. ": what size() returns", 0)
  local places = {}
  if how.shares_tensors then
    places, options.tensors = find_tensors(dataset)
  end
  for _, place in ipairs(places) do
    rawset(place.holder, place.key, false)
  end
  options.serialized = finally(function()
    for i, place in ipairs(places) do
      rawset(place.holder, place.key, options.tensors[i])
    end
  end, require("torch").serialize, { dataset = dataset, places = places })
  -- On the caller, the adapter would take over the program's globals.
  return { dataset = how.script, options = options, threads = opt.nThreads and math.max(1, opt.nThreads) }
end

---`opt` holds the whole program's settings, so a script that declares its options gets only those.
---@param name string
---@param opt table
---@param defaults table?
---@return stoker.internal.Torch7Source
function source.of_script(name, opt, defaults)
  local options, accepts = defaults or {}, script.accepts(name)
  for key in next, accepts or opt do
    if opt[key] ~= nil then
      options[key] = opt[key]
    end
  end
  if name == "matting" and options.data_dir then -- The program may mean something else by `root`.
    options.root = nil
  end
  return { dataset = name, options = options, threads = opt.nThreads }
end

return source
