-- Making and comparing pixels in specs.

local stoker = require("stoker")

local pixels = {}

local function flatten(list, into)
  for _, item in ipairs(list) do
    if type(item) == "table" then
      flatten(item, into)
    else
      into[#into + 1] = item
    end
  end
  return into
end

---The numbers of a tensor, image, mask or flow in one flat list, and its shape as text.
function pixels.numbers(value)
  local tensor = value.tensor and value:tensor() or value
  return flatten(tensor:totable(), {}), tostring(tensor:size())
end

---The largest difference between two values of one shape, and how many differ by more than `tolerance`.
function pixels.difference(a, b, tolerance)
  local left, left_shape = pixels.numbers(a)
  local right, right_shape = pixels.numbers(b)
  assert(left_shape:gsub("^1x", "") == right_shape:gsub("^1x", ""), left_shape .. " is not " .. right_shape)
  local largest, count = 0, 0
  for i, value in ipairs(left) do
    local gap = value ~= value and right[i] ~= right[i] and 0 or math.abs(value - right[i])
    gap = gap ~= gap and math.huge or gap
    largest, count = math.max(largest, gap), count + (gap > (tolerance or 0) and 1 or 0)
  end
  return largest, count
end

function pixels.assert_close(expected, actual, tolerance, label)
  local largest = pixels.difference(expected, actual)
  assert(largest <= tolerance, ("%s differs by %g, over %g"):format(label or "the result", largest, tolerance))
end

---An image from nested lists.
function pixels.image(rows, dtype)
  return stoker.image.from(stoker.tensor.from(rows, dtype or "uint8"))
end

---A uint8 image of noise, from stoker.random's current stream.
function pixels.random(width, height, channels)
  local bytes = {}
  for i = 1, width * height * channels do
    bytes[i] = string.char(stoker.random.integer(0, 255))
  end
  return stoker.image.from(stoker.tensor.from_bytes(table.concat(bytes)):view(channels, height, width))
end

---Red counts columns and green counts rows, so a crop shows where it came from.
function pixels.ruler(width, height)
  local planes = stoker.tensor.zeros("uint8", 3, height, width)
  for x = 1, width do
    planes[{ 1, {}, x }] = (x - 1) % 256
  end
  for y = 1, height do
    planes[{ 2, y }] = (y - 1) % 256
  end
  return stoker.image.from(planes)
end

return pixels
