-- Reading and assigning `t[i]` and `t[{ 2, {}, { 1, 3 } }]`.

local C = require("stoker.internal.runtime")
local base = require("stoker.internal.tensor.base")
local check = require("stoker.internal.check")
local errors = require("stoker.internal.errors")

---@class stoker.Tensor
local Tensor = base.methods

local WHAT = "tensor index"

---Checks an index into dimension `dim`, and counts it from 0.
---@param index any
---@param size integer
---@param dim integer
---@return integer
local function position(index, size, dim)
  if type(index) ~= "number" or math.floor(index) ~= index then
    check.fail(index, "a tensor index", "a whole number or a table of indices and ranges")
  elseif index < 1 or index > size then
    errors.raise("index %.14g is out of range: dimension %d has size %d", index, dim, size)
  end
  return index - 1
end

---The first position and the length of `{}`, `{ i }` or `{ first, last }`. Negative ends count from the back.
---@param range table
---@param size integer
---@param dim integer
---@return integer
---@return integer
local function span(range, size, dim)
  if #range == 0 then
    return 0, size
  elseif #range > 2 then
    errors.raise("the range for dimension %d has %d numbers; expected {}, { i } or { first, last }", dim, #range)
  end
  local ends = {}
  for i = 1, #range do
    local index = check.integer(range[i], "the end of a range")
    ends[i] = position(index < 0 and index >= -size and size + 1 + index or index, size, dim)
  end
  local first, last = ends[1], ends[#ends]
  if last < first then
    errors.raise("the range { %d, %d } for dimension %d runs backwards", range[1], range[2], dim)
  end
  return first, last - first + 1
end

---@param tensor stoker.Tensor
---@param array any
---@param count integer
local function check_index_count(tensor, array, count)
  if count > array.dims then
    errors.raise("too many indices: %d for a tensor of size %s", count, tensor:size())
  end
end

---The view that an index or a table of them picks.
---@param tensor stoker.Tensor
---@param key any
---@return stoker.Tensor
---@return any array
local function pick(tensor, key)
  local view, array = base.alias(tensor, WHAT)
  if type(key) ~= "table" then
    check_index_count(tensor, array, 1)
    C.stk_array_select(array, 0, position(key, tonumber(array.shape[0]) --[[@as integer]], 1))
    return view, array
  end
  check_index_count(tensor, array, #key)
  for dim = #key, 1, -1 do
    local size = tonumber(array.shape[dim - 1]) --[[@as integer]]
    if type(key[dim]) == "table" then
      C.stk_array_narrow(array, dim - 1, span(key[dim], size, dim))
    else
      C.stk_array_select(array, dim - 1, position(key[dim], size, dim))
    end
  end
  return view, array
end

---@param key any
---@return number|stoker.Tensor
function Tensor:_get(key)
  local array = base.array(self, WHAT)
  if array.dims == 1 and type(key) == "number" then
    return (
      C.stk_array_get(array, position(key, tonumber(array.shape[0]) --[[@as integer]], 1))
    )
  end
  local view, picked = pick(self, key)
  return picked.dims == 0 and view:item() or view
end

---@param key any
---@param value any a number, a tensor or a nested list
function Tensor:_set(key, value)
  local array = base.writable_array(self, "tensor assignment")
  if type(value) ~= "number" then
    pick(self, key):copy(value)
  elseif array.dims == 1 and type(key) == "number" then
    C.stk_array_set(array, position(key, tonumber(array.shape[0]) --[[@as integer]], 1), value)
  else
    pick(self, key):fill(value)
  end
end
