-- A JSON text as Lua values.

local C = require("stoker.internal.base.runtime")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local null = require("stoker.internal.base.json").null
local owned = require("stoker.internal.base.owned")
local schema = require("stoker.internal.base.schema")

local WHAT = "json.decode"
local RULES = { name = { type = "path" } }
local CONSTANTS = { [C.STK_JSON_NULL] = null, [C.STK_JSON_FALSE] = false, [C.STK_JSON_TRUE] = true }

---@param tape any an stk_json_tape
---@param entry any one of its entries
---@return any
local function value_of(tape, entry)
  local event = entry.event
  if event == C.STK_JSON_NUMBER then
    return entry.number
  elseif event == C.STK_JSON_STRING or event == C.STK_JSON_KEY then
    return ffi.string(C.stk_strings_text(tape.texts, entry.number), C.stk_strings_length(tape.texts, entry.number))
  elseif event == C.STK_JSON_LIST or event == C.STK_JSON_OBJECT then
    return {}
  end
  return CONSTANTS[tonumber(event)]
end

---There is no recursion, so no limit on nesting can exhaust the stack.
---@param tape any an stk_json_tape
---@return any
local function build(tape)
  local open, depth, key = { {} }, 1, nil
  for i = 0, tonumber(tape.count) - 1 do
    local entry = tape.entries[i]
    if entry.event == C.STK_JSON_END then
      depth = depth - 1
    elseif entry.event == C.STK_JSON_KEY then
      key = value_of(tape, entry)
    else
      local holder, value = open[depth], value_of(tape, entry)
      holder[key or #holder + 1], key = value, nil
      if entry.event >= C.STK_JSON_LIST then
        depth = depth + 1
        open[depth] = value
      end
    end
  end
  return open[1][1]
end

---@param text string
---@param options { name: string? }? what errors call the text
---@param ... nil
---@return any
return function(text, options, ...)
  check.no_more(WHAT, 2, ...)
  check.type(text, WHAT .. ": the text", "string")
  local name = options ~= nil and schema.apply(options, RULES, WHAT).name or nil
  local tape = C.stk_json_decode(text, #text)
  if tape == nil and C.stk_last_error().kind == C.STK_BAD_DATA then
    errors.bad_data(name, (name and "" or WHAT .. ": ") .. ffi.string(C.stk_last_error().cause))
  end
  return (owned.consume(tape, WHAT, build))
end
