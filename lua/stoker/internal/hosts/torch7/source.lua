-- Decides what a Torch7 program's `opt.dataset` means.

local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local pairs = require("stoker.internal.base.traversal").pairs
local script = require("stoker.internal.loader.script")

---The settings of stoker.loader that depend on the kind of dataset.
---@alias stoker.internal.Torch7Source { dataset: string, options: table, threads: integer? }

---The object is built here, once, and workers get copies of it, as with Torch7's own loader.
---@param module string
---@param opt table
---@param split string
---@return stoker.internal.Torch7Source
local function from_torch7_module(module, opt, split)
  local torch = require("torch")
  local dataset = require(module)(opt, split)
  for _, method in ipairs({ "size", "get" }) do
    if type(dataset) ~= "table" or not dataset[method] then
      errors.raise("%s: its constructor must give an object with a method %s", module, method)
    end
  end
  return {
    dataset = "stoker.internal.hosts.torch7.dataset",
    options = {
      module = module,
      serialized = torch.serialize(dataset),
      size = check.integer(dataset:size(), module .. ": what size() returns", 0),
      in_trimap = opt.in_trimap and true,
    },
    -- On the caller, the adapter would take over the program's generator and globals.
    threads = opt.nThreads and math.max(1, opt.nThreads),
  }
end

---`opt` holds the whole program's settings, so a script that declares its options gets only those.
---@param name string
---@param opt table
---@param defaults table?
---@return stoker.internal.Torch7Source
local function from_stoker_script(name, opt, defaults)
  local options = defaults or {}
  for key in pairs(script.accepts(name) or opt) do
    if opt[key] ~= nil then
      options[key] = opt[key]
    end
  end
  if name == "matting" and options.data_dir then -- The program may mean something else by `root`.
    options.root = nil
  end
  return { dataset = name, options = options, threads = opt.nThreads }
end

---@param opt table
---@param split string
---@return stoker.internal.Torch7Source
return function(opt, split)
  local module = "datasets/" .. opt.dataset
  local path = package.searchpath(module, package.path)
  if path and check.is_callable(require(module)) then
    return from_torch7_module(module, opt, split)
  elseif not path and opt.dataset == "TOMDataset" then
    return from_stoker_script("matting", opt, { filter = "torch7" })
  end
  return from_stoker_script(path or opt.dataset, opt)
end
