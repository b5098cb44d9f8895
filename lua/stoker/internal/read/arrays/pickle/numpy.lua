-- NumPy's dtypes, arrays and scalars, as it pickles them. Each function returns nil if its arguments are not NumPy's.

local listed = require("stoker.internal.read.arrays.listed")
local packed = require("stoker.internal.read.arrays.packed")
local tensor = require("stoker.internal.values.tensor")

local numpy = {}

local OBJECTS = "O"

---@type stoker.internal.Maker
function numpy.make_dtype(m, arguments)
  local code = arguments[1]
  return type(code) == "string" and m:label({ code = code:find("^O%d$") and OBJECTS or code }, "dtype") or nil
end

---An array of NumPy 2's strings of any length is pickled as one of objects.
---@type stoker.internal.Maker
function numpy.make_string_dtype(m)
  return m:label({ code = OBJECTS }, "dtype")
end

---Its state follows.
---@type stoker.internal.Maker
function numpy.make_empty_array(m)
  return m:label({}, "array")
end

---@param m stoker.internal.Unpickler
---@param contents any
---@param dtype any
---@param layout { shape: any, column_major: boolean, axes: any }
---@return any
local function decode(m, contents, dtype, layout)
  if m.kinds[dtype] ~= "dtype" then
    return nil
  elseif dtype.code:find("^V") then
    m:fail("arrays of records are not supported; save each field as an array")
  elseif dtype.code == OBJECTS and m.kinds[contents] == "list" then -- In C's order, whatever the array's was.
    m:spend(#contents)
    return listed.from_items(contents, layout.shape, m.path)
  elseif type(contents) ~= "string" then
    return nil
  end
  m:spend(#contents)
  ---@cast layout +stoker.internal.ArrayLayout
  layout.code, layout.big_endian = dtype.code, dtype.big_endian
  return (listed.holds_text(dtype.code) and listed or packed).decode(tensor.from_bytes(contents), layout, m.path)
end

---@param axes any[]
---@param count integer
---@return integer[]? axes from 1, if they are the first `count` in some order
local function permutation(axes, count)
  local from_one, seen = {}, {}
  for i = 1, count do
    local axis = axes[i]
    if type(axis) ~= "number" or not (axis >= 0 and axis < count and axis % 1 == 0) or seen[axis] then
      return nil
    end
    from_one[i], seen[axis] = axis + 1, true
  end
  return from_one
end

---Protocol 5 saves an array's memory as it lies. With the order "K", its axes are then to be rearranged.
---@type stoker.internal.Maker
function numpy.make_array(m, arguments)
  local contents, dtype, shape, order, axes = unpack(arguments, 1, 5)
  if m.kinds[shape] ~= "tuple" then
    return nil
  end
  axes = order == "K" and m.kinds[axes] == "tuple" and permutation(axes, #shape) or nil
  if order == "C" or order == "F" or axes then
    return decode(m, contents, dtype, { shape = shape, column_major = order == "F", axes = axes })
  end
end

---@type stoker.internal.Maker
function numpy.make_scalar(m, arguments)
  local dtype = arguments[1]
  local value = decode(m, arguments[2], dtype, { shape = {}, column_major = false })
  if not tensor.is(value) then
    return value
  elseif dtype.code == "b1" then
    return value:item() ~= 0
  end
  return value:item()
end

---@param m stoker.internal.Unpickler
---@param object any
---@param state any[]
---@return any
function numpy.set_state(m, object, state)
  if m.kinds[object] == "dtype" and #state > 0 then
    object.big_endian = state[2] == ">"
    return object
  end
  local _, shape, dtype, column_major, contents = unpack(state, 1, 5)
  if m.kinds[object] == "array" and m.kinds[shape] == "tuple" then
    local layout = { shape = shape, column_major = column_major == true or column_major == 1 }
    object.built = decode(m, contents, dtype, layout)
    return object.built
  end
end

return numpy
