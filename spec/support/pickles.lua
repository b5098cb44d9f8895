-- Pickles as Python 2 writes them at protocol 2.

local pickles = {}

local function int32(value)
  return string.char(
    value % 256,
    math.floor(value / 2 ^ 8) % 256,
    math.floor(value / 2 ^ 16) % 256,
    math.floor(value / 2 ^ 24) % 256
  )
end

---A string, a whole number or a list of them.
function pickles.value(value)
  if type(value) == "string" then
    return (#value < 256 and "U" .. string.char(#value) or "T" .. int32(#value)) .. value
  elseif type(value) == "number" then
    return value >= 0 and value < 256 and "K" .. string.char(value) or "J" .. int32(value)
  end
  local items = {}
  for i, item in ipairs(value) do
    items[i] = pickles.value(item)
  end
  return "](" .. table.concat(items) .. "e"
end

function pickles.byte_matrix(rows, columns, bytes, column_major)
  return table.concat({
    "cnumpy.core.multiarray\n_reconstruct\nq\3cnumpy\nndarray\nq\4K\0\133U\1b\135Rq\5(K\1",
    pickles.value(rows),
    pickles.value(columns),
    "\134cnumpy\ndtype\nq\6U\2u1K\0K\1\135Rq\7(K\3U\1|NNNJ\255\255\255\255J\255\255\255\255K\0tb",
    column_major and "\136" or "\137",
    pickles.value(bytes),
    "tb",
  })
end

---A whole file, from keys and values that are already pickled.
function pickles.dictionary(items)
  local parts = {}
  for key, value in pairs(items) do
    parts[#parts + 1] = pickles.value(key) .. value
  end
  table.sort(parts)
  return "\128\2}q\1(" .. table.concat(parts) .. "u."
end

return pickles
