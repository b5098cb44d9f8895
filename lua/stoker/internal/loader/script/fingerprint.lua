-- A checksum of what identifies a dataset's samples, by which a saved state knows its dataset.
-- States hold its value, so the way in which it is reckoned must not change.

local C = require("stoker.internal.base.runtime")
local Strings = require("stoker.internal.values.strings.class")
local Tensor = require("stoker.internal.values.tensor.class")
local blame = require("stoker.internal.loader.script.blame")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local handles = require("stoker.internal.base.handles")
local next = require("stoker.internal.base.traversal").next
local scope = require("stoker.internal.loader.script.scope")
local script = require("stoker.internal.loader.script")
local strings = require("stoker.internal.values.strings")

---A checksum, or a tensor or string list whose checksum can wait until a state needs it.
---@alias stoker.internal.Part integer|stoker.Tensor|stoker.Strings

---@param text string
---@return integer
local function of_text(text)
  return C.stk_checksum_bytes(text, #text)
end

---@param part any
---@return integer
local function of_part(part)
  local checksum = part
  if Strings.is(part) then
    checksum = C.stk_checksum_paths(Strings.unwrap(part, "fingerprint"))
  elseif Tensor.is(part) then
    local packed = part:is_contiguous() and part or part:clone()
    local array = Tensor.unwrap(packed, "fingerprint").array
    checksum = C.stk_checksum_bytes(array.data, C.stk_dtype_size(array.dtype) * packed:count())
    handles.hold(packed)
  end
  handles.hold(part)
  return checksum
end

---@param list string[]
---@return integer
local function of_paths(list)
  local paths = strings(list)
  local checksum = of_part(paths)
  handles.release_all(paths)
  return checksum
end

---@param value table
---@return boolean
local function is_list_of_strings(value)
  local count = 0
  for _, item in next, value do
    count = count + 1
    if type(item) ~= "string" or value[count] == nil then
      return false
    end
  end
  return count > 0
end

---@param a any
---@param b any
---@return boolean
local function comes_before(a, b)
  if type(a) ~= type(b) then
    return type(a) < type(b)
  end
  return a < b
end

---Adds what a script's `fingerprint` returned.
---@param parts stoker.internal.Part[]
---@param value any
---@param what string
---@param depth integer
local function add_given(parts, value, what, depth)
  local kind = type(value)
  if Strings.is(value) or Tensor.is(value) then
    parts[#parts + 1] = value
  elseif kind == "string" or kind == "number" or kind == "boolean" then
    parts[#parts + 1] = of_text(kind == "number" and ("%.17g"):format(value) or tostring(value))
  elseif kind ~= "table" then
    check.fail(value, what, "strings, numbers, booleans, tensors, string lists or tables of those")
  elseif depth > C.stk_limit_get(C.STK_MAX_NESTING) then
    errors.raise("%s is nested too deeply (see stoker.limits)", what)
  elseif is_list_of_strings(value) then
    parts[#parts + 1] = of_paths(value)
  else
    local keys = {}
    for key in next, value do
      keys[#keys + 1] = type(key) == "number" and key or check.type(key, what .. ": a key", "string")
    end
    table.sort(keys, comes_before)
    for _, key in ipairs(keys) do
      add_given(parts, key, what, depth)
      add_given(parts, value[key], what, depth + 1)
    end
  end
end

---Adds a list's strings, and those under each key of its records.
---@param parts stoker.internal.Part[]
---@param list any[]
local function add_columns(parts, list)
  local columns = {}
  local function add(key, value)
    if type(value) == "string" then
      columns[key] = columns[key] or {}
      table.insert(columns[key], value)
    end
  end
  for _, item in ipairs(list) do
    if type(item) == "table" then
      for key, value in next, item do
        add(key, value)
      end
    else
      add(list, item)
    end
  end
  for _, column in next, columns do
    parts[#parts + 1] = of_paths(column)
  end
end

---Adds whatever looks like an index of the samples, in no particular order.
---@param parts stoker.internal.Part[]
---@param value any
---@param size integer
---@param seen table<any, boolean>
local function add_found(parts, value, size, seen)
  if type(value) ~= "table" and not Strings.is(value) or seen[value] then
    return
  end
  seen[value] = true
  if Strings.is(value) then
    parts[#parts + 1] = value
    return
  elseif #value == size then
    add_columns(parts, value)
  end
  for key, item in next, value do
    if #value ~= size or type(key) ~= "number" then
      add_found(parts, item, size, seen)
    end
  end
end

---Takes the fingerprint as the dataset is now, and leaves most of the work until it is first asked for.
---@param dataset stoker.Dataset
---@param data table what `init` stored
---@param size integer
---@param seed integer
---@return fun(): string
return function(dataset, data, size, seed)
  local parts, given, result = {}, nil, nil
  if script.has_hook(dataset, "fingerprint") then
    given = scope.call({ seed, 0, 2, scope.purposes.INIT }, dataset.fingerprint, dataset)
  end
  if given ~= nil then
    add_given(parts, given, blame.definition_of(dataset.fingerprint) .. ": what fingerprint returns", 1)
  else
    add_found(parts, data, size, {})
  end
  return function()
    if not result then
      for i, part in ipairs(parts) do
        parts[i] = of_part(part)
      end
      if given == nil then
        table.sort(parts)
      end
      result = ("%08x"):format(of_text(table.concat(parts, " ")))
    end
    return result
  end
end
