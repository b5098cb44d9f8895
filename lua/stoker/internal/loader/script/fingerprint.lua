-- A checksum of what identifies a dataset's samples, by which a saved state knows its dataset.
-- States hold its value, so the way in which it is reckoned must not change.

local C = require("stoker.internal.base.runtime")
local Keys = require("stoker.internal.read.archives.keys")
local Strings = require("stoker.internal.values.strings.class")
local Tensor = require("stoker.internal.values.tensor.class")
local blame = require("stoker.internal.loader.script.blame")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local handles = require("stoker.internal.base.handles")
local known_checksum = require("stoker.internal.base.known_checksum")
local next = require("stoker.internal.base.traversal").next
local paths = require("stoker.internal.base.paths")
local scope = require("stoker.internal.loader.script.scope")
local script = require("stoker.internal.loader.script")
local strings = require("stoker.internal.values.strings")
local tables = require("stoker.internal.base.tables")

-- In tables. This also ends a walk through records that refer to each other.
local DEEPEST_IN_RECORD = 3

---A checksum, or a tensor or string list whose checksum can wait until a state needs it.
---@alias stoker.internal.Part integer|stoker.Tensor|stoker.Strings

---@param text string
---@return integer
local function of_text(text)
  return C.stk_checksum_bytes(text, #text)
end

---@param value any
---@return boolean
local function is_string_list(value)
  return Strings.is(value) or Keys.is(value)
end

---@param part any
---@return integer
local function of_part(part)
  local checksum = part
  if Strings.is(part) then
    checksum = tonumber(C.stk_checksum_paths(Strings.unwrap(part, "fingerprint")))
    errors.checked(checksum >= 0, "fingerprint")
  elseif Keys.is(part) then
    checksum = C.stk_shards_checksum_keys(Keys.unwrap(part, "fingerprint"))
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
  local packed = strings(list)
  local checksum = of_part(packed)
  handles.release_all(packed)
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

---Adds what a script's `fingerprint` returned.
---@param parts stoker.internal.Part[]
---@param value any
---@param what string
---@param depth integer
local function add_given(parts, value, what, depth)
  local kind = type(value)
  if is_string_list(value) or Tensor.is(value) or known_checksum.of(value) then
    parts[#parts + 1] = known_checksum.of(value) or value
  elseif kind == "string" then
    parts[#parts + 1] = of_text(paths.unsigned(value))
  elseif kind == "number" or kind == "boolean" then
    parts[#parts + 1] = of_text(kind == "number" and ("%.17g"):format(value) or tostring(value))
  elseif kind ~= "table" then
    check.fail(value, what, "strings, numbers, booleans, tensors, string lists or tables of those")
  elseif depth > C.stk_limit_get(C.STK_MAX_NESTING) then
    errors.raise("%s is nested too deeply (see stoker.limits)", what)
  elseif is_list_of_strings(value) then
    parts[#parts + 1] = of_paths(value)
  else
    for _, key in ipairs(tables.sorted_keys(value)) do
      if type(key) ~= "number" then
        check.type(key, what .. ": a key", "string")
      end
      add_given(parts, key, what, depth)
      add_given(parts, value[key], what, depth + 1)
    end
  end
end

---The strings at one place in a list's items, such as `item.image.path`.
---@class stoker.internal.Column
---@field [integer] string
---@field below table<any, stoker.internal.Column>
---@field seen table<any, boolean> what several items share counts once

---@param column stoker.internal.Column
---@param value any
---@param depth integer
---@param columns stoker.internal.Column[] those that have strings
local function add_to_column(column, value, depth, columns)
  if type(value) == "string" then
    column[#column + 1] = value
    if #column == 1 then
      columns[#columns + 1] = column
    end
  elseif is_string_list(value) and not column.seen[value] then
    column.seen[value] = true
    for i = 1, #value do
      add_to_column(column, value[i], depth, columns)
    end
  elseif type(value) == "table" and depth <= DEEPEST_IN_RECORD and not column.seen[value] then
    column.seen[value] = depth > 1 or nil
    for key, item in next, value do
      if type(item) ~= "number" then
        column.below[key] = column.below[key] or { below = {}, seen = {} }
        add_to_column(column.below[key], item, depth + 1, columns)
      end
    end
  end
end

---Adds a list's strings, and those of its records.
---@param parts stoker.internal.Part[]
---@param list any[]
local function add_columns(parts, list)
  local items, columns = { below = {}, seen = {} }, {}
  for _, item in ipairs(list) do
    add_to_column(items, item, 1, columns)
  end
  for _, column in ipairs(columns) do
    column.below, column.seen = nil, nil
    parts[#parts + 1] = of_paths(column)
  end
end

---Adds the string lists in `data`, and the Lua lists whose length suits, in no particular order.
---@param parts stoker.internal.Part[]
---@param data table
---@param suits fun(length: integer): boolean
local function add_found(parts, data, suits)
  local queue, seen = { data }, { [data] = true }
  for _, value in ipairs(queue) do
    if is_string_list(value) or known_checksum.of(value) then
      parts[#parts + 1] = known_checksum.of(value) or value
    else
      local is_index = #value > 0 and suits(#value)
      if is_index then
        add_columns(parts, value)
      end
      for key, item in next, value do
        if
          (type(item) == "table" or is_string_list(item)) and not (seen[item] or is_index and type(key) == "number")
        then
          queue[#queue + 1], seen[item] = item, true
        end
      end
    end
  end
end

---Adds whatever looks like an index of the samples.
---@param parts stoker.internal.Part[]
---@param data table
---@param size integer
local function add_index(parts, data, size)
  add_found(parts, data, function(length)
    return length == size
  end)
  if #parts == 0 then -- Each file may give several samples.
    add_found(parts, data, function()
      return true
    end)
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
    add_index(parts, data, size)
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
