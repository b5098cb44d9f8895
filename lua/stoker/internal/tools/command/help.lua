-- The texts of `stoker --help` and `stoker COMMAND --help`.

local flags = require("stoker.internal.tools.command.flags")
local tables = require("stoker.internal.base.tables")

local help = {}

local NAME_COLUMNS = 26
local VALUE_NAMES = { integer = "N", number = "X", path = "PATH", string = "TEXT", table = "{...}" }

local OVERVIEW = [[
stoker: a multithreaded data loader for vision training

Usage: stoker COMMAND DATASET [flags]

%s

DATASET is a bundled name, a module name, or a path ending in .lua.
`stoker COMMAND --help` lists a command's flags, and `stoker --version` gives the version.

Example:
  stoker preview imagefolder --set root=photos --output sheet.png
]]

---@param name string
---@param text string
---@return string
local function entry(name, text)
  local gap = #name < NAME_COLUMNS and (" "):rep(NAME_COLUMNS - #name) or "\n" .. (" "):rep(NAME_COLUMNS + 2)
  return (("  " .. name .. gap .. text):gsub("%s+$", ""))
end

---@param rule stoker.internal.Flag|stoker.Rule
---@return string
local function value_name(rule)
  local choices = {}
  for i, choice in ipairs(rule.one_of or {}) do
    choices[i] = tostring(choice)
  end
  return rule.value_name
    or rule.one_of and table.concat(choices, "|")
    or rule.type == "boolean" and "true|false"
    or VALUE_NAMES[rule.type]
    or "VALUE"
end

---@param rule stoker.Rule
---@return string
local function explanation(rule)
  local text = rule.help or ""
  if rule.required then
    text = text .. " (required)"
  elseif rule.default and type(rule.default) ~= "table" then
    text = ("%s (default: %s)"):format(text, tostring(rule.default))
  end
  return (text:gsub("^ ", ""))
end

---The options of a dataset script, as `--set` takes them.
---@param dataset string
---@param rules table<string, stoker.Rule>
---@return string
function help.options(dataset, rules)
  local lines = { ("Options of %s, each after --set:"):format(dataset) }
  for _, name in ipairs(tables.sorted_keys(rules)) do
    lines[#lines + 1] = entry(name .. "=" .. value_name(rules[name]), explanation(rules[name]))
  end
  return table.concat(lines, "\n")
end

---@param rules table<string, stoker.internal.Flag>
---@return string[] paragraphs
local function flag_sections(rules)
  local sections, paragraphs = {}, {}
  for _, name in ipairs(tables.sorted_keys(rules)) do
    local rule = rules[name]
    local heading = rule.section or "Flags"
    local spelled = flags.spelling(name)
    spelled = rule.type == "boolean" and spelled:gsub("^%-%-", rule.default and "--[no-]" or "--")
      or spelled .. " " .. value_name(rule)
    if not rule.hidden then
      sections[heading] = (sections[heading] or heading .. ":") .. "\n" .. entry(spelled, explanation(rule))
    end
  end
  for i, heading in ipairs(tables.sorted_keys(sections)) do
    paragraphs[i] = sections[heading]
  end
  return paragraphs
end

---@param command stoker.internal.Command
---@param words string[] what follows its name
---@return string
function help.command(command, words)
  local paragraphs = { "Usage: " .. command.usage, command.summary, unpack(flag_sections(command.flags)) }
  paragraphs[#paragraphs + 1] = command.more_help and command.more_help(words) or nil
  paragraphs[#paragraphs + 1] = "Example:\n  " .. command.example
  return table.concat(paragraphs, "\n\n") .. "\n"
end

---@param names string[]
---@param find fun(name: string): stoker.internal.Command
---@return string
function help.overview(names, find)
  local lines = {}
  for i, name in ipairs(names) do
    lines[i] = ("  %-9s %s"):format(name, find(name).summary)
  end
  return OVERVIEW:format(table.concat(lines, "\n"))
end

return help
