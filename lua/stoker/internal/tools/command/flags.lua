-- Reads a command line by the rules of base/schema.lua. The rule `batch_size` is `--batch-size`.

local literal = require("stoker.internal.tools.command.literal")
local schema = require("stoker.internal.base.schema")
local tables = require("stoker.internal.base.tables")

local flags = {}

---@class stoker.internal.Flag: stoker.Rule
---@field repeatable boolean? its value is the list of all the texts given
---@field value_name string? for `--help`
---@field hidden boolean? accepted, so that one line of flags serves every command, but left out of `--help`
---@field section string? the heading that `--help` lists it under

local Misuse = {}

---Raises the kind of error that means a wrong command line.
---@param format string
---@param ... any
---@return any never
function flags.misuse(format, ...)
  error(setmetatable({ message = format:format(...) }, Misuse))
end

---@param raised any
---@return boolean
function flags.is_misuse(raised)
  return getmetatable(raised) == Misuse
end

---@param message string
---@return string
function flags.without_traceback(message)
  return (message:gsub("%s*stack traceback:.*", ""))
end

---@param name string
---@return string
function flags.spelling(name)
  return "--" .. name:gsub("_", "-")
end

---@param words string[]
---@param flag string
---@return boolean
function flags.mentions(words, flag)
  for _, word in ipairs(words) do
    if word == flag or word == "--" then
      return word == flag
    end
  end
  return false
end

---Whether a rule's value may have this Lua type.
---@param rule stoker.Rule
---@param wanted type
---@return boolean
function flags.allows(rule, wanted)
  for _, choice in ipairs(rule.one_of or {}) do
    if type(choice) == wanted then
      return true
    end
  end
  if not rule.type then
    return not rule.one_of
  end
  return rule.type:gsub("integer", "number"):gsub("path", "string"):find(wanted, 1, true) ~= nil
end

---The value that a text stands for: a number, a boolean or a table if the rule allows it, else itself.
---@param text string
---@param rule stoker.Rule
---@param what string
---@return any
function flags.value(text, rule, what)
  if text:find("^{.*}$") and flags.allows(rule, "table") then
    return literal.table(text, flags.allows(rule, "string") and rule.type ~= nil and not rule.holds)
      or flags.misuse("%s: cannot read %s as a table such as {1, 2} or {step = 10}", what, text)
  end
  local value = literal.word(text)
  if flags.allows(rule, type(value)) then
    return value
  end
  return text
end

---@param spelled string
---@param rules table<string, stoker.internal.Flag>
---@return string name
---@return boolean negated
local function find_rule(spelled, rules)
  local name = spelled:gsub("^%-%-", ""):gsub("%-", "_")
  local opposite = name:match("^no_(.*)")
  if rules[name] then
    return name, false
  elseif rules[opposite] and flags.allows(rules[opposite], "boolean") then
    return opposite, true
  end
  local nearest = schema.nearest(name, tables.sorted_keys(rules))
  local hint = nearest and ("; did you mean %s?"):format(flags.spelling(nearest)) or ""
  local option = rules.set and ("\nA dataset's own option is given as --set %s=VALUE."):format(name) or ""
  return flags.misuse("unknown flag %s%s%s", spelled, hint, option), false
end

---@param value any
---@param name string
---@param rule stoker.Rule
---@return any
local function checked_value(value, name, rule)
  local spelled = flags.spelling(name)
  local valid, result = pcall(schema.apply, { [spelled] = value }, { [spelled] = rule }, "")
  if not valid then
    local help = rule.type == "table" and rule.help and ("\n%s: %s"):format(spelled, rule.help) or ""
    flags.misuse("%s%s", tostring(result):match(": (%-%-.*)") or result, help)
  end
  return result[spelled]
end

---Takes one flag, and its value if it has one, from the front of `words`.
---@param words string[]
---@param rules table<string, stoker.internal.Flag>
---@return string name
---@return any value
local function take_flag(words, rules)
  local word = table.remove(words, 1)
  local spelled, text = word:match("^([^=]*)=(.*)$")
  local name, negated = find_rule(spelled or word, rules)
  local rule, following = rules[name], words[1]
  if negated then
    return name, text and flags.misuse("%s takes no value", spelled) or false
  end
  if not text then
    local is_value = following and not following:find("^%-%-")
    if flags.allows(rule, "boolean") and not (is_value and type(flags.value(following, rule, word)) ~= "string") then
      return name, true
    elseif not is_value then
      flags.misuse("%s needs a value", word)
    end
    text = table.remove(words, 1)
  end
  return name, checked_value(flags.value(text, rule, flags.spelling(name)), name, rule)
end

---@param line string[]
---@param rules table<string, stoker.internal.Flag>
---@return table<string, any> values with defaults
---@return string[] positionals
function flags.parse(line, rules)
  local words, values, positionals = { unpack(line) }, {}, {}
  while words[1] and words[1] ~= "--" do
    if words[1]:find("^%-.") then
      local name, value = take_flag(words, rules)
      if rules[name].repeatable then
        values[name] = values[name] or {}
        table.insert(values[name], value)
      else
        values[name] = value
      end
    else
      positionals[#positionals + 1] = table.remove(words, 1)
    end
  end
  for _, name in ipairs(tables.sorted_keys(rules)) do
    if values[name] == nil then
      values[name] = rules[name].required and flags.misuse("%s is required", flags.spelling(name))
        or rules[name].default
    end
  end
  return values, table.move(words, 2, #words, #positionals + 1, positionals)
end

---The one positional argument that a command takes.
---@param positionals string[]
---@param name string as in the usage line
---@return string
function flags.only_positional(positionals, name)
  if #positionals == 0 then
    flags.misuse("%s is missing", name)
  elseif #positionals > 1 then
    local hint = positionals[2]:find("=", 1, true) and "; did you mean --set " .. positionals[2] .. "?" or ""
    flags.misuse('unexpected argument "%s"%s', positionals[2], hint)
  end
  return positionals[1]
end

return flags
