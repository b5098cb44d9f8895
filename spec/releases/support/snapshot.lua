-- Turns a case's result into plain data, and holds a later result to that.
--
-- A later result may have more keys. Lists keep their length, pixels may move by one level, and other numbers by no
-- more than rounding. A result of the form `{ batch =, info =, levels =, also = }` says which of its tensors are
-- pixels: those that `info.kinds` calls images, alphas or clips, unless `levels` gives a key's level, or 0 for no
-- pixels. `also` is anything else to record with it.

local ffi = require("ffi")
local releases = require("spec.releases.support.releases")
local stoker = require("stoker")

local snapshot = {}

-- Of a larger tensor, only a spread of elements is kept.
local MOST_ELEMENTS, MOST_NONZEROS = 2048, 256
-- Leaves room for the rounding of recorded pixels and of float16.
local LEVELS_ALLOWED = 1.25
local HAS_LEVELS = { image = true, clip = true, alpha = true, alpha_clip = true }

local function is_plain(value)
  return type(value) == "table" and not getmetatable(value)
end

---A value with methods as a tensor or a list. Later versions may raise when an unknown method is looked up.
local function computed(value)
  if stoker.tensor.is(value) or is_plain(value) or type(value) ~= "table" and type(value) ~= "cdata" then
    return value
  end
  local _, to_tensor = pcall(function()
    return value.tensor
  end)
  return type(to_tensor) == "function" and value:tensor() or value:totable()
end

local function level_of(pixels, std)
  if std then
    return 1 / 255 / (type(std) == "table" and math.min(unpack(std)) or std)
  end
  return (pixels:dtype():find("int") or pixels:max() > 16) and 1 or 1 / 255
end

local function numerals(format, numbers)
  local words = {}
  for i, number in ipairs(numbers) do
    words[i] = (number % 1 == 0 and "%.17g" or format):format(number)
  end
  return table.concat(words, " ")
end

local function numbers_in(text)
  local numbers = {}
  for word in text:gmatch("%S+") do
    numbers[#numbers + 1] = tonumber(word)
  end
  return numbers
end

---The least step that keeps few enough elements, and visits every row and column since it shares no factor with them.
local function step_for(count)
  local function divisor(a, b)
    return b == 0 and a or divisor(b, a % b)
  end
  local step = math.max(math.ceil(count / MOST_ELEMENTS), 1)
  while count > 0 and divisor(count, step) > 1 do
    step = step + 1
  end
  return step
end

local function flattened(tensor)
  return tensor:contiguous():view(tensor:count())
end

---A spread of positions would miss most of what a heatmap or a grid holds.
local function some_nonzeros(flat)
  local floats = flat:to("float32")
  local data, all, kept = ffi.cast("const float *", floats:data()), {}, {}
  for at = 1, #floats do
    all[#all + 1] = data[at - 1] ~= 0 and at or nil
  end
  for i = 1, #all, math.ceil(math.max(#all, 1) / MOST_NONZEROS) do
    kept[#kept + 1] = all[i]
  end
  return kept
end

local function elements(flat, step, more)
  local values, positions = {}, {}
  for at = 1, flat:count(), step do
    positions[#positions + 1] = at
  end
  table.move(more, 1, #more, #positions + 1, positions)
  for i, at in ipairs(positions) do
    values[i] = flat[at]
  end
  return values, positions
end

local function take_tensor(tensor, level)
  local flat, step = flattened(tensor), step_for(tensor:count())
  local taken = { is_tensor = true, dtype = tensor:dtype(), shape = tostring(tensor:size()), step = step }
  local nonzeros = step > 1 and not level and some_nonzeros(flat) or {}
  local values = elements(flat, step, nonzeros)
  if level then
    assert(level <= 1, "a level this large would let any pixels pass")
    for i, value in ipairs(values) do
      values[i] = value / level
    end
  elseif step > 1 then
    taken.nonzeros, taken.sum = numerals("%d", nonzeros), numerals("%.9g", { flat:sum() })
  end
  taken.level, taken.values = level, numerals(level and "%.1f" or "%.7g", values)
  return taken
end

---@param find_level fun(name: string, tensor: stoker.Tensor): number? for the keys of a batch
local function take(value, name, find_level)
  local is_picture = stoker.image.is(value) or stoker.alpha.is(value) or stoker.clip.is(value)
  value = computed(value)
  if stoker.tensor.is(value) then
    return take_tensor(value, is_picture and level_of(value) or find_level and find_level(name, value))
  elseif type(value) ~= "table" then
    assert(type(value) ~= "function", "a result cannot hold a function")
    return value
  elseif value.batch and value.info then
    local function level_in_batch(key, tensor)
      local given, kind = (value.levels or {})[key], value.info.kinds[key] or value.info.kinds[key:match("^[^.]*")]
      if given then
        return given > 0 and given or nil
      end
      return kind and HAS_LEVELS[kind.kind] and level_of(tensor, kind.std) or nil
    end
    return { batch = take(value.batch, nil, level_in_batch), info = take(value.info), also = take(value.also) }
  end
  local taken = {}
  for key, item in pairs(value) do
    taken[key] = take(item, (name and name .. "." or "") .. key, find_level)
  end
  return taken
end

function snapshot.take(result)
  return take(result)
end

---Whole numbers that differ are never near.
local function is_near(was, is)
  return was == is or was ~= was and is ~= is or math.abs(is - was) <= math.min(1e-4 + 1e-5 * math.abs(was), 0.5)
end

local function differs(where, was, is)
  error(("%s was %s, and is %s"):format(where, tostring(was), tostring(is)), 0)
end

local function check_tensor(was, tensor, where)
  local form = stoker.tensor.is(tensor) and tensor:dtype() .. " " .. tostring(tensor:size()) or tensor
  if form ~= was.dtype .. " " .. was.shape then
    differs(where, was.dtype .. " " .. was.shape, form)
  end
  local flat = flattened(tensor)
  local values, positions = elements(flat, was.step, numbers_in(was.nonzeros or ""))
  for i, expected in ipairs(numbers_in(was.values)) do
    local value = values[i] / (was.level or 1)
    if not (was.level and math.abs(value - expected) <= LEVELS_ALLOWED or is_near(expected, value)) then
      differs(("%s: element %d%s"):format(where, positions[i], was.level and ", in levels," or ""), expected, value)
    end
  end
  local sum = was.sum and tonumber(was.sum)
  if sum and math.abs(flat:sum() - sum) > 1e-2 + 1e-5 * math.abs(sum) then
    differs(where .. ": the sum", sum, flat:sum())
  end
end

---Raises at the first difference.
function snapshot.check(was, result, where)
  local is = computed(result)
  if type(was) == "table" and was.is_tensor then
    check_tensor(was, is, where)
  elseif type(was) == "table" and type(is) == "table" then
    if #was ~= #is then
      differs(where .. ": the length", #was, #is)
    end
    for _, key in ipairs(releases.sorted_keys(was)) do
      snapshot.check(was[key], is[key], where .. "." .. key)
    end
  elseif not (was == is or type(was) == "number" and type(is) == "number" and is_near(was, is)) then
    differs(where, type(was) == "table" and "a table" or was, is)
  end
end

return snapshot
