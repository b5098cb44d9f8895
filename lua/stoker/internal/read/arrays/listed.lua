-- NumPy's arrays of text and of objects. No tensor can hold them, so they become nested lists.

local errors = require("stoker.internal.base.errors")
local escapes = require("stoker.internal.read.text.escapes")
local packed = require("stoker.internal.read.arrays.packed")
local tensor = require("stoker.internal.values.tensor")

local listed = {}

local CHARACTER_CODES = { S = "u1", U = "i4" }

---@param code string NumPy's, such as "U12"
---@return boolean
function listed.holds_text(code)
  return code:find("^[SU]%d+$") ~= nil
end

---@param items any[] in C's order
---@param shape any[]
---@param file string for errors
---@return any array the one item, if there are no dimensions
function listed.from_items(items, shape, file)
  if packed.element_count(shape, file) ~= #items then
    errors.bad_data(file, ("a shape of (%s) does not fit %d items"):format(table.concat(shape, ", "), #items))
  elseif #items == 0 then
    return {}
  end
  for dim = #shape, 1, -1 do
    local groups, size = {}, shape[dim]
    for i = 1, #items / size do
      groups[i] = table.move(items, (i - 1) * size + 1, i * size, 1, {})
    end
    items = groups
  end
  return items[1]
end

---Each string is padded with zeros to the same number of bytes, or of Unicode's characters.
---@param bytes stoker.Tensor
---@param layout stoker.internal.ArrayLayout whose code is that of text
---@param file string for errors
---@return any
function listed.decode(bytes, layout, file)
  local letter, width = layout.code:sub(1, 1), tonumber(layout.code:sub(2))
  local count = packed.element_count(layout.shape, file)
  if width == 0 and count > 1 then
    errors.bad_data(file, "the array's strings have no width")
  end
  local flat = { code = CHARACTER_CODES[letter], big_endian = layout.big_endian, shape = { count, width } }
  local characters, encode = packed.decode(bytes, flat, file), letter == "U" and escapes.utf8 or string.char
  local numbers = tensor.zeros("int64", count)
  for i = 1, count do
    numbers[i] = i
  end
  numbers = packed.arrange(numbers, layout)
  local items = {}
  for i, number in ipairs(numbers:view(count):totable()) do
    local codes = characters[number]:totable()
    while codes[#codes] == 0 do
      codes[#codes] = nil
    end
    for place, code in ipairs(codes) do
      codes[place] = encode(code) or errors.bad_data(file, "a string has a character that is not in Unicode")
    end
    items[i] = table.concat(codes)
  end
  return listed.from_items(items, numbers:size():totable(), file)
end

return listed
