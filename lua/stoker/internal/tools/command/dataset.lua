-- From a command line to a loader's settings: its keys are flags, and its options follow `--set`.

local flags = require("stoker.internal.tools.command.flags")
local help = require("stoker.internal.tools.command.help")
local loader_rules = require("stoker.internal.loader.consumer.settings").rules
local pairs = require("stoker.internal.base.traversal").pairs
local script = require("stoker.internal.loader.script")

local dataset = {}

local NOT_FLAGS = { dataset = true, options = true, tensors = true }

---A command's own flags, with the loader's added.
---@param own table<string, stoker.internal.Flag>
---@param defaults table<string, any>? those that differ from the loader's
---@return table<string, stoker.internal.Flag>
function dataset.flags(own, defaults)
  own.set =
    { type = "string", repeatable = true, value_name = "KEY=VALUE", help = "an option of the dataset; repeat it" }
  for name, rule in pairs(loader_rules) do
    if not NOT_FLAGS[name] then
      local flag = { section = "Loader settings", default = (defaults or {})[name] }
      own[name] = setmetatable(flag, { __index = rule }) --[[@as stoker.internal.Flag]]
    end
  end
  return own
end

---The options of the dataset that a command line names first.
---@param words string[]
---@return string?
function dataset.help(words)
  if words[1]:find("^%-") then
    return "With DATASET before it, --help also lists that dataset's options."
  end
  local accepts = script.accepts(words[1])
  return accepts and help.options(words[1], accepts)
end

---Values take the type that the script declares, so that a folder may be called 2017.
---@param name string
---@param assignments string[]
---@return table<string, any>
local function read_options(name, assignments)
  local options, accepts = {}, #assignments > 0 and script.accepts(name) or {}
  for _, assignment in ipairs(assignments) do
    local key, text = assignment:match("^([^=]+)=(.*)$")
    if not key then
      flags.misuse('--set takes KEY=VALUE, got "%s"', assignment)
    end
    options[key] = flags.value(text, type(accepts[key]) == "table" and accepts[key] or {}, "--set " .. key)
  end
  return options
end

---@param given table<string, any>
---@param positionals string[]
---@return stoker.LoaderSettings
function dataset.settings(given, positionals)
  local settings = { dataset = flags.only_positional(positionals, "DATASET") }
  settings.options = read_options(settings.dataset, given.set or {})
  for name in pairs(loader_rules) do
    settings[name] = settings[name] or given[name]
  end
  return settings
end

return dataset
